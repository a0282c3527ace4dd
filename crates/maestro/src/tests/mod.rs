//! Flows and workspaces as data, and what is made of them.

mod commands;
mod refusals;
mod suites;
mod workspaces;
mod yaml;

use crate::{Command, Files, Problem, Suite};

const HEADER: &str = "appId: com.shop\n---\n";

/// Paths and their texts.
struct Folder(Vec<(String, String)>);

impl Folder {
    fn of(files: &[(&str, &str)]) -> Self {
        Self(
            files
                .iter()
                .map(|(path, text)| (path.to_string(), text.to_string()))
                .collect(),
        )
    }

    /// Runs its first file.
    fn load(&self) -> Result<Suite, Vec<Problem>> {
        Suite::load(&[self.0[0].0.clone()], self)
    }

    fn problems(&self) -> Vec<String> {
        shown(self.load().unwrap_err())
    }
}

impl Files for Folder {
    fn text(&self, path: &str) -> Result<String, String> {
        let file = self.0.iter().find(|(it, _)| it == path);
        file.map(|(_, text)| text.clone())
            .ok_or("no such file".into())
    }

    fn exists(&self, path: &str) -> bool {
        self.text(path).is_ok()
    }

    fn under(&self, folder: &str) -> Vec<String> {
        let paths = self.0.iter().map(|(path, _)| path.clone());
        paths.filter(|path| path.starts_with(folder)).collect()
    }
}

fn flow(commands: &str) -> String {
    format!("{HEADER}{commands}")
}

fn alone(text: &str) -> Folder {
    Folder::of(&[("a.yaml", text)])
}

fn commands_of(text: &str) -> Vec<Command> {
    let suite = alone(text)
        .load()
        .unwrap_or_else(|problems| panic!("{text}: {problems:?}"));
    suite.flow("a.yaml").commands.clone()
}

/// `written` follows the dash.
fn command(written: &str) -> Command {
    commands_of(&flow(&format!("- {written}"))).remove(0)
}

fn shown(problems: Vec<Problem>) -> Vec<String> {
    problems.iter().map(ToString::to_string).collect()
}

#[track_caller]
fn assert_begins(problems: &[String], starts: &[&str]) {
    let fit = problems
        .iter()
        .zip(starts)
        .all(|(it, start)| it.starts_with(start));
    assert!(
        fit && problems.len() == starts.len(),
        "{problems:#?}\nis not {starts:#?}"
    );
}
