//! Answers from the command line: `--policy`, and the questions of `tapfleet run`.

use std::io::{IsTerminal, stderr, stdin};

use anyhow::anyhow;
use serde_json::{Value, json};
use tapfleet_client::Client;
use tapfleet_protocol::{Answer, Policy, Question, Reading, decode};
use tokio::sync::watch;
use uuid::Uuid;

use crate::{output, terminal::Unseen};

pub fn policy(pairs: &[(String, String)]) -> anyhow::Result<Option<Policy>> {
    let typed = |text: &str| {
        text.parse::<u32>()
            .map_or_else(|_| json!(text), Value::from)
    };
    let fields = pairs
        .iter()
        .map(|(key, value)| (key.clone(), typed(value)))
        .collect();
    let policy = decode(Value::Object(fields), Reading::Strict)
        .map_err(|fault| anyhow!("--policy {fault}"))?;
    Ok((!pairs.is_empty()).then_some(policy))
}

pub fn has_person() -> bool {
    stdin().is_terminal() && stderr().is_terminal()
}

/// Answers each question from the terminal. It returns with one that nobody is there to answer.
pub async fn attend(
    client: &Client,
    task: Uuid,
    mut open: watch::Receiver<Option<Question>>,
) -> Question {
    let mut typed = None;
    loop {
        let Some(question) = open
            .wait_for(Option::is_some)
            .await
            .ok()
            .and_then(|open| open.clone())
        else {
            return std::future::pending().await;
        };
        if !has_person() {
            return question;
        }
        let lines = typed.get_or_insert_with(super::input_lines);
        // What was typed before the question is no answer to it.
        while lines.try_recv().is_ok() {}
        output::note(if question.needs_approval {
            "answer yes or no; words may follow a comma"
        } else {
            "type the answer, or /done if you have done it on the device"
        });
        let _unseen = question.secret.then(Unseen::begin);
        let line = tokio::select! { line = lines.recv() => line, _ = open.changed() => continue };
        let Some(line) = line else { return question };
        let Some(answer) = answer(&question, line.trim()) else {
            continue;
        };
        match client.answer(task, &answer).await {
            Ok(_) => drop(open.wait_for(|open| open.as_ref() != Some(&question)).await),
            Err(error) => output::note(error.to_string()),
        }
    }
}

fn answer(question: &Question, line: &str) -> Option<Answer> {
    let (approve, text) = match line.split_once(',').unwrap_or((line, "")) {
        (word, rest) if question.needs_approval => (
            Some(tapfleet_protocol::parse_bool(word.trim())?),
            rest.trim(),
        ),
        ("/done", "") => (Some(true), ""),
        _ => (None, Some(line).filter(|line| !line.is_empty())?),
    };
    Some(Answer {
        question_id: question.id,
        approve,
        text: (!text.is_empty()).then(|| text.to_owned()),
        policy: None,
    })
}
