//! Takes the passwords that a task typed out of its stored request.

use serde_json::Value;
use tapfleet_protocol::{
    MaestroFlows, Secret, TaskRequest,
    template::{self, TYPED_PASSWORD, TYPED_PASSWORD_NAME},
};

/// A secret, as a Maestro flow names it.
const IN_FLOWS: &str = "${typed_password}";

/// The request then names a secret in their place, so that to run it again says what is missing.
pub fn without_passwords(
    mut request: Value,
    passwords: &[Secret],
) -> serde_json::Result<TaskRequest> {
    // A password may be the start of another, which must not be left in part.
    let mut passwords: Vec<&str> = passwords
        .iter()
        .map(|it| it.0.as_str())
        .filter(|it| !it.is_empty())
        .collect();
    passwords.sort_by_key(|password| std::cmp::Reverse(password.len()));
    for password in &passwords {
        replace(&mut request, password);
    }
    let has_moved_items = items_have_placeholder(&request);
    let mut request: TaskRequest = serde_json::from_value(request)?;

    // A variable is never expanded in turn, and would be typed as it stands.
    let dropped = request
        .variables
        .extract_if(.., |_, value| value.contains(TYPED_PASSWORD));
    let dropped: Vec<String> = dropped.map(|(name, _)| name).collect();
    let mut missing = Vec::new();
    let mut names_it = has_moved_items || request.unlisted_secrets().contains(TYPED_PASSWORD_NAME);
    if let Some(flows) = &mut request.maestro {
        passwords
            .iter()
            .for_each(|password| replace_in_flows(flows, password));
        names_it |= has_lost_password(flows);
        // A flow would type `undefined` for a variable that is gone.
        missing = dropped;
    }
    missing.extend(names_it.then(|| TYPED_PASSWORD_NAME.to_owned()));
    missing.retain(|name| !request.secrets.contains(name));
    request.secrets.extend(missing);
    Ok(request)
}

/// Then they may no longer be flows, since a password is taken out wherever it stands.
pub fn has_lost_password(flows: &MaestroFlows) -> bool {
    flows.sources.values().any(|text| text.contains(IN_FLOWS))
}

fn holds_steps(field: &str) -> bool {
    matches!(field, "setup" | "steps" | "teardown" | "then" | "else")
}

/// In a request, a step or a list of steps.
fn replace(value: &mut Value, password: &str) {
    let fields = match value {
        Value::Array(steps) => return steps.iter_mut().for_each(|step| replace(step, password)),
        Value::Object(fields) => fields,
        _ => return,
    };
    let is_step = fields.contains_key("action");
    for (name, field) in fields {
        match name.as_str() {
            name if holds_steps(name) => replace(field, password),
            "text" | "value" | "goal" | "claim" | "comparison" => {
                replace_in(field, password, Kind::Template)
            }
            "variables" if is_step => replace_in(field, password, Kind::Template),
            "name" | "purpose" | "expected_outcome" | "variables" | "items" => {
                replace_in(field, password, Kind::Plain)
            }
            _ => {}
        }
    }
}

/// The items of a `for_each` are no templates, so `unlisted_secrets` does not see into them.
fn items_have_placeholder(value: &Value) -> bool {
    match value {
        Value::Array(steps) => steps.iter().any(items_have_placeholder),
        Value::Object(fields) => fields.iter().any(|(name, field)| match name.as_str() {
            "items" => field.to_string().contains(TYPED_PASSWORD),
            name => holds_steps(name) && items_have_placeholder(field),
        }),
        _ => false,
    }
}

#[derive(Clone, Copy)]
enum Kind {
    Plain,
    /// Its braces are escaped, and the name in a placeholder is no password.
    Template,
}

/// In every text and number inside the value.
fn replace_in(value: &mut Value, password: &str, kind: Kind) {
    match value {
        Value::Array(items) => items
            .iter_mut()
            .for_each(|it| replace_in(it, password, kind)),
        Value::Object(fields) => fields
            .values_mut()
            .for_each(|it| replace_in(it, password, kind)),
        Value::Number(number) if number.to_string() == password => *value = TYPED_PASSWORD.into(),
        Value::String(text) => {
            *text = match kind {
                Kind::Plain => replaced(text, password, TYPED_PASSWORD, |before, after| {
                    before.ends_with("{{") && after.starts_with("}}")
                }),
                Kind::Template => replaced(
                    text,
                    &template::escape(password),
                    TYPED_PASSWORD,
                    |before, _| {
                        let unescaped = before.replace("{{{{", "");
                        unescaped.rfind("{{") > unescaped.rfind("}}")
                    },
                ),
            }
        }
        _ => {}
    }
}

