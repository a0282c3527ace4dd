//! The items that a `for_each` takes from a file of rows.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use tapfleet_protocol::{
    Action, Step,
    template::{self, Placeholder},
};

use super::files::{Files, Unreadable};

/// Rows, if the steps name their columns. Otherwise the texts of the column that is named as `item` is.
pub fn items(
    files: &dyn Files,
    path: &str,
    item: &str,
    steps: &[Step],
) -> Result<Vec<Value>, Unreadable> {
    let refusal = |message| Unreadable {
        line: None,
        message,
    };
    let (mut wanted, uses_item) = (
        BTreeSet::new(),
        steps.iter().any(|step| step.variables().contains(item)),
    );
    columns(steps, &mut wanted);
    let is_one_column = wanted.is_empty();
    if is_one_column && !uses_item {
        let remedy = "write one as {{row.COLUMN}}";
        return Err(refusal(format!("its steps use no column: {remedy}")));
    }
    if is_one_column {
        wanted.insert(item.to_owned());
    }

    let rows = files.rows(path, &wanted)?;
    let is_lacking = |column: &&String| rows.iter().any(|row| !row.contains_key(*column));
    if let Some(column) = wanted.iter().find(is_lacking) {
        return Err(refusal(format!(
            "the steps use the column {column:?}, which it lacks: add it, or mend its heading"
        )));
    }
    let items = rows.iter().map(|row| match is_one_column {
        true => json!(row.get(item)),
        false => json!(row),
    });
    Ok(items.collect())
}

/// A row without headings has the columns 1, 2 and so on.
pub fn has_column(item: &Value, column: &str) -> bool {
    match item {
        Value::Object(cells) => template::cell(cells, column).is_some(),
        Value::Array(cells) => column
            .parse()
            .is_ok_and(|it| (1..=cells.len()).contains(&it)),
        _ => false,
    }
}

/// Without those that a loop inside gives.
fn columns(steps: &[Step], found: &mut BTreeSet<String>) {
    for step in steps {
        for text in step.templates() {
            let column = |placeholder| match placeholder {
                Placeholder::Row(column) => Some(template::name_for(column)),
                _ => None,
            };
            found.extend(template::placeholders(&text).into_iter().filter_map(column));
        }

        let own_items = match &step.action {
            Action::ForEach { items: None, .. } => continue,
            Action::ForEach { items, .. } => items.as_deref().unwrap_or_default(),
            _ => &[],
        };
        let mut inner = BTreeSet::new();
        for (_, inside) in step.action.children() {
            columns(inside, &mut inner);
        }
        inner.retain(|column| !own_items.iter().any(|item| has_column(item, column)));
        found.append(&mut inner);
    }
}
