//! The tools that a model is offered. Their fields come from the one schema of the protocol.
//!
//! All actions share the tool `act`. A tool for each would repeat the common fields, and be twice the size.

use serde_json::{Map, Value, json};
use tapfleet_model::Tool;
use tapfleet_protocol::{
    ActionFacts, Capability, Platform, Profile, QuestionKind, loose_name, schema, wire_name,
    worker::DeviceFacts,
};

use super::{output_schema, planning};

pub const ACT: &str = "act";
pub const DONE: &str = "done";
pub const ZOOM: &str = "zoom";
pub const NETWORK_RETRY: &str = "network_retry";
const FOR_SCRIPTS: [&str; 7] = [
    "optional",
    "source",
    "force",
    "times",
    "arguments",
    "browser",
    "interval_ms",
];
const OF_EVERY_ACTION: [&str; 3] = ["action", "purpose", "expected_outcome"];

pub struct Toolset {
    own: Vec<Tool>,
    /// Those that go with the vendor's own computer-use tool, and its platform.
    beside_computer: Option<(Vec<Tool>, Platform)>,
    /// What may be asked for, through whichever tool.
    actions: Vec<&'static str>,
}

impl Toolset {
    /// `native` are the actions that the vendor's own tool has.
    pub fn new(
        facts: &DeviceFacts,
        profile: Profile,
        native: &[&str],
        output_schema: Option<&Map<String, Value>>,
    ) -> Self {
        let is_possible = |name: &&str| {
            ActionFacts::named(name).is_some_and(|action| {
                action.is_for_models && action.needs.is_none_or(|needed| facts.can(needed))
            })
        };
        let names = schema::variants(schema::named("Action")).map(|(name, _)| name);
        // A zoom is a picture beside the screenshot.
        let actions: Vec<&str> = names
            .filter(is_possible)
            .chain((profile.images > 1).then_some(ZOOM))
            .collect();

        let without = |native: &[&str]| {
            let is_in_act = |name: &&&str| **name != DONE && !native.contains(name);
            let mut act = act(actions.iter().filter(is_in_act), profile.images > 0, facts);
            let mut done = done(output_schema);
            if profile.reflect {
                add_reflection(&mut act, &mut done);
            }
            let plan = profile.reflect.then(planning::tool);
            [act, done].into_iter().chain(plan).collect()
        };
        Self {
            own: without(&[]),
            beside_computer: (!native.is_empty()).then(|| (without(native), facts.platform)),
            actions,
        }
    }

    /// The tools, and the platform of the vendor's own, which is of use only with a screenshot.
    pub fn offer(&self, has_screenshot: bool) -> (&[Tool], Option<Platform>) {
        match &self.beside_computer {
            Some((tools, platform)) if has_screenshot => (tools, Some(*platform)),
            _ => (&self.own, None),
        }
    }

    /// An action's true name, if it may be asked for.
    pub fn action(&self, name: &str) -> Option<&'static str> {
        let name = loose_name(name);
        self.actions
            .iter()
            .copied()
            .find(|action| loose_name(action) == name)
    }

    pub fn keep_only_done(&mut self) {
        self.own.retain(|tool| tool.name == DONE);
        self.actions.retain(|name| *name == DONE);
        self.beside_computer = None;
    }
}

/// The schemas of an action's fields.
pub fn fields_of(action: &str) -> impl Iterator<Item = (&'static String, &'static Value)> {
    variant(action)["properties"]
        .as_object()
        .into_iter()
        .flatten()
}

fn variant(action: &str) -> &'static Value {
    let mut variants = schema::variants(schema::named("Action"));
    variants
        .find(|(name, _)| *name == action)
        .map_or(&Value::Null, |(_, variant)| variant)
}

fn act<'a>(actions: impl Iterator<Item = &'a &'a str>, sees: bool, facts: &DeviceFacts) -> Tool {
    // A small model fills in whatever it is offered, and a right click is seldom what it means.
    let has_buttons = sees && facts.can(Capability::Hover);
    let is_argument = |field: &str| {
        !FOR_SCRIPTS.contains(&field)
            && !OF_EVERY_ACTION.contains(&field)
            && (field != "button" || has_buttons)
    };

    let mut description = "Take actions, in order. Give each only its own fields:".to_owned();
    let mut properties = json!({
        "action": {"type": "string", "enum": []},
        "purpose": {"type": "string", "description": "Why. Later turns are reminded of it"},
        "expected_outcome": {"type": "string"},
    });
    let mut names = Vec::new();
    for &name in actions {
        names.push(name);
        if name == ZOOM {
            description +=
                "\nzoom(region): See [left, top, right, bottom] of the screenshot enlarged.";
            properties["region"] = json!({"type": "array", "items": {"type": "number"}});
            continue;
        }
        let fields: Vec<_> = fields_of(name)
            .filter(|(field, _)| is_argument(field))
            .collect();
        description += &signature(name, &fields);
        for (field, schema) in fields {
            properties[field] = plain(schema, sees);
        }
    }
    properties["action"]["enum"] = names.into();

    let action =
        json!({"type": "object", "properties": properties, "required": ["purpose", "action"]});
    Tool {
        name: ACT.to_owned(),
        description,
        parameters: json!({
            "type": "object",
            "properties": {"actions": {"type": "array", "items": action}},
            "required": ["actions"],
        }),
    }
}

