//! Sends input, waits for the screen to settle, and judges whether the input had an effect.

use std::sync::Arc;

use tapfleet_driver::Input;
use tapfleet_protocol::{Size, StepResult, Stroke, Verdict};
use tapfleet_screen::{Frame, Observation};
use tokio::time::{Instant, sleep, sleep_until};

use super::tap_spacing::TapSpacing;
use crate::{
    context::Context, fault::Fault, guard::secrets::Destination, reporter::millis, resolve::Focus,
};

const SECURE_SCREEN: &str =
    "the screenshot is black or refused, as on a secure screen, so its elements were used";

#[derive(Default)]
pub struct InputSender {
    tap_spacing: TapSpacing,
}

/// Input that is sent in one go.
#[derive(Default)]
pub struct Burst<'a> {
    pub inputs: &'a [Input],
    /// Where the first input must put the focus.
    pub focus: Option<&'a Focus>,
    /// Where the focus must be before a secret is typed.
    pub destination: Option<&'a Destination>,
    /// A scroll has no effect that comes later.
    pub is_scroll: bool,
}

impl InputSender {
    /// Says whether the screen changed.
    pub async fn send(
        &mut self,
        cx: &mut Context<'_>,
        burst: Burst<'_>,
        result: &mut StepResult,
    ) -> Result<bool, Fault> {
        let before = cx.screen.glance().await?;
        if result.screenshots.before.is_none() {
            result.screenshots.before = cx.reporter.keep_screenshot(&cx.screen);
        }
        // A phone blacks a secure screen out, so only its tree can tell of a change.
        if cx.is_touch() && before.is_black() {
            cx.screen.observe().await?;
        }
        let seen_before = cx.screen.last_seen();
        if burst.inputs.iter().any(may_fling) {
            cx.screen.forget_ambient();
        }

        let began = Instant::now();
        for (index, input) in burst.inputs.iter().enumerate() {
            if let Some(focus) = burst.focus.filter(|_| index == 1) {
                focus.check(&mut cx.screen).await?;
            }
            if let Input::Secret(_) = input {
                prepare_for_secret(cx, burst.destination).await?;
            }
            self.send_one(cx, input, before.size(), result).await?;
        }
        result.timings.perform_ms += millis(began.elapsed());
        if !burst.is_scroll {
            cx.screen.expect_effect(
                result
                    .gesture
                    .as_ref()
                    .and_then(|gesture| gesture.first_point()),
            );
        }

        let changed = settle(cx, before, seen_before, burst.is_scroll, result).await?;
        let has_progressed = changed || result.verdict == Some(Verdict::Progressed);
        result.verdict = Some(if has_progressed {
            Verdict::Progressed
        } else {
            Verdict::NoEffect
        });
        Ok(changed)
    }

    async fn send_one(
        &mut self,
        cx: &Context<'_>,
        input: &Input,
        screen: Size,
        result: &mut StepResult,
    ) -> Result<(), Fault> {
        if let Input::Pointer(gesture) = input
            && let Some(earliest) =
                self.tap_spacing
                    .earliest(gesture, screen, cx.conventions.pointer)
        {
            sleep_until(earliest).await;
        }

        cx.watchdog.may_send().await?;
        result
            .notes
            .extend(cx.env.device.perform(input).await?.note);

        if let Input::Pointer(gesture) = input {
            self.tap_spacing.note(gesture, Instant::now());
            result.gesture = Some(gesture.clone());
            result.screen = Some(screen);
        }
        Ok(())
    }
}

/// The API must know that a secret may show before it is typed, in case this worker dies.
async fn prepare_for_secret(
    cx: &mut Context<'_>,
    destination: Option<&Destination>,
) -> Result<(), Fault> {
    if let Some(destination) = destination {
        destination.confirm(cx).await?;
    }
    cx.env.device.expect_secret().await;
    cx.reporter.save_hidden().await
}

async fn settle(
    cx: &mut Context<'_>,
    before: Arc<Frame>,
    seen_before: Option<Observation>,
    is_scroll: bool,
    result: &mut StepResult,
) -> Result<bool, Fault> {
    let began = Instant::now();
    let limit = cx.settle_limit;
    let is_secure = cx.is_touch() && before.is_black();
    sleep(cx.env.settings.step_delay).await;
    let settled = cx.screen.settle(before, limit).await?;
    result.timings.settle_ms += millis(began.elapsed());
    if !settled.at_rest && !limit.is_zero() {
        result.notes.push(format!(
            "the screen was still changing after {} ms",
            millis(limit)
        ));
    }

    cx.screen.glance().await?;
    let mut changed = settled.changed.unwrap_or_else(|| {
        let pair = seen_before.clone().zip(cx.screen.last_seen());
        pair.is_none_or(|(then, now)| differ_in_their_trees(&then, &now, is_scroll))
    });
    if let Some(tree) = seen_before
        .and_then(|seen| seen.tree.ok())
        .filter(|_| is_secure)
    {
        changed |= cx.screen.observe().await?.tree.ok() != Some(tree);
        result.notes.push(SECURE_SCREEN.to_owned());
    }
    result.notes.dedup();
    Ok(changed)
}

/// A press may have set a time, but a clock must not keep a list from its end.
fn differ_in_their_trees(then: &Observation, now: &Observation, is_scroll: bool) -> bool {
    match is_scroll {
        true => then.fingerprint() != now.fingerprint(),
        false => then.exact_fingerprint() != now.exact_fingerprint(),
    }
}

/// The finger is still moving as it lifts.
fn may_fling(input: &Input) -> bool {
    let ends_moving = |stroke: &Stroke| matches!(stroke.points[..], [.., before, last] if before.point() != last.point());
    matches!(input, Input::Pointer(gesture) if gesture.strokes.iter().any(ends_moving))
}
