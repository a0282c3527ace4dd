//! Turns an action into the input that carries it out. Nothing is sent here.

mod fingers;
mod focus;
pub mod obstacle;
mod place;
mod prepare;
mod read;
mod resolved;
mod scrolling;
mod search;
pub mod set;
mod setting;
pub mod slider;
mod typing;

pub use focus::Focus;
pub use place::Place;
pub use prepare::prepare_targets;
pub use read::await_effect_before;
pub use resolved::{Found, Resolved};
pub use scrolling::{Scroll, View};
pub use search::{Search, wheel_point};
pub use setting::Setting;
use tapfleet_driver::{Change, DriverError, Input};
use tapfleet_protocol::{Action, Chord, Element, Location, Point, Target, check_link};
use tapfleet_screen::Purpose;
pub use typing::Typing;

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
            times,
        } => {
            let place = Place::of(cx, planned, target, Purpose::Input).await?;
            let gesture = cx.humanizer.taps(
                place.aim,
                place.screen,
                *button,
                *interval_ms,
                times.unwrap_or(2),
            );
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
        Action::Pinch {
            scale,
            target,
            duration_ms,
        } => fingers::two(cx, planned, target.as_ref(), (*scale, 0.0), *duration_ms).await?,
        Action::RotateFingers {
            degrees,
            target,
            duration_ms,
        } => fingers::two(cx, planned, target.as_ref(), (1.0, *degrees), *duration_ms).await?,
        Action::MultiTouch {
            fingers,
            duration_ms,
        } => fingers::along(cx, planned, fingers, *duration_ms).await?,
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
        Action::Set { target, value } => set::set(cx, planned, target, value).await?,
        Action::Upload { file, target } => upload(cx, planned, file, target.as_ref()).await?,
        Action::PressKey { keys, times } => {
            let press = Input::Keys(Chord::parse(keys).map_err(Fault::step)?);
            Resolved {
                inputs: vec![press; times.unwrap_or(1) as usize],
                ..Resolved::default()
            }
        }
        Action::LaunchApp { app, arguments } if arguments.is_empty() => {
            Input::Launch(app.clone()).into()
        }
        Action::LaunchApp { app, arguments } => {
            Input::LaunchWith(app.clone(), arguments.clone()).into()
        }
        Action::EvictApp { app } => Input::Evict(app.clone()).into(),
        Action::ClearKeychain {} => Input::ClearKeychain.into(),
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
        Action::OpenUrl { url, browser } => {
            check_link(url).map_err(|why| Fault::step(format!("the URL {why}")))?;
            let open = if *browser { Input::Browse } else { Input::Open };
            open(url.clone()).into()
        }
        Action::Read { target, all, .. } => read::read(cx, planned, target, *all).await?,
        Action::HideKeyboard {} => Input::HideKeyboard.into(),
        action if !action.is_input() => Resolved::default(),
        other => Input::Change(change(cx, other).await?).into(),
    })
}

async fn change(cx: &Context<'_>, action: &Action) -> Result<Change, Fault> {
    Ok(match action.clone() {
        Action::OpenNotifications {} => Change::OpenNotifications,
        Action::SetOrientation { orientation } => Change::Orientation(orientation),
        Action::SetClipboard { text } => Change::Clipboard(text),
        Action::SetLocation { location } => {
            Change::Location(location.parse::<Location>().map_err(Fault::step)?)
        }
        Action::SetDarkMode { enabled } => Change::DarkMode(enabled),
        Action::SetAirplaneMode { enabled } => Change::AirplaneMode(enabled),
        Action::SetPermission {
            app,
            permission,
            granted,
        } => Change::Permission {
            app,
            permission,
            granted,
        },
        Action::PushFile { file } => {
            Change::File(cx.env.api.file(&file).await.map_err(Fault::step)?)
        }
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
        Some(target) => focusing(cx, planned, target, clear).await?,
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

/// The tap that puts the focus in a field, and the keys that take the caret from there to the end of its text.
async fn focusing(
    cx: &mut Context<'_>,
    planned: &Planned,
    target: &Target,
    clear: bool,
) -> Result<Resolved, Fault> {
    let place = Place::of(cx, planned, target, Purpose::Typing).await?;
    let element = place.element.as_ref().map(|(element, _)| element);
    if let Some(date) = element.filter(|it| it.role == "dateeditor") {
        return Err(Fault::step(format!(
            "{date} takes its parts one by one: use set, with a value such as 2027-03-15"
        )));
    }

    let has_text = |it: &Element| {
        it.editable && (it.password || it.details.is_multiline || !it.value.is_empty())
    };
    let to_end = cx
        .conventions
        .to_end_of_text
        .iter()
        .filter(|_| !clear && element.is_some_and(has_text));
    let to_end: Vec<Input> = to_end.map(|keys| set::press(keys)).collect();
    let tap = set::tap(cx, place.aim, place.screen);
    Ok(Resolved {
        focus: place.focus_to_check(cx, planned),
        ..place.sending([tap].into_iter().chain(to_end))
    })
}

async fn upload(
    cx: &mut Context<'_>,
    planned: &Planned,
    name: &str,
    target: Option<&Target>,
) -> Result<Resolved, Fault> {
    let give = Input::GiveFile(cx.env.api.file(name).await.map_err(Fault::step)?);
    let Some(target) = target else {
        return Ok(give.into());
    };
    let place = Place::of(cx, planned, target, Purpose::Input).await?;
    let tap = set::tap(cx, place.aim, place.screen);
    Ok(place.sending([Input::ExpectFileRequest, tap, give]))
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
