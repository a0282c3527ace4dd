//! Compares what was accepted, what was journalled and what the phones received. It shares no code with the product.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, Utc};
use serde_json::Value;
use uuid::Uuid;

use crate::evidence::{Evidence, Excuse, Phone, Task};

const ENDINGS: [&str; 3] = ["task.succeeded", "task.failed", "task.cancelled"];

/// One task on one phone, from its start to its ending or its requeue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Run {
    task: Uuid,
    first_seq: i64,
}

struct Intent {
    run: Run,
    at: DateTime<Utc>,
    is_used: bool,
}

/// By the phone and the input's tag, the oldest first.
type Intents = HashMap<(String, String), Vec<Intent>>;

pub fn violations(evidence: &Evidence) -> Vec<String> {
    let (mut found, mut intents, mut spans) = (Vec::new(), Intents::new(), Vec::new());
    let lost = evidence
        .accepted
        .keys()
        .filter(|id| !evidence.tasks.contains_key(id));
    found.extend(lost.map(|id| format!("{id} is lost")));
    for (id, task) in &evidence.tasks {
        let wrong = match evidence.accepted.get(id) {
            None => Some("nobody was told of it".to_owned()),
            Some(false) if task.status == "cancelled" => Some("nobody cancelled it".to_owned()),
            Some(_) => journal_fault(task).or_else(|| needless_loss(task, &evidence.excuses)),
        };
        found.extend(wrong.map(|wrong| format!("{id}: {wrong}")));
        found.extend(
            read_runs(*id, task, &mut intents, &mut spans).map(|wrong| format!("{id}: {wrong}")),
        );
    }
    spans.sort();
    let overlaps = spans
        .windows(2)
        .filter(|pair| pair[0].0 == pair[1].0 && pair[1].1 < pair[0].2);
    found.extend(overlaps.map(|pair| format!("{} had two tasks at {}", pair[1].0, pair[1].1)));

    let mut received = HashMap::new();
    for phone in &evidence.phones {
        found.extend(
            phone_faults(phone, &mut intents, &mut received)
                .iter()
                .map(|wrong| format!("{} {wrong}", phone.name)),
        );
    }
    for (id, task) in evidence
        .tasks
        .iter()
        .filter(|(_, task)| task.status == "succeeded")
    {
        let first_seq = task
            .events
            .iter()
            .rfind(|event| event.kind == "task.started")
            .map_or(0, |event| event.seq);
        let got = received
            .remove(&Run {
                task: *id,
                first_seq,
            })
            .unwrap_or_default();
        let sent = task.request["steps"]
            .as_array()
            .map(|steps| steps.iter().map(tag).collect::<Vec<_>>());
        // In a later attempt, the model is told that its link has been opened.
        let link = task.request["goal"].as_str().filter(|_| {
            task.events
                .iter()
                .all(|event| event.kind != "task.requeued")
        });
        let sent = sent.or(link.and_then(|goal| Some(vec![goal.split(' ').nth(1)?.to_owned()])));
        found.extend(
            sent.filter(|sent| *sent != got)
                .map(|sent| format!("{id} succeeded with {got:?} of {sent:?}")),
        );
    }
    found
}

fn journal_fault(task: &Task) -> Option<String> {
    let endings: Vec<_> = task
        .events
        .iter()
        .filter(|event| ENDINGS.contains(&event.kind.as_str()))
        .collect();
    if !task
        .events
        .iter()
        .zip(1..)
        .all(|(event, seq)| event.seq == seq)
    {
        return Some("its journal has a gap".to_owned());
    }
    match endings.as_slice() {
        [ending] if ending.seq as usize != task.events.len() => {
            Some("its journal goes on after its ending".to_owned())
        }
        [ending] if ending.kind != format!("task.{}", task.status) => {
            Some(format!("it is {}, after {}", task.status, ending.kind))
        }
        [_] => None,
        _ => Some(format!("it has {} endings", endings.len())),
    }
}

