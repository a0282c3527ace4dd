//! Tools by which a model gives a structured answer, such as a plan or a verdict.

use serde_json::{Value, json};
use tapfleet_model::{Reply, Tool};

/// How much of one answer is kept.
pub const LINE_CHARS: usize = 200;

pub fn tool(name: &str, description: &str, fields: Value) -> Tool {
    Tool {
        name: name.to_owned(),
        description: description.to_owned(),
        parameters: object(fields),
    }
}

pub fn object(fields: Value) -> Value {
    let required: Vec<&String> = fields
        .as_object()
        .into_iter()
        .flat_map(|fields| fields.keys())
        .collect();
    json!({"type": "object", "properties": fields, "required": required})
}

pub fn arguments(reply: Reply, tool: &str) -> Result<Value, String> {
    let call = reply.call().map_err(|why| why.to_string())?;
    if call.name == tool {
        Ok(call.arguments.into())
    } else {
        Err(format!("call the tool {tool}"))
    }
}

/// A field of an answer as text, whatever type the model gave it.
pub fn field_text(given: &Value, field: &str) -> String {
    match &given[field] {
        Value::Null => String::new(),
        Value::String(text) => text.trim().to_owned(),
        other => other.to_string(),
    }
}
