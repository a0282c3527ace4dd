//! A phone's own permission dialogs, which the policy answers for every planner but a caller.

use std::time::Duration;

use tapfleet_driver::Input;
use tapfleet_protocol::{
    Action, Button, Element, ErrorCode, Key, Platform, QuestionKind, Stance, Step, Target,
    TaskError, quoted,
};
use tapfleet_screen::{Purpose, Tree, fold};
use tokio::time::Instant;

use crate::{
    ask::Wanted,
    fault::Fault,
    planner::{Author, Planned},
    stage::Stage,
    step::{Resolved, is_behind_keyboard},
};

const IOS_ALLOW: [&str; 7] = [
    "allow while using app",
    "allow",
    "allow full access",
    "ok",
    "使用app时允许",
    "允许",
    "好",
];
const IOS_DENY: [&str; 3] = ["don't allow", "ask app not to track", "不允许"];
/// Android's screens for an accessibility service and for a device administrator, in any language.
const SWEEPING_IDS: [&str; 2] = [
    "com.android.settings:id/permission_enable_allow_button",
    "com.android.settings:id/admin_warning",
];
const SWEEPING_WORDS: [&str; 7] = [
    "full control of your",
    "activate this device admin",
    "activate device admin",
    "collect all the text you type",
    "完全控制",
    "激活此设备管理",
    "启用此设备管理",
];
const FULL_ACCESS: [&str; 2] = ["full access", "完全访问"];
const PHOTOS: [&str; 2] = ["photo", "照片"];
const GRANTING_IDS: [&str; 4] = [
    "permission_enable_allow_button",
    "action_button",
    "restricted_action",
    "button1",
];
const GRANTING_WORDS: [&str; 12] = [
    "allow",
    "ok",
    "activate",
    "turn on",
    "trust",
    "accept",
    "允许",
    "始终允许",
    "好",
    "确定",
    "激活",
    "启用",
];

struct Dialog<'a> {
    allow: &'a Element,
    deny: &'a Element,
    /// Absent where the tree holds nothing but the dialog.
    frame: Option<&'a Element>,
}

