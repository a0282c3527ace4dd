//! Rows of variables, from CSV as spreadsheets save it or from JSON. Every value stays the text that it is.

use std::{collections::BTreeSet, path::Path};

use anyhow::anyhow;
use serde_json::Value;
use tapfleet_protocol::{Variables, loose_name};
use tapfleet_task_file::{Fault, parse_value};

use crate::text_file;

const DELIMITERS: [u8; 4] = *b",;\t|";

type Record = (usize, Vec<String>);

/// `wanted` are the variables that the tasks use. They are what tells the header from a title above it.
pub fn read(path: &Path, wanted: &BTreeSet<String>) -> anyhow::Result<Vec<Variables>> {
    parse(&text_file::read(path)?, wanted)
        .map_err(|Fault { line, message }| anyhow!("{}:{line}: {message}", path.display()))
}

fn parse(text: &str, wanted: &BTreeSet<String>) -> Result<Vec<Variables>, Fault> {
    let rows = if text.trim_start().starts_with(['[', '{']) && text.trim_end().ends_with([']', '}']) {
        json(text, wanted)
    } else {
        csv(text, wanted)
    }?;
    if rows.is_empty() { Err(fault(1, "it has no rows under its header")) } else { Ok(rows) }
}

fn json(text: &str, wanted: &BTreeSet<String>) -> Result<Vec<Variables>, Fault> {
    let (all, lines) = parse_value(text)?;
    let rule = "rows in JSON are a list of objects, such as [{\"name\": \"Ann\"}]";
    let row = |(index, row): (usize, &Value)| {
        let line = lines.of(&format!("[{index}]"));
        let fields = row.as_object().ok_or_else(|| fault(line, rule))?;
        let own =
            fields.iter().filter_map(|(name, value)| Some((variable(name, wanted)?, value))).map(|(name, value)| {
                match value {
                    Value::String(text) => Ok((name.clone(), text.clone())),
                    Value::Number(_) | Value::Bool(_) => Ok((name.clone(), value.to_string())),
                    _ => Err(fault(line, format!("{name} must be text or a number"))),
                }
            });
        Some(own.collect::<Result<Variables, _>>()?).filter(|own| !own.is_empty()).ok_or_else(|| unnamed(line, wanted))
    };
    all.as_array().ok_or_else(|| fault(1, rule))?.iter().enumerate().map(row).collect()
}

fn csv(text: &str, wanted: &BTreeSet<String>) -> Result<Vec<Variables>, Fault> {
    let named =
        |(_, cells): &Record| cells.iter().filter_map(|cell| variable(cell, wanted)).collect::<BTreeSet<_>>().len();
    // Of equals the last is the greatest, so everything is looked at from its end.
    let from_header = |delimiter: u8| {
        let mut records = records(text, delimiter);
        let header = (0..records.len()).rev().max_by_key(|index| named(&records[*index]))?;
        Some(records.split_off(header))
    };
    let table =
        DELIMITERS.into_iter().rev().filter_map(from_header).max_by_key(|table| (named(&table[0]), table[0].1.len()));
    let table = table.filter(|table| named(&table[0]) > 0).ok_or_else(|| unnamed(1, wanted))?;
    let (header_line, header) = &table[0];
    let columns: Vec<(usize, &String)> =
        header.iter().enumerate().filter_map(|(index, cell)| Some((index, variable(cell, wanted)?))).collect();
    if named(&table[0]) < columns.len() {
        return Err(fault(*header_line, "two columns have the same name: rename or delete one"));
    }
    if text.matches('"').count() % 2 == 1
        && let Some((line, _)) = table.last().filter(|(_, cells)| cells.last().is_some_and(|last| last.contains('\n')))
    {
        return Err(fault(*line, "a quote is never closed: the rest of the file would be one value"));
    }
    let width = header.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
    let row = |(line, cells): &Record| {
        if cells.len() < width || cells[width..].iter().any(|cell| !cell.is_empty()) {
            let remedy = "put quotes around a value that has the separator in it, and delete notes and totals";
            return Err(fault(*line, format!("this row has {} values, and the header {width}: {remedy}", cells.len())));
        }
        columns
            .iter()
            .map(|(index, name)| Ok(((*name).clone(), value(&cells[*index]).map_err(|why| fault(*line, why))?)))
            .collect()
    };
    table[1..].iter().filter(|(_, cells)| cells != header).map(row).collect()
}

