//! Writes a request with each schema's `properties` in the order of its `required`.
//!
//! A model writes fields in the order in which it is shown them, and a `Value` would sort them by name.

use serde::{Serialize, Serializer};
use serde_json::Value;

pub struct Ordered<'a> {
    value: &'a Value,
    /// The keys that come first, if it is an object.
    first: &'a [Value],
}

impl<'a> Ordered<'a> {
    pub fn new(value: &'a Value) -> Self {
        Self { value, first: &[] }
    }
}

impl Serialize for Ordered<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let fields = match self.value {
            Value::Object(fields) => fields,
            Value::Array(items) => return serializer.collect_seq(items.iter().map(Ordered::new)),
            plain => return plain.serialize(serializer),
        };

        let mut fields = Vec::from_iter(fields);
        fields.sort_by_key(|(key, _)| {
            self.first
                .iter()
                .position(|first| first == *key)
                .unwrap_or(usize::MAX)
        });
        serializer.collect_map(fields.into_iter().map(|(key, value)| {
            let required = self.value["required"]
                .as_array()
                .filter(|_| key == "properties");
            let first = required.map_or(&[][..], Vec::as_slice);
            (key, Ordered { value, first })
        }))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn required_fields_come_first_and_in_their_order() {
        let schema =
            json!([{"properties": {"a": 1, "met": 2, "reason": 3}, "required": ["reason", "met"]}]);
        assert_eq!(
            serde_json::to_string(&Ordered::new(&schema)).unwrap(),
            r#"[{"properties":{"reason":3,"met":2,"a":1},"required":["reason","met"]}]"#
        );
    }
}
