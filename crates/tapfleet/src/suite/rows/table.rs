//! Finds the header of a CSV file, and reads the rows under it.

use std::collections::BTreeSet;

use tapfleet_protocol::{Variables, spreadsheet};
use tapfleet_task_file::Fault;

use super::{
    doubts,
    records::{self, Record},
    wanted::Wanted,
};

const DELIMITERS: [u8; 4] = *b",;\t|";

#[derive(Debug, Default)]
pub struct Rows {
    pub rows: Vec<Variables>,
    pub written: Written,
    /// The lines that have something on them, and are taken for a title or for the header again.
    pub passed_over: Vec<usize>,
}

/// The file's own table. JSON has none.
#[derive(Debug, Default)]
pub struct Written {
    /// The header, and then each row.
    pub lines: Vec<Vec<String>>,
    /// The variable that each column gives, if a task uses it.
    pub variables: Vec<Option<String>>,
}

pub fn read(text: &str, wanted: &Wanted<'_>) -> Result<Rows, Fault> {
    let declared = declared_delimiter(text);
    let (records, at) =
        find_header(text, declared, wanted).ok_or_else(|| Fault::new(1, wanted.lacking()))?;
    let skipped = usize::from(declared.is_some()).min(at);
    under_header(&records[skipped..], at - skipped, wanted)
}

/// The index of the first record that names the most variables, and how many those are.
pub fn header_of(records: &[Record], wanted: &Wanted<'_>) -> Option<(usize, usize)> {
    // Of equals the last is the greatest.
    let counts = records
        .iter()
        .map(|record| named(record, wanted))
        .enumerate()
        .rev();
    counts
        .max_by_key(|(_, count)| *count)
        .filter(|(_, count)| *count > 0)
}

pub fn under_header(records: &[Record], at: usize, wanted: &Wanted<'_>) -> Result<Rows, Fault> {
    let (titles, header, below) = (&records[..at], &records[at], &records[at + 1..]);
    let swallowing = titles
        .iter()
        .filter(|title| title.cells.iter().any(|cell| cell.contains('\n')));
    if let Some(record) = swallowing
        .chain(&records[at..])
        .find(|record| record.has_stray_quote)
    {
        let remedy = "close it at the end of its value, and write a quote inside a value twice";
        return Err(Fault::new(
            record.line,
            format!("a quote (\") is never closed where its value ends: {remedy}"),
        ));
    }
    let columns: Vec<(usize, &String)> = header
        .cells
        .iter()
        .enumerate()
        .filter_map(|(index, cell)| Some((index, wanted.variable(cell)?)))
        .collect();
    if named(header, wanted) < columns.len() {
        return Err(Fault::new(
            header.line,
            "two columns have the same name: rename or delete one",
        ));
    }

    // Files that were joined repeat their header. In a single column, that may as well be a value.
    let width = header
        .cells
        .iter()
        .rposition(|cell| !cell.is_empty())
        .map_or(0, |last| last + 1);
    let below = below
        .iter()
        .filter(|record| width == 1 || !record.is_blank());
    let (repeats, body): (Vec<&Record>, Vec<&Record>) =
        below.partition(|it| width > 1 && it.cells == header.cells);
    let row = |record: &&Record| {
        row(record, header, width, &columns).map_err(|why| Fault::new(record.line, why))
    };
    let rows = body.iter().map(row).collect::<Result<_, _>>()?;
    doubts::check(&body, width)?;

    let written = [header]
        .into_iter()
        .chain(body)
        .map(|record| record.cells[..width].to_vec());
    Ok(Rows {
        rows,
        written: Written {
            lines: written.collect(),
            variables: header.cells[..width]
                .iter()
                .map(|cell| wanted.variable(cell).cloned())
                .collect(),
        },
        passed_over: titles
            .iter()
            .chain(repeats)
            .map(|record| record.line)
            .collect(),
    })
}

/// Excel takes the separator from a first line such as `sep=;`.
fn declared_delimiter(text: &str) -> Option<u8> {
    match text
        .lines()
        .next()?
        .trim_matches('"')
        .to_ascii_lowercase()
        .strip_prefix("sep=")?
        .as_bytes()
    {
        [delimiter, more @ ..]
            if delimiter.is_ascii() && more.iter().all(|byte| byte == delimiter) =>
        {
            Some(*delimiter)
        }
        _ => None,
    }
}

/// The records, and the index of the first that names the most variables under any delimiter.
fn find_header(
    text: &str,
    declared: Option<u8>,
    wanted: &Wanted<'_>,
) -> Option<(Vec<Record>, usize)> {
    // Of equals the last is the greatest, so everything is looked at from its end.
    let split = |delimiter: &u8| {
        let records = records::split(text, *delimiter);
        header_of(&records, wanted).map(|(at, _)| (records, at))
    };
    let used = DELIMITERS
        .iter()
        .filter(|delimiter| **delimiter == b',' || text.as_bytes().contains(delimiter));
    let tried = declared
        .iter()
        .chain(used.filter(|_| declared.is_none()))
        .rev();
    tried
        .filter_map(split)
        .max_by_key(|(records, at)| (named(&records[*at], wanted), records[*at].cells.len()))
}

fn named(record: &Record, wanted: &Wanted<'_>) -> usize {
    record
        .cells
        .iter()
        .filter_map(|cell| wanted.variable(cell))
        .collect::<BTreeSet<_>>()
        .len()
}

/// `width` leaves out the columns without a name at the header's end.
fn row(
    record: &Record,
    header: &Record,
    width: usize,
    columns: &[(usize, &String)],
) -> Result<Variables, String> {
    let cells = &record.cells;
    if cells.len() < width
        || (cells.len() > header.cells.len() && cells[width..].iter().any(|it| !it.is_empty()))
    {
        let remedy =
            "put quotes around a value that has the separator in it, and delete notes and totals";
        return Err(format!(
            "this row has {} values, and the header {width}: {remedy}",
            cells.len()
        ));
    }
    columns
        .iter()
        .map(|(index, name)| Ok(((*name).clone(), value(&cells[*index])?)))
        .collect()
}

fn value(cell: &str) -> Result<String, String> {
    // Results that are run again have an apostrophe before what would be a formula.
    let cell = cell
        .strip_prefix('\'')
        .filter(|rest| spreadsheet::is_formula(rest))
        .unwrap_or(cell);
    let is_digits = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_digit());
    let is_shortened = cell.split_once("E+").is_some_and(|(number, power)| {
        let decimals = number
            .split_once(['.', ','])
            .map_or(0, |(_, decimals)| decimals.len());
        number.split(['.', ',']).all(is_digits)
            && power.parse().is_ok_and(|power: usize| power > decimals)
    });
    if is_shortened {
        return Err(format!(
            "{cell} is a long number that a spreadsheet has shortened: format its column as text, and enter it again"
        ));
    }
    if ["#N/A", "#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!"].contains(&cell) {
        return Err(format!(
            "{cell} is a formula's error: mend the formula, or if that text is meant, write =\"{cell}\""
        ));
    }
    // This is how people keep a spreadsheet from dropping leading zeros.
    Ok(cell
        .strip_prefix("=\"")
        .and_then(|rest| rest.strip_suffix('"'))
        .unwrap_or(cell)
        .to_owned())
}
