//! The sheets of an `.xlsx` file as records. A cell gives what it holds, and not its rounded look.

use std::{collections::HashSet, path::Path};

use anyhow::{Context, ensure};
use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};

use super::records::Record;

const MOST_CELLS: usize = 5_000_000;
/// A spreadsheet keeps no more of a number.
const DIGITS: usize = 15;

/// Those that show, each with its name.
pub fn sheets(path: &Path) -> anyhow::Result<Vec<(String, Vec<Record>)>> {
    let remedy = "if it has a password or another format, save it as .xlsx or as CSV UTF-8";
    let mut book: Xlsx<_> =
        calamine::open_workbook(path).with_context(|| format!("it cannot be read: {remedy}"))?;
    let shown = book.sheets_metadata().iter();
    let shown = shown.filter(|sheet| {
        sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible
    });
    let names: Vec<String> = shown.map(|sheet| sheet.name.clone()).collect();

    let read = |name: String| {
        let records = records(&mut book, &name);
        let records = records.with_context(|| format!("the sheet {name:?} cannot be read"))?;
        Ok((name, records))
    };
    names.into_iter().map(read).collect()
}

fn records(
    book: &mut Xlsx<std::io::BufReader<std::fs::File>>,
    sheet: &str,
) -> anyhow::Result<Vec<Record>> {
    let (mut reader, mut formulas) = (book.worksheet_cells_reader(sheet)?, HashSet::new());
    while let Some(cell) = reader.next_formula()? {
        formulas.extend((!cell.get_value().is_empty()).then_some(cell.get_position()));
    }
    drop(reader);

    let (mut reader, mut records, mut width) =
        (book.worksheet_cells_reader(sheet)?, Vec::<Record>::new(), 0);
    while let Some((cell, style)) = reader.next_cell_with_style_id()? {
        let format = reader
            .styles()
            .get(style)
            .and_then(|style| style.number_format.as_ref());
        let text = text(
            cell.get_value(),
            format.map_or("", |format| &format.format_code),
        );
        let (row, column) = cell.get_position();
        let (line, column) = (row as usize + 1, column as usize);
        ensure!(
            *cell.get_value() != DataRef::Empty || !formulas.contains(&cell.get_position()),
            "row {line} has a formula that was never calculated: open the file in a spreadsheet, and save it"
        );
        if text.is_empty() {
            continue;
        }

        if records.last().is_none_or(|last| last.line != line) {
            records.push(Record {
                line,
                cells: Vec::new(),
                has_stray_quote: false,
            });
        }
        width = width.max(column + 1);
        ensure!(
            records.len() * width <= MOST_CELLS,
            "it has over {MOST_CELLS} cells: split it"
        );
        if let Some(Record { cells, .. }) = records.last_mut() {
            cells.resize(cells.len().max(column + 1), String::new());
            cells[column] = text;
        }
    }

    for record in &mut records {
        record.cells.resize(width, String::new());
    }
    Ok(records)
}

fn text(value: &DataRef<'_>, format: &str) -> String {
    match value {
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.trim().to_owned()
        }
        DataRef::SharedString(text) => text.trim().to_owned(),
        DataRef::Int(whole) => number(*whole as f64, format),
        DataRef::Float(value) => number(*value, format),
        DataRef::Bool(is_true) => is_true.to_string().to_uppercase(),
        DataRef::DateTime(moment) => iso(moment),
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
    }
}

/// A format is heeded where it changes the meaning: a percentage, or the zeros in front of a postal code.
fn number(value: f64, format: &str) -> String {
    let exact = |value: f64| {
        format!("{value:.*e}", DIGITS - 1)
            .parse()
            .unwrap_or(value)
            .to_string()
    };
    let mask = format.replace(['\\', '"'], "");
    let zeros = mask.matches('0').count();
    let is_mask = zeros > 1
        && mask.chars().all(|c| "0- ".contains(c))
        && value >= 0.0
        && value.fract() == 0.0;

    if value.abs() >= 1e15 {
        // As CSV has it, which is refused with the remedy.
        format!("{:.5E}", value.abs()).replace('E', "E+")
    } else if is_percentage(format) {
        exact(value * 100.0) + "%"
    } else if is_mask && exact(value).len() <= zeros {
        let digits = format!("{:0>zeros$}", exact(value));
        let mut digits = digits.chars();
        mask.chars()
            .map(|c| {
                if c == '0' {
                    digits.next().unwrap_or(c)
                } else {
                    c
                }
            })
            .collect()
    } else {
        exact(value)
    }
}

/// A sign that is escaped or in quotes is only a unit.
fn is_percentage(format: &str) -> bool {
    format
        .replace("\\%", "")
        .split('"')
        .step_by(2)
        .any(|part| part.contains('%'))
}

/// A date, a time, or both.
fn iso(moment: &ExcelDateTime) -> String {
    let seconds = (moment.as_f64() * 86_400.0).round() as i64;
    let clock = |seconds: i64| match (seconds / 3_600, seconds / 60 % 60, seconds % 60) {
        (hours, minutes, 0) => format!("{hours:02}:{minutes:02}"),
        (hours, minutes, seconds) => format!("{hours:02}:{minutes:02}:{seconds:02}"),
    };
    let (year, month, day, ..) = moment.to_ymd_hms_milli();
    match seconds % 86_400 {
        _ if moment.is_duration() || seconds < 86_400 => clock(seconds),
        0 => format!("{year:04}-{month:02}-{day:02}"),
        time => format!("{year:04}-{month:02}-{day:02}T{}", clock(time)),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_number_keeps_its_meaning() {
        for (value, format, expected) in [
            (0.1 + 0.2, "General", "0.3"),
            (12.345, "0.00", "12.345"),
            (1067.0, "00000", "01067"),
            (12_345_678.0, "000\\-00\\-0000", "012-34-5678"),
            (0.07, "0%_)", "7%"),
            (7.0, "0\\%", "7"),
            (123_456_789_012.0, "General", "123456789012"),
            (4.242_424_242_424_24e15, "0", "4.24242E+15"),
        ] {
            assert_eq!(super::number(value, format), expected);
        }
    }
}
