//! The actions as a model's tools, and a tool call as an action. Both come from the one schema of the protocol.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tapfleet_model::{Tool, ToolCall};
use tapfleet_protocol::{
    Action, ActionFacts, Capability, Element, Profile, QuestionKind, Reading, Step, Target,
    Verdict, decode, from_wire_name, loose_name, schema, wire_name, worker::DeviceFacts,
};
use tapfleet_screen::{Purpose, Space, Tree};

use super::{output_schema, points};
use crate::screen_text::clipped;

/// Small models favour the tools that are listed first.
const COMMONEST: [&str; 5] = ["tap", "input_text", "done", "scroll", "press_key"];
const FOR_SCRIPTS: [&str; 7] = [
    "action",
    "optional",
    "source",
    "force",
    "times",
    "arguments",
    "browser",
];
const NETWORK_RETRY: &str = "network_retry";
const MODEL_MUST_GIVE: [&str; 2] = ["purpose", "expected_outcome"];

/// A step, and what the model said with it.
pub struct Choice {
    pub step: Step,
    pub was_clamped: bool,
    pub last_step: Option<Verdict>,
    pub subgoals_done: Option<usize>,
    pub fact: Option<String>,
    pub concern: Option<QuestionKind>,
    pub is_network_retry: bool,
    pub detour: Option<String>,
}

impl Choice {
    pub fn claims_success(&self) -> bool {
        matches!(self.step.action, Action::Done { success: true, .. })
    }
}

pub fn for_task(
    facts: &DeviceFacts,
    profile: Profile,
    output_schema: Option<&Map<String, Value>>,
) -> Vec<Tool> {
    let sees = profile.images > 0;
    let is_offered = |name: &str| {
        ActionFacts::named(name).is_some_and(|action| {
            action.is_for_models && action.needs.is_none_or(|needed| facts.can(needed))
        })
    };
    let actions = schema::variants(schema::named("Action"));
    let mut tools: Vec<Tool> = actions
        .filter(|(name, _)| is_offered(name))
        .map(|(name, action)| tool(name, action, sees, sees && facts.can(Capability::Hover)))
        .collect();
    for done in tools.iter_mut().filter(|tool| tool.name == "done") {
        done.parameters["properties"]["output"] = output_schema::for_tool(output_schema);
    }
    for tool in tools.iter_mut().filter(|_| profile.reflect) {
        let fields = &mut tool.parameters["properties"];
        fields["last_step"] =
            json!({"type": "string", "enum": ["progressed", "wrong_turn", "no_effect"]});
        let concerns = QuestionKind::EXCEPTIONS
            .iter()
            .chain([&QuestionKind::Popups])
            .map(wire_name);
        fields["concern"] = json!({"type": "string", "enum": concerns.chain([NETWORK_RETRY.to_owned()]).collect::<Value>()});
        fields["detour"] = json!({"type": "string"});
        (fields["subgoals_done"], fields["fact"]) =
            (json!({"type": "integer"}), json!({"type": "string"}));
    }
    tools.sort_by_key(|tool| {
        COMMONEST
            .iter()
            .position(|name| *name == tool.name)
            .unwrap_or(usize::MAX)
    });
    tools
}

fn tool(name: &str, action: &Value, sees: bool, has_buttons: bool) -> Tool {
    // A small model fills in whatever it is offered, and a right click is seldom what it means.
    let is_argument =
        |field: &str| !FOR_SCRIPTS.contains(&field) && (field != "button" || has_buttons);
    let fields = action["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(field, _)| is_argument(field));
    let properties: Map<String, Value> = fields
        .map(|(field, schema)| (field.clone(), plain(schema, sees)))
        .collect();
    let required = action["required"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str);
    let required: Vec<&str> = required
        .filter(|field| is_argument(field))
        .chain(MODEL_MUST_GIVE)
        .collect();
    Tool {
        name: name.to_owned(),
        description: action["description"]
            .as_str()
            .unwrap_or_default()
            .to_owned(),
        parameters: json!({"type": "object", "properties": properties, "required": required}),
    }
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
        }
        // Without a picture, the text is what shows a miscounted number up.
        return json!({"type": "object", "properties": properties, "required": if sees { &[][..] } else { &["text"] }});
    }
    let mut plain =
        json!({"type": if field["type"].is_array() { &field["type"][0] } else { &field["type"] }});
    for keyword in ["enum", "items", "default"]
        .into_iter()
        .filter(|keyword| !field[keyword].is_null())
    {
        plain[keyword] = field[keyword].clone();
    }
    plain
}

