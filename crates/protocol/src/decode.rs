//! Reads JSON into a request type by way of its schema, so that every fault is reported with its exact path.

mod form;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use self::form::Form;
use crate::{Invalid, loose_name, nearest, parse_bool, schema};

/// The schema of the items of a list or a map that gives none.
static ANYTHING: Value = Value::Bool(true);

/// How much is forgiven.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// For programs: the schema to the letter, but null stands for a field that is left out.
    Strict,
    /// For what people and models write: names in any case, `7` for `"7"` and the reverse, a value for a list of
    /// one, and text for a target.
    Lenient,
}

pub fn decode<T: ToSchema + DeserializeOwned>(
    value: Value,
    reading: Reading,
) -> Result<T, Invalid> {
    decode_as(value, schema::named(&T::name()), reading)
}

pub fn decode_as<T: DeserializeOwned>(
    mut value: Value,
    schema: &Value,
    reading: Reading,
) -> Result<T, Invalid> {
    conform(&mut value, schema, reading)?;
    serde_json::from_value(value).map_err(|error| Invalid::new("", error.to_string()))
}

fn conform(value: &mut Value, schema: &Value, reading: Reading) -> Result<(), Invalid> {
    let (form, schema) = Form::of(schema)?;
    if reading == Reading::Lenient {
        coerce(value, form, schema);
    }

    match (form, &mut *value) {
        (Form::Anything, _) => refuse_nul(value),
        (Form::Union, Value::Object(fields)) => {
            let variant = pick_variant(fields, schema, reading)?;
            conform(value, variant, reading)
        }
        (Form::Struct, Value::Object(fields)) => conform_struct(fields, schema, reading),
        (Form::Map, Value::Object(entries)) => conform_map(entries, schema, reading),
        (Form::List, Value::Array(items)) => conform_list(items, schema, reading),
        (Form::Text, Value::String(text)) => conform_text(text, schema, reading),
        (Form::Boolean, Value::Bool(_)) => Ok(()),
        (Form::Number, Value::Number(_)) => check_range(value, schema),
        (Form::Integer, Value::Number(number))
            if number.as_f64().is_some_and(|number| number.fract() == 0.0) =>
        {
            check_range(value, schema)?;
            *value = json!(value.as_i64().or(value.as_f64().map(|whole| whole as i64)));
            Ok(())
        }
        _ => Err(wrong_form(form, value)),
    }
}

fn pick_variant(
    fields: &Map<String, Value>,
    union: &Value,
    reading: Reading,
) -> Result<&'static Value, Invalid> {
    let tag_field = union["discriminator"]["propertyName"]
        .as_str()
        .unwrap_or_default();
    let tags: Vec<&str> = schema::variants(union).map(|(tag, _)| tag).collect();

    let given = fields
        .iter()
        .find(|(name, _)| same_name(name, tag_field, reading))
        .and_then(|(_, tag)| tag.as_str());
    let Some(given) = given else {
        let message = format!("is required: one of {}", tags.join(", "));
        return Err(Invalid::new(tag_field, message));
    };

    schema::variants(union)
        .find(|(tag, _)| same_name(given, tag, reading))
        .map(|(_, variant)| variant)
        .ok_or_else(|| Invalid::new(tag_field, unknown(tag_field, given, &tags)))
}

fn conform_struct(
    fields: &mut Map<String, Value>,
    schema: &Value,
    reading: Reading,
) -> Result<(), Invalid> {
    let known = || schema["properties"].as_object().into_iter().flatten();
    for (given, mut value) in std::mem::take(fields) {
        let found = known().find(|(name, _)| same_name(&given, name, reading));
        let Some((name, field_schema)) = found else {
            let names: Vec<&str> = known().map(|(name, _)| name.as_str()).collect();
            let message = unknown("field", &given, &names);
            return Err(Invalid::new(excerpt(&given), message));
        };
        if value.is_null() {
            continue;
        }
        conform(&mut value, field_schema, reading).map_err(|fault| fault.under(name))?;
        if fields.insert(name.clone(), value).is_some() {
            return Err(Invalid::new(name, "is given twice: keep one"));
        }
    }

    let required = schema["required"].as_array().into_iter().flatten();
    for name in required.filter_map(Value::as_str) {
        if !fields.contains_key(name) {
            return Err(Invalid::new(name, "is required"));
        }
    }
    Ok(())
}

