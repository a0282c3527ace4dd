//! Reads a model's reply: the steps that it asks for, and what it says beside them.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tapfleet_model::{ToolCall, tidied};
use tapfleet_protocol::{
    Action, Element, QuestionKind, Reading, Rect, Step, Target, Verdict, decode, from_wire_name,
    loose_name,
};
use tapfleet_screen::{Purpose, Space, Tree};

use super::{
    points,
    tools::{self, ACT, NETWORK_RETRY, Toolset, ZOOM},
};
use crate::screen_text::clipped;

pub const MOST_ACTIONS: usize = 25;
/// A vendor's request for a screenshot. Every call has one anyway.
const LOOK: &str = "look";
const SHORTEST_PASSWORD: usize = 4;
const ASIDES: [&str; 4] = ["last_step", "subgoals_done", "fact", "detour"];

#[derive(Default)]
pub struct Choice {
    /// None, if the model only wants to see the screen again.
    pub requests: Vec<Request>,
    pub last_step: Option<Verdict>,
    pub subgoals_done: Option<usize>,
    pub fact: Option<String>,
    pub detour: Option<String>,
    /// The reply's own text.
    pub said: String,
}

pub enum Request {
    Step(Box<Chosen>),
    Zoom(Rect),
}

pub struct Chosen {
    pub step: Step,
    pub was_clamped: bool,
    pub concern: Option<QuestionKind>,
    /// Whether its reply tries again after a network error. Only the first input of a reply says.
    pub is_network_retry: Option<bool>,
}

/// What the model was shown, which its numbers and points refer to.
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub tree: Option<&'a Tree>,
    pub space: Option<&'a Space>,
}

impl Request {
    fn step_mut(&mut self) -> Option<&mut Chosen> {
        match self {
            Self::Step(chosen) => Some(chosen),
            Self::Zoom(_) => None,
        }
    }
}

impl Choice {
    pub fn has_input(&self) -> bool {
        let is_input = |request: &Request| matches!(request, Request::Step(chosen) if chosen.step.action.is_input());
        self.requests.iter().any(is_input)
    }

    pub fn claims_success(&self) -> bool {
        matches!(
            self.requests.first(),
            Some(Request::Step(first)) if matches!(first.step.action, Action::Done { success: true, .. })
        )
    }
}

/// The steps, with their points in device pixels, or what the model has to mend. One bad action voids them all.
pub fn read(calls: Vec<ToolCall>, toolset: &Toolset, shown: Shown<'_>) -> Result<Choice, String> {
    let mut asides = Map::new();
    let mut actions = Vec::new();
    for mut call in calls {
        take_asides(&mut call.arguments, &mut asides);
        if loose_name(&call.name) == ACT {
            actions.extend(unpacked(call.arguments)?);
        } else {
            actions.push(call);
        }
    }
    if actions.is_empty() {
        return Err("call act with at least one action, or call done".to_owned());
    }
    if actions.len() > MOST_ACTIONS {
        return Err(format!("give at most {MOST_ACTIONS} actions at once"));
    }

    let is_alone = actions.len() == 1;
    let mut requests = Vec::new();
    for (mut action, number) in actions.into_iter().zip(1..) {
        take_asides(&mut action.arguments, &mut asides);
        let read = request(action, toolset, shown).map_err(|why| match is_alone {
            true => why,
            false => format!("action {number}: {why}"),
        });
        requests.extend(read?);
    }

    let mut steps: Vec<&mut Chosen> = requests.iter_mut().filter_map(Request::step_mut).collect();
    count_one_network_retry(&mut steps);
    blank_later_entries(&mut steps);

    let [last_step, subgoals_done, fact, detour] = ASIDES.map(|name| one_word(asides.remove(name)));
    let words = |given: Option<String>| Some(given?.trim().to_owned()).filter(|it| !it.is_empty());
    Ok(Choice {
        requests,
        last_step: last_step.and_then(|word| variant(&word).ok()),
        subgoals_done: subgoals_done.and_then(|count| count.trim().parse().ok()),
        fact: words(fact),
        detour: words(detour).map(|why| clipped(&why, 300)),
        said: String::new(),
    })
}

/// One retry may take several steps.
fn count_one_network_retry(steps: &mut [&mut Chosen]) {
    let mut is_retry = Some(steps.iter().any(|it| it.is_network_retry == Some(true)));
    for chosen in steps {
        chosen.is_network_retry = is_retry.take_if(|_| chosen.step.action.is_input());
    }
}

