//! The applications that a worker's settings name.

use std::{collections::BTreeMap, path::PathBuf};

use serde::Deserialize;

/// A program that tasks may start on a desktop. It is run as it stands here, never through a shell.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct App {
    pub path: PathBuf,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
}

/// The applications of one desktop, by the names that tasks use.
pub type Apps = BTreeMap<String, App>;
/// The ids of a phone's apps, by further names that tasks may use.
pub type Aliases = BTreeMap<String, String>;
