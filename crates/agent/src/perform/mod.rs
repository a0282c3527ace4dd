//! Carries a resolved action out, once its intent is in the journal.

pub mod ask_human;
pub mod check;
pub mod claim;
pub mod condition;
mod input;
mod read;
mod scroll;
mod set;
pub mod stills;
mod table;
mod tap_spacing;

use std::time::Duration;

use serde_json::Value;
use tapfleet_protocol::{Action, StepResult, Target};
use tokio::time::sleep;

use self::{
    input::{Burst, InputSender},
    read::Appending,
    set::Control,
    stills::{Reference, Stills},
    table::TableReader,
};
use crate::{
    context::Context,
    fault::Fault,
    guard::secrets::Destination,
    output,
    planned::Planned,
    resolve::{Found, Resolved, Scroll},
};

#[derive(Default)]
pub struct Performer {
    sender: InputSender,
    appending: Appending,
    stills: Stills,
}

impl Performer {
    /// For every action but those that may have to wait for a person, which are `ask_human` and the checks.
    pub async fn perform(
        &mut self,
        cx: &mut Context<'_>,
        planned: &Planned,
        resolved: Resolved,
        destination: Option<&Destination>,
        result: &mut StepResult,
    ) -> Result<(), Fault> {
        let sender = &mut self.sender;
        self.appending.scrolls += u32::from(matches!(
            planned.step.action,
            Action::Scroll { .. } | Action::ScrollTo { .. }
        ));
        let burst = Burst {
            inputs: &resolved.inputs,
            focus: resolved.focus.as_ref(),
            destination,
            is_scroll: false,
        };
        if let Some(setting) = &resolved.setting {
            let control = Control {
                cx,
                sender,
                result,
                planned,
                setting,
            };
            return set::set(control, burst).await;
        }

        match &planned.step.action {
            Action::Wait { duration_ms } => tokio::select! {
                () = sleep(Duration::from_millis((*duration_ms).into())) => {}
                paused = cx.watchdog.paused() => return Err(paused),
            },
            Action::Read {
                target,
                into,
                append,
                ..
            } => {
                let mut value = self
                    .read(cx, target, *append, resolved.read, result)
                    .await?;
                if *append {
                    // What a failed try has read is no longer there to be continued.
                    let breaks = cx.screen.inputs_sent() + cx.values.rollbacks();
                    let (news, note) = self.appending.news(into, target, breaks, value)?;
                    result.notes.extend(note);
                    value = output::appended(cx.values.output().get(into), news);
                }
                result.output = cx.values.write([(into.clone(), value)])?;
            }
            Action::Keep { file, timeout_ms } => {
                let patience = Duration::from_millis((*timeout_ms).into());
                result
                    .notes
                    .extend(cx.folder.keep(cx.env, file, patience).await?);
            }
            Action::Compare { comparison } => condition::compare(comparison)?,
            Action::AssertThat { claim } => result.notes.push(claim::judge(cx, claim).await?),
            Action::Screenshot { name, target } => {
                let taking = self.stills.take(cx, planned, name, target.as_ref());
                result.notes.push(taking.await?);
            }
            Action::AssertScreenshot {
                file,
                name,
                target,
                threshold,
            } => {
                let reference = Reference {
                    file: file.as_deref(),
                    name: name.as_deref(),
                    threshold: *threshold,
                };
                let comparing = self.stills.compare(cx, planned, reference, target.as_ref());
                result.notes.push(comparing.await?);
            }
            Action::Done {
                output: Some(output),
                ..
            } => result.output = cx.values.write(output.clone())?,
            _ if resolved.inputs.is_empty() => {}
            Action::Scroll { .. } => {
                scroll::once(cx, sender, &resolved.inputs, result).await?;
            }
            &Action::ScrollTo {
                ref target,
                direction,
                amount,
                ref within,
            } => {
                let scroll = Scroll {
                    direction,
                    amount,
                    within: within.as_ref(),
                };
                scroll::until_in_view(cx, sender, planned, target, scroll, resolved.inputs, result)
                    .await?;
            }
            // Taps, swipes, keys, text and apps.
            _ => {
                sender.send(cx, burst, result).await?;
            }
        }
        Ok(())
    }

    async fn read(
        &mut self,
        cx: &mut Context<'_>,
        target: &Target,
        is_appended: bool,
        found: Option<Found>,
        result: &mut StepResult,
    ) -> Result<Value, Fault> {
        let element = match found {
            Some(Found::Table(element)) => element,
            Some(Found::Value(value)) => return Ok(value),
            None => return Ok(Value::Null),
        };
        let mut table = TableReader {
            cx,
            sender: &mut self.sender,
            result,
        }
        .read(&element)
        .await?;
        // Who appends, or names a row, may mean just this page.
        if !is_appended && !target.is_cell() {
            read::refuse_a_page(&element, &table, cx.screen.last_tree().as_deref())?;
        }
        result
            .notes
            .push(format!("{element} has {} rows", table.rows.len()));

        let cells = table.rows.iter_mut().flat_map(|row| &mut row.cells);
        for text in cells.chain(&mut table.headers) {
            *text = cx.env.device.privacy.redact(text);
        }
        match target.is_cell() {
            true => read::cell(&table, target),
            false => read::rows(&table, element.role == "list"),
        }
    }
}