fn conform_map(
    entries: &mut Map<String, Value>,
    schema: &Value,
    reading: Reading,
) -> Result<(), Invalid> {
    let each = schema.get("additionalProperties").unwrap_or(&ANYTHING);
    for (key, value) in entries {
        refuse_nul_in(key)?;
        conform(value, each, reading).map_err(|fault| fault.under(key))?;
    }
    Ok(())
}

fn conform_list(items: &mut [Value], schema: &Value, reading: Reading) -> Result<(), Invalid> {
    let each = schema.get("items").unwrap_or(&ANYTHING);
    if items.is_empty() && schema["minItems"] == 1 {
        let message = match schema::resolve(each)["enum"][0].as_str() {
            Some(first) => format!("must name at least one, such as {first}"),
            None => "must not be empty".to_owned(),
        };
        return Err(Invalid::new("", message));
    }

    for (index, item) in items.iter_mut().enumerate() {
        conform(item, each, reading).map_err(|fault| fault.under(&format!("[{index}]")))?;
    }
    Ok(())
}

fn conform_text(text: &mut String, schema: &Value, reading: Reading) -> Result<(), Invalid> {
    refuse_nul_in(text)?;
    if let Some(allowed) = schema["enum"].as_array() {
        let allowed: Vec<&str> = allowed.iter().filter_map(Value::as_str).collect();
        let found = allowed.iter().find(|name| same_name(text, name, reading));
        *text =
            (*found.ok_or_else(|| Invalid::new("", unknown("value", text, &allowed)))?).to_owned();
    }
    if schema["minLength"] == 1 && text.trim().is_empty() {
        return Err(Invalid::new("", "must not be empty"));
    }
    if let Some(most) = schema["maxLength"]
        .as_u64()
        .filter(|most| text.chars().count() as u64 > *most)
    {
        return Err(Invalid::new(
            "",
            format!("must have at most {most} characters"),
        ));
    }
    if schema["format"] == "uuid" && text.parse::<uuid::Uuid>().is_err() {
        return Err(Invalid::new("", "must be a UUID"));
    }
    if schema["format"] == "date-time" && chrono::DateTime::parse_from_rfc3339(text).is_err() {
        return Err(Invalid::new(
            "",
            "must be an RFC 3339 time with its zone, such as 2027-01-31T09:00:00Z",
        ));
    }
    Ok(())
}

fn check_range(number: &Value, schema: &Value) -> Result<(), Invalid> {
    let least = schema["minimum"].as_f64().unwrap_or(f64::MIN);
    let most = schema["maximum"].as_f64().unwrap_or(f64::MAX);
    match number.as_f64() {
        Some(given) if (least..=most).contains(&given) => Ok(()),
        _ => Err(Invalid::new(
            "",
            format!("must be from {least} to {most}, not {number}"),
        )),
    }
}

