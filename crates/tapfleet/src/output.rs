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
        if self.json { json(data) } else { print(for_people(data)) }
    }

    /// The same for a whole list, which in JSON has the shape of the API's pages.
    pub fn list<T: Serialize>(self, items: Vec<T>, for_people: impl FnOnce(&[T]) -> String) {
        self.show(&Page { items, next_cursor: None }, |page| for_people(&page.items));
    }
}

pub fn json(data: &impl Serialize) {
    emit(stdout(), &serde_json::to_string_pretty(data).unwrap_or_default());
}

pub fn json_line(data: &impl Serialize) {
    emit(stdout(), &serde_json::to_string(data).unwrap_or_default());
}

pub fn print(text: impl Display) {
    emit(stdout(), &harmless(&text.to_string()));
}

/// For a report or a task file, which must reach a file as it is.
pub fn document(text: &str) {
    if stdout().is_terminal() { print(text) } else { emit(stdout(), text) }
}

/// For what is not the command's result.
pub fn note(text: impl Display) {
    emit(stderr(), &harmless(&text.to_string()));
}

pub fn labels(labels: &Labels) -> String {
    labels.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(",")
}

/// Rows under their headings, in aligned columns.
pub fn table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<[String; N]> = [headings.map(str::to_owned)].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{:width$}  ", cell.replace('\n', " ")));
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
    text.chars()
        .map(|c| if c.is_control() && c != '\n' && c != '\t' { char::REPLACEMENT_CHARACTER } else { c })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_are_defused() {
        assert_eq!(harmless("a\x1b[2J\rb\n"), "a\u{fffd}[2J\u{fffd}b\n");
    }
}