impl Stage<'_> {
    /// Answers the dialogs that are in a scripted step's way, and gives how long the step may still wait for its target.
    ///
    /// Each answer is a step of its own, and restarts `began`.
    pub async fn answer_dialogs_before(
        &mut self,
        planned: &Planned,
        began: &mut Instant,
    ) -> Result<Duration, Fault> {
        let (action, mut patience) = (&planned.step.action, planned.patience);
        let named = action
            .targets()
            .map(|(_, target)| target)
            .find(|target| target.point().is_none());
        let meets_dialogs =
            named.is_some() || matches!(action, Action::InputText { .. } | Action::Scroll { .. });
        if !self.is_touched() || !meets_dialogs || planned.author != Author::Script {
            return Ok(patience);
        }
        let is_check = matches!(
            action,
            Action::Assert { .. } | Action::WaitFor { .. } | Action::ScrollTo { .. }
        );
        let awaited = named.filter(|target| !target.is_visual() && !is_check);
        let purpose = match action {
            Action::Read { .. } => Purpose::Read,
            Action::Tap { .. } => Purpose::Input,
            _ => Purpose::Look,
        };
        loop {
            if let Some(target) = awaited
                && !self
                    .watchdog
                    .clone()
                    .guard(self.await_target_or_dialog(target, purpose, patience))
                    .await?
            {
                patience = Duration::ZERO;
            }
            let answer = match self
                .watchdog
                .clone()
                .guard(self.permission_step(named))
                .await
            {
                Ok(Some(answer)) => answer,
                // A look that fails here fails the step too, in its own place, where it may be optional.
                Ok(None) | Err(Fault::Step(_)) => return Ok(patience),
                Err(fault) => return Err(fault),
            };
            self.take_aside(&answer).await?;
            *began = Instant::now();
        }
    }

    /// The step that answers a permission dialog, if one shows and `own` is no target inside it.
    pub async fn permission_step(
        &mut self,
        own: Option<&Target>,
    ) -> Result<Option<Planned>, Fault> {
        let (platform, Ok(tree)) = (self.env.facts.platform, self.observer.observe().await?.tree)
        else {
            return Ok(None);
        };
        let Some(dialog) = dialog(&tree, platform).filter(|dialog| !dialog.has(&tree, own)) else {
            return Ok(None);
        };
        let (button, purpose) = match self.refusal_to_grant(&tree, dialog.frame).await? {
            None => (dialog.allow, "grant a permission".to_owned()),
            Some(why) => (dialog.deny, format!("refuse a permission, as {why}")),
        };
        let action = Action::Tap {
            target: Target {
                element: Some(button.number),
                ..Target::default()
            },
            button: Button::Left,
        };
        let step = Step {
            purpose: Some(purpose),
            ..action.into()
        };
        Ok(Some(Planned {
            concern: Some(QuestionKind::Popups),
            ..Planned::on_screen(step, Author::Rule, Some(tree.clone()))
        }))
    }

    /// A model that presses the granting button by itself gets no more than the policy would have given.
    pub async fn hold_grant(
        &mut self,
        planned: &Planned,
        resolved: &Resolved,
    ) -> Result<(), Fault> {
        let presses = resolved
            .inputs
            .iter()
            .any(|it| matches!(it, Input::Pointer(_) | Input::Keys(_) | Input::Text(_)));
        let only_scrolls = matches!(
            planned.step.action,
            Action::Scroll { .. } | Action::ScrollTo { .. }
        );
        if !planned.is_models() || !self.is_touched() || !presses || only_scrolls {
            return Ok(());
        }
        let seen = self.observer.observe().await?;
        let Ok(tree) = seen.tree.clone() else {
            return Ok(());
        };
        let frame = match dialog(&tree, self.env.facts.platform) {
            Some(dialog) => dialog.frame,
            None if is_sweeping(&tree, None) => None,
            None => return Ok(()),
        };
        let is_pressed = |button: &Element| {
            resolved
                .inputs
                .iter()
                .any(|input| may_press(input, &tree, button))
        };
        if !tree
            .visible()
            .any(|element| is_granting(element) && is_pressed(element))
        {
            return Ok(());
        }
        match self.refusal_to_grant(&tree, frame).await? {
            Some(why) => Err(Fault::Step(TaskError::new(
                ErrorCode::Denied,
                format!("that grants a permission, and {why}"),
            ))),
            // A person may have taken their time.
            None if self.observer.observe().await?.fingerprint() != seen.fingerprint() => {
                Err(Fault::step(
                    "nothing was sent, since the screen has changed since the permission was approved",
                ))
            }
            None => Ok(()),
        }
    }

    /// Why the permission that the screen asks for is not to be granted.
    async fn refusal_to_grant(
        &mut self,
        tree: &Tree,
        frame: Option<&Element>,
    ) -> Result<Option<&'static str>, Fault> {
        if self.policy.stance(QuestionKind::Permissions) == Stance::Allow
            && is_sweeping(tree, frame)
        {
            return Ok(Some(
                "only a person or a script's own step gives an app such control of the phone",
            ));
        }
        if self.policy.permissions.is_none()
            && !self.env.device.is_asked_by_app_under_test().await?
        {
            return Ok(Some(
                "it is not for the app under test: `permissions: allow` grants those of other apps",
            ));
        }
        let words = inside(tree, frame)
            .find(|element| element.role != "button" && !element.text.is_empty());
        let question = format!(
            "The phone asks for a permission: {}",
            quoted(words.map_or("", |element| &element.text))
        );
        let answer = self
            .put(QuestionKind::Permissions, &question, Wanted::Approval(None))
            .await?;
        Ok((answer.approve != Some(true)).then_some("the policy or a person has said no"))
    }

    /// Waits for a target as its step would, or for a dialog that is in its way. Says whether either came.
    async fn await_target_or_dialog(
        &mut self,
        target: &Target,
        purpose: Purpose,
        patience: Duration,
    ) -> Result<bool, Fault> {
        let platform = self.env.facts.platform;
        let either = |tree: &Tree| match dialog(tree, platform).is_some()
            || is_behind_keyboard(tree, target)
        {
            true => Ok(()),
            false => Ok(tree.find(target, purpose).map(drop)?),
        };
        match self.observer.watch(patience, either).await {
            Err(Fault::Step(_)) => Ok(false),
            came => came.map(|()| true),
        }
    }
}

