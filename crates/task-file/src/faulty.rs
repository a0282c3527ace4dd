//! Takes what is wrong out of a task, so that the fault after it can be found.

use serde_json::{Value, json};

use crate::shorthand::key_for;

/// The fields that hold steps, in a task or in a block.
pub const STEP_LISTS: [&str; 5] = ["setup", "steps", "teardown", "then", "else"];

/// What stands in for a step that cannot be read.
pub fn placeholder() -> Value {
    json!({"action": "wait", "duration_ms": 1})
}

/// Replaces the innermost step on the path `field`, or else removes the task's own field. False if
/// the rest cannot be judged without it.
pub fn set_aside(task: &mut Value, field: &str) -> bool {
    let mut parts = field.split('.');
    if let Some(step) = parts.next().and_then(|part| step_at(task, part)) {
        return set_aside_in(step, parts);
    }

    let name = field.split(['.', '[']).next().unwrap_or_default();
    let Some(fields) = task.as_object_mut() else {
        return false;
    };
    let has_work = |fields: &_| {
        ["steps", "goal"]
            .iter()
            .any(|it| key_for(fields, it).is_some())
    };
    key_for(fields, name).is_some_and(|key| fields.remove(&key).is_some()) && has_work(fields)
}

fn set_aside_in<'a>(step: &mut Value, mut parts: impl Iterator<Item = &'a str>) -> bool {
    match parts.next().and_then(|part| step_at(step, part)) {
        Some(inner) => set_aside_in(inner, parts),
        None => std::mem::replace(step, placeholder()) != placeholder(),
    }
}

/// By a part of a path, such as `then[2]`.
fn step_at<'a>(holder: &'a mut Value, part: &str) -> Option<&'a mut Value> {
    let (list, index) = part.strip_suffix(']')?.split_once('[')?;
    let key = key_for(holder.as_object()?, list).filter(|_| STEP_LISTS.contains(&list))?;
    holder.get_mut(key)?.get_mut(index.parse::<usize>().ok()?)
}
