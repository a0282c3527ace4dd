//! Refuses what reads like an expression, and would be taken for plain text.

use serde_json::{Map, Value};
use tapfleet_protocol::{Action, Invalid, quoted};

/// The longer ones come first.
const OPERATORS: [(&str, &str); 8] = [
    ("===", "equals"),
    ("!==", "not_equals"),
    ("==", "equals"),
    ("!=", "not_equals"),
    ("<=", "at_most"),
    (">=", "at_least"),
    ("<", "less_than"),
    (">", "greater_than"),
];

/// `value` stands directly after an `if`.
pub fn check_condition(value: &Value) -> Result<(), Invalid> {
    let (text, form) = match value {
        Value::Bool(flag) => (
            flag.to_string(),
            r#"{value: "{{NAME}}", equals: true}"#.to_owned(),
        ),
        Value::String(text) => match as_comparison(text) {
            Some(form) => (text.clone(), form),
            None => return Ok(()),
        },
        _ => return Ok(()),
    };
    let text = quoted(&text);
    let message = format!(
        "this would look for the text {text} on the screen: to compare, write `if: {form}`, and for such a label, `if: {{text: {text}}}`"
    );
    Err(Invalid::new("", message))
}

fn as_comparison(text: &str) -> Option<String> {
    OPERATORS.iter().find_map(|(operator, field)| {
        let mut sides = text
            .match_indices(operator)
            .map(|(at, _)| (text[..at].trim(), text[at + operator.len()..].trim()));
        let (left, right) = sides.find(|(left, right)| {
            let has_both = !left.is_empty() && !right.is_empty();
            has_both && (left.ends_with("}}") || right.starts_with("{{"))
        })?;
        let [left, right] = [left, right].map(|it| quoted(it.trim_matches(['"', '\''])));
        Some(format!("{{value: {left}, {field}: {right}}}"))
    })
}

/// `step` has been written out in full.
pub fn check_comparison(step: &Map<String, Value>) -> Result<(), Invalid> {
    let value = step.get("comparison").and_then(|it| it["value"].as_str());
    match value.filter(|it| !it.contains("{{") && Action::list_key(it).is_some()) {
        Some(value) => Err(Invalid::new(
            "",
            format!(
                "this would compare the text {value:?} itself: for what was read, write `value: \"{{{{{value}}}}}\"`"
            ),
        )),
        None => Ok(()),
    }
}