/// As in `scroll(amount?, direction?): Scroll to reveal more content.`
fn signature(action: &str, fields: &[(&String, &Value)]) -> String {
    let variant = variant(action);
    let is_required = |field: &str| {
        variant["required"]
            .as_array()
            .is_some_and(|required| required.iter().any(|name| name == field))
    };
    let (required, optional): (Vec<&str>, Vec<&str>) = fields
        .iter()
        .map(|(field, _)| field.as_str())
        .partition(|field| is_required(field));
    let listed: Vec<String> = (required.iter().map(ToString::to_string))
        .chain(optional.iter().map(|field| format!("{field}?")))
        .collect();

    let meaning = variant["description"].as_str().unwrap_or_default();
    // What a duration or a target is for goes without saying.
    let is_worth_saying = |field: &str| !field.ends_with("_ms") && field != "target";
    let details: String = fields
        .iter()
        .filter(|(field, _)| is_worth_saying(field) && action != "scroll_to")
        .filter_map(|(field, schema)| {
            Some(format!(" {field}: {}", schema["description"].as_str()?))
        })
        .collect();
    format!("\n{action}({}): {meaning}{details}", listed.join(", "))
}

fn done(output_schema: Option<&Map<String, Value>>) -> Tool {
    let fields = json!({
        "success": {"type": "boolean"},
        "summary": {"type": "string", "description": "The answer, if the goal asks a question"},
        "output": output_schema::for_tool(output_schema),
    });
    Tool {
        name: DONE.to_owned(),
        description: "End the task, saying whether the goal was met.".to_owned(),
        parameters: json!({"type": "object", "properties": fields, "required": ["success"]}),
    }
}

fn add_reflection(act: &mut Tool, done: &mut Tool) {
    let concerns = QuestionKind::EXCEPTIONS
        .iter()
        .chain([&QuestionKind::Popups])
        .map(wire_name)
        .chain([NETWORK_RETRY.to_owned()]);
    let fields = &mut act.parameters["properties"];
    fields["actions"]["items"]["properties"]["concern"] =
        json!({"type": "string", "enum": concerns.collect::<Value>()});
    fields["last_step"] =
        json!({"type": "string", "enum": ["progressed", "wrong_turn", "no_effect"]});
    fields["detour"] = json!({"type": "string"});
    fields["fact"] = json!({"type": "string"});
    fields["subgoals_done"] = json!({"type": "integer"});
    done.parameters["properties"]["subgoals_done"] = json!({"type": "integer"});
}

/// A field's schema without references, unions and prose: some servers refuse the first two, and all bill the third.
fn plain(field: &Value, sees: bool) -> Value {
    let field = schema::resolve(field);
    if field == schema::named("Target") {
        let mut properties = json!({"element": {"type": "integer"}, "text": {"type": "string"}});
        if sees {
            (properties["x"], properties["y"]) =
                (json!({"type": "number"}), json!({"type": "number"}));
            properties["describe"] = json!({"type": "string"});
            return json!({"type": "object", "properties": properties});
        }
        // Without a picture, the text is what shows a miscounted number up.
        return json!({"type": "object", "properties": properties, "required": ["text"]});
    }
    let mut plain =
        json!({"type": if field["type"].is_array() { &field["type"][0] } else { &field["type"] }});
    for keyword in ["enum", "items"]
        .into_iter()
        .filter(|keyword| !field[keyword].is_null())
    {
        plain[keyword] = field[keyword].clone();
    }
    plain
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn without_a_screenshot_the_vendors_tool_gives_way_to_ours() {
        let profile = tapfleet_model::profile(&Default::default());
        let toolset = Toolset::new(
            &DeviceFacts::new(Platform::Android),
            profile,
            &["tap"],
            None,
        );
        let offers = [true, false].map(|has_screenshot| {
            let (tools, computer) = toolset.offer(has_screenshot);
            (tools[0].description.contains("\ntap("), computer)
        });
        assert_eq!(offers, [(false, Some(Platform::Android)), (true, None)]);
    }

    /// They share one schema in `act`.
    #[test]
    fn fields_of_one_name_have_one_type() {
        let mut types = BTreeMap::new();
        let actions = schema::variants(schema::named("Action"))
            .filter(|(name, _)| ActionFacts::named(name).unwrap().is_for_models);
        for (action, _) in actions {
            for (field, schema) in fields_of(action).filter(|(field, _)| *field != "action") {
                let first = types.entry(field).or_insert_with(|| plain(schema, true));
                assert_eq!(*first, plain(schema, true), "{action}.{field}");
            }
        }
    }
}
