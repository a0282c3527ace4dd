//! A phone's own permission dialogs, which the policy answers for every planner but a caller.

use std::time::Duration;

use tapfleet_protocol::{Action, Button, Element, Platform, QuestionKind, Step, Target};
use tapfleet_screen::{Purpose, Tree, fold};

use crate::{
    ask::Wanted,
    fault::Fault,
    planner::{Author, Planned},
    stage::Stage,
};

const IOS_ALLOW: [&str; 7] =
    ["allow while using app", "allow", "allow full access", "ok", "使用app时允许", "允许", "好"];
const IOS_DENY: [&str; 3] = ["don't allow", "ask app not to track", "不允许"];

struct Dialog<'a> {
    allow: &'a Element,
    deny: &'a Element,
    /// Absent where the tree holds nothing but the dialog.
    frame: Option<&'a Element>,
}

impl Stage<'_> {
    /// Answers the dialogs that are in a scripted step's way, and gives how long the step may still wait for its target.
    pub async fn answer_dialogs_before(&mut self, planned: &Planned) -> Result<Duration, Fault> {
        let (action, mut patience) = (&planned.step.action, planned.patience);
        let named = action.targets().map(|(_, target)| target).find(|target| target.point().is_none());
        let meets_dialogs = named.is_some() || matches!(action, Action::InputText { .. } | Action::Scroll { .. });
        if !self.is_touched() || !meets_dialogs || planned.author != Author::Script {
            return Ok(patience);
        }
        let is_check = matches!(action, Action::Assert { .. } | Action::WaitFor { .. } | Action::ScrollTo { .. });
        let awaited = named.filter(|target| !target.is_visual() && !is_check);
        loop {
            if let Some(target) = awaited
                && !self.watchdog.clone().guard(self.await_target_or_dialog(target, patience)).await?
            {
                patience = Duration::ZERO;
            }
            let Some(answer) = self.watchdog.clone().guard(self.permission_step(named)).await? else {
                return Ok(patience);
            };
            self.take_alone(&answer).await?;
        }
    }

    /// The step that answers a permission dialog, if one shows and `own` is no target inside it.
    pub async fn permission_step(&mut self, own: Option<&Target>) -> Result<Option<Planned>, Fault> {
        let (platform, Ok(tree)) = (self.world.facts.platform, self.eyes.observe().await?.tree) else {
            return Ok(None);
        };
        let Some(dialog) = dialog(&tree, platform) else { return Ok(None) };
        let is_inside = |element: &Element| dialog.frame.is_none_or(|frame| tree.holds(frame, element));
        if own.filter(|own| !own.is_visual()).is_some_and(|own| tree.find(own, Purpose::Look).is_ok_and(is_inside)) {
            return Ok(None);
        }
        let words =
            tree.visible().find(|element| is_inside(element) && element.role != "button" && !element.text.is_empty());
        let question = format!("The phone asks for a permission: {:?}", words.map_or("", |element| &element.text));
        let is_allowed =
            self.put(QuestionKind::Permissions, &question, Wanted::Approval(None)).await?.approve == Some(true);
        let (button, verb) = if is_allowed { (dialog.allow, "grant") } else { (dialog.deny, "refuse") };
        let action =
            Action::Tap { target: Target { element: Some(button.number), ..Target::default() }, button: Button::Left };
        let step = Step { purpose: Some(format!("{verb} a permission")), ..action.into() };
        Ok(Some(Planned {
            concern: Some(QuestionKind::Popups),
            ..Planned::on_screen(step, Author::Rule, Some(tree.clone()))
        }))
    }

    /// Waits for a target as its step would, or for a dialog that is in its way. Says whether either came.
    async fn await_target_or_dialog(&mut self, target: &Target, patience: Duration) -> Result<bool, Fault> {
        let platform = self.world.facts.platform;
        let either = |tree: &Tree| {
            if dialog(tree, platform).is_some() { Ok(()) } else { Ok(tree.find(target, Purpose::Look).map(drop)?) }
        };
        match self.eyes.watch(patience, either).await {
            Err(Fault::Step(_)) => Ok(false),
            came => came.map(|()| true),
        }
    }
}

fn dialog(tree: &Tree, platform: Platform) -> Option<Dialog<'_>> {
    match platform {
        Platform::Android => {
            let is_systems = |id: &str, name: &str| {
                id.split_once(":id/").is_some_and(|(package, own)| {
                    let is_system = package.starts_with("com.android.") || package.starts_with("com.google.android.");
                    is_system && own.starts_with(name)
                })
            };
            let button = |name: &str| tree.visible().find(|element| is_systems(&element.id, name));
            Some(Dialog { allow: button("permission_allow")?, deny: button("permission_deny")?, frame: None })
        }
        Platform::Ios => {
            let frame = tree.visible().find(|element| element.role == "dialog")?;
            let button = |labels: &[&str]| {
                labels.iter().find_map(|label| {
                    tree.visible().find(|element| tree.holds(frame, element) && fold(&element.text) == *label)
                })
            };
            Some(Dialog { allow: button(&IOS_ALLOW)?, deny: button(&IOS_DENY)?, frame: Some(frame) })
        }
        _ => None,
    }
}
