//! `assert`, `wait_for`, and the target of an `if`.

use std::time::Duration;

use tapfleet_protocol::Target;
use tapfleet_screen::{Miss, Purpose, Tree};

use crate::{context::Context, fault::Fault, guard::permissions, locate, planned::Planned};

pub enum Checked {
    /// With a note, if it may have passed only for a misspelt role or anchor.
    Passed(Option<String>),
    /// The screen was read, and is not as asked.
    Failed(Fault),
    /// A permission dialog hides the app, so the screen says nothing either way.
    Interrupted,
}

/// Waits until the target shows or has gone. A pause cuts the wait short.
pub async fn check(
    cx: &mut Context<'_>,
    planned: &Planned,
    target: &Target,
    visible: bool,
    patience: Duration,
) -> Result<Checked, Fault> {
    // A caller sees the dialog, and answers it by itself.
    let conventions =
        Some(cx.conventions).filter(|_| planned.action_id().is_none() && !cx.leaves_dialogs);
    let interrupts = |tree: &Tree| {
        conventions.is_some_and(|conventions| {
            permissions::in_the_way(&conventions, tree, Some(target)).is_some()
        })
    };

    let watchdog = cx.watchdog.clone();
    let checking = async {
        match target.is_visual() {
            true => await_in_picture(cx, target, visible, patience, &interrupts).await,
            false => await_in_tree(cx, target, visible, patience, &interrupts).await,
        }
    };
    tokio::select! {
        checked = checking => checked,
        paused = watchdog.paused() => Err(paused),
    }
}

async fn await_in_tree(
    cx: &mut Context<'_>,
    target: &Target,
    visible: bool,
    patience: Duration,
    interrupts: &(impl Fn(&Tree) -> bool + Sync),
) -> Result<Checked, Fault> {
    if !visible {
        cx.screen
            .await_new_answer(|tree| Some(tree.find(target, Purpose::Absence).is_ok()))
            .await?;
    }
    let check = |tree: &Tree| {
        if interrupts(tree) {
            Ok(Checked::Interrupted)
        } else {
            in_tree(tree, target, visible)
        }
    };
    match cx.screen.watch(patience, check).await {
        Err(fault @ Fault::Step(_)) if is_told(cx.screen.last_tree().as_deref(), target) => {
            Ok(Checked::Failed(fault))
        }
        checked => checked,
    }
}

/// A screen that cannot be read, or a target that cannot be understood, is neither true nor false.
fn is_told(tree: Option<&Tree>, target: &Target) -> bool {
    tree.is_some_and(|tree| !matches!(tree.find(target, Purpose::Check), Err(Miss::Pattern(_))))
}

async fn await_in_picture(
    cx: &mut Context<'_>,
    target: &Target,
    visible: bool,
    patience: Duration,
    interrupts: &(impl Fn(&Tree) -> bool + Sync),
) -> Result<Checked, Fault> {
    if !visible {
        cx.screen.await_reaction(true).await?;
    }
    let search = locate::await_in_picture(cx, target, visible, patience, interrupts).await?;
    if cx.screen.last_tree().as_deref().is_some_and(interrupts) {
        return Ok(Checked::Interrupted);
    }
    match (search, visible) {
        (Ok(_), true) | (Err(_), false) => Ok(Checked::Passed(None)),
        (Ok(_), false) => Ok(Checked::Failed(Fault::step(format!(
            "{target} still shows"
        )))),
        (Err(why), true) => Ok(Checked::Failed(Fault::step(why))),
    }
}

fn in_tree(tree: &Tree, target: &Target, visible: bool) -> Result<Checked, Fault> {
    match (
        tree.find(
            target,
            if visible {
                Purpose::Check
            } else {
                Purpose::Absence
            },
        ),
        visible,
    ) {
        (Ok(_), true) => Ok(Checked::Passed(None)),
        (Ok(element), false) => Err(Fault::step(format!("{element} still shows"))),
        (Err(Miss::Absent { .. } | Miss::TooFew { .. }), false) => {
            let namesake = target
                .text
                .as_ref()
                .and_then(|text| tree.find(&Target::text(text), Purpose::Check).ok());
            Ok(Checked::Passed(namesake.map(|element| {
                format!("{element} shows, but is not {target}")
            })))
        }
        (Err(miss), _) => Err(miss.into()),
    }
}
