//! Conditions, and the commands that only look.

use std::time::Duration;

use tapfleet_maestro::{Condition, Selector, Text, reference_paths, values};
use tapfleet_protocol::{Action, Target, quoted};

use super::runner::{LOOKUP, OPTIONAL_LOOKUP, Runner};
use crate::{bindings::as_text, fault::Fault, reporter::millis, screen_text::clipped};

pub const NO_DEFECTS: &str = "The screen has no visible defect: no text is cut off, no elements overlap, \
    no image is broken, and nothing is plainly out of line.";
const ANIMATION: Duration = Duration::from_secs(15);
const EXTRACTED_TEXT: &str = "extracted_text";

/// For `when` and `while`.
pub async fn holds(
    runner: &mut Runner<'_, '_>,
    condition: Option<&Condition>,
) -> Result<bool, Fault> {
    let Some(condition) = condition else {
        return Ok(true);
    };
    if objection(runner, condition).await?.is_some() {
        return Ok(false);
    }

    for (selector, visible) in selectors(condition) {
        let look = Action::If {
            target: Some(runner.target(selector).await?),
            visible,
            timeout_ms: millis(runner.time_left(OPTIONAL_LOOKUP)),
            platform: None,
            comparison: None,
            then: Vec::new(),
            otherwise: Vec::new(),
        };
        if runner.take(look).await?.holds != Some(true) {
            return Ok(false);
        }
    }
    Ok(true)
}

pub async fn assert(
    runner: &mut Runner<'_, '_>,
    condition: &Condition,
    timeout: Option<&Text>,
) -> Result<(), Fault> {
    if let Some(why) = objection(runner, condition).await? {
        return Err(runner.fail(why).await);
    }
    if let Some(script) = &condition.script {
        runner
            .remark(format!("{} is true", clipped(script.written(), 300)))
            .await?;
    }

    let timeout = duration(runner, timeout).await?.unwrap_or(LOOKUP);
    for (selector, visible) in selectors(condition) {
        let check = Action::Assert {
            target: runner.target(selector).await?,
            visible,
            timeout_ms: millis(runner.time_left(timeout)),
        };
        runner.take(check).await?;
    }
    Ok(())
}

/// Why its platform or its script does not hold.
async fn objection(
    runner: &mut Runner<'_, '_>,
    condition: &Condition,
) -> Result<Option<String>, Fault> {
    if condition.platform.is_some_and(|it| it != runner.platform) {
        return Ok(Some("this is another platform".to_owned()));
    }
    let Some(script) = &condition.script else {
        return Ok(None);
    };
    let value = runner.raw(script).await?;
    Ok((!values::is_true(&value)).then(|| format!("{script} is {}", quoted(&value))))
}

fn selectors(condition: &Condition) -> Vec<(&Selector, bool)> {
    let both = [(&condition.visible, true), (&condition.not_visible, false)];
    let given = both
        .into_iter()
        .filter_map(|(it, visible)| Some((it.as_deref()?, visible)));
    given.collect()
}

async fn duration(
    runner: &mut Runner<'_, '_>,
    text: Option<&Text>,
) -> Result<Option<Duration>, Fault> {
    match text {
        Some(text) => runner.value(text, values::milliseconds).await,
        None => Ok(None),
    }
}

/// A screen that never rests is no failure.
pub async fn await_rest(runner: &mut Runner<'_, '_>, timeout: Option<&Text>) -> Result<(), Fault> {
    let limit = duration(runner, timeout).await?.unwrap_or(ANIMATION);
    let cx = runner.cx();
    let resting = cx.watchdog.clone().bound(async {
        // What a step's settling has learnt to overlook is just what is waited for here.
        cx.screen.forget_ambient();
        let now = cx.screen.frame().await?;
        cx.screen.settle(now, limit).await
    });
    resting.await.map(drop)
}

pub async fn screenshot(
    runner: &mut Runner<'_, '_>,
    name: &Text,
    part: Option<&Selector>,
) -> Result<(), Fault> {
    let take = Action::Screenshot {
        name: runner.text(name).await?,
        target: optional_target(runner, part).await?,
    };
    runner.take(take).await.map(drop)
}

pub async fn assert_screenshot(
    runner: &mut Runner<'_, '_>,
    name: &Text,
    threshold: &Text,
    part: Option<&Selector>,
) -> Result<(), Fault> {
    let name = runner.text(name).await?;
    let mut paths = reference_paths(runner.current.file, &name).into_iter();
    let files = &runner.cx().request().files;
    let file = paths.find(|path| files.contains_key(path));

    let compare = Action::AssertScreenshot {
        name: file.is_none().then_some(name),
        file,
        target: optional_target(runner, part).await?,
        threshold: Some(runner.value(threshold, values::percent).await?),
    };
    runner.take(compare).await.map(drop)
}

async fn optional_target(
    runner: &mut Runner<'_, '_>,
    selector: Option<&Selector>,
) -> Result<Option<Target>, Fault> {
    match selector {
        Some(selector) => runner.target(selector).await.map(Some),
        None => Ok(None),
    }
}

pub async fn judge(runner: &mut Runner<'_, '_>, claim: String) -> Result<(), Fault> {
    runner.take(Action::AssertThat { claim }).await.map(drop)
}

pub async fn extract(
    runner: &mut Runner<'_, '_>,
    query: &Text,
    variable: &str,
) -> Result<(), Fault> {
    let read = Action::Read {
        target: Target {
            describe: Some(runner.text(query).await?),
            ..Target::default()
        },
        into: EXTRACTED_TEXT.to_owned(),
        all: false,
        append: false,
    };
    let result = runner.take(read).await?;
    let text = result.output.get(EXTRACTED_TEXT).map(as_text);
    runner
        .evaluator
        .env
        .insert(variable.to_owned(), text.unwrap_or_default());
    Ok(())
}
