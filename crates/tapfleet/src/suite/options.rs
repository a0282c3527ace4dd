//! The flags that say how files are read, which `run`, `check` and `schedules set` share.

use std::path::{Path, PathBuf};

use tapfleet_protocol::{Platform, from_wire_name};

#[derive(clap::Args)]
#[group(id = "reading")]
pub struct Options {
    /// Set a variable
    #[arg(short = 'e', long = "var", visible_alias = "env", value_name = "NAME=VALUE", value_parser = pair)]
    pub variables: Vec<(String, String)>,
    /// Let the task type this secret, as {{secret.NAME}}
    #[arg(long = "secret", value_name = "NAME")]
    pub secrets: Vec<String>,
    /// The folder that sub-flows, scripts and pictures must be in
    #[arg(long, value_name = "DIR")]
    pub workspace: Option<PathBuf>,
    /// Run on android, ios, linux, macos or windows
    #[arg(long, value_name = "NAME", value_parser = platform)]
    pub platform: Option<Platform>,
    /// Of several flows, take only those with one of these tags
    #[arg(long, value_name = "TAG,...", value_delimiter = ',', value_parser = tag, help_heading = "Batches")]
    pub include_tags: Vec<String>,
    /// Of several flows, leave out those with one of these tags
    #[arg(long, value_name = "TAG,...", value_delimiter = ',', value_parser = tag, help_heading = "Batches")]
    pub exclude_tags: Vec<String>,
    /// Run each task for each row of variables in this CSV, .xlsx or JSON file
    #[arg(long, value_name = "FILE", help_heading = "Batches")]
    pub rows: Option<PathBuf>,
}

/// What the files are read for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// `names_lines` gives every step its `source`.
    Run { names_lines: bool },
    /// Files that a run would leave out are judged too.
    Check,
}

impl Options {
    pub fn takes(&self, tags: &[String]) -> bool {
        let has = |among: &[String]| tags.iter().any(|tag| among.contains(tag));
        (self.include_tags.is_empty() || has(&self.include_tags)) && !has(&self.exclude_tags)
    }

    pub fn is_rows(&self, file: &Path) -> bool {
        self.rows
            .as_ref()
            .and_then(|rows| rows.canonicalize().ok())
            .is_some_and(|rows| file.canonicalize().is_ok_and(|file| file == rows))
    }
}

/// Reads the `KEY=VALUE` of a flag.
pub fn pair(text: &str) -> Result<(String, String), String> {
    let pair = text
        .split_once('=')
        .filter(|(key, _)| !key.trim().is_empty());
    pair.map(|(key, value)| (key.trim().to_owned(), value.to_owned()))
        .ok_or_else(|| "write it as NAME=VALUE".to_owned())
}

fn platform(name: &str) -> Result<Platform, serde_json::Error> {
    from_wire_name(&name.to_lowercase())
}

fn tag(text: &str) -> Result<String, &'static str> {
    let tag = Some(text.trim().to_owned()).filter(|tag| !tag.is_empty());
    tag.ok_or("a tag is empty: give its name, or leave the flag out")
}