/// Without those that are blank.
fn records(text: &str, delimiter: u8) -> Vec<Record> {
    let reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let record = |record: csv::StringRecord| {
        // The reader's position is before the blank lines that it has skipped.
        let (line, byte) = record.position().map_or((1, 0), |at| (at.line() as usize, at.byte() as usize));
        let skipped = text.bytes().skip(byte).take_while(|byte| *byte == b'\n').count();
        (line + skipped, record.iter().map(|cell| cell.trim().to_owned()).collect::<Vec<_>>())
    };
    reader.into_records().flatten().map(record).filter(|(_, cells)| cells.iter().any(|cell| !cell.is_empty())).collect()
}

fn value(cell: &str) -> Result<String, String> {
    let is_digits = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_digit());
    let is_shortened = cell
        .split_once("E+")
        .is_some_and(|(number, power)| is_digits(power) && number.split(['.', ',']).all(is_digits));
    if is_shortened {
        return Err(format!(
            "{cell} is a long number that a spreadsheet has shortened: format its column as text, and enter it again"
        ));
    }
    // This is how people keep a spreadsheet from dropping leading zeros.
    Ok(cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell).to_owned())
}

fn variable<'a>(heading: &str, wanted: &'a BTreeSet<String>) -> Option<&'a String> {
    wanted.get(heading).or_else(|| wanted.iter().find(|name| loose_name(name) == loose_name(heading)))
}

fn unnamed(line: usize, wanted: &BTreeSet<String>) -> Fault {
    match Vec::from_iter(wanted.iter().cloned()).join(", ") {
        names if names.is_empty() => fault(line, "the tasks use no variable: write one as {{name}}"),
        names => fault(line, format!("no column is named after a variable that the tasks use: {names}")),
    }
}

fn fault(line: usize, message: impl Into<String>) -> Fault {
    Fault { line, message: message.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(text: &str) -> Result<Vec<String>, Fault> {
        let rows = parse(text, &["full_name".to_owned(), "zip".to_owned()].into())?;
        Ok(rows.iter().map(|row| format!("{}/{}", row["full_name"], row["zip"])).collect())
    }

    #[test]
    fn every_way_of_saving_gives_the_same_rows() {
        for text in [
            "full_name,zip\n\"Lee, Ann\",01067\nBo,007\n",
            "sep=;\nCustomers, by zip\n;;\nFull Name;ZIP;Note;\nLee, Ann;01067;x;\n\n;;;\nBo;=\"007\";;\n",
            "zip\tfull-name\n01067\tLee, Ann\nzip\tfull-name\n007 \t Bo",
            r#"[{"full_name": "Lee, Ann", "zip": "01067"}, {"Full name": "Bo", "zip": "007", "note": null}]"#,
        ] {
            assert_eq!(rows(text).unwrap(), ["Lee, Ann/01067", "Bo/007"], "{text}");
        }
    }

    #[test]
    fn what_cannot_be_read_for_sure_is_refused_with_its_line() {
        for (text, line, cause) in [
            ("full_name,zip\n\nLee, Ann,01067\n", 3, "3 values"),
            ("full_name,zip\nAnn,1\nTotal\n", 3, "1 values"),
            ("full_name,zip\nAnn,1.23E+11\n", 2, "shortened"),
            ("full_name,zip\nAnn,\"1\nBo,2\n", 2, "never closed"),
            ("zip,full_name,ZIP\n1,Ann,2\n", 1, "the same name"),
            ("Ann,01067\n", 1, "full_name, zip"),
            ("full_name,zip\n", 1, "no rows"),
        ] {
            let refusal = rows(text).unwrap_err();
            assert!(refusal.line == line && refusal.message.contains(cause), "{text}: {refusal:?}");
        }
    }
}
