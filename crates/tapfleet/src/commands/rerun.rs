//! `run --rerun`: of what the files say now, only the tasks that did not succeed in an earlier batch.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::ensure;
use tapfleet_client::Client;
use tapfleet_protocol::{BatchStatus, TaskRequest, TaskStatus, Variables};
use uuid::Uuid;

use super::work::Work;
use crate::{output, suite::is_private};

/// Leaves no task if all of them have succeeded.
pub async fn narrow(client: &Client, id: Uuid, work: &mut Work) -> anyhow::Result<()> {
    ensure!(
        client.batch(id, 0).await?.status != BatchStatus::Running,
        "batch {id} is still running: wait for its end, or cancel it"
    );
    let mut failed: BTreeMap<String, BTreeSet<Option<String>>> = BTreeMap::new();
    for task in client.batch_tasks(id, None).await? {
        if task.status != TaskStatus::Succeeded {
            let device = task.device.or(task.wanted_device);
            let devices = failed.entry(task.name.unwrap_or_default()).or_default();
            devices.insert(device.filter(|_| work.batch.each_device));
        }
    }

    let found = keep(work, &failed);
    let gone: Vec<&String> = failed.keys().filter(|it| !found.contains(*it)).collect();
    ensure!(
        gone.is_empty() || !found.is_empty(),
        "none of the tasks that did not succeed in batch {id} is among these, such as {:?}: give the same -f and --rows as then",
        gone[0]
    );
    for name in gone {
        output::note(format!(
            "{name:?} did not succeed, but is no longer among the tasks"
        ));
    }
    Ok(())
}

/// A batch is all of its tasks times all of its rows, so each pair that stays becomes a task of its
/// own. Gives their names.
fn keep(work: &mut Work, failed: &BTreeMap<String, BTreeSet<Option<String>>>) -> BTreeSet<String> {
    let (tasks, rows) = (
        std::mem::take(&mut work.batch.tasks),
        work.batch.rows.take(),
    );
    let rows: Vec<_> = match &rows {
        Some(rows) => (1..).zip(rows).map(Some).collect(),
        None => vec![None],
    };

    let mut found = BTreeSet::new();
    for (task, attached) in tasks.iter().zip(std::mem::take(&mut work.attached)) {
        for row in &rows {
            let variables = row.map_or(task.variables.clone(), |(_, row)| task.variables_with(row));
            let name = title(task, &variables, row.map(|(number, _)| number));
            for device in failed.get(&name).into_iter().flatten() {
                let mut own = TaskRequest {
                    name: Some(name.clone()),
                    variables: variables.clone(),
                    ..task.clone()
                };
                if device.is_some() {
                    own.device.clone_from(device);
                    own.labels.clear();
                }

                let mut attached = attached.clone();
                if row.is_some() && !own.chooses_files() {
                    let named = own.uploads(&own.variables);
                    attached.uploads.retain(|name, _| named.contains(name));
                }
                work.attached.push(attached);
                work.batch.tasks.push(own);
                found.insert(name.clone());
            }
        }
    }

    if std::mem::take(&mut work.batch.each_device) {
        work.batch.min_devices = None;
    }
    found
}

/// What the API calls the task in a batch.
fn title(task: &TaskRequest, variables: &Variables, row: Option<usize>) -> String {
    let name = task.name_with(variables).or(task.goal.clone());
    let start = |most| -> String {
        name.as_deref()
            .unwrap_or("task")
            .chars()
            .take(most)
            .collect()
    };
    match row {
        Some(number) => format!("{} [row {number}]", start(180)),
        None => start(200),
    }
}

/// This command line, up to the batch's id.
pub fn command(args: impl IntoIterator<Item = String>) -> String {
    let (mut words, mut args) = (vec!["tapfleet".to_owned()], args.into_iter().skip(1));
    while let Some(arg) = args.next() {
        let assignment = ["--var=", "--env=", "-e=", "-e"]
            .iter()
            .find_map(|flag| arg.strip_prefix(flag));
        match (arg.as_str(), assignment) {
            ("--rerun", _) => drop(args.next()),
            _ if arg.starts_with("--rerun=") => {}
            ("-e" | "--var" | "--env", _) => words.extend(args.next().map(|it| variable(&it))),
            (_, Some(assignment)) => words.push(variable(assignment)),
            _ => words.push(quoted(&arg)),
        }
    }
    words.join(" ") + " --rerun"
}

/// A log is no place for a password, so the shell's variable of that name stands for it.
fn variable(assignment: &str) -> String {
    let (name, value) = assignment.split_once('=').unwrap_or((assignment, ""));
    if is_private(name) {
        let in_shell = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        format!("-e {}=\"${in_shell}\"", quoted(name))
    } else {
        format!("-e {}={}", quoted(name), quoted(value))
    }
}

/// No argument can have the NUL character, which is all that cannot be quoted.
fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_is_quoted_and_has_no_password_and_no_older_batch() {
        let args = [
            "/bin/tapfleet",
            "run",
            "-f",
            "my flows",
            "--rerun",
            "old",
            "-e",
            "USER=a b",
            "--env=DB_PASSWORD=hunter2",
        ];
        assert_eq!(
            command(args.map(String::from)),
            r#"tapfleet run -f 'my flows' -e USER='a b' -e DB_PASSWORD="$DB_PASSWORD" --rerun"#
        );
    }
}
