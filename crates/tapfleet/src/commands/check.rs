//! `tapfleet check`.

use std::{path::PathBuf, process::ExitCode};

use serde::Serialize;

use crate::{
    output::{Format, counted},
    suite::{Options, Problem, Purpose, Suite},
};

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 no problems, 1 problems.")]
pub struct Args {
    /// Task files, Maestro flows, or folders of them; - is standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Verdict {
    files: usize,
    problems: Vec<Problem>,
    /// What is a problem unless the command line of `run` mends it.
    warnings: Vec<Problem>,
    /// What a person may expect to run, and why it does not.
    notes: Vec<Problem>,
}

pub fn execute(args: &Args) -> ExitCode {
    let suite = Suite::read(&args.paths, &args.options, Purpose::Check);
    let mut verdict = Verdict {
        files: suite.files,
        problems: suite.problems,
        warnings: suite.lacking,
        notes: suite.notes,
    };
    // These stand for all that the run will be given.
    if !args.options.variables.is_empty() || args.options.rows.is_some() {
        verdict.problems.append(&mut verdict.warnings);
    }
    verdict.warnings.extend(suite.idle_folders);

    args.format.show(&verdict, words);
    if verdict.problems.is_empty() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

fn words(verdict: &Verdict) -> String {
    let marked = |kind: &str, problem: &Problem| Problem {
        message: format!("{kind}: {}", problem.message),
        ..problem.clone()
    };
    let notes = verdict.notes.iter().map(|it| marked("note", it));
    let warnings = verdict.warnings.iter().map(|it| marked("warning", it));
    let all = notes
        .chain(warnings)
        .chain(verdict.problems.iter().cloned());
    let lines: String = all.map(|problem| format!("{problem}\n")).collect();

    let found = match verdict.problems.len() {
        0 => "no problems".to_owned(),
        count => counted(count, "problem"),
    };
    format!("{lines}checked {}: {found}", counted(verdict.files, "file"))
}
