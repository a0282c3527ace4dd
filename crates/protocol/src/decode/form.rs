//! The part of JSON Schema that the decoder enforces. A schema with anything else in it accepts no value.

use serde_json::{Value, json};

use crate::{Invalid, schema};

/// Keywords that say nothing about which values are allowed.
const ANNOTATIONS: [&str; 8] = [
    "title",
    "description",
    "default",
    "example",
    "examples",
    "deprecated",
    "readOnly",
    "writeOnly",
];

/// What a schema asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Anything,
    /// Objects that a field's value tells apart.
    Union,
    /// An object with named fields.
    Struct,
    /// An object with any keys.
    Map,
    List,
    Text,
    Boolean,
    Integer,
    Number,
}

impl Form {
    /// Sees through references and "this or null", and gives the schema behind them too.
    pub fn of(schema: &Value) -> Result<(Self, &Value), Invalid> {
        let keywords = match schema {
            Value::Object(keywords) => keywords,
            Value::Bool(true) => return Ok((Self::Anything, schema)),
            _ => return Err(unreadable("is missing")),
        };
        let allow_only = |is_known: &dyn Fn(&str, &Value) -> bool| {
            for (keyword, value) in keywords {
                if !is_known(keyword, value) && !ANNOTATIONS.contains(&keyword.as_str()) {
                    return Err(unreadable(&format!(
                        "has a {keyword} that is not supported"
                    )));
                }
            }
            Ok(())
        };

        if let Some((pointer, inner)) = schema::points_to(schema) {
            allow_only(&|keyword, _| keyword == pointer)?;
            return Self::of(inner);
        }

        let form = Self::by_type(schema)?;
        allow_only(&|keyword, value| form.enforces(keyword, value))?;
        Ok((form, schema))
    }

    /// As an error names it.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Anything => "anything",
            Self::Union | Self::Struct | Self::Map => "an object",
            Self::List => "a list",
            Self::Text => "text",
            Self::Boolean => "true or false",
            Self::Integer => "a whole number",
            Self::Number => "a number",
        }
    }

    fn by_type(schema: &Value) -> Result<Self, Invalid> {
        let name = match schema.get("type") {
            None if schema.get("discriminator").is_some() => return Ok(Self::Union),
            None => return Ok(Self::Anything),
            Some(Value::Array(names)) if names.len() == 2 && names[1] == "null" => &names[0],
            Some(name) => name,
        };
        let is_closed =
            || schema.get("properties").is_some() || schema["additionalProperties"] == false;
        match name.as_str() {
            Some("object") if is_closed() => Ok(Self::Struct),
            Some("object") => Ok(Self::Map),
            Some("array") => Ok(Self::List),
            Some("string") => Ok(Self::Text),
            Some("boolean") => Ok(Self::Boolean),
            Some("integer") => Ok(Self::Integer),
            Some("number") => Ok(Self::Number),
            _ => Err(unreadable("has a type that is not supported")),
        }
    }

    fn enforces(self, keyword: &str, value: &Value) -> bool {
        let is_one_of = |names: &[&str]| names.iter().any(|name| value == name);
        match (self, keyword) {
            (Self::Union, "discriminator") => {
                value["propertyName"].is_string() && value["mapping"].is_object()
            }
            (Self::Union, "oneOf") | (_, "type") | (Self::Map, "additionalProperties") => true,
            (Self::Struct, "properties") | (Self::List, "items") => value.is_object(),
            (Self::Struct, "required") | (Self::Text, "enum") => value.is_array(),
            (Self::Struct, "additionalProperties") => value == false,
            (Self::Map, "propertyNames") => *value == json!({"type": "string"}),
            (Self::List, "minItems") | (Self::Text, "minLength") => value == 1,
            (Self::Text, "maxLength") => value.is_u64(),
            (Self::Text, "format") => is_one_of(&["uuid", "date-time"]),
            (Self::Integer | Self::Number, "minimum" | "maximum") => value.is_number(),
            // Serde refuses a number that does not fit its type.
            (Self::Integer, "format") => is_one_of(&["int32", "int64"]),
            (Self::Number, "format") => is_one_of(&["float", "double"]),
            _ => false,
        }
    }
}

fn unreadable(why: &str) -> Invalid {
    let message = format!("cannot be checked, since its schema {why}: this is a bug in Tapfleet");
    Invalid::new("", message)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::{Reading, decode_as};

    fn walk(schema: &Value, path: &str, seen: &mut BTreeSet<*const Value>) {
        let (_, schema) = Form::of(schema).unwrap_or_else(|fault| panic!("{path} {fault}"));
        if !seen.insert(schema) {
            return;
        }

        for (tag, variant) in schema::variants(schema) {
            walk(variant, &format!("{path}({tag})"), seen);
        }
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            walk(field, &format!("{path}.{name}"), seen);
        }
        for each in [&schema["items"], &schema["additionalProperties"]] {
            if each.is_object() {
                walk(each, &format!("{path}[]"), seen);
            }
        }
    }

    #[test]
    fn the_body_of_every_route_has_a_schema_that_is_enforced_whole() {
        let document: Value = include_str!("../../../../openapi.json").parse().unwrap();
        let mut seen = BTreeSet::new();
        for (path, operations) in document["paths"].as_object().unwrap() {
            for operation in operations.as_object().unwrap().values() {
                if let Some(body) = operation["requestBody"]["content"].get("application/json") {
                    walk(&body["schema"], path, &mut seen);
                }
            }
        }
        assert!(seen.contains(&std::ptr::from_ref(schema::named("Target"))));
    }

    #[test]
    fn a_schema_that_is_not_understood_accepts_nothing() {
        let role = "#/components/schemas/Role";
        for (schema, value) in [
            (schema::named("Unlisted").clone(), json!({})),
            (json!({"$ref": "#/components/schemas/Unlisted"}), json!({})),
            (json!({"$ref": role, "maxLength": 1}), json!("admin")),
            (json!({"allOf": [{"type": "string"}]}), json!("a")),
            (
                json!({"oneOf": [{"type": "string"}, {"type": "number"}]}),
                json!("a"),
            ),
            (json!({"enum": ["a"]}), json!("a")),
            (json!({"type": ["string", "number"]}), json!("a")),
            (json!({"type": "string", "pattern": "a"}), json!("a")),
            (json!({"type": "string", "format": "email"}), json!("a@b.c")),
            (json!({"type": "string", "minLength": 2}), json!("ab")),
            (json!({"type": "integer", "enum": [1]}), json!(1)),
            (
                json!({"type": "object", "required": ["a"]}),
                json!({"a": 1}),
            ),
            (json!({"type": "array", "items": {"not": {}}}), json!([1])),
        ] {
            let fault = decode_as::<Value>(value, &schema, Reading::Strict).unwrap_err();
            assert!(fault.message.starts_with("cannot be checked"), "{schema}");
        }
    }
}
