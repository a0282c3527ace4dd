//! Changes the task's output.

use serde_json::Value;
use tapfleet_protocol::Output;

use crate::fault::Fault;

pub const MAX_OUTPUT_BYTES: usize = 512 << 10;

/// What a key holds after a read with `append`.
pub fn appended(held: Option<&Value>, read: Value) -> Value {
    let items = |value: Value| {
        if let Value::Array(items) = value {
            items
        } else {
            vec![value]
        }
    };
    held.cloned()
        .into_iter()
        .chain([read])
        .flat_map(items)
        .collect()
}

/// Writes keys of the output, unless it would grow too large to journal, and gives them back.
pub fn write(output: &mut Output, keys: Output) -> Result<Output, Fault> {
    let kept = output.iter().filter(|(key, _)| !keys.contains_key(*key));
    if kept
        .chain(&keys)
        .map(|(key, value)| key.len() + value.to_string().len())
        .sum::<usize>()
        > MAX_OUTPUT_BYTES
    {
        return Err(Fault::step(format!(
            "the output would pass {} KiB: read less, or split the task",
            MAX_OUTPUT_BYTES >> 10
        )));
    }
    output.extend(keys.clone());
    Ok(keys)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn appending_always_gives_a_flat_list() {
        assert_eq!(appended(None, json!("a")), json!(["a"]));
        assert_eq!(
            appended(Some(&json!("a")), json!(["b", "c"])),
            json!(["a", "b", "c"])
        );
    }

    #[test]
    fn an_output_that_would_grow_too_large_stays_as_it_was() {
        let key = |name: &str| {
            [(name.to_owned(), json!("x".repeat(300 << 10)))]
                .into_iter()
                .collect::<Output>()
        };
        let mut output = key("a");
        assert!(write(&mut output, key("a")).is_ok());
        assert!(write(&mut output, key("b")).is_err());
        assert_eq!(output, key("a"));
    }
}
