//! The schema of each argument, by its name. They have no references or unions, which some clients
//! refuse.

use std::sync::LazyLock;

use serde_json::{Value, json};
use tapfleet_protocol::schema;

pub static FIELDS: LazyLock<Value> = LazyLock::new(|| {
    let actions: Vec<&str> = schema::variants(schema::named("Action"))
        .map(|(name, _)| name)
        .filter(|name| *name != "repeat")
        .collect();
    let action = format!(
        "Such as {{\"action\": \"launch_app\", \"app\": \"settings\"}}, {{\"action\": \"wait_for\", \"target\": {{\"text\": \"Saved\"}}}} \
         or {{\"action\": \"read\", \"target\": {{\"id\": \"total\"}}, \"into\": \"total\"}}. The actions: {}.",
        actions.join(", ")
    );

    let fields = [
        (
            "device",
            of("string", "Its name. Not needed if there is only one."),
        ),
        (
            "task_id",
            of(
                "string",
                "A task. For a device's tools: the hold that an earlier call returned, or a paused task.",
            ),
        ),
        (
            "display",
            ranged(
                "integer",
                0.0,
                63.0,
                "The index of a display. Later calls stay on it.",
            ),
        ),
        (
            "screenshot",
            of("boolean", "Also return the screen once it has settled."),
        ),
        ("purpose", of("string", "Why, for the journal.")),
        (
            "x",
            of("number", "Pixels from the left of gui_screenshot's image."),
        ),
        ("y", of("number", "Pixels from its top.")),
        ("to_x", of("number", "Where to drop.")),
        ("to_y", of("number", "Where to drop.")),
        (
            "coordinate_mode",
            one_of(
                "Coordinates",
                "How points are given; image-absolute if left out.",
            ),
        ),
        (
            "target",
            of(
                "object",
                "In place of a point: {\"text\": \"Save\"}, with any of id, role, index, within, right_of and below; \
            or {\"element\": 7, \"observation_id\": \"…\"} from gui_list_elements; or {\"describe\": \"…\"}; or {\"image\": \"base64\"}.",
            ),
        ),
        ("to", of("object", "The target to drop on.")),
        ("button", one_of("Button", "left if left out.")),
        (
            "duration_ms",
            ranged("integer", 1.0, 60_000.0, "500 if left out."),
        ),
        (
            "direction",
            one_of("Direction", "The side to reveal; down if left out."),
        ),
        (
            "amount",
            ranged(
                "integer",
                1.0,
                100.0,
                "Notches of the wheel, or swipes on a phone.",
            ),
        ),
        ("text", json!({"type": "string"})),
        ("clear", of("boolean", "Empty the field first.")),
        (
            "key",
            of("string", "Such as enter, tab, escape, f5, back or home."),
        ),
        ("keys", texts("Such as [\"ctrl\", \"s\"].")),
        ("action", of("object", &action)),
        (
            "image",
            of(
                "string",
                "A PNG or a JPEG in base64, cut from a screenshot.",
            ),
        ),
        (
            "confidence",
            ranged("number", 0.1, 1.0, "The least score; 0.9 if left out."),
        ),
        (
            "timeout_ms",
            ranged("integer", 0.0, 600_000.0, "10000 if left out."),
        ),
        ("keyword", of("string", "Only elements that mention this.")),
        (
            "filter",
            json!({"type": "string", "enum": ["useful", "clickable", "all"]}),
        ),
        ("goal", of("string", "What to achieve, in plain language.")),
        (
            "max_steps",
            ranged("integer", 1.0, 200.0, "40 if left out."),
        ),
        (
            "timeout_s",
            ranged("integer", 1.0, 604_800.0, "900 if left out."),
        ),
        (
            "policy",
            of(
                "object",
                "Answers given up front, such as {\"irreversible\": \"fail\"}.",
            ),
        ),
        (
            "variables",
            json!({"type": "object", "additionalProperties": {"type": "string"}, "description": "Values for {{name}} in the goal."}),
        ),
        (
            "secrets",
            texts("The stored secrets that it may type, as {{secret.NAME}}."),
        ),
        ("model", of("string", "A stored model.")),
        (
            "output_schema",
            of("object", "A JSON Schema for what it is to find out."),
        ),
        (
            "idempotency_key",
            json!({"type": "string", "maxLength": 255, "description": "A repeat with the same key follows the first task."}),
        ),
        (
            "replay",
            one_of(
                "Replay",
                "auto replays what succeeded before, without a model.",
            ),
        ),
        (
            "wait_s",
            ranged(
                "integer",
                0.0,
                3_600.0,
                "Wait up to this long, and 45 s at most, for its end or a question.",
            ),
        ),
        ("question_id", json!({"type": "string"})),
        ("approve", json!({"type": "boolean"})),
    ];
    fields.into_iter().collect()
});

fn of(kind: &str, description: &str) -> Value {
    json!({"type": kind, "description": description})
}

fn ranged(kind: &str, least: f64, most: f64, description: &str) -> Value {
    json!({"type": kind, "minimum": least, "maximum": most, "description": description})
}

fn one_of(name: &str, description: &str) -> Value {
    json!({"type": "string", "enum": schema::named(name)["enum"], "description": description})
}

fn texts(description: &str) -> Value {
    json!({"type": "array", "items": {"type": "string"}, "description": description})
}
