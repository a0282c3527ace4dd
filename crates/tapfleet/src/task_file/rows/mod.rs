//! Rows of variables, from CSV as spreadsheets save it or from JSON. Every value stays the text that it is.

mod doubts;
mod records;
mod table;
#[cfg(test)]
mod tests;
mod wanted;

use std::{collections::BTreeSet, path::Path};

use anyhow::anyhow;
use serde_json::Value;
use tapfleet_protocol::Variables;
use tapfleet_task_file::{Fault, parse_value, with_pasting_hint};

use self::{table::Rows, wanted::Wanted};
use crate::{output, text_file};

/// `wanted` are the variables that the tasks use. They are what tells the header from a title above it.
pub fn read(path: &Path, wanted: &BTreeSet<String>) -> anyhow::Result<Vec<Variables>> {
    let text = text_file::read(path)?;
    let located = |Fault { line, message }| {
        anyhow!(
            "{}:{line}: {}",
            path.display(),
            with_pasting_hint(&text, line, &message)
        )
    };
    let Rows { rows, passed_over } = parse(&text, wanted).map_err(located)?;
    for line in passed_over {
        output::note(format!(
            "{}:{line}: this is taken for a title or a header, and not for a row",
            path.display()
        ));
    }
    Ok(rows)
}

fn parse(text: &str, names: &BTreeSet<String>) -> Result<Rows, Fault> {
    let wanted = Wanted::new(names);
    let found = if is_json(text) {
        Rows {
            rows: json(text, &wanted)?,
            passed_over: Vec::new(),
        }
    } else {
        table::read(text, &wanted)?
    };
    if found.rows.is_empty() {
        Err(Fault::new(1, "it has no rows under its header"))
    } else {
        Ok(found)
    }
}

/// Also if a comment or a code fence has been pasted with it.
fn is_json(text: &str) -> bool {
    let is_aside = |line: &&str| {
        line.is_empty() || ["#", "//", "```"].iter().any(|mark| line.starts_with(mark))
    };
    let lines = || text.lines().map(str::trim).filter(|line| !is_aside(line));
    lines()
        .next()
        .is_some_and(|first| first.starts_with(['[', '{']))
        && lines()
            .next_back()
            .is_some_and(|last| last.ends_with([']', '}']))
}

fn json(text: &str, wanted: &Wanted<'_>) -> Result<Vec<Variables>, Fault> {
    const RULE: &str = "rows in JSON are a list of objects, such as [{\"name\": \"Ann\"}]";
    let row = |row: &Value| {
        let mut own = Variables::new();
        for (key, value) in row.as_object().ok_or(RULE)? {
            let Some(name) = wanted.variable(key) else {
                continue;
            };
            let text = match value {
                Value::String(text) => text.clone(),
                Value::Number(_) | Value::Bool(_) => value.to_string(),
                _ => return Err(format!("{name} must be text or a number")),
            };
            if own.insert(name.clone(), text).is_some() {
                return Err(format!("{name} is given twice: keep one"));
            }
        }
        if own.is_empty() {
            Err(wanted.lacking())
        } else {
            Ok(own)
        }
    };
    let (all, lines) = parse_value(text)?;
    let rows = all
        .as_array()
        .ok_or_else(|| Fault::new(1, RULE))?
        .iter()
        .enumerate();
    rows.map(|(index, fields)| {
        row(fields).map_err(|why| Fault::new(lines.of(&format!("[{index}]")), why))
    })
    .collect()
}