/// A password is known for one only when its own step is taken. The purposes before it are in the journal by then.
fn blank_later_entries(steps: &mut [&mut Chosen]) {
    let mut later: Vec<String> = Vec::new();
    for Chosen { step, .. } in steps.iter_mut().map(|it| &mut **it).rev() {
        for words in [&mut step.purpose, &mut step.expected_outcome]
            .into_iter()
            .flatten()
        {
            *words = (later.iter()).fold(words.clone(), |words, typed| words.replace(typed, "…"));
        }
        let typed = step
            .action
            .entry()
            .map_or("", |(text, _)| text)
            .split(['\n', '\t']);
        later.extend(
            typed
                .filter(|part| part.len() >= SHORTEST_PASSWORD)
                .map(str::to_owned),
        );
    }
}

fn take_asides(arguments: &mut Map<String, Value>, asides: &mut Map<String, Value>) {
    let given = ASIDES
        .iter()
        .filter_map(|name| arguments.remove_entry(*name));
    asides.extend(given.filter(|(_, value)| !value.is_null()));
}

/// The actions of a call of `act`. A concern beside the list is one of each of them.
fn unpacked(mut arguments: Map<String, Value>) -> Result<Vec<ToolCall>, String> {
    let form = "actions must be a list of objects, each with its action".to_owned();
    let (listed, concern) = match arguments.remove("actions") {
        // Some models write a nested value as JSON in a string.
        Some(Value::String(json)) => (
            serde_json::from_str(&json).map_err(|_| form.clone())?,
            arguments.remove("concern"),
        ),
        Some(listed) => (listed, arguments.remove("concern")),
        None => (arguments.into(), None),
    };
    let listed = match listed {
        Value::Array(listed) => listed,
        one => vec![one],
    };

    let call = |action: Value| {
        let mut arguments: Map<String, Value> = serde_json::from_value(action).ok()?;
        let name = arguments.remove("action")?.as_str()?.to_owned();
        // A vendor's warning comes this way, and no word of the model's overrules it.
        let wins = |outer: &Value| {
            outer == "irreversible" || arguments.get("concern").is_none_or(is_blank)
        };
        if let Some(concern) = concern.clone().filter(wins) {
            arguments.insert("concern".to_owned(), concern);
        }
        Some(tidied(ToolCall { name, arguments }))
    };
    listed
        .into_iter()
        .map(call)
        .collect::<Option<_>>()
        .ok_or(form)
}

fn request(call: ToolCall, toolset: &Toolset, shown: Shown<'_>) -> Result<Option<Request>, String> {
    let ToolCall { name, arguments } = call;
    match toolset.action(&name) {
        Some(ZOOM) => points::region(arguments.get("region"), shown.space)
            .map(|region| Some(Request::Zoom(region))),
        Some(action) => {
            chosen(action, arguments, shown).map(|step| Some(Request::Step(Box::new(step))))
        }
        None if name == LOOK => Ok(None),
        None => Err(format!("there is no action {:?}", clipped(&name, 60))),
    }
}

fn chosen(
    action: &str,
    mut arguments: Map<String, Value>,
    Shown { tree, space }: Shown<'_>,
) -> Result<Chosen, String> {
    let concern = one_word(arguments.remove("concern"))
        .filter(|word| !["", "none", "null"].contains(&loose_name(word).as_str()));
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

    // Some models give every field of `act`, and leave those of other actions blank.
    let is_own = |field: &str| tools::fields_of(action).any(|(own, _)| own == field);
    arguments.retain(|field, given| is_own(field) || !is_blank(given));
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
    arguments.insert("action".to_owned(), action.into());

    let mut step: Step =
        decode(arguments.into(), Reading::Lenient).map_err(|fault| fault.to_string())?;
    let looks_later = step.action.facts().awaits_target;
    for (field, target) in step.action.targets_mut() {
        let by_text = looks_later && field == "target";
        *target = most_exact(target, by_text, tree).map_err(|why| format!("{field}: {why}"))?;
    }
    step.action.validate().map_err(|fault| fault.to_string())?;
    Ok(Chosen {
        step,
        was_clamped,
        concern,
        is_network_retry: Some(is_network_retry),
    })
}

