//! Carries a resolved action out, once its intent is in the journal.

use std::time::Duration;

use tapfleet_driver::Input;
use tapfleet_protocol::{Action, StepResult, Verdict};
use tokio::time::{Instant, sleep, sleep_until};

use super::{focus::Field, output, resolve::Resolved, scroll_to::Search};
use crate::{fault::Fault, millis, planner::Planned, stage::Stage};

impl Stage<'_> {
    pub(super) async fn perform(
        &mut self,
        planned: &Planned,
        resolved: Resolved,
        result: &mut StepResult,
    ) -> Result<(), Fault> {
        match &planned.step.action {
            Action::AskHuman {
                question,
                into,
                secret,
            } => {
                self.ask_human(planned, question, into.clone(), *secret, result)
                    .await?
            }
            Action::Wait { duration_ms } => tokio::select! {
                () = sleep(Duration::from_millis((*duration_ms).into())) => {}
                paused = self.pause() => return Err(paused),
            },
            Action::WaitFor {
                target,
                visible,
                timeout_ms,
            }
            | Action::Assert {
                target,
                visible,
                timeout_ms,
            } => {
                let patience = Duration::from_millis((*timeout_ms).into());
                result
                    .notes
                    .extend(self.check(planned, target, *visible, patience).await?);
            }
            Action::Read { into, append, .. } => {
                let value = output::merged(
                    self.output.get(into),
                    resolved.read.unwrap_or_default(),
                    *append,
                );
                result.output = output::write(
                    &mut self.output,
                    [(into.clone(), value)].into_iter().collect(),
                )?;
            }
            Action::Done {
                output: Some(output),
                ..
            } => result.output = output::write(&mut self.output, output.clone())?,
            _ if resolved.inputs.is_empty() => {}
            Action::ScrollTo {
                target,
                direction,
                amount,
                within,
            } => {
                let search = Search {
                    target,
                    direction: *direction,
                    amount: *amount,
                    within: within.as_ref(),
                };
                self.scroll_to(planned, search, resolved, result).await?
            }
            Action::Scroll { .. } => drop(self.scroll(&resolved.inputs, result).await?),
            _ => drop(
                self.send(&resolved.inputs, resolved.field.as_ref(), true, result)
                    .await?,
            ),
        }
        Ok(())
    }

    /// Stops at the end of the content, and says whether there may be more.
    pub(super) async fn scroll(
        &mut self,
        inputs: &[Input],
        result: &mut StepResult,
    ) -> Result<bool, Fault> {
        for swipe in inputs.chunks(if self.is_touched() { 1 } else { inputs.len() }) {
            if !self.send(swipe, None, false, result).await? {
                result.notes.push("the content is at its end".to_owned());
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Sends input, waits for the screen to settle, and says whether it changed. A scroll has no later effect.
    async fn send(
        &mut self,
        inputs: &[Input],
        field: Option<&Field>,
        may_act_later: bool,
        result: &mut StepResult,
    ) -> Result<bool, Fault> {
        let before = self.observer.glance().await?;
        result.screenshots.before = result
            .screenshots
            .before
            .take()
            .or_else(|| self.keep_screenshot());
        // Android blacks a secure screen out, so only its tree can tell of a change.
        let hidden = if self.is_touched() && before.is_black() {
            self.observer.observe().await?.tree.ok()
        } else {
            None
        };
        let began = Instant::now();
        for (index, input) in inputs.iter().enumerate() {
            if let Some(field) = field.filter(|_| index == 1) {
                self.check_focus(field).await?;
            }
            if let Input::Pointer(gesture) = input
                && let Some(earliest) =
                    self.tap_spacing
                        .earliest(gesture, before.size(), self.is_touched())
            {
                sleep_until(earliest).await;
            }
            if let Input::Secret(_) = input {
                self.prepare_for_secret().await?;
            }
            self.watchdog.excuse(self.env.control.may_send()).await?;
            result
                .notes
                .extend(self.env.device.perform(input).await?.note);
            if let Input::Pointer(gesture) = input {
                self.tap_spacing.note(gesture, Instant::now());
                (result.gesture, result.screen) = (Some(gesture.clone()), Some(before.size()));
            }
        }
        result.timings.perform_ms += millis(began.elapsed());
        if may_act_later {
            self.observer.expect_effect(
                result
                    .gesture
                    .as_ref()
                    .and_then(|gesture| gesture.first_point()),
            );
        }

        let (began, settings) = (Instant::now(), self.env.settings);
        sleep(settings.step_delay).await;
        let settled = self.observer.settle(before, settings.settle_limit).await?;
        result.timings.settle_ms += millis(began.elapsed());
        if !settled.at_rest {
            result.notes.push(format!(
                "the screen was still changing after {} ms",
                millis(settings.settle_limit)
            ));
        }
        self.observer.glance().await?;
        let mut changed = settled.changed;
        if hidden.is_some() {
            changed |= self.observer.observe().await?.tree.ok() != hidden;
            result.notes.push(
                "the screenshot is black or refused, as on a secure screen, so its elements were used".to_owned(),
            );
        }
        result.notes.dedup();
        let has_progressed = changed || result.verdict == Some(Verdict::Progressed);
        result.verdict = Some(if has_progressed {
            Verdict::Progressed
        } else {
            Verdict::NoEffect
        });
        Ok(changed)
    }
}
