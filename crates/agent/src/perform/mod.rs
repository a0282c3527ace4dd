//! Carries a resolved action out, once its intent is in the journal.

pub mod ask_human;
pub mod check;
mod input;
mod scroll;
mod tap_spacing;

use std::time::Duration;

pub use input::InputSender;
use tapfleet_protocol::{Action, StepResult};
use tokio::time::sleep;

use self::input::Burst;
use crate::{
    context::Context,
    fault::Fault,
    guard::secrets::Destination,
    output,
    planned::Planned,
    resolve::{Resolved, Scroll},
};

/// For every action but those that may have to wait for a person, which are `ask_human` and the checks.
pub async fn perform(
    cx: &mut Context<'_>,
    sender: &mut InputSender,
    planned: &Planned,
    resolved: Resolved,
    destination: Option<&Destination>,
    result: &mut StepResult,
) -> Result<(), Fault> {
    match &planned.step.action {
        Action::Wait { duration_ms } => tokio::select! {
            () = sleep(Duration::from_millis((*duration_ms).into())) => {}
            paused = cx.watchdog.paused() => return Err(paused),
        },
        Action::Read { into, append, .. } => {
            let value = output::merged(
                cx.values.output().get(into),
                resolved.read.unwrap_or_default(),
                *append,
            );
            result.output = cx.values.write([(into.clone(), value)])?;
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
        _ => {
            let burst = Burst {
                inputs: &resolved.inputs,
                field: resolved.field.as_ref(),
                destination,
                is_scroll: false,
            };
            sender.send(cx, burst, result).await?;
        }
    }
    Ok(())
}
