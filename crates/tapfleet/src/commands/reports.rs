//! Writes an ended batch's reports to files.

use std::path::{Path, PathBuf};

use anyhow::Context;
use tapfleet_client::Client;
use tapfleet_protocol::{BatchReportFormat, spreadsheet};
use uuid::Uuid;

use crate::suite::rows::Written;

#[derive(clap::Args)]
pub struct Reports {
    /// Write each row with its status, error and outputs, as CSV
    #[arg(long, value_name = "FILE", help_heading = "Batches", value_parser = csv_path)]
    results: Option<PathBuf>,
    /// Write JUnit, with one case a task
    #[arg(long, value_name = "FILE", help_heading = "Batches")]
    junit: Option<PathBuf>,
    /// Write a summary as a web page, with the screen of each failure
    #[arg(long, value_name = "FILE", help_heading = "Batches")]
    html: Option<PathBuf>,
    /// The header and the rows that the batch was made from, if they are at hand.
    #[arg(skip)]
    written: Written,
}

impl Reports {
    pub fn with_rows(self, written: Written) -> Self {
        Self { written, ..self }
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.wanted().map(|(path, _)| path)
    }

    pub fn are_wanted(&self) -> bool {
        self.paths().next().is_some()
    }

    pub async fn write(&self, client: &Client, id: Uuid) -> anyhow::Result<()> {
        for (path, format) in self.wanted() {
            let mut report = client.batch_report(id, format).await?;
            if format == BatchReportFormat::Csv {
                report = with_written_rows(&report, &self.written)
                    .context("the API's results cannot be read")?;
            }
            let written = path
                .parent()
                .map_or(Ok(()), std::fs::create_dir_all)
                .and_then(|()| std::fs::write(path, report));
            written.with_context(|| {
                format!(
                    "{} cannot be written; `tapfleet batches get {id}` can try again",
                    path.display()
                )
            })?;
        }
        Ok(())
    }

    fn wanted(&self) -> impl Iterator<Item = (&Path, BatchReportFormat)> {
        let formats = [
            BatchReportFormat::Csv,
            BatchReportFormat::Junit,
            BatchReportFormat::Html,
        ];
        [&self.results, &self.junit, &self.html]
            .into_iter()
            .zip(formats)
            .filter_map(|(path, format)| Some((path.as_deref()?, format)))
    }
}

fn csv_path(given: &str) -> Result<PathBuf, String> {
    let is_workbook = [".xlsx", ".xls", ".ods"]
        .iter()
        .any(|ending| given.to_lowercase().ends_with(ending));
    if is_workbook {
        Err("results are CSV: give a name that ends in .csv".to_owned())
    } else {
        Ok(given.into())
    }
}

/// Gives the results the user's own columns. Those that tasks use keep the API's values, which lack typed passwords.
fn with_written_rows(results: &str, written: &Written) -> Option<String> {
    let Some(own_header) = written.lines.first() else {
        return Some(results.to_owned());
    };
    let mut reader = csv::Reader::from_reader(results.as_bytes());
    let header = reader.headers().ok()?.clone();
    let status = header.iter().position(|name| name == "status")?;
    let place_of = |variable: &String| {
        let mut inputs = header.iter().enumerate().take(status).skip(1);
        inputs
            .find(|(_, name)| name.trim_start_matches("input.") == variable)
            .map(|(at, _)| at)
    };

    let mut merged = spreadsheet::BYTE_ORDER_MARK.to_owned();
    merged += &spreadsheet::line(
        own_header
            .iter()
            .map(String::as_str)
            .chain(header.iter().skip(status)),
    );
    for line in reader.records() {
        let line = line.ok()?;
        let own = written.lines.get(line[0].parse::<usize>().ok()?)?;
        let cells = own
            .iter()
            .zip(&written.variables)
            .map(|(cell, variable)| match variable {
                Some(variable) => place_of(variable).map_or("", |at| &line[at]),
                None => cell,
            });
        merged += &spreadsheet::line(cells.chain(line.iter().skip(status)));
    }
    Some(merged)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_that_the_api_has_dropped_is_not_written_back() {
        let line = |cells: [&str; 3]| cells.map(str::to_owned).to_vec();
        let written = Written {
            lines: vec![
                line(["Ref", "Pass Word", "User"]),
                line(["=A", "s3cret", "ann"]),
            ],
            variables: vec![None, Some("pass_word".into()), Some("user".into())],
        };
        let merged = with_written_rows("row,user,status\n1,ann,failed\n", &written).unwrap();
        assert_eq!(
            merged.replace('"', ""),
            "\u{feff}Ref,Pass Word,User,status\r\n'=A,,ann,failed\r\n"
        );
    }
}
