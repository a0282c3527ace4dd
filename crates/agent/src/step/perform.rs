//! Carries a resolved action out, once its intent is in the journal.

use std::time::Duration;

use tapfleet_driver::Input;
use tapfleet_protocol::{Action, StepResult, Target, Verdict};
use tapfleet_screen::{Miss, Purpose, Tree};
use tokio::time::{Instant, sleep, sleep_until};

use super::{output, resolve::Resolved};
use crate::{fault::Fault, millis, planner::Planned, stage::Stage};

/// A bound for content that never ends, such as a feed.
const MOST_SCROLLS: u32 = 100;

impl Stage<'_> {
    pub(super) async fn perform(
        &mut self,
        planned: &Planned,
        resolved: Resolved,
        result: &mut StepResult,
    ) -> Result<(), Fault> {
        match &planned.step.action {
            Action::AskHuman { question, into, secret } => {
                self.ask_human(planned, question, into.clone(), *secret, result).await?
            }
            Action::Wait { duration_ms } => tokio::select! {
                () = sleep(Duration::from_millis((*duration_ms).into())) => {}
                paused = self.pause() => return Err(paused),
            },
            Action::WaitFor { target, visible, timeout_ms } | Action::Assert { target, visible, timeout_ms } => {
                let (patience, pause) = (Duration::from_millis((*timeout_ms).into()), self.pause());
                let checking = async {
                    match target.is_visual() {
                        true => self.check_visual(target, *visible, patience).await.map(|()| None),
                        false => self.eyes.watch(patience, |tree| check(tree, target, *visible)).await,
                    }
                };
                tokio::select! { note = checking => result.notes.extend(note?), paused = pause => return Err(paused) }
            }
            Action::Read { into, append, .. } => {
                let value = output::merged(self.output.get(into), resolved.read.unwrap_or_default(), *append);
                result.output = output::write(&mut self.output, [(into.clone(), value)].into_iter().collect())?;
            }
            Action::Done { output: Some(output), .. } => {
                result.output = output::write(&mut self.output, output.clone())?
            }
            _ if resolved.inputs.is_empty() => {}
            Action::ScrollTo { target, .. } => self.scroll_to(target, &resolved.inputs, result).await?,
            Action::Scroll { .. } => drop(self.scroll(&resolved.inputs, result).await?),
            _ => drop(self.send(&resolved.inputs, result).await?),
        }
        Ok(())
    }

    async fn check_visual(&mut self, target: &Target, visible: bool, patience: Duration) -> Result<(), Fault> {
        match (self.await_sight(target, visible, patience).await?, visible) {
            (Ok(_), true) | (Err(_), false) => Ok(()),
            (Ok(_), false) => Err(Fault::step(format!("{target} still shows"))),
            (Err(why), true) => Err(Fault::step(why)),
        }
    }

    async fn scroll_to(&mut self, target: &Target, scroll: &[Input], result: &mut StepResult) -> Result<(), Fault> {
        for _ in 0..MOST_SCROLLS {
            let moved = self.scroll(scroll, result).await?;
            match self.look_for(target, Purpose::Look).await? {
                Ok(()) => return Ok(()),
                Err(miss) if !moved => return Err(Fault::step(format!("the content ended, and {miss}"))),
                Err(_) => {}
            }
        }
        Err(Fault::step(format!("{target} did not show in {MOST_SCROLLS} scrolls")))
    }

    /// Stops at the end of the content, and says whether there may be more.
    async fn scroll(&mut self, inputs: &[Input], result: &mut StepResult) -> Result<bool, Fault> {
        for swipe in inputs.chunks(if self.is_touched() { 1 } else { inputs.len() }) {
            if !self.send(swipe, result).await? {
                result.notes.push("the content is at its end".to_owned());
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Sends input, waits for the screen to settle, and says whether it changed.
    async fn send(&mut self, inputs: &[Input], result: &mut StepResult) -> Result<bool, Fault> {
        let before = self.eyes.glance().await?;
        result.screenshots.before = result.screenshots.before.take().or_else(|| self.keep_screenshot());
        // Android blacks a secure screen out, so only its tree can tell of a change.
        let hidden = if self.is_touched() && before.is_black() { self.eyes.observe().await?.tree.ok() } else { None };
        let began = Instant::now();
        for input in inputs {
            if let Input::Pointer(gesture) = input
                && let Some(earliest) = self.rhythm.earliest(gesture, before.size(), self.is_touched())
            {
                sleep_until(earliest).await;
            }
            self.watchdog.excuse(self.world.control.may_send()).await?;
            result.notes.extend(self.world.device.perform(input).await?.note);
            if let Input::Pointer(gesture) = input {
                self.rhythm.note(gesture, Instant::now());
                (result.gesture, result.screen) = (Some(gesture.clone()), Some(before.size()));
            }
        }
        result.timings.perform_ms += millis(began.elapsed());

        let (began, settings) = (Instant::now(), self.world.settings);
        sleep(settings.step_delay).await;
        let settled = self.eyes.settle(before, settings.settle_limit).await?;
        result.timings.settle_ms += millis(began.elapsed());
        if !settled.at_rest {
            result.notes.push(format!("the screen was still changing after {} ms", millis(settings.settle_limit)));
        }
        self.eyes.glance().await?;
        let mut changed = settled.changed;
        if hidden.is_some() {
            changed |= self.eyes.observe().await?.tree.ok() != hidden;
            result.notes.push(
                "the screenshot is black or refused, as on a secure screen, so its elements were used".to_owned(),
            );
        }
        result.notes.dedup();
        let has_progressed = changed || result.verdict == Some(Verdict::Progressed);
        result.verdict = Some(if has_progressed { Verdict::Progressed } else { Verdict::NoEffect });
        Ok(changed)
    }
}

/// A check passes with a note if it may have passed only for a misspelt role or anchor.
fn check(tree: &Tree, target: &Target, visible: bool) -> Result<Option<String>, Fault> {
    match (tree.find(target, if visible { Purpose::Check } else { Purpose::Absence }), visible) {
        (Ok(_), true) => Ok(None),
        (Ok(element), false) => Err(Fault::step(format!("{element} still shows"))),
        (Err(Miss::Absent { .. } | Miss::TooFew { .. }), false) => {
            let namesake = target.text.as_ref().and_then(|text| tree.find(&Target::text(text), Purpose::Check).ok());
            Ok(namesake.map(|element| format!("{element} shows, but is not {target}")))
        }
        (Err(miss), _) => Err(miss.into()),
    }
}
