//! A vendor's actions have no field for a concern, such as that one pays. So a tool beside them takes it.

use serde_json::{Value, json};

use super::calls::{self, Translated};
use crate::{Tool, ToolCall};

const CONCERN: &str = "concern";

/// It takes the same words as the field of that name in our own tools, if they have one.
pub fn tool(own: &[Tool]) -> Option<Tool> {
    let words = own.iter().find_map(|tool| field(&tool.parameters))?;
    Some(Tool {
        name: CONCERN.to_owned(),
        description: "Give the concern of an action of the computer tool. Call this and that one action in the same reply."
            .to_owned(),
        parameters: json!({"type": "object", "properties": {CONCERN: words}, "required": [CONCERN]}),
    })
}

fn field(schema: &Value) -> Option<&Value> {
    schema["properties"]
        .get(CONCERN)
        .or_else(|| schema.as_object()?.values().find_map(field))
}

/// Moves the concern to every input of the reply, since any of them may be the one that is meant.
pub fn attach(reply: Vec<ToolCall>) -> Translated<Vec<ToolCall>> {
    let (named, mut others): (Vec<_>, Vec<_>) =
        reply.into_iter().partition(|call| call.name == CONCERN);
    if others.is_empty() {
        return calls::unsupported("a concern needs its action; give both in one reply");
    }

    let mut concerns: Vec<&Value> = named
        .iter()
        .filter_map(|call| call.arguments.get(CONCERN))
        .collect();
    concerns.dedup();
    match concerns[..] {
        [] => {}
        [concern] => {
            // Pop-ups are counted, and one may take several steps to close.
            let most = if concern == "popups" { 1 } else { usize::MAX };
            let inputs = others.iter_mut().filter(|call| calls::may_send_input(call));
            for call in inputs.take(most) {
                call.arguments.entry(CONCERN).or_insert(concern.clone());
            }
        }
        _ => {
            return calls::unsupported(
                "a reply can have only one concern; give each with its own action",
            );
        }
    }
    Ok(others)
}
