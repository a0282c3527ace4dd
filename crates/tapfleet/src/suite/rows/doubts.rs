//! Notices the rows of totals and of units that spreadsheets have. Neither running nor dropping one is safe.

use tapfleet_task_file::Fault;

use super::records::Record;

const TOTALS: &str = "total, totals, subtotal, grand total, sum, average, mean, summe, gesamt, gesamtergebnis, \
    total général, totale, totaal, totalt, somme, suma, soma, summa, razem, toplam, итого, всего, 合计, 总计, 合計, 總計, 합계";
const UNITS: &str = "-, %, #, unit, units, text, id, name, date, count, number, n/a";

/// Each record has at least `width` cells.
pub fn check(body: &[&Record], width: usize) -> Result<(), Fault> {
    let of_units = body
        .split_first()
        .filter(|(first, below)| is_of_units(first, below, width));
    let of_sums = body
        .split_last()
        .filter(|(last, above)| is_of_sums(last, above, width));
    let of_totals = body
        .iter()
        .skip(1)
        .find(|record| width > 1 && is_labelled_total(record))
        .or(of_sums.map(|(last, _)| last));
    let found = of_units
        .map(|(first, _)| (first, "units"))
        .or(of_totals.map(|record| (record, "totals")));
    let Some((record, what)) = found else {
        return Ok(());
    };
    let first = filled(record).next().unwrap_or_default();
    let remedy = format!("delete it, or if it is to run, write {first} as =\"{first}\"");
    Err(Fault::new(
        record.line,
        format!("this looks like a row of {what}: {remedy}"),
    ))
}

/// As in `Total (2 items): | 3 kg`.
fn is_labelled_total(record: &Record) -> bool {
    let mut cells = filled(record);
    let label = cells
        .next()
        .and_then(|label| label.split('(').next())
        .unwrap_or_default();
    is_one_of(TOTALS, label.trim_end_matches([':', ' ']))
        && cells.all(|cell| number(cell.trim_end_matches(char::is_alphabetic)).is_some())
}

/// Without a label, and with the sum of a column.
fn is_of_sums(last: &Record, above: &[&Record], width: usize) -> bool {
    let is_sum = |column: usize| {
        let sum: Option<f64> = above
            .iter()
            .map(|record| number(&record.cells[column]))
            .sum();
        sum.zip(number(&last.cells[column]))
            .is_some_and(|(sum, last)| (sum - last).abs() < 0.005)
    };
    above.len() > 1
        && last.cells[0].is_empty()
        && filled(last).all(|cell| number(cell).is_some())
        && (1..width).any(is_sum)
}

/// Some cell is a word over a column of numbers, and no other looks like a value.
fn is_of_units(first: &Record, below: &[&Record], width: usize) -> bool {
    let heads_numbers = |column: usize| {
        let (cell, mut values) = (
            &first.cells[column],
            below.iter().map(|record| &record.cells[column]),
        );
        let is_word = (1..=12).contains(&cell.chars().count())
            && !cell.contains(|c: char| c.is_ascii_digit());
        is_word
            && !cell.starts_with("=\"")
            && values.clone().any(|value| !value.is_empty())
            && values.all(|value| value.is_empty() || number(value).is_some())
    };
    let is_no_value = |column: usize| {
        let cell = &first.cells[column];
        let is_in_brackets = cell.starts_with(['(', '[']) && cell.ends_with([')', ']']);
        cell.is_empty() || is_in_brackets || is_one_of(UNITS, cell) || heads_numbers(column)
    };
    (0..width).any(heads_numbers) && (0..width).all(is_no_value)
}

fn filled(record: &Record) -> impl Iterator<Item = &str> {
    record
        .cells
        .iter()
        .map(|cell| cell.trim())
        .filter(|cell| !cell.is_empty())
}

fn is_one_of(words: &str, cell: &str) -> bool {
    let cell = cell.to_lowercase();
    words.split(", ").any(|word| word == cell)
}

/// The last point or comma is taken for the decimal one, which is close enough to tell a sum.
fn number(cell: &str) -> Option<f64> {
    let digits = cell.replace([' ', '\u{a0}', '\'', '%', '$', '€', '£', '¥'], "");
    let (whole, fraction) = digits.rsplit_once(['.', ',']).unwrap_or((&digits, ""));
    format!("{}.{fraction}", whole.replace(['.', ','], ""))
        .parse()
        .ok()
}