/// Whether a permission dialog shows, and `own` is no target inside it.
pub fn asks_permission(tree: &Tree, platform: Platform, own: Option<&Target>) -> bool {
    dialog(tree, platform).is_some_and(|dialog| !dialog.has(tree, own))
}

impl Dialog<'_> {
    /// "Allow" is about a dialog that has "Don't allow", though it names none of its buttons. That step must miss.
    fn has(&self, tree: &Tree, own: Option<&Target>) -> bool {
        let Some(own) = own.filter(|own| !own.is_visual()) else {
            return false;
        };
        let is_inside =
            |element: &Element| self.frame.is_none_or(|frame| tree.holds(frame, element));
        let is_button = |element: &&Element| is_inside(element) && element.clickable;
        tree.find(own, Purpose::Look).is_ok_and(is_inside)
            || tree
                .find_all(own, Purpose::Absence)
                .is_ok_and(|partly| partly.iter().any(is_button))
    }
}

fn dialog(tree: &Tree, platform: Platform) -> Option<Dialog<'_>> {
    match platform {
        Platform::Android => {
            let is_systems = |id: &str, name: &str| {
                id.split_once(":id/").is_some_and(|(package, own)| {
                    let is_system = package.starts_with("com.android.")
                        || package.starts_with("com.google.android.");
                    is_system && own.starts_with(name)
                })
            };
            let button = |name: &str| tree.visible().find(|element| is_systems(&element.id, name));
            Some(Dialog {
                allow: button("permission_allow")?,
                deny: button("permission_deny")?,
                frame: None,
            })
        }
        Platform::Ios => {
            let frame = tree.visible().find(|element| element.role == "dialog")?;
            let button = |labels: &[&str]| {
                labels.iter().find_map(|label| {
                    tree.visible()
                        .find(|element| tree.holds(frame, element) && fold(&element.text) == *label)
                })
            };
            Some(Dialog {
                allow: button(&IOS_ALLOW)?,
                deny: button(&IOS_DENY)?,
                frame: Some(frame),
            })
        }
        _ => None,
    }
}

fn inside<'a>(tree: &'a Tree, frame: Option<&'a Element>) -> impl Iterator<Item = &'a Element> {
    tree.visible()
        .filter(move |element| frame.is_none_or(|frame| tree.holds(frame, element)))
}

/// Whether it asks for a keyboard's full access, for an accessibility service or for device administration.
fn is_sweeping(tree: &Tree, frame: Option<&Element>) -> bool {
    let texts: Vec<String> = inside(tree, frame)
        .map(|element| fold(&element.text))
        .collect();
    let says = |words: &[&str]| {
        texts
            .iter()
            .any(|text| words.iter().any(|words| text.contains(words)))
    };
    // An app's own page may well offer full access to its articles.
    let is_alert = inside(tree, frame).any(|element| element.role == "dialog");
    inside(tree, frame).any(|element| SWEEPING_IDS.contains(&element.id.as_str()))
        || says(&SWEEPING_WORDS)
        || (is_alert && says(&FULL_ACCESS) && !says(&PHOTOS))
}

fn is_granting(element: &Element) -> bool {
    let (label, id) = (
        fold(&element.text),
        element.id.split_once(":id/").unwrap_or_default().1,
    );
    let begins_with = |word: &&str| {
        label
            .strip_prefix(*word)
            .is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_alphabetic()))
    };
    id.starts_with("permission_allow")
        || GRANTING_IDS.contains(&id)
        || (element.clickable
            && (IOS_ALLOW.contains(&label.as_str()) || GRANTING_WORDS.iter().any(begins_with)))
}

/// Enter and the space bar press whichever button has the focus.
fn may_press(input: &Input, tree: &Tree, button: &Element) -> bool {
    match input {
        Input::Pointer(gesture) => gesture
            .first_point()
            .is_some_and(|at| tree.control(button).unwrap_or(button).bounds.contains(at)),
        Input::Keys(chord) => chord
            .keys()
            .iter()
            .any(|key| matches!(key, Key::Enter | Key::Character(' '))),
        Input::Text(text) => text.contains(['\n', ' ']),
        _ => false,
    }
}