fn is_blank(given: &Value) -> bool {
    match given {
        Value::Null => true,
        Value::Bool(is_set) => !is_set,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_blank),
    }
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
    use serde_json::json;
    use tapfleet_protocol::{ModelSpec, Platform, worker::DeviceFacts};

    use super::*;

    fn act(arguments: Value) -> Result<Choice, String> {
        let profile = tapfleet_model::profile(&ModelSpec::default());
        let toolset = Toolset::new(&DeviceFacts::new(Platform::Ios), profile, &[], None);
        let call = ToolCall {
            name: ACT.into(),
            arguments: serde_json::from_value(arguments).unwrap(),
        };
        let shown = Shown {
            tree: None,
            space: None,
        };
        read(vec![call], &toolset, shown)
    }

    fn steps(choice: &Choice) -> Vec<(String, Option<QuestionKind>)> {
        let step = |request: &Request| match request {
            Request::Step(chosen) => (chosen.step.action.to_string(), chosen.concern),
            Request::Zoom(_) => unreachable!(),
        };
        choice.requests.iter().map(step).collect()
    }

    #[test]
    fn actions_are_read_however_a_model_wraps_them() {
        let tap = json!({"action": "tap", "target": "Go"});
        let padded = json!({"action": "tap", "target": "Go", "keys": [], "value": "", "to": {"x": 0}, "clear": false});
        let expected = steps(&act(json!({"actions": [tap]})).unwrap());
        for arguments in [
            json!({"actions": tap}),
            json!({"actions": json!([tap]).to_string()}),
            json!({"actions": [padded]}),
            json!({"actions": [{"action": "click", "target": "Go"}, {"action": "look"}]}),
            tap,
        ] {
            assert_eq!(
                steps(&act(arguments.clone()).unwrap()),
                expected,
                "{arguments}"
            );
        }
    }

    #[test]
    fn one_bad_action_voids_the_reply_and_is_named() {
        let tap = json!({"action": "tap", "target": "Go"});
        for (actions, expected) in [
            (
                json!([tap, {"action": "rm"}]),
                "action 2: there is no action",
            ),
            (
                json!([tap, {"action": "set", "target": "Name", "text": "Ann"}]),
                "action 2: text",
            ),
            (json!([tap, "tap"]), "a list of objects"),
            (json!([]), "at least one"),
            (json!(vec![&tap; MOST_ACTIONS + 1]), "at most 25"),
        ] {
            let why = act(json!({"actions": actions})).err().unwrap();
            assert!(why.contains(expected), "{why}");
        }
    }

    #[test]
    fn a_reply_is_one_network_retry_and_tells_no_password_before_its_step() {
        let purpose = "to sign in with hunter2";
        let actions = json!([
            {"action": "tap", "target": "Password", "purpose": purpose},
            {"action": "input_text", "text": "hunter2\n", "concern": NETWORK_RETRY},
        ]);
        let mut requests = act(json!({"actions": actions})).unwrap().requests;
        let steps: Vec<_> = requests.iter_mut().filter_map(Request::step_mut).collect();
        assert_eq!(steps[0].step.purpose.as_deref(), Some("to sign in with …"));
        assert_eq!(
            [steps[0].is_network_retry, steps[1].is_network_retry],
            [Some(true), None]
        );
    }

    #[test]
    fn a_sloppy_concern_counts_and_an_unreadable_one_is_asked_for_again() {
        let tap = |concern: Value| json!({"action": "tap", "target": "Go", "concern": concern});
        let concern = |arguments: Value| act(arguments).map(|choice| steps(&choice)[0].1);
        let irreversible = Ok(Some(QuestionKind::Irreversible));
        assert_eq!(concern(tap(json!(["Irreversible"]))), irreversible);
        assert_eq!(
            concern(json!({"actions": [tap(json!("popups"))], "concern": "irreversible"})),
            irreversible
        );
        assert_eq!(concern(tap(json!("None"))), Ok(None));
        assert!(concern(tap(json!("it pays"))).is_err());

        let sloppy =
            json!({"actions": [tap(Value::Null)], "subgoals_done": "2", "last_step": "Wrong Turn"});
        let choice = act(sloppy).unwrap();
        assert_eq!(
            (choice.subgoals_done, choice.last_step),
            (Some(2), Some(Verdict::WrongTurn))
        );
    }
}
