//! `assert`, `wait_for`, and the target of an `if`.

use std::time::Duration;

use tapfleet_protocol::Target;
use tapfleet_screen::{Drawn, Miss, Purpose, Tree};

use crate::{context::Context, fault::Fault, guard::permissions, locate, planned::Planned};

const NOT_BY_OCR: &str = "OCR read nothing like it in the screenshot";

pub enum Checked {
    /// With a note, if it may have passed only for a misspelt role or anchor, or rests on OCR.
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
            .await_new_answer(target, |tree| {
                Some(tree.find(target, Purpose::Absence).is_ok())
            })
            .await?;
    }
    let check = |tree: &Tree| {
        if interrupts(tree) {
            Ok(Checked::Interrupted)
        } else {
            in_tree(tree, target, visible)
        }
    };
    // Without a text, nothing says what OCR would have to rule out.
    let checked = match (visible, target.text.is_some() && Drawn::can_answer(target)) {
        (true, _) => cx.screen.watch_for(target, patience, check).await,
        (false, true) => cx.screen.watch_all(patience, check).await,
        (false, false) => cx.screen.watch(patience, check).await,
    };
    let was_read = cx.screen.refuse_unread().is_ok();
    match checked {
        Err(fault @ Fault::Step(_))
            if was_read && is_told(cx.screen.last_searched().as_deref(), target) =>
        {
            Ok(Checked::Failed(fault))
        }
        checked => checked,
    }
}

/// A screen that cannot be read, or a target that cannot be understood, is neither true nor false.
fn is_told(tree: Option<&Tree>, target: &Target) -> bool {
    tree.is_some_and(|tree| match tree.find(target, Purpose::Check) {
        Ok(_) => true,
        Err(Miss::Pattern(_)) => false,
        Err(_) => locate::refuse_doubt(tree, target).is_ok(),
    })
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
        (Ok(element), true) => Ok(Checked::Passed(
            element.from_pixels.then(|| locate::BY_OCR.to_owned()),
        )),
        (Ok(element), false) => Err(Fault::step(format!("{element} still shows"))),
        (Err(Miss::Absent { .. } | Miss::TooFew { .. }), false) => {
            locate::refuse_doubt(tree, target)?;
            let namesake = target
                .text
                .as_ref()
                .and_then(|text| tree.find(&Target::text(text), Purpose::Check).ok());
            let by_ocr = || tree.drawn().next().map(|_| NOT_BY_OCR.to_owned());
            let note = namesake.map(|element| format!("{element} shows, but is not {target}"));
            Ok(Checked::Passed(note.or_else(by_ocr)))
        }
        (Err(miss), _) => Err(locate::with_doubt(tree, target, miss)),
    }
}
