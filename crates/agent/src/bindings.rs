//! The variables that a block gives to the steps inside it.

use std::collections::BTreeMap;

use serde_json::Value;
use tapfleet_protocol::{Secret, quoted, template};

/// A sub-flow's arguments, or the item of one round of a `for_each`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bindings {
    pub variables: BTreeMap<String, Bound>,
    pub row: Option<Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Bound {
    /// With placeholders for its secrets.
    pub shown: String,
    /// If it has a secret.
    pub typed: Option<Secret>,
}

impl Bindings {
    pub fn of_item(name: &str, item: &Value) -> Self {
        let bound = Bound {
            shown: as_text(item),
            typed: None,
        };
        Self {
            variables: [(name.to_owned(), bound)].into(),
            row: Some(item.clone()),
        }
    }
}

/// `scopes` has the innermost first. A row without headings has the columns 1, 2 and so on.
pub fn cell(scopes: &[&Bindings], column: &str) -> Result<String, String> {
    let rows = || scopes.iter().filter_map(|scope| scope.row.as_ref());
    let found = rows().find_map(|row| match row {
        Value::Object(cells) => template::cell(cells, column),
        Value::Array(cells) => cells.get(column.parse::<usize>().ok()?.checked_sub(1)?),
        _ => None,
    });
    found.map(as_text).ok_or_else(|| {
        let columns = rows()
            .filter_map(Value::as_object)
            .flat_map(|row| row.keys());
        let columns: Vec<String> = columns.take(20).map(|key| quoted(key)).collect();
        match columns.is_empty() {
            true => format!(
                "the item has no column {}: use the variable that `as` names",
                quoted(column)
            ),
            false => format!(
                "the row has no column {}, only {}",
                quoted(column),
                columns.join(", ")
            ),
        }
    })
}

pub fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_cell_is_from_the_innermost_row_that_has_its_column() {
        let outer = Bindings::of_item("order", &json!({"Order no.": 7, "Name": "Ann"}));
        let inner = Bindings::of_item("line", &json!({"name": "mug"}));
        let list = Bindings::of_item("pair", &json!(["a", "b"]));
        let scopes = [&list, &inner, &outer];
        for (column, text) in [("Name", "mug"), ("order_no", "7"), ("2", "b")] {
            assert_eq!(cell(&scopes, column).as_deref(), Ok(text));
        }
        assert!(
            cell(&scopes, "price")
                .unwrap_err()
                .contains("\"Order no.\"")
        );
        assert!(cell(&scopes, "0").is_err());
    }
}