/// Also as the quoted strings of YAML and JavaScript spell it.
fn replace_in_flows(flows: &mut MaestroFlows, password: &str) {
    let escaped = password.replace('\\', "\\\\");
    let spellings = [
        escaped.replace('"', "\\\""),
        escaped.replace('\'', "\\'"),
        password.replace('\'', "''"),
        password.replace("${", "\\${"),
        password.to_owned(),
    ];
    let is_name = |before: &str, after: &str| before.ends_with("${") && after.starts_with('}');
    for text in flows
        .sources
        .values_mut()
        .chain(flows.properties.values_mut())
    {
        for spelling in &spellings {
            *text = replaced(text, spelling, IN_FLOWS, is_name);
        }
    }
}

/// A short password counts only as a whole word. `is_name` is given the text on each side of it.
fn replaced(
    text: &str,
    password: &str,
    placeholder: &str,
    is_name: impl Fn(&str, &str) -> bool,
) -> String {
    let is_short = password.chars().count() < Secret::LEAST_CHARS;
    let in_piece = |piece: &str| {
        let (mut redacted, mut done) = (String::new(), 0);
        for (start, _) in piece.match_indices(password) {
            let (before, after) = (&piece[..start], &piece[start + password.len()..]);
            let is_in_word =
                before.ends_with(char::is_alphanumeric) || after.starts_with(char::is_alphanumeric);
            if !(is_short && is_in_word || is_name(before, after)) {
                redacted.extend([&piece[done..start], placeholder]);
                done = start + password.len();
            }
        }
        redacted + &piece[done..]
    };
    // The password may be a word of the placeholder.
    Vec::from_iter(text.split(placeholder).map(in_piece)).join(placeholder)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_typed_password_leaves_every_place_that_a_request_can_have_it_in() {
        let typed = |text: &str| json!({"action": "input_text", "text": text});
        let request = json!({
            "goal": "Sign in with {{password}} or password, and 12 of 123",
            "variables": {"password": "password", "user": "ann"},
            "setup": [{"action": "repeat", "steps": [typed("ann\tpassword\n"), typed("12")]}],
        });
        let request = json!(
            without_passwords(request, &["password", "12"].map(|it| Secret(it.into()))).unwrap()
        );
        let hidden = TYPED_PASSWORD;
        assert_eq!(
            request["goal"],
            format!("Sign in with {{{{password}}}} or {hidden}, and {hidden} of 123")
        );
        assert_eq!(
            request["setup"][0]["steps"][0]["text"],
            format!("ann\t{hidden}\n")
        );
        assert_eq!(request["setup"][0]["steps"][1]["text"], hidden);
        assert_eq!(
            (&request["variables"], &request["secrets"]),
            (&json!({"user": "ann"}), &json!(["typed_password"]))
        );
    }

    fn scrubbed(request: Value, password: &str) -> Value {
        json!(without_passwords(request, &[Secret(password.into())]).unwrap())
    }

    #[test]
    fn it_leaves_each_kind_of_step_in_each_kind_of_block() {
        let typed = json!({"action": "input_text", "text": "{{item}}"});
        for step in [
            json!({"action": "set", "target": {"text": "PIN"}, "value": "271828"}),
            json!({"action": "goal", "goal": "Sign in with 271828"}),
            json!({"action": "compare", "comparison": {"value": "a", "not_equals": "271828"}}),
            json!({"action": "run_flow", "variables": {"item": "271828"}, "steps": [typed]}),
            json!({"action": "for_each", "items": ["271828", {"pin": 271828}], "steps": [typed]}),
        ] {
            let block = json!({"action": "if", "platform": "ios", "then": [step], "else": [step]});
            let request = json!({"steps": [{"action": "retry", "steps": [block]}]});
            let stored = scrubbed(request, "271828").to_string();
            assert!(
                !stored.contains("271828") && stored.contains(TYPED_PASSWORD),
                "{stored}"
            );
        }

        let each = json!({"action": "for_each", "items": ["271828"], "steps": [typed]});
        assert_eq!(
            scrubbed(json!({"steps": [each]}), "271828")["secrets"],
            json!(["typed_password"])
        );
    }

    #[test]
    fn flows_name_secrets_in_its_place() {
        let flows = |yaml: &str, js: &str| json!({"run": ["a.yaml"], "sources": {"a.yaml": yaml, "a.js": js}});
        let request = json!({
            "maestro": flows("- inputText: it's\"me\n- inputText: 'it''s\"me'", r#"a = {{ "it's\"me""#),
            "variables": {"PASSWORD": "it's\"me", "USER": "ann"},
        });
        let expected = json!({
            "maestro": flows("- inputText: ${typed_password}\n- inputText: '${typed_password}'", r#"a = {{ "${typed_password}""#),
            "variables": {"USER": "ann"},
            "secrets": ["PASSWORD", "typed_password"],
        });
        let once = scrubbed(request, "it's\"me");
        assert_eq!(once, expected);
        assert_eq!(scrubbed(once, "password"), expected);
    }
}
