//! A system's own permission dialogs, which the policy answers for every planner but a caller.

use std::{sync::Arc, time::Duration};

use tapfleet_driver::{Conventions, Input, PermissionDialog};
use tapfleet_protocol::{
    Action, ActionClass, Button, Element, Key, QuestionKind, Stance, Target, quoted,
};
use tapfleet_screen::{Purpose, Tree};

use crate::{
    context::Context,
    fault::{Fault, unless_step_fails},
    person::Ask,
    planned::{Author, Planned},
    resolve::{Resolved, obstacle::is_behind_keyboard},
};

pub const SAID_NO: &str = "the policy or a person has said no";

/// A screen that asks for a permission.
pub struct Request {
    tree: Arc<Tree>,
    /// The number of the dialog, unless the tree holds nothing else.
    frame: Option<u32>,
}

/// A request that has a button for each answer.
pub struct Dialog {
    pub request: Request,
    allow: u32,
    deny: u32,
}

impl Request {
    /// Why the permission is refused whatever anyone says.
    pub async fn refusal(&self, cx: &Context<'_>) -> Result<Option<&'static str>, Fault> {
        let policy = cx.person.policy();
        let asks_for_control = cx
            .conventions
            .permissions
            .is_some_and(|rules| rules.asks_for_control(&self.tree, self.frame()));
        if asks_for_control && policy.stance(QuestionKind::Permissions) == Stance::Allow {
            return Ok(Some(
                "only a person or a script's own step gives an app such control of the phone",
            ));
        }
        if policy.permissions.is_none() && !cx.env.device.is_asked_by_app_under_test().await? {
            return Ok(Some(
                "it is not for the app under test: `permissions: allow` grants those of other apps",
            ));
        }
        Ok(None)
    }

    pub fn question(&self) -> Ask {
        let is_inside = |element: &&Element| {
            self.frame()
                .is_none_or(|frame| self.tree.holds(frame, element))
        };
        let is_message = |element: &&Element| element.role != "button" && !element.text.is_empty();
        let message = self
            .tree
            .visible()
            .filter(is_inside)
            .find(is_message)
            .map_or("", |element| &element.text);
        let text = format!("The phone asks for a permission: {}", quoted(message));
        Ask::for_approval(QuestionKind::Permissions, text, None)
    }

    fn frame(&self) -> Option<&Element> {
        self.tree.get(self.frame?)
    }
}

impl Dialog {
    /// The dialog that shows, unless `own` is a target inside it.
    pub async fn showing(
        cx: &mut Context<'_>,
        own: Option<&Target>,
    ) -> Result<Option<Self>, Fault> {
        let Ok(tree) = cx.screen.observe().await?.tree else {
            return Ok(None);
        };
        Ok(in_the_way(&cx.conventions, &tree, own).map(|dialog| Self {
            allow: dialog.allow.number,
            deny: dialog.deny.number,
            request: Request {
                tree: tree.clone(),
                frame: dialog.frame.map(|frame| frame.number),
            },
        }))
    }

    /// The step that grants the permission, or that refuses it for this reason.
    pub fn answer(self, refusal: Option<&str>) -> Planned {
        let (button, purpose) = match refusal {
            None => (self.allow, "grant a permission".to_owned()),
            Some(why) => (self.deny, format!("refuse a permission, as {why}")),
        };
        let target = Target {
            element: Some(button),
            ..Target::default()
        };
        let tap = Action::Tap {
            target,
            button: Button::Left,
        };
        Planned {
            concern: Some(QuestionKind::Popups),
            ..Planned::aside(tap, &purpose, Some(self.request.tree))
        }
    }
}

/// The first target of a step that is not a point.
pub fn named_target(planned: &Planned) -> Option<&Target> {
    planned
        .step
        .action
        .targets()
        .map(|(_, target)| target)
        .find(|target| target.point().is_none())
}

/// Whether dialogs are answered before this step. Other planners look at the screen themselves.
pub fn are_answered_before(cx: &Context<'_>, planned: &Planned) -> bool {
    let needs_app = named_target(planned).is_some()
        || matches!(
            planned.step.action,
            Action::InputText { .. } | Action::Scroll { .. }
        );
    let has_dialogs = cx.conventions.permissions.is_some() && !cx.leaves_dialogs;
    has_dialogs && planned.author == Author::Script && needs_app
}

/// Waits for a step's target as the step would, or for a dialog that is in its way. False if neither came.
pub async fn await_target_or_dialog(
    cx: &mut Context<'_>,
    planned: &Planned,
    patience: Duration,
) -> Result<bool, Fault> {
    let action = &planned.step.action;
    let target =
        named_target(planned).filter(|target| !target.is_visual() && !action.facts().awaits_target);
    let Some(target) = target else {
        return Ok(true);
    };

    let purpose = match action {
        Action::Read { .. } => Purpose::Read,
        Action::Tap { .. } => Purpose::Input,
        _ => Purpose::Look,
    };
    let conventions = cx.conventions;
    let either = |tree: &Tree| {
        if in_the_way(&conventions, tree, None).is_none()
            && !is_behind_keyboard(&conventions, tree, target)
        {
            tree.find(target, purpose)?;
        }
        Ok(())
    };
    Ok(unless_step_fails(cx.screen.watch_for(target, patience, either).await)?.is_some())
}

/// The request that a model's own input would grant, with the fingerprint of its screen.
pub async fn granted_by(
    cx: &mut Context<'_>,
    planned: &Planned,
    resolved: &Resolved,
) -> Result<Option<(Request, u64)>, Fault> {
    let presses = planned.is_models() && planned.step.action.facts().class == ActionClass::Press;
    let Some(rules) = cx.conventions.permissions.filter(|_| presses) else {
        return Ok(None);
    };
    let seen = cx.screen.observe().await?;
    let Ok(tree) = &seen.tree else {
        return Ok(None);
    };

    let frame = match rules.dialog(tree) {
        Some(dialog) => dialog.frame.map(|frame| frame.number),
        None if rules.asks_for_control(tree, None) => None,
        None => return Ok(None),
    };
    let is_pressed = |button: &Element| {
        resolved
            .inputs
            .iter()
            .any(|input| may_press(input, tree, button))
    };
    let grants = tree
        .visible()
        .any(|element| rules.is_granting(element) && is_pressed(element));
    Ok(grants.then(|| {
        (
            Request {
                tree: tree.clone(),
                frame,
            },
            seen.fingerprint(),
        )
    }))
}

/// The permission dialog that shows, unless `own` is a target inside it.
pub fn in_the_way<'a>(
    conventions: &Conventions,
    tree: &'a Tree,
    own: Option<&Target>,
) -> Option<PermissionDialog<'a>> {
    let dialog = conventions.permissions?.dialog(tree)?;
    let is_meant = own.is_some_and(|own| !own.is_visual() && is_about(&dialog, tree, own));
    (!is_meant).then_some(dialog)
}

/// "Allow" is about a dialog that has "Don't allow", though it names none of its buttons. That step must miss.
fn is_about(dialog: &PermissionDialog<'_>, tree: &Tree, target: &Target) -> bool {
    let is_inside = |element: &Element| dialog.frame.is_none_or(|frame| tree.holds(frame, element));
    let is_button = |element: &&Element| is_inside(element) && element.clickable;
    tree.find(target, Purpose::Look).is_ok_and(is_inside)
        || tree
            .find_all(target, Purpose::Absence)
            .is_ok_and(|partly| partly.iter().any(is_button))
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
