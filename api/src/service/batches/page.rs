//! An ended batch as one HTML file.

use std::collections::HashMap;

use bytes::Bytes;
use tapfleet_protocol::{Batch, TaskError, wire_name};
use uuid::Uuid;

use super::report::{Case, title};
use crate::{
    Api,
    error::Result,
    scope::Scope,
    service::{
        artifacts,
        report::{MOST_PICTURE_BYTES, escaped, failure, image, page},
    },
};

const MOST_PICTURES: usize = 100;

/// What did not succeed comes first, and then what was flaky.
pub async fn write(
    api: &Api,
    scope: &Scope,
    batch: &Batch,
    mut cases: Vec<Case>,
) -> Result<String> {
    cases.sort_by_key(|case| (case.status == "succeeded", !case.is_flaky()));
    let pictures = pictures(api, scope, &cases).await?;
    let rows: String = cases
        .iter()
        .map(|case| row(case, pictures.get(&case.id)))
        .collect();

    let body = format!(
        "{}{}<h2>Tasks</h2>\n\
         <table><tr><th>Task<th>Device<th>Status<th>Seconds<th>Error<th>Id\n{rows}</table>\n",
        totals(batch),
        healed(batch)
    );
    Ok(page(
        &format!("{}: {}", title(batch), wire_name(&batch.status)),
        &body,
    ))
}

/// The screens of the first failures. One that was lost is left out.
async fn pictures(api: &Api, scope: &Scope, cases: &[Case]) -> Result<HashMap<Uuid, Bytes>> {
    let failures = cases
        .iter()
        .filter_map(|case| Some((case.id, last_failure(case)?)));
    let (mut pictures, mut bytes) = (HashMap::new(), 0);
    for (task, (attempt, error)) in failures.take(MOST_PICTURES) {
        if bytes < MOST_PICTURE_BYTES
            && let Some(name) = failure::find(api, task, attempt, error).await?.screenshot
            && let Ok(picture) = artifacts::fetch(api, scope, task, &name).await
        {
            bytes += picture.len();
            pictures.insert(task, picture);
        }
    }
    Ok(pictures)
}

/// With its attempt. A task that never started has no screen.
fn last_failure(case: &Case) -> Option<(i32, &TaskError)> {
    match &case.error {
        Some(error) if case.status == "failed" && case.ran_on.is_some() => {
            Some((case.attempt, error))
        }
        _ => case.retried.last().map(|it| (it.attempt, &it.error)),
    }
}

fn totals(Batch { counts, .. }: &Batch) -> String {
    let flaky = match counts.flaky {
        0 => String::new(),
        flaky => format!(" {flaky} passed only on a retry."),
    };
    format!(
        "<p>{} of {} tasks succeeded, {} failed, and {} were cancelled.{flaky}\n",
        counts.succeeded, counts.total, counts.failed, counts.cancelled
    )
}

fn healed(batch: &Batch) -> String {
    if batch.healed.is_empty() {
        return String::new();
    }
    let edits = batch
        .healed
        .iter()
        .map(|edit| format!("<li>{}\n", escaped(&edit.to_string())));
    format!(
        "<h2>Healed steps</h2><ul>\n{}</ul>\n",
        String::from_iter(edits)
    )
}

fn row(case: &Case, picture: Option<&Bytes>) -> String {
    let status = match (case.is_flaky(), case.attempt) {
        (true, attempt) => format!("flaky, succeeded in attempt {attempt}"),
        (false, 1) => case.status.clone(),
        (false, attempt) => format!("{}, attempt {attempt}", case.status),
    };
    let cells = [
        Some(case.name.clone()),
        case.ran_on.clone().or(case.pinned_to.clone()),
        Some(status),
        case.seconds.map(|seconds| format!("{seconds:.1}")),
        case.error.as_ref().map(|error| error.0.to_string()),
        Some(case.id.to_string()),
    ];
    let cells = cells.map(|cell| format!("<td>{}", escaped(&cell.unwrap_or_default())));

    let retried = case
        .retried
        .iter()
        .map(|it| escaped(&format!("Attempt {} failed with {}", it.attempt, it.error)));
    let details = retried.chain(picture.map(|jpeg| image(jpeg)));
    let details = details.map(|detail| format!("<tr><td colspan=6>{detail}\n"));
    format!("<tr>{}\n{}", cells.concat(), String::from_iter(details))
}
