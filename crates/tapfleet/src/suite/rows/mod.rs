//! Rows of variables, from CSV as spreadsheets save it, from `.xlsx` or from JSON. Every value stays the text that it is.

mod doubts;
mod records;
mod table;
#[cfg(test)]
mod tests;
mod wanted;
mod workbook;

use std::{collections::BTreeSet, path::Path};

use anyhow::{anyhow, bail};
use serde_json::Value;
use tapfleet_protocol::Variables;
use tapfleet_task_file::{Fault, Unreadable, parse_value, with_pasting_hint};

pub use self::table::{Rows, Written};
use self::wanted::Wanted;
use crate::{output, text_file};

/// `wanted` are the variables that the tasks use. They are what tells the header from a title above it.
pub fn read(path: &Path, wanted: &BTreeSet<String>) -> Result<Rows, Unreadable> {
    let is_workbook = path.extension().is_some_and(|kind| {
        ["xlsx", "xlsm"]
            .iter()
            .any(|it| kind.eq_ignore_ascii_case(it))
    });
    let found = if is_workbook {
        from_workbook(path, &Wanted::new(wanted)).map_err(|why| Unreadable {
            line: None,
            message: format!("{why:#}"),
        })?
    } else {
        from_text(path, wanted)?
    };
    for line in &found.passed_over {
        output::note(format!(
            "{}:{line}: this is taken for a title or a header, and not for a row",
            path.display()
        ));
    }
    Ok(found)
}

fn from_text(path: &Path, wanted: &BTreeSet<String>) -> Result<Rows, Unreadable> {
    let text = text_file::text(path)?;
    let located = |Fault { line, message }| Unreadable {
        line: Some(line),
        message: with_pasting_hint(&text, line, &message),
    };
    parse(&text, wanted).map_err(located)
}

/// From the one sheet whose header names the most variables.
fn from_workbook(path: &Path, wanted: &Wanted<'_>) -> anyhow::Result<Rows> {
    let sheets = workbook::sheets(path)?;
    let mut headed: Vec<_> = sheets
        .iter()
        .filter_map(|(name, records)| Some((name, records, table::header_of(records, wanted)?)))
        .collect();
    let most = headed.iter().map(|(.., (_, count))| *count).max();
    headed.retain(|(_, records, (at, count))| Some(*count) == most && at + 1 < records.len());

    match headed[..] {
        [(sheet, records, (at, _))] => table::under_header(records, at, wanted)
            .map_err(|Fault { line, message }| anyhow!("sheet {sheet:?}, row {line}: {message}")),
        [(one, ..), (other, ..), ..] => bail!(
            "the sheets {one:?} and {other:?} both have rows for the tasks: hide or delete one"
        ),
        [] if most.is_some() => bail!("it has no rows under its header"),
        [] => bail!("{}", wanted.lacking()),
    }
}

fn parse(text: &str, names: &BTreeSet<String>) -> Result<Rows, Fault> {
    let wanted = Wanted::new(names);
    let found = if is_json(text) {
        Rows {
            rows: json(text, &wanted)?,
            ..Rows::default()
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