/// A failure or a requeue that no fault explains.
fn needless_loss(task: &Task, excuses: &[Excuse]) -> Option<String> {
    let (mut since, mut phone) = (task.events.first()?.at, None);
    for event in &task.events {
        let loss = match event.kind.as_str() {
            "task.started" => {
                (since, phone) = (event.at, event.data["device"].as_str());
                continue;
            }
            "task.failed" => &event.data["error"],
            "task.requeued" => &event.data["cause"],
            _ => continue,
        };
        let explains = |excuse: &Excuse| {
            loss["code"] == excuse.code
                && (excuse.from <= event.at && since <= excuse.until)
                && phone.is_none_or(|phone| excuse.phones.iter().any(|struck| struck == phone))
        };
        if !excuses.iter().any(explains) {
            return Some(format!("no fault explains {loss} at {}", event.at));
        }
        (since, phone) = (event.at, None);
    }
    None
}

/// Collects a task's intents, and each run's phone, start and end.
fn read_runs(
    id: Uuid,
    task: &Task,
    intents: &mut Intents,
    spans: &mut Vec<(String, DateTime<Utc>, DateTime<Utc>)>,
) -> Option<String> {
    let (mut current, mut runs_with_input) = (None, HashSet::new());
    for event in &task.events {
        match (event.kind.as_str(), &current) {
            ("task.started", None) => {
                current = Some((
                    Run {
                        task: id,
                        first_seq: event.seq,
                    },
                    event.data["device"].as_str()?.to_owned(),
                    event.at,
                ));
            }
            ("task.started", Some(_)) | ("step.intent", None) => {
                return Some(format!("its event {} is out of place", event.seq));
            }
            ("step.intent", Some((run, phone, _))) if event.data["sends_input"] == true => {
                let intent = Intent {
                    run: *run,
                    at: event.at,
                    is_used: false,
                };
                intents
                    .entry((phone.clone(), tag(&event.data["action"])))
                    .or_default()
                    .push(intent);
                runs_with_input.insert(*run);
            }
            (kind, _) if kind == "task.requeued" || ENDINGS.contains(&kind) => {
                spans.extend(
                    current
                        .take()
                        .map(|(_, phone, started)| (phone, started, event.at)),
                );
            }
            _ => {}
        }
    }
    let most = task.request["max_attempts"].as_u64().unwrap_or(1) as usize;
    (runs_with_input.len() > most).then(|| {
        format!(
            "it sent input in {} attempts of {most}",
            runs_with_input.len()
        )
    })
}

/// Each input uses up the newest intent that was journalled before it.
fn phone_faults(
    phone: &Phone,
    intents: &mut Intents,
    received: &mut HashMap<Run, Vec<String>>,
) -> Vec<String> {
    let (mut found, mut last) = (Vec::new(), None);
    for (at, tag) in &phone.receipts {
        let earlier = intents
            .get_mut(&(phone.name.clone(), tag.clone()))
            .into_iter()
            .flatten();
        match earlier.rev().find(|intent| intent.at <= *at) {
            None => found.push(format!("got {tag} without an earlier intent")),
            Some(intent) if intent.is_used => found.push(format!("got {tag} twice for one intent")),
            Some(intent) => {
                if last.replace(intent.run) != Some(intent.run)
                    && received.contains_key(&intent.run)
                {
                    found.push(format!("got {tag} after another task had begun"));
                }
                intent.is_used = true;
                received.entry(intent.run).or_default().push(tag.clone());
            }
        }
    }
    found.extend((phone.status != "idle").then(|| format!("is {} at the end", phone.status)));
    found.extend(
        phone
            .is_finger_down
            .then(|| "has a finger down at the end".to_owned()),
    );
    found
}

/// What a phone records of an action. No two actions of a run of the suite have the same.
fn tag(action: &Value) -> String {
    action["url"].as_str().map_or_else(
        || format!("{},{}", action["target"]["x"], action["target"]["y"]),
        str::to_owned,
    )
}
