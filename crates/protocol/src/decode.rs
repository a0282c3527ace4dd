//! Reads JSON into a request type by way of its schema, so that every fault is reported with its exact path.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use crate::{Invalid, loose_name, nearest, parse_bool, schema};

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
    let schema = schema::resolve(schema);
    if let Some(tag_field) = schema["discriminator"]["propertyName"].as_str() {
        let variant = pick_variant(value, schema, tag_field, reading)?;
        return conform(value, variant, reading);
    }
    let kinds = schema["type"]
        .as_array()
        .map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    let Some(kind) = kinds
        .iter()
        .filter_map(Value::as_str)
        .find(|kind| *kind != "null")
    else {
        return refuse_nul(value);
    };
    if reading == Reading::Lenient {
        coerce(value, kind, schema);
    }
    match (kind, &mut *value) {
        ("object", Value::Object(fields)) => conform_fields(fields, schema, reading),
        ("array", Value::Array(items)) => {
            items.iter_mut().enumerate().try_for_each(|(index, item)| {
                conform(item, &schema["items"], reading)
                    .map_err(|fault| fault.under(&format!("[{index}]")))
            })
        }
        ("string", Value::String(text)) => conform_text(text, schema, reading),
        ("boolean", Value::Bool(_)) => Ok(()),
        ("number", Value::Number(_)) => check_range(value, schema),
        ("integer", Value::Number(number))
            if number.as_f64().is_some_and(|number| number.fract() == 0.0) =>
        {
            check_range(value, schema)?;
            *value = json!(value.as_i64().or(value.as_f64().map(|whole| whole as i64)));
            Ok(())
        }
        _ => Err(wrong_kind(kind, value)),
    }
}

fn pick_variant(
    value: &Value,
    union: &Value,
    tag_field: &str,
    reading: Reading,
) -> Result<&'static Value, Invalid> {
    let fields = value
        .as_object()
        .ok_or_else(|| wrong_kind("object", value))?;
    let tags: Vec<&str> = schema::variants(union).map(|(tag, _)| tag).collect();
    let given = fields
        .iter()
        .find(|(name, _)| same_name(name, tag_field, reading))
        .and_then(|(_, tag)| tag.as_str());
    let given = given.ok_or_else(|| {
        Invalid::new(
            tag_field,
            format!("is required: one of {}", tags.join(", ")),
        )
    })?;
    let found = schema::variants(union).find(|(tag, _)| same_name(given, tag, reading));
    found
        .map(|(_, variant)| variant)
        .ok_or_else(|| Invalid::new(tag_field, unknown(tag_field, given, &tags)))
}

fn conform_fields(
    fields: &mut Map<String, Value>,
    schema: &Value,
    reading: Reading,
) -> Result<(), Invalid> {
    let Some(known) = schema["properties"].as_object() else {
        return fields.iter_mut().try_for_each(|(key, value)| {
            refuse_nul_in(key)?;
            conform(value, &schema["additionalProperties"], reading)
                .map_err(|fault| fault.under(key))
        });
    };
    for (given, mut value) in std::mem::take(fields) {
        let Some((name, field_schema)) = known
            .iter()
            .find(|(name, _)| same_name(&given, name, reading))
        else {
            let names: Vec<&str> = known.keys().map(String::as_str).collect();
            return Err(Invalid::new(
                excerpt(&given),
                unknown("field", &given, &names),
            ));
        };
        if value.is_null() {
            continue;
        }
        conform(&mut value, field_schema, reading).map_err(|fault| fault.under(name))?;
        if fields.insert(name.clone(), value).is_some() {
            return Err(Invalid::new(name, "is given twice: keep one"));
        }
    }
    let mut required = schema["required"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str);
    required
        .find(|name| !fields.contains_key(*name))
        .map_or(Ok(()), |name| Err(Invalid::new(name, "is required")))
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

/// Turns a value into the kind that the schema wants, where that loses nothing.
fn coerce(value: &mut Value, kind: &str, schema: &Value) {
    let text = match &*value {
        Value::String(text) => text.clone(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => return,
    };
    let coerced = match kind {
        "string" => Some(json!(text)),
        "boolean" => parse_bool(&text).map(Value::Bool),
        "integer" | "number" => text
            .trim()
            .parse()
            .ok()
            .and_then(serde_json::Number::from_f64)
            .map(Value::Number),
        "array" => Some(json!([value])),
        "object" if std::ptr::eq(schema, schema::named("Target")) => Some(json!({"text": text})),
        _ => None,
    };
    if let Some(coerced) = coerced {
        *value = coerced;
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

fn wrong_kind(kind: &str, value: &Value) -> Invalid {
    let wanted = match kind {
        "object" => "an object",
        "array" => "a list",
        "string" => "text",
        "boolean" => "true or false",
        "integer" => "a whole number",
        _ => "a number",
    };
    Invalid::new(
        "",
        format!("must be {wanted}, not {}", excerpt(&value.to_string())),
    )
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
