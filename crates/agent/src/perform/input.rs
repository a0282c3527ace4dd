//! Sends input, waits for the screen to settle, and judges whether the input had an effect.

use std::sync::Arc;

use tapfleet_driver::Input;
use tapfleet_protocol::{Size, StepResult, Verdict};
use tapfleet_screen::{Frame, Tree};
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
        let secure_tree = if cx.is_touch() && before.is_black() {
            cx.screen.observe().await?.tree.ok()
        } else {
            None
        };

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

        let changed = settle(cx, before, secure_tree, result).await?;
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
    secure_tree: Option<Arc<Tree>>,
    result: &mut StepResult,
) -> Result<bool, Fault> {
    let began = Instant::now();
    let limit = cx.env.settings.settle_limit;
    sleep(cx.env.settings.step_delay).await;
    let settled = cx.screen.settle(before, limit).await?;
    result.timings.settle_ms += millis(began.elapsed());
    if !settled.at_rest {
        result.notes.push(format!(
            "the screen was still changing after {} ms",
            millis(limit)
        ));
    }

    cx.screen.glance().await?;
    let mut changed = settled.changed;
    if secure_tree.is_some() {
        changed |= cx.screen.observe().await?.tree.ok() != secure_tree;
        result.notes.push(SECURE_SCREEN.to_owned());
    }
    result.notes.dedup();
    Ok(changed)
}
