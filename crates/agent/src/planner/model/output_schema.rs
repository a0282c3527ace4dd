//! A task's `output_schema` as a model's tools can carry it.

use serde_json::{Map, Value, json};
use tapfleet_protocol::TaskRequest;

/// A schema that unfolds to more is left in the prompt alone.
const MOST_NODES: usize = 100;

/// The schema of `done`'s output. Gemini refuses or empties an object without properties, so that is asked for as text.
pub fn for_tool(schema: Option<&Map<String, Value>>) -> Value {
    let root = json!(schema);
    match unfolded(&root, &root, &mut 0).filter(|plain| plain["type"] == "object") {
        // Earlier steps may have read what is required.
        Some(plain) => json!({"type": "object", "properties": plain["properties"]}),
        None => json!({"type": "string", "description": "A JSON object"}),
    }
}

/// The keys that the output may have, if the schema allows no others.
pub fn only_keys(schema: Option<&Map<String, Value>>) -> Option<Vec<String>> {
    let root = json!(schema);
    let schema = referred(&root, &root).unwrap_or(&root);
    let is_closed =
        schema["additionalProperties"] == false && schema["patternProperties"].is_null();
    is_closed.then(|| {
        schema["properties"]
            .as_object()
            .into_iter()
            .flat_map(Map::keys)
            .cloned()
            .collect()
    })
}

/// Without references and unions, which some servers refuse; or nothing, if it cannot be said so.
fn unfolded(schema: &Value, root: &Value, nodes: &mut usize) -> Option<Value> {
    *nodes += 1;
    if *nodes > MOST_NODES {
        return None;
    }
    let branches = ["anyOf", "oneOf", "allOf"]
        .iter()
        .filter_map(|keyword| schema[keyword].as_array())
        .flatten();
    if let Some(inner) =
        referred(schema, root).or_else(|| sole(branches.filter(|branch| branch["type"] != "null")))
    {
        return unfolded(inner, root, nodes);
    }

    let kind = match &schema["type"] {
        Value::Array(kinds) => sole(kinds.iter().filter(|kind| *kind != "null"))?.as_str()?,
        Value::Null if schema["properties"].is_object() => "object",
        kind => kind.as_str()?,
    };
    let mut plain = json!({"type": kind});
    let kept = ["description", "required"]
        .into_iter()
        .chain((kind == "string").then_some("enum"));
    kept.filter(|keyword| !schema[keyword].is_null())
        .for_each(|keyword| plain[keyword] = schema[keyword].clone());
    if kind == "array" {
        plain["items"] = unfolded(&schema["items"], root, nodes)?;
    }
    if kind == "object" {
        for (name, field) in schema["properties"]
            .as_object()
            .filter(|fields| !fields.is_empty())?
        {
            plain["properties"][name] = unfolded(field, root, nodes)?;
        }
    }
    Some(plain)
}

fn referred<'a>(schema: &Value, root: &'a Value) -> Option<&'a Value> {
    root.pointer(schema["$ref"].as_str()?.strip_prefix('#')?)
}

fn sole<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

/// A goal that is one step of a script does not answer for the script's output.
pub fn of_goal(request: &TaskRequest) -> Option<&Map<String, Value>> {
    request
        .output_schema
        .as_ref()
        .filter(|_| request.goal.is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schema_is_unfolded_or_else_the_output_is_asked_for_as_text() {
        let line =
            json!({"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}});
        let schema = json!({
            "$defs": {"line": line}, "required": ["lines"], "additionalProperties": false,
            "properties": {
                "lines": {"type": "array", "items": {"$ref": "#/$defs/line"}},
                "note": {"anyOf": [{"type": "string", "maxLength": 9}, {"type": "null"}]},
            },
        });
        let fields = json!({"lines": {"type": "array", "items": line}, "note": {"type": "string"}});
        assert_eq!(
            for_tool(schema.as_object()),
            json!({"type": "object", "properties": fields})
        );
        assert_eq!(only_keys(schema.as_object()).unwrap(), ["lines", "note"]);

        for open in [
            Value::Null,
            json!({"required": ["row"]}),
            json!({"properties": {"any": {"type": "object"}}}),
            json!({"properties": {"next": {"$ref": "#"}}}),
        ] {
            assert_eq!(
                (
                    &for_tool(open.as_object())["type"],
                    only_keys(open.as_object())
                ),
                (&json!("string"), None)
            );
        }
    }
}
