//! How the screen stands to what a recording expects.

use tapfleet_protocol::{Action, Check, Target};
use tapfleet_screen::Purpose;

use crate::{context::Context, fault::Fault, locate};

#[derive(Clone)]
pub enum Fit {
    Ready,
    /// A switch is as the step would leave it.
    Needless,
    /// It is the screen, and the target is not in sight.
    Lacking(Box<Target>, String),
    /// It is another screen.
    Other(String),
}

impl Fit {
    pub fn is_known(&self) -> bool {
        matches!(self, Self::Ready | Self::Needless)
    }
}

/// Why the screen is not the one that the check describes, if it is not.
pub async fn difference(cx: &mut Context<'_>, check: &Check) -> Result<Option<String>, Fault> {
    for template in &check.shows {
        if let (_, Err(why)) = look_for(cx, template).await? {
            return Ok(Some(why));
        }
    }
    for template in &check.lacks {
        if let (target, Ok(())) = look_for(cx, template).await? {
            return Ok(Some(format!("{target} shows")));
        }
    }
    Ok(None)
}

/// Whether an action's targets are there.
pub async fn fit_of(cx: &mut Context<'_>, action: &Action) -> Result<Fit, Fault> {
    if matches!(action, Action::ScrollTo { .. }) {
        return Ok(Fit::Ready);
    }
    let templates: Vec<&Target> = action.targets().map(|(_, target)| target).collect();
    for template in templates {
        let (target, Err(why)) = look_for(cx, template).await? else {
            continue;
        };

        let is_switch = template.checked.is_some() && matches!(action, Action::Tap { .. });
        let flipped = Target {
            checked: template.checked.map(|checked| !checked),
            ..template.clone()
        };
        return Ok(if is_switch && shows(cx, &flipped).await? {
            Fit::Needless
        } else if template.is_visual() {
            Fit::Other(why)
        } else {
            Fit::Lacking(
                Box::new(Target {
                    checked: None,
                    ..target
                }),
                why,
            )
        });
    }
    Ok(Fit::Ready)
}

pub async fn shows(cx: &mut Context<'_>, template: &Target) -> Result<bool, Fault> {
    Ok(look_for(cx, template).await?.1.is_ok())
}

/// The target with its placeholders filled in, and why it does not show.
async fn look_for(
    cx: &mut Context<'_>,
    template: &Target,
) -> Result<(Target, Result<(), String>), Fault> {
    let target = match cx.values.target(template) {
        Ok(target) => target,
        Err(unfilled) => return Ok((template.clone(), Err(unfilled.to_error().message))),
    };
    let found = locate::once(cx, &target, Purpose::Check).await;
    // Where a picture was found is no news of the next step.
    cx.reporter.take_remarks();

    match found {
        Ok(found) => Ok((target, found)),
        Err(Fault::Step(miss)) => Ok((target, Err(miss.message))),
        Err(fault) => Err(fault),
    }
}
