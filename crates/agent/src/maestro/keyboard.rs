//! The commands that type, press keys and copy text.

use tapfleet_maestro::{FlowPlatform, Random, Selector};
use tapfleet_protocol::{Action, Element};

use super::runner::Runner;
use crate::{bindings::as_text, fault::Fault, planned::Planned};

const COPIED_TEXT: &str = "copied_text";
/// In a row of boxes for a code, a backspace goes on into the box before.
const LEAST_BACKSPACES: u32 = 12;
const MOST_PRESSES: u32 = 1_000;

/// `text` may hold the tokens of secrets.
pub async fn input(runner: &mut Runner<'_, '_>, text: String) -> Result<(), Fault> {
    let text = runner.fit_for_step(text).await?;
    if text.is_empty() {
        return Ok(());
    }
    let action = Action::InputText {
        text: runner.evaluator.shown(&text),
        target: None,
        clear: false,
    };
    let planned = Planned {
        typed: runner.evaluator.typed(&text),
        ..runner.plan(action)
    };
    runner.take_planned(planned).await.map(drop)
}

pub async fn input_random(runner: &mut Runner<'_, '_>, random: Random) -> Result<(), Fault> {
    let string = |length: u32, character: &str| {
        format!("Array.from({{length: {length}}}, (_, i) => {character}).join('')")
    };
    let script = match random {
        Random::Text { length } => string(length, "String.fromCharCode(97 + Math.random() * 26)"),
        Random::Number { length } => string(
            length,
            "Math.floor(i ? Math.random() * 10 : 1 + Math.random() * 9)",
        ),
        Random::Email => "faker.internet().emailAddress()".to_owned(),
        Random::PersonName => "faker.name().firstName() + ' ' + faker.name().lastName()".to_owned(),
        Random::CityName => "faker.address().cityName()".to_owned(),
        Random::CountryName => "faker.address().country()".to_owned(),
        Random::ColorName => "faker.color().name()".to_owned(),
    };
    let text = runner.eval(&script, runner.current.name).await?;
    input(runner, text).await
}

/// Each press takes a while, so none is sent that could only meet an empty field.
pub async fn erase(runner: &mut Runner<'_, '_>, count: u32) -> Result<(), Fault> {
    let tree = runner.cx().screen.last_tree();
    let is_readable = |field: &&Element| field.editable && !field.password;
    let field = tree
        .as_ref()
        .and_then(|tree| tree.focus())
        .filter(is_readable);
    let length = field.and_then(|field| u32::try_from(field.value.chars().count()).ok());

    let mut left = length.map_or(count, |length| {
        count.min(length.saturating_add(LEAST_BACKSPACES))
    });
    while left > 0 {
        let times = left.min(MOST_PRESSES);
        let erase = Action::PressKey {
            keys: vec!["backspace".to_owned()],
            times: Some(times),
        };
        runner.take(erase).await?;
        left -= times;
    }
    Ok(())
}

pub async fn press(runner: &mut Runner<'_, '_>, key: &str) -> Result<(), Fault> {
    let action = match (key, runner.platform) {
        ("back", FlowPlatform::Ios) => return Ok(()),
        ("back", FlowPlatform::Web) => {
            let is_mac = runner.cx().env.facts.platform == tapfleet_protocol::Platform::Macos;
            Action::PressKey {
                keys: [if is_mac { "cmd" } else { "alt" }, "left"]
                    .map(String::from)
                    .into(),
                times: None,
            }
        }
        _ => Action::key(key),
    };
    runner.take(action).await.map(drop)
}

pub async fn hide(runner: &mut Runner<'_, '_>) -> Result<(), Fault> {
    match runner.platform {
        FlowPlatform::Web => Ok(()),
        _ => runner.take(Action::HideKeyboard {}).await.map(drop),
    }
}

pub async fn copy(runner: &mut Runner<'_, '_>, selector: &Selector) -> Result<(), Fault> {
    let read = Action::Read {
        target: runner.target(selector).await?,
        into: COPIED_TEXT.to_owned(),
        all: false,
        append: false,
    };
    let result = runner.take(read).await?;
    runner.evaluator.copied_text = result.output.get(COPIED_TEXT).map(as_text);
    Ok(())
}
