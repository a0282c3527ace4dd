//! An ended batch as JUnit, with one case a task, and as a page.

use std::{collections::HashMap, time::Duration};

use bytes::Bytes;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestRerun, TestSuite};
use sqlx::types::Json;
use tapfleet_protocol::{Batch, BatchStatus, ErrorCode, TaskError, wire_name};
use uuid::Uuid;

use crate::{
    Api,
    error::{Error, Result},
    scope::Scope,
    service::{
        artifacts,
        report::{MOST_PICTURE_BYTES, escaped, image, page},
    },
};

const MOST_PICTURES: i64 = 100;

pub struct Case {
    id: Uuid,
    name: String,
    /// The device that it was for. One that any device could run keeps its identity from run to
    /// run.
    pinned_to: Option<String>,
    ran_on: Option<String>,
    status: String,
    attempt: i32,
    error: Option<Json<TaskError>>,
    /// Absent if it never started.
    seconds: Option<f64>,
}

pub async fn ended(api: &Api, scope: &Scope, id: Uuid) -> Result<Batch> {
    let batch = super::get(api, scope, id).await?;
    if batch.status == BatchStatus::Running {
        return Err(Error::conflict(
            "batch_not_ended",
            "a report is made when the batch has ended: wait for that with wait_s",
        ));
    }
    Ok(batch)
}

pub async fn of(api: &Api, scope: &Scope, id: Uuid) -> Result<(Batch, Vec<Case>)> {
    let batch = ended(api, scope, id).await?;
    let cases = sqlx::query_as!(
        Case,
        r#"select id, coalesce(title, 'task') as "name!", request->>'device' as pinned_to, device as ran_on, status, attempt,
               coalesce(error, (
                   select jsonb_build_object('code', 'unanswered', 'message', 'it was cancelled while it asked: ' || (body#>>'{data,question,text}'))
                   from (
                       select body from events where task_id = id and status = 'cancelled'
                         and body->>'type' in ('task.waiting', 'task.resumed', 'task.requeued') order by seq desc limit 1
                   ) last where body->>'type' = 'task.waiting'
               )) as "error: Json<TaskError>", extract(epoch from finished_at - started_at)::float8 as seconds
           from tasks where batch_id = $1 order by id"#,
        id
    );
    Ok((batch, cases.fetch_all(&api.db).await?))
}

/// The screen at the last step that failed, for the first failed tasks. One that was lost is left out.
pub async fn pictures(api: &Api, scope: &Scope, batch: Uuid) -> Result<HashMap<Uuid, Bytes>> {
    let names = sqlx::query!(
        r#"select id, (
               select body#>>'{data,screenshots,after}' from events
               where task_id = id and body->>'type' = 'step.result' order by body->'data' ? 'error' desc, seq desc limit 1
           ) as name
           from tasks where batch_id = $1 and status = 'failed' order by id limit $2"#,
        batch,
        MOST_PICTURES
    );
    let (mut pictures, mut bytes) = (HashMap::new(), 0);
    for task in names.fetch_all(&api.db).await? {
        if let Some(name) = task.name.filter(|_| bytes < MOST_PICTURE_BYTES)
            && let Ok(picture) = artifacts::fetch(api, scope, task.id, &name).await
        {
            bytes += picture.len();
            pictures.insert(task.id, picture);
        }
    }
    Ok(pictures)
}

pub fn junit(batch: &Batch, cases: &[Case]) -> Result<String> {
    let (mut report, mut suite) = (Report::new("tapfleet"), TestSuite::new(title(batch)));
    let took = (batch.finished_at.unwrap_or(batch.created_at) - batch.created_at)
        .to_std()
        .unwrap_or_default();
    suite
        .set_timestamp(batch.created_at)
        .set_time(took)
        .add_property(("batch", batch.id.to_string().as_str()));
    for case in cases {
        let mut test = TestCase::new(&case.name, case.outcome());
        test.set_classname(case.pinned_to.as_deref().unwrap_or("any device"));
        test.set_time(Duration::try_from_secs_f64(case.seconds.unwrap_or(0.0)).unwrap_or_default());
        test.set_system_out(format!(
            "task {} on {}",
            case.id,
            case.ran_on.as_deref().unwrap_or("no device")
        ));
        suite.add_test_case(test);
    }
    report.set_time(took).add_test_suite(suite);
    // XML has no way to write these two, and the crate lets them through.
    Ok(report
        .to_string()
        .map_err(Error::internal)?
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
}

/// What did not succeed comes first.
pub fn html(batch: &Batch, cases: &[Case], pictures: &HashMap<Uuid, Bytes>) -> String {
    let mut cases: Vec<&Case> = cases.iter().collect();
    cases.sort_by_key(|case| case.status == "succeeded");
    let row = |case: &Case| {
        let status = if case.attempt > 1 {
            format!("{}, attempt {}", case.status, case.attempt)
        } else {
            case.status.clone()
        };
        let (device, error) = (
            case.ran_on.clone().or(case.pinned_to.clone()),
            case.error.as_ref().map(|error| error.0.to_string()),
        );
        let seconds = case.seconds.map(|seconds| format!("{seconds:.1}"));
        let cells = [
            Some(case.name.clone()),
            device,
            Some(status),
            seconds,
            error,
            Some(case.id.to_string()),
        ];
        let picture = pictures
            .get(&case.id)
            .map(|jpeg| format!("<tr><td colspan=6>{}\n", image(jpeg)));
        format!(
            "<tr>{}\n{}",
            cells
                .map(|cell| format!("<td>{}", escaped(&cell.unwrap_or_default())))
                .concat(),
            picture.unwrap_or_default()
        )
    };
    let counts = batch.counts;
    let body = format!(
        "<p>{} of {} tasks succeeded, {} failed, and {} were cancelled.\n\
         <table><tr><th>Task<th>Device<th>Status<th>Seconds<th>Error<th>Id\n{}</table>\n",
        counts.succeeded,
        counts.total,
        counts.failed,
        counts.cancelled,
        cases.into_iter().map(row).collect::<String>()
    );
    page(
        &format!("{}: {}", title(batch), wire_name(&batch.status)),
        &body,
    )
}

fn title(batch: &Batch) -> String {
    batch.name.clone().unwrap_or_else(|| "batch".to_owned())
}

impl Case {
    /// A failure is the app's or the task's. An error is the fleet's, and says nothing of the app.
    fn outcome(&self) -> TestCaseStatus {
        use ErrorCode::{DeviceLost, ModelError, NotRecorded, Unanswered, Unsupported, WorkerLost};
        let Some(Json(error)) = &self.error else {
            let mut status = if self.status == "succeeded" {
                TestCaseStatus::success()
            } else {
                TestCaseStatus::skipped()
            };
            status.set_message("it was cancelled");
            for attempt in 1..self.attempt {
                let mut lost = TestRerun::new(NonSuccessKind::Error);
                lost.set_type("lost")
                    .set_message(format!("attempt {attempt} lost its worker or its device"));
                status.add_rerun(lost);
            }
            return status;
        };
        let is_fleets = self.seconds.is_none()
            || matches!(
                error.code,
                DeviceLost | WorkerLost | ModelError | Unsupported | Unanswered | NotRecorded
            );
        let mut status = TestCaseStatus::non_success(if is_fleets {
            NonSuccessKind::Error
        } else {
            NonSuccessKind::Failure
        });
        status
            .set_type(wire_name(&error.code))
            .set_message(&error.message)
            .set_description(error.to_string());
        status
    }
}
