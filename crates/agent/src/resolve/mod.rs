//! Turns an action into the input that carries it out. Nothing is sent here.

mod focus;
pub mod obstacle;
mod place;
mod read;
mod resolved;
mod scrolling;
mod typing;

pub use focus::Field;
pub use read::await_effect_before;
pub use resolved::Resolved;
pub use scrolling::{Scroll, View};
use tapfleet_driver::{DriverError, Input};
use tapfleet_protocol::{Action, Button, Chord, Point, Target, check_link};
use tapfleet_screen::Purpose;
pub use typing::Typing;

use self::place::Place;
use crate::{context::Context, fault::Fault, planned::Planned};

pub async fn resolve(cx: &mut Context<'_>, planned: &Planned) -> Result<Resolved, Fault> {
    Ok(match &planned.step.action {
        Action::Tap { target, button } => {
            let place = Place::of(cx, planned, target, Purpose::Input).await?;
            let gesture = cx.humanizer.tap(place.aim, place.screen, *button);
            place.sending([Input::Pointer(gesture)])
        }
        Action::DoubleTap {
            target,
            button,
            interval_ms,
        } => {
            let place = Place::of(cx, planned, target, Purpose::Input).await?;
            let gesture = cx
                .humanizer
                .double_tap(place.aim, place.screen, *button, *interval_ms);
            place.sending([Input::Pointer(gesture)])
        }
        Action::LongPress {
            target,
            button,
            duration_ms,
        } => {
            let place = Place::of(cx, planned, target, Purpose::Input).await?;
            let gesture = cx
                .humanizer
                .long_press(place.aim, place.screen, *button, *duration_ms);
            place.sending([Input::Pointer(gesture)])
        }
        Action::Move { target } => {
            let place = Place::of(cx, planned, target, Purpose::Look).await?;
            let gesture = cx.humanizer.hover(place.aim, place.screen);
            place.sending([Input::Pointer(gesture)])
        }
        Action::Swipe {
            from,
            to,
            duration_ms,
        } => {
            let (start, end) = ends(cx, planned, from, to).await?;
            let gesture = cx
                .humanizer
                .swipe(start.aim.point, end, start.screen, *duration_ms);
            start.sending([Input::Pointer(gesture)])
        }
        Action::Drag {
            from,
            to,
            duration_ms,
        } => {
            let (start, end) = ends(cx, planned, from, to).await?;
            let pick_up_ms = cx.conventions.pointer.pick_up_ms();
            let gesture =
                cx.humanizer
                    .drag(start.aim.point, end, start.screen, pick_up_ms, *duration_ms);
            start.sending([Input::Pointer(gesture)])
        }
        &Action::Scroll {
            direction,
            amount,
            ref within,
        } => {
            Scroll {
                direction,
                amount,
                within: within.as_ref(),
            }
            .resolve(cx, planned)
            .await?
        }
        &Action::ScrollTo {
            ref target,
            direction,
            amount,
            ref within,
        } => {
            Scroll {
                direction,
                amount,
                within: within.as_ref(),
            }
            .resolve_to(cx, planned, target)
            .await?
        }
        Action::InputText {
            text,
            target,
            clear,
        } => input_text(cx, planned, text, target.as_ref(), *clear).await?,
        Action::PressKey { keys } => Input::Keys(Chord::parse(keys).map_err(Fault::step)?).into(),
        Action::LaunchApp { app } => Input::Launch(app.clone()).into(),
        Action::TerminateApp { app, force: false } => Input::Terminate(app.clone()).into(),
        Action::TerminateApp { app, force: true } => Input::Kill(app.clone()).into(),
        Action::InstallApp { app, wipe } => {
            let file = cx.env.api.app(app).await.map_err(Fault::step)?;
            if *wipe {
                Input::Replace(file).into()
            } else {
                Input::Install(file).into()
            }
        }
        Action::UninstallApp { app } => Input::Uninstall(app.clone()).into(),
        Action::ClearApp { app } => Input::ClearData(app.clone()).into(),
        Action::OpenUrl { url } => {
            check_link(url).map_err(|why| Fault::step(format!("the URL {why}")))?;
            Input::Open(url.clone()).into()
        }
        Action::Read { target, all, .. } => Resolved {
            read: Some(read::read(cx, planned, target, *all).await?),
            ..Resolved::default()
        },
        action if !action.is_input() => Resolved::default(),
        other => {
            return Err(DriverError::Unsupported(format!("this worker cannot {other}")).into());
        }
    })
}

async fn input_text(
    cx: &mut Context<'_>,
    planned: &Planned,
    text: &str,
    target: Option<&Target>,
    clear: bool,
) -> Result<Resolved, Fault> {
    let mut resolved = match target {
        Some(target) => focusing(cx, planned, target).await?,
        None => Resolved::default(),
    };
    if resolved.obstacle.is_none() {
        let plain = (!text.is_empty()).then(|| Input::Text(text.to_owned()));
        resolved.inputs.extend(clear.then_some(Input::ClearText));
        resolved
            .inputs
            .extend(planned.typed.clone().map(Input::Secret).or(plain));
    }
    Ok(resolved)
}

/// The tap that puts the focus in a field.
async fn focusing(
    cx: &mut Context<'_>,
    planned: &Planned,
    target: &Target,
) -> Result<Resolved, Fault> {
    let place = Place::of(cx, planned, target, Purpose::Typing).await?;
    let tap = cx.humanizer.tap(place.aim, place.screen, Button::Left);

    // A phone's tree takes seconds, and its driver finds the focused field by itself.
    let is_checked = cx.conventions.marks_focus && (!cx.is_touch() || planned.typed.is_some());
    let field = place
        .element
        .clone()
        .filter(|_| is_checked)
        .map(|(element, tree)| Field { element, tree });
    Ok(Resolved {
        field,
        ..place.sending([Input::Pointer(tap)])
    })
}

async fn ends(
    cx: &mut Context<'_>,
    planned: &Planned,
    from: &Target,
    to: &Target,
) -> Result<(Place, Point), Fault> {
    let end = Place::of(cx, planned, to, Purpose::Look).await?;
    let start = Place::of(cx, planned, from, Purpose::Input).await?;
    Ok((
        Place {
            obstacle: start.obstacle.or(end.obstacle),
            ..start
        },
        end.aim.point,
    ))
}
