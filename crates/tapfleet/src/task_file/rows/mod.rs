//! Rows of variables, from CSV as spreadsheets save it or from JSON. Every value stays the text that it is.

mod doubts;
mod records;
mod table;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeSet, HashMap},
    path::Path,
};

use anyhow::anyhow;
use serde_json::Value;
use tapfleet_protocol::{Variables, loose_name};
use tapfleet_task_file::{Fault, parse_value, with_pasting_hint};

use crate::{output, text_file};

#[derive(Debug)]
struct Rows {
    rows: Vec<Variables>,
    /// The lines that have something on them, and are taken for a title or for the header again.
    passed_over: Vec<usize>,
}

/// The variables that the tasks use.
struct Wanted<'a> {
    names: &'a BTreeSet<String>,
    by_loose_name: HashMap<String, &'a String>,
}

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
    let wanted = Wanted {
        names,
        by_loose_name: names
            .iter()
            .rev()
            .map(|name| (loose_name(name), name))
            .collect(),
    };
    let found = if is_json(text) {
        Rows {
            rows: json(text, &wanted)?,
            passed_over: Vec::new(),
        }
    } else {
        table::read(text, &wanted)?
    };
    if found.rows.is_empty() {
        Err(fault(1, "it has no rows under its header"))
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
        .ok_or_else(|| fault(1, RULE))?
        .iter()
        .enumerate();
    rows.map(|(index, fields)| {
        row(fields).map_err(|why| fault(lines.of(&format!("[{index}]")), why))
    })
    .collect()
}

impl Wanted<'_> {
    fn variable(&self, heading: &str) -> Option<&String> {
        self.names
            .get(heading)
            .or_else(|| self.by_loose_name.get(&loose_name(heading)).copied())
    }

    fn lacking(&self) -> String {
        match Vec::from_iter(self.names.iter().cloned()).join(", ") {
            names if names.is_empty() => {
                "the tasks use no variable: write one as {{name}}".to_owned()
            }
            names => format!("no column is named after a variable that the tasks use: {names}"),
        }
    }
}

fn fault(line: usize, message: impl Into<String>) -> Fault {
    Fault {
        line,
        message: message.into(),
    }
}