/// The step that a call asks for, with its points in device pixels, or what the model has to mend.
pub fn read(
    call: ToolCall,
    offered: &[Tool],
    profile: Profile,
    tree: Option<&Tree>,
    space: Option<&Space>,
) -> Result<Choice, String> {
    let ToolCall {
        name,
        mut arguments,
    } = call;
    if !offered
        .iter()
        .any(|tool| loose_name(&tool.name) == loose_name(&name))
    {
        return Err(format!("there is no tool {:?}", clipped(&name, 60)));
    }
    let [last_step, subgoals_done, fact, concern, detour] =
        ["last_step", "subgoals_done", "fact", "concern", "detour"]
            .map(|name| arguments.remove(name));
    let concern =
        one_word(concern).filter(|word| !["", "none", "null"].contains(&loose_name(word).as_str()));
    let is_network_retry = concern
        .as_ref()
        .is_some_and(|word| loose_name(word) == loose_name(NETWORK_RETRY));
    // On a screen without a tree, nothing else would stop a payment.
    let unreadable =
        |_| "concern must be one of the words that its schema lists, or be left out".to_owned();
    let concern = concern
        .filter(|_| !is_network_retry)
        .map(|word| variant(&word));
    let concern = concern.transpose().map_err(unreadable)?;
    let words = |given: Option<Value>| {
        Some(clipped(given?.as_str()?.trim(), 300)).filter(|words| !words.is_empty())
    };
    if let Some(Value::String(text)) = arguments.get("output") {
        let output = if text.trim().is_empty() {
            Ok(Map::new())
        } else {
            serde_json::from_str(text)
        };
        arguments["output"] = output
            .map_err(|_| "output must be a JSON object; words go into summary")?
            .into();
    }
    let was_clamped = points::convert(&mut arguments, space)?;
    arguments.insert("action".to_owned(), name.into());
    let mut step: Step =
        decode(arguments.into(), Reading::Lenient).map_err(|fault| fault.to_string())?;
    // A form that a model was trained on has no place for them.
    let can_explain = !profile.syntax.is_trained();
    if can_explain && (step.purpose.is_none() || step.expected_outcome.is_none()) {
        return Err("purpose and expected_outcome are required".to_owned());
    }
    let looks_later = step.action.facts().awaits_target;
    for (field, target) in step.action.targets_mut() {
        let by_text = looks_later && field == "target";
        *target = most_exact(target, by_text, tree).map_err(|why| format!("{field}: {why}"))?;
    }
    step.action.validate().map_err(|fault| fault.to_string())?;
    Ok(Choice {
        step,
        was_clamped,
        last_step: one_word(last_step).and_then(|word| variant(&word).ok()),
        subgoals_done: one_word(subgoals_done).and_then(|count| count.trim().parse().ok()),
        fact: words(fact),
        is_network_retry,
        concern,
        detour: words(detour),
    })
}

fn variant<T: DeserializeOwned>(word: &str) -> serde_json::Result<T> {
    from_wire_name(&word.trim().to_lowercase().replace([' ', '-'], "_"))
}

/// A value that may have come as a number, or as a list of one.
fn one_word(given: Option<Value>) -> Option<String> {
    match given? {
        Value::Null | Value::Bool(false) => None,
        Value::String(word) => Some(word),
        Value::Array(mut items) if items.len() <= 1 => one_word(items.pop()),
        other => Some(other.to_string()),
    }
}

/// Models often name a target in several ways at once. A number wins over text that agrees with it; text that names
/// another element wins over the number; and both win over a point or a description.
fn most_exact(target: &Target, by_text: bool, tree: Option<&Tree>) -> Result<Target, String> {
    let named = Target {
        element: None,
        x: None,
        y: None,
        describe: None,
        ..target.clone()
    };
    match (target.element, target.point()) {
        (Some(number), _) if !by_text && !is_miscounted(number, &named, tree) => Ok(Target {
            element: Some(number),
            ..Target::default()
        }),
        _ if named != Target::default() => Ok(named),
        _ if target.describe.is_some() => Ok(Target {
            describe: target.describe.clone(),
            ..Target::default()
        }),
        _ if by_text => Err(
            "give the text to look for, since numbers and points change with the screen".to_owned(),
        ),
        (_, Some(point)) => Ok(Target {
            x: Some(point.x),
            y: Some(point.y),
            ..Target::default()
        }),
        _ => Err("give an element's number, its text, or x and y".to_owned()),
    }
}

fn is_miscounted(number: u32, named: &Target, tree: Option<&Tree>) -> bool {
    let Some(tree) = tree.filter(|_| named.text.is_some()) else {
        return false;
    };
    let is_numbered = |element: &&Element| {
        element.number == number
            || tree
                .ancestors(element)
                .any(|outer| outer.number == number && outer.clickable)
    };
    tree.find_all(named, Purpose::Check)
        .is_ok_and(|found| !found.iter().any(is_numbered))
        && tree.get(number).is_none_or(|numbered| {
            !numbered.editable && Some(numbered.name()) != named.text.as_deref()
        })
}

#[cfg(test)]
mod tests {
    use tapfleet_protocol::{ModelSpec, Platform};

    use super::*;

    fn choice(aside: Value) -> Result<Choice, String> {
        let mut arguments = json!({"target": "Go", "purpose": "go", "expected_outcome": "gone"});
        aside
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(name, value)| arguments[name] = value.clone());
        let profile = tapfleet_model::profile(&ModelSpec::default());
        let call = ToolCall {
            name: "tap".into(),
            arguments: serde_json::from_value(arguments).unwrap(),
        };
        read(
            call,
            &for_task(&DeviceFacts::new(Platform::Ios), profile, None),
            profile,
            None,
            None,
        )
    }

    #[test]
    fn a_sloppy_concern_counts_and_an_unreadable_one_is_asked_for_again() {
        let sloppy = choice(
            json!({"concern": ["Irreversible"], "subgoals_done": "2", "last_step": "Wrong Turn"}),
        );
        let Choice {
            concern,
            subgoals_done,
            last_step,
            ..
        } = sloppy.unwrap();
        assert_eq!(
            (concern, subgoals_done, last_step),
            (
                Some(QuestionKind::Irreversible),
                Some(2),
                Some(Verdict::WrongTurn)
            )
        );
        assert_eq!(choice(json!({"concern": "None"})).unwrap().concern, None);
        assert!(choice(json!({"concern": "it pays"})).is_err());
    }
}
