//! `assert` and `wait_for`.

use std::time::Duration;

use tapfleet_protocol::Target;
use tapfleet_screen::{Miss, Purpose, Tree};
use tokio::time::Instant;

use crate::{fault::Fault, guard::asks_permission, planner::Planned, stage::Stage};

enum Checked {
    /// With a note, if it may have passed only for a misspelt role or anchor.
    Passed(Option<String>),
    /// A permission dialog hides the app, so the screen says nothing either way.
    Interrupted,
}

impl Stage<'_> {
    /// Waits until the target shows or has gone, and answers the permission dialogs that come meanwhile.
    pub(super) async fn check(
        &mut self,
        planned: &Planned,
        target: &Target,
        visible: bool,
        mut patience: Duration,
    ) -> Result<Option<String>, Fault> {
        let (platform, answers) = (
            self.env.facts.platform,
            self.is_touched() && planned.action_id().is_none(),
        );
        let interrupts = |tree: &Tree| answers && asks_permission(tree, platform, Some(target));
        loop {
            let (began, pause) = (Instant::now(), self.pause());
            let checked = tokio::select! {
                checked = self.await_state(target, visible, patience, &interrupts) => checked?,
                paused = pause => return Err(paused),
            };
            if let Checked::Passed(note) = checked {
                return Ok(note);
            }
            patience = patience.saturating_sub(began.elapsed());
            if let Some(answer) = self.permission_step(Some(target)).await? {
                self.take_aside(&answer).await?;
            }
        }
    }

    async fn await_state(
        &mut self,
        target: &Target,
        visible: bool,
        patience: Duration,
        interrupts: &(impl Fn(&Tree) -> bool + Sync),
    ) -> Result<Checked, Fault> {
        if !target.is_visual() {
            if !visible {
                self.observer
                    .await_news(|tree| Some(tree.find(target, Purpose::Absence).is_ok()))
                    .await?;
            }
            let check = |tree: &Tree| {
                if interrupts(tree) {
                    Ok(Checked::Interrupted)
                } else {
                    in_tree(tree, target, visible)
                }
            };
            return self.observer.watch(patience, check).await;
        }
        if !visible {
            self.observer.await_reaction(true).await?;
        }
        let sight = self
            .await_sight(target, visible, patience, interrupts)
            .await?;
        match (sight, visible) {
            _ if self
                .observer
                .last_seen()
                .is_some_and(|seen| seen.tree.as_deref().is_ok_and(interrupts)) =>
            {
                Ok(Checked::Interrupted)
            }
            (Ok(_), true) | (Err(_), false) => Ok(Checked::Passed(None)),
            (Ok(_), false) => Err(Fault::step(format!("{target} still shows"))),
            (Err(why), true) => Err(Fault::step(why)),
        }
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
