//! An ended batch as JUnit, with one case a task.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestRerun, TestSuite};
use sqlx::types::Json;
use tapfleet_protocol::{Batch, ErrorCode, wire_name};

use super::report::{Case, title};
use crate::error::{Error, Result};

pub fn write(batch: &Batch, cases: &[Case]) -> Result<String> {
    let (mut report, mut suite) = (Report::new("tapfleet"), TestSuite::new(title(batch)));
    let took = (batch.finished_at.unwrap_or(batch.created_at) - batch.created_at)
        .to_std()
        .unwrap_or_default();
    suite
        .set_timestamp(batch.created_at)
        .set_time(took)
        .add_property(("batch", batch.id.to_string().as_str()));
    for case in cases {
        let mut test = TestCase::new(&case.name, outcome(case));
        test.status.add_reruns(earlier_attempts(case));
        for (name, value) in case.properties.iter().flat_map(|it| &it.0) {
            test.add_property((name.as_str(), value.as_str()));
        }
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

/// A failure is the app's or the task's. An error is the fleet's, and says nothing of the app.
fn outcome(case: &Case) -> TestCaseStatus {
    use ErrorCode::{DeviceLost, ModelError, NotRecorded, Unanswered, Unsupported, WorkerLost};
    let Some(Json(error)) = &case.error else {
        let mut status = if case.status == "succeeded" {
            TestCaseStatus::success()
        } else {
            TestCaseStatus::skipped()
        };
        status.set_message("it was cancelled");
        return status;
    };
    let is_fleets = case.seconds.is_none()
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

/// As Surefire has them: `flakyFailure` and `flakyError` under a case that passed in the end, and
/// `rerunFailure` and `rerunError` under one that did not.
fn earlier_attempts(case: &Case) -> impl Iterator<Item = TestRerun> {
    (1..case.attempt).map(|attempt| {
        let Some(failure) = case.retried.iter().find(|it| it.attempt == attempt) else {
            let mut lost = TestRerun::new(NonSuccessKind::Error);
            lost.set_type("lost")
                .set_message(format!("attempt {attempt} lost its worker or its device"));
            return lost;
        };
        let mut failed = TestRerun::new(NonSuccessKind::Failure);
        failed
            .set_type(wire_name(&failure.error.code))
            .set_message(&failure.error.message)
            .set_stack_trace(failure.error.to_string());
        failed
    })
}
