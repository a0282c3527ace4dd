//! The tools and their arguments, as data. The schema that a client is shown is the one that its call is held to.

use std::sync::{Arc, LazyLock};

use rmcp::model::{Tool, ToolAnnotations};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tapfleet_protocol::{
    Button, Coordinates, Direction, ElementFilter, Output, Reading, Variables, decode_as,
    loose_name, schema,
};
use uuid::Uuid;

use crate::error::Result;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Screenshot,
    Click,
    DoubleClick,
    MoveMouse,
    Drag,
    Scroll,
    Type,
    PressKey,
    Hotkey,
    Act,
    CursorPosition,
    ListDisplays,
    FindImage,
    WaitForImage,
    ListDevices,
    ListElements,
    ListApps,
    ReleaseDevice,
    ExecuteTask,
    GetTask,
    AnswerTask,
    CancelTask,
}

pub struct Entry {
    pub kind: Kind,
    name: &'static str,
    description: &'static str,
    /// Names from [`FIELDS`]. A `!` marks those that are required.
    fields: &'static [&'static [&'static str]],
}

const DEVICE: &[&str] = &["device", "task_id"];
const SCREEN: &[&str] = &["device", "task_id", "display"];
const ACTING: &[&str] = &["device", "task_id", "display", "screenshot", "purpose"];
const PLACE: &[&str] = &["x", "y", "coordinate_mode", "target"];

#[rustfmt::skip]
pub const TOOLS: [Entry; 22] = [
    tool(Kind::Screenshot, "gui_screenshot", &[SCREEN],
        "Look at a device's screen. Points in other tools are pixels of this image."),
    tool(Kind::Click, "gui_click", &[PLACE, &["button"], ACTING], "Click or tap a point or a target."),
    tool(Kind::DoubleClick, "gui_double_click", &[PLACE, &["button"], ACTING], "Click or tap twice."),
    tool(Kind::MoveMouse, "gui_move_mouse", &[PLACE, ACTING], "Move a desktop's pointer without pressing."),
    tool(Kind::Drag, "gui_drag", &[PLACE, &["to_x", "to_y", "to", "duration_ms"], ACTING],
        "Pick up what is at a point or a target, and drop it at another."),
    tool(Kind::Scroll, "gui_scroll", &[&["direction", "amount"], PLACE, ACTING],
        "Scroll at a point, in a target, or in the active window."),
    tool(Kind::Type, "gui_type", &[&["text!", "clear"], PLACE, ACTING],
        "Type any text into a point, a target, or the field that has the focus."),
    tool(Kind::PressKey, "gui_press_key", &[&["key!"], ACTING], "Press one key."),
    tool(Kind::Hotkey, "gui_hotkey", &[&["keys!"], ACTING], "Press keys together. Chords that end a program or a session are refused."),
    tool(Kind::Act, "gui_act", &[&["action!", "coordinate_mode"], ACTING],
        "Take any action, such as launch_app, open_url, long_press, swipe, scroll_to, wait_for or read."),
    tool(Kind::CursorPosition, "gui_cursor_position", &[DEVICE], "Tell where a desktop's pointer is."),
    tool(Kind::ListDisplays, "gui_list_displays", &[DEVICE], "List a device's displays."),
    tool(Kind::FindImage, "gui_find_image", &[&["image!", "confidence"], SCREEN], "Find a picture on the screen."),
    tool(Kind::WaitForImage, "gui_wait_for_image", &[&["image!", "confidence", "timeout_ms"], SCREEN],
        "Wait until a picture shows on the screen."),
    tool(Kind::ListDevices, "gui_list_devices", &[], "List the fleet's phones and desktops."),
    tool(Kind::ListElements, "gui_list_elements", &[&["keyword", "filter"], SCREEN],
        "List the buttons, fields and texts on the screen, each with its point."),
    tool(Kind::ListApps, "gui_list_apps", &[DEVICE], "List the apps that launch_app can name."),
    tool(Kind::ReleaseDevice, "gui_release_device", &[DEVICE], "Let others use a device that you hold; without arguments, all of them."),
    tool(Kind::ExecuteTask, "gui_execute_task",
        &[&["goal!", "max_steps", "timeout_s", "policy", "variables", "secrets", "model", "output_schema", "replay", "idempotency_key", "wait_s"], SCREEN],
        "Have the fleet's own agent pursue a goal. It returns when the task has ended or has a question, or else after 45 s with its task_id."),
    tool(Kind::GetTask, "gui_get_task", &[&["task_id!", "wait_s"]], "Get a task, or wait for it."),
    tool(Kind::AnswerTask, "gui_answer_task", &[&["task_id!", "question_id!", "approve", "text"]],
        "Pass on your user's answer to a task's question, and follow the task again."),
    tool(Kind::CancelTask, "gui_cancel_task", &[&["task_id!"]], "Cancel a task."),
];

static FIELDS: LazyLock<Value> = LazyLock::new(|| {
    let of = |kind: &str, description: &str| json!({"type": kind, "description": description});
    let ranged = |kind: &str, least: f64, most: f64, description: &str| json!({"type": kind, "minimum": least, "maximum": most, "description": description});
    let one_of = |name: &str, description: &str| json!({"type": "string", "enum": schema::named(name)["enum"], "description": description});
    let texts = |description: &str| json!({"type": "array", "items": {"type": "string"}, "description": description});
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

/// Every tool's arguments. A tool's schema lets only its own through.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Arguments {
    pub device: Option<String>,
    pub task_id: Option<Uuid>,
    pub display: Option<u32>,
    pub screenshot: bool,
    pub purpose: Option<String>,
    pub x: Option<f64>,
    pub y: Option<f64>,
    pub to_x: Option<f64>,
    pub to_y: Option<f64>,
    pub coordinate_mode: Option<Coordinates>,
    pub target: Option<Value>,
    pub to: Option<Value>,
    pub button: Option<Button>,
    pub duration_ms: Option<u32>,
    pub direction: Option<Direction>,
    pub amount: Option<u32>,
    pub text: Option<String>,
    pub clear: bool,
    pub key: Option<String>,
    pub keys: Vec<String>,
    pub action: Value,
    pub image: String,
    pub confidence: Option<f64>,
    pub timeout_ms: Option<u32>,
    pub keyword: Option<String>,
    pub filter: Option<ElementFilter>,
    pub goal: Option<String>,
    pub max_steps: Option<u32>,
    pub timeout_s: Option<u32>,
    pub policy: Option<Value>,
    pub variables: Variables,
    pub secrets: Vec<String>,
    pub model: Option<String>,
    pub output_schema: Option<Output>,
    pub idempotency_key: Option<String>,
    pub replay: Option<String>,
    pub wait_s: Option<u32>,
    pub question_id: Uuid,
    pub approve: Option<bool>,
}

const fn tool(
    kind: Kind,
    name: &'static str,
    fields: &'static [&'static [&'static str]],
    description: &'static str,
) -> Entry {
    Entry {
        kind,
        name,
        description,
        fields,
    }
}

pub fn find(name: &str) -> Option<&'static Entry> {
    TOOLS.iter().find(|tool| tool.name == name)
}

impl Entry {
    pub fn describe(&self) -> Tool {
        let schema = self.schema().as_object().cloned().unwrap_or_default();
        Tool::new(self.name, self.description, Arc::new(schema))
            .annotate(ToolAnnotations::new().read_only(self.only_looks()))
    }

    pub fn only_looks(&self) -> bool {
        use Kind::*;
        matches!(
            self.kind,
            Screenshot
                | CursorPosition
                | ListDisplays
                | FindImage
                | WaitForImage
                | ListDevices
                | ListElements
                | ListApps
                | GetTask
        )
    }

    pub fn read(&self, mut given: Map<String, Value>) -> Result<Arguments> {
        // Models write a target as its text alone, as task files do.
        for (_, target) in given.iter_mut().filter(|(name, given)| {
            matches!(loose_name(name).as_str(), "target" | "to") && given.is_string()
        }) {
            *target = json!({"text": target.take()});
        }
        Ok(decode_as(given.into(), &self.schema(), Reading::Lenient)?)
    }

    fn schema(&self) -> Value {
        let names = self.fields.concat();
        let required: Vec<&str> = names
            .iter()
            .filter_map(|name| name.strip_suffix('!'))
            .collect();
        let properties: Value = names
            .iter()
            .map(|name| name.trim_end_matches('!'))
            .map(|name| (name, FIELDS[name].clone()))
            .collect();
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_field_has_a_type_and_every_choice_its_values() {
        for tool in &TOOLS {
            for (name, field) in tool.schema()["properties"].as_object().unwrap() {
                assert!(
                    field["type"].is_string() && field.get("enum").is_none_or(Value::is_array),
                    "{} {name}",
                    tool.name
                );
            }
        }
    }
}
