//! Everything that the command prints.

use std::{
    fmt::Display,
    io::{IsTerminal, Write, stderr, stdout},
};

use serde::Serialize;
use tapfleet_protocol::{Labels, Page};

/// The `--json` flag.
#[derive(clap::Args, Clone, Copy)]
pub struct Format {
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Format {
    /// Prints data as JSON, or else as `for_people` words it.
    pub fn show<T: Serialize>(self, data: &T, for_people: impl FnOnce(&T) -> String) {
        if self.json {
            json(data)
        } else {
            print(for_people(data))
        }
    }

    /// The same for a whole list, which in JSON has the shape of the API's pages.
    pub fn list<T: Serialize>(self, items: Vec<T>, for_people: impl FnOnce(&[T]) -> String) {
        self.show(
            &Page {
                items,
                next_cursor: None,
            },
            |page| for_people(&page.items),
        );
    }
}

pub fn json(data: &impl Serialize) {
    emit(
        stdout(),
        &escaped(&serde_json::to_string_pretty(data).unwrap_or_default()),
    );
}

pub fn json_line(data: &impl Serialize) {
    emit(
        stdout(),
        &escaped(&serde_json::to_string(data).unwrap_or_default()),
    );
}

pub fn print(text: impl Display) {
    emit(stdout(), &harmless(&text.to_string()));
}

/// For a report or a task file, which must reach a file as it is.
pub fn document(text: &str) {
    if stdout().is_terminal() {
        print(text)
    } else {
        emit(stdout(), text)
    }
}

/// For what is not the command's result.
pub fn note(text: impl Display) {
    emit(stderr(), &harmless(&text.to_string()));
}

pub fn labels(labels: &Labels) -> String {
    labels
        .iter()
        .map(|(key, value)| format!("{key}={value}"))
        .collect::<Vec<_>>()
        .join(",")
}

/// As in `1 file` and `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// For a name or a message within a line, where a line break could pass for the command's own next line.
pub fn one_line(text: impl Display) -> String {
    text.to_string()
        .replace("\r\n", " ")
        .replace(['\n', '\t'], " ")
}

/// Rows under their headings, in aligned columns.
pub fn table<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows = rows.into_iter().map(|row| row.map(one_line));
    let rows: Vec<[String; N]> = [headings.map(str::to_owned)]
        .into_iter()
        .chain(rows)
        .collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    });
    let line = |row: &[String; N]| {
        let cells = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell:width$}  "));
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// A reader that has gone, as `head` does, is no reason to stop following a task.
fn emit(mut stream: impl Write, text: &str) {
    drop(writeln!(stream, "{text}"));
}

/// Text from a screen or a model must not steer the terminal.
fn harmless(text: &str) -> String {
    text.replace(steers, "\u{fffd}")
}

/// JSON has to escape only the first 32 characters.
fn escaped(json: &str) -> String {
    json.chars()
        .fold(String::with_capacity(json.len()), |mut escaped, c| {
            if steers(c) {
                escaped += &format!("\\u{:04x}", u32::from(c))
            } else {
                escaped.push(c)
            }
            escaped
        })
}

/// Control characters, other line breaks, and the marks that reverse the rest of a line.
fn steers(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_stays_in_its_place_and_json_keeps_its_value() {
        let rows = [["a\r\nb\tc".to_owned(), "d\u{202e}".to_owned()]];
        assert_eq!(
            harmless(&table(["A", "B"], rows)),
            "A      B\na b c  d\u{fffd}"
        );
        assert_eq!(
            escaped("[\n\"\u{9b}2J\u{7f}é\"]"),
            "[\n\"\\u009b2J\\u007fé\"]"
        );
    }

    #[test]
    fn escape_sequences_are_defused() {
        assert_eq!(harmless("a\x1b[2J\rb\n"), "a\u{fffd}[2J\u{fffd}b\n");
    }
}