/// Turns a value into the form that the schema wants, where that loses nothing.
fn coerce(value: &mut Value, form: Form, schema: &Value) {
    let is_target = std::ptr::eq(schema, schema::named("Target"));
    let text = match value {
        Value::Object(fields) if is_target => return join_percentages(fields),
        Value::String(text) => text.clone(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => return,
    };
    let coerced = match form {
        Form::Text => Some(json!(text)),
        Form::Boolean => parse_bool(&text).map(Value::Bool),
        Form::Integer | Form::Number => text
            .trim()
            .parse()
            .ok()
            .and_then(serde_json::Number::from_f64)
            .map(Value::Number),
        Form::List => Some(json!([value])),
        Form::Struct if is_target => Some(json!({"text": text})),
        _ => None,
    };
    if let Some(coerced) = coerced {
        *value = coerced;
    }
}

/// `{x: 50%, y: 90%}` is a `point`.
fn join_percentages(target: &mut Map<String, Value>) {
    let percentage = |axis: &str| target.get(axis)?.as_str().filter(|it| it.ends_with('%'));
    if let (Some(x), Some(y), None) = (percentage("x"), percentage("y"), target.get("point")) {
        let point = format!("{x}, {y}");
        target.retain(|field, _| field != "x" && field != "y");
        target.insert("point".to_owned(), point.into());
    }
}

/// Postgres cannot store NUL, in text or in JSON.
fn refuse_nul(value: &Value) -> Result<(), Invalid> {
    match value {
        Value::String(text) => refuse_nul_in(text),
        Value::Array(items) => items.iter().try_for_each(refuse_nul),
        Value::Object(fields) => fields
            .iter()
            .try_for_each(|(key, value)| refuse_nul_in(key).and(refuse_nul(value))),
        _ => Ok(()),
    }
}

fn refuse_nul_in(text: &str) -> Result<(), Invalid> {
    if text.contains('\0') {
        Err(Invalid::new("", "must not contain the NUL character"))
    } else {
        Ok(())
    }
}

fn same_name(given: &str, name: &str, reading: Reading) -> bool {
    given == name || (reading == Reading::Lenient && loose_name(given) == loose_name(name))
}

fn unknown(what: &str, given: &str, known: &[&str]) -> String {
    match nearest(given, known.iter().copied()) {
        Some(meant) => format!(
            "unknown {what} {:?}; did you mean {meant:?}?",
            excerpt(given)
        ),
        None => format!(
            "unknown {what} {:?}: use one of {}",
            excerpt(given),
            known.join(", ")
        ),
    }
}

fn wrong_form(wanted: Form, value: &Value) -> Invalid {
    let given = excerpt(&value.to_string());
    Invalid::new("", format!("must be {}, not {given}", wanted.in_words()))
}

fn excerpt(text: &str) -> String {
    text.chars().take(60).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Step, TaskRequest};

    fn fault(request: Value) -> String {
        decode::<TaskRequest>(request, Reading::Strict)
            .unwrap_err()
            .to_string()
    }

    #[test]
    fn faults_name_their_field_and_the_remedy() {
        let step = |step: Value| json!({"steps": [{"action": "wait", "duration_ms": 1}, step]});
        for (request, expected) in [
            (
                json!({"gaol": "x"}),
                r#"gaol: unknown field "gaol"; did you mean "goal"?"#,
            ),
            (
                json!({"Goal": "x"}),
                r#"Goal: unknown field "Goal"; did you mean "goal"?"#,
            ),
            (json!({"goal": 7}), "goal: must be text, not 7"),
            (
                json!({"max_steps": 201}),
                "max_steps: must be from 1 to 200, not 201",
            ),
            (
                json!({"max_steps": 1.5}),
                "max_steps: must be a whole number, not 1.5",
            ),
            (
                json!({"metadata": {"a": ["\0"]}}),
                "metadata.a: must not contain the NUL character",
            ),
            (
                json!({"labels": {"os": 14}}),
                "labels.os: must be text, not 14",
            ),
            (json!([]), "must be an object, not []"),
            (
                step(json!({"action": "tapp"})),
                r#"steps[1].action: unknown action "tapp"; did you mean "tap"?"#,
            ),
            (
                step(json!({"action": "tap"})),
                "steps[1].target: is required",
            ),
            (
                step(json!({"action": "tap", "target": {"below": {"txet": "a"}}})),
                r#"steps[1].target.below.txet: unknown field "txet"; did you mean "text"?"#,
            ),
            (
                step(json!({"action": "scroll", "direction": "north"})),
                r#"steps[1].direction: unknown value "north": use one of up, down, left, right"#,
            ),
        ] {
            assert_eq!(fault(request), expected);
        }
        assert!(fault(json!({"not_before": "tomorrow"})).contains("RFC 3339"));
    }

    #[test]
    fn lenient_reading_gives_the_same_step_as_a_clean_one() {
        let read = |step: Value, reading: Reading| decode::<Step>(step, reading).unwrap();
        assert_eq!(
            read(
                json!({"Action": "Long Press", "TARGET": 7, "durationMs": "900", "optional": "yes"}),
                Reading::Lenient
            ),
            read(
                json!({"action": "long_press", "target": {"text": "7"}, "duration_ms": 900, "optional": true}),
                Reading::Strict
            )
        );
    }

    #[test]
    fn null_stands_for_a_field_left_out() {
        let request = decode::<TaskRequest>(
            json!({"goal": "x", "labels": null, "steps": null}),
            Reading::Strict,
        );
        assert_eq!(
            request.unwrap(),
            TaskRequest {
                goal: Some("x".into()),
                ..TaskRequest::default()
            }
        );
    }
}
