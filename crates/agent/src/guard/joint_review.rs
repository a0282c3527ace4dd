//! Has one review cover the actions of a model's reply, so that a form does not cost a call for each control.

use tapfleet_model::Model;
use tapfleet_protocol::{Action, ActionClass, Element};
use tapfleet_screen::{Observation, Purpose, Tree};

use super::{
    review::{self, Proposal},
    risk::{Risk, Screen},
};
use crate::{
    clearance::Clearance,
    context::Context,
    fault::Fault,
    planned::{Author, Planned, in_words},
    words::Words,
};

/// Whether the step is harmless by a review of it with those around it. `action` is the step in words.
pub async fn clears(
    cx: &mut Context<'_>,
    checker: &Model,
    planned: &Planned,
    action: &str,
    seen: &Observation,
    more_words: &Words,
) -> Result<bool, Fault> {
    let Some(tree) = seen
        .usable_tree()
        .filter(|_| planned.author == Author::Model)
    else {
        return Ok(false);
    };
    if cx.clearance.covers(planned.followers.len(), tree) {
        return Ok(true);
    }
    let numbered = planned.numbered.as_deref();
    let followers =
        numbered.map_or_else(Vec::new, |tree| plain_followers(planned, tree, more_words));
    if followers.is_empty() || matches!(cx.clearance, Clearance::Refused) {
        return Ok(false);
    }

    let later: String = followers
        .iter()
        .map(|action| format!("; then {}", in_words(action, numbered)))
        .collect();
    let proposal = Proposal {
        action: format!("{action}{later}. It is harmless only if each part is"),
        seen,
        point: None,
        needs_picture: false,
    };
    let is_harmless = review::review(cx, checker, proposal).await?.is_none();
    cx.clearance = match is_harmless {
        true => Clearance::given(tree, planned.followers.len() - followers.len()),
        false => Clearance::Refused,
    };
    Ok(is_harmless)
}

/// The next actions, up to the last that needs a review, for as long as this screen's words show what they touch.
fn plain_followers<'a>(planned: &'a Planned, tree: &Tree, more_words: &Words) -> Vec<&'a Action> {
    let screen = Screen {
        tree: Some(tree),
        more_words,
    };
    let with_risk = |action: &'a Option<Action>| {
        let action = action.as_ref()?;
        let risk = match action.facts().class {
            ActionClass::Passive if !action.facts().awaits_target => Risk::None,
            _ => {
                // A password is hidden only when its step is taken, and must not reach the reviewer.
                let at = touched(action, tree)
                    .filter(|it| !it.password)?
                    .bounds
                    .center();
                screen.risk(action, Some((at, at)))
            }
        };
        (risk <= Risk::Unlisted).then_some((action, risk))
    };
    let plain: Vec<(&Action, Risk)> = planned.followers.iter().map_while(with_risk).collect();
    let last = plain.iter().rposition(|(_, risk)| *risk == Risk::Unlisted);
    let covered = plain.into_iter().take(last.map_or(0, |last| last + 1));
    covered.map(|(action, _)| action).collect()
}

fn touched<'a>(action: &Action, tree: &'a Tree) -> Option<&'a Element> {
    match action {
        Action::Set { target, .. } => tree.field(target).ok().map(|field| field.element),
        Action::Tap { target, .. } => tree.find(target, Purpose::Input).ok(),
        Action::InputText {
            target: Some(target),
            ..
        } => tree.find(target, Purpose::Typing).ok(),
        _ => None,
    }
}
