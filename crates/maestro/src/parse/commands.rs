//! Lists of commands, and what each command means.

use tapfleet_protocol::quoted;
use tapfleet_task_file::Content;

use super::{
    device,
    forms::{self, Form},
    gestures,
    reader::{Fields, Value},
    selectors::{self, condition, selector},
};
use crate::{
    command::{Body, Command, Condition, Env, Kind, Random, Switch},
    text::Text,
    values,
};

const ERASED_CHARACTERS: u32 = 50;
const RANDOM_LENGTH: u32 = 8;
const MOST_CHARACTERS: u32 = 10_000;

/// `app` is the flow's.
pub fn list(value: Value, app: &Text) -> Option<Vec<Command>> {
    value.list(|item| command(item, app))
}

pub fn env(value: Value) -> Option<Env> {
    let variable = |it: Value| Some((it.name.to_owned(), it.text()?));
    Some(
        value
            .distinct_entries()?
            .into_iter()
            .filter_map(variable)
            .collect(),
    )
}

fn command(item: Value, app: &Text) -> Option<Command> {
    let (form, fields) = match &item.node.content {
        Content::Scalar { text, .. } => bare(item, text)?,
        Content::Map(entries) if !entries.is_empty() => with_value(&item.entries()?)?,
        _ => {
            let message = "this is no command: after the dash write one, such as `tapOn: Sign in`";
            item.reader.refuse(item.line, message);
            return None;
        }
    };

    let label = fields.read("label", Value::text);
    let optional = fields
        .read("optional", Value::flag)
        .unwrap_or(form.name.ends_with("AI"));
    let optional = optional || has_optional_selector(&fields);
    let kind = kind(form.name, &fields, app);
    if !forms::ignores_unknown_fields(form.name) {
        fields.refuse_unknown();
    }

    let is_endless = fields.peek("times").or(fields.peek("while")).is_none();
    if form.name == "repeat" && is_endless && !optional {
        return fields
            .owner
            .refuse("this would never end: give `times` or `while`");
    }
    Some(Command {
        line: item.line,
        name: form.name,
        label,
        optional,
        kind: kind?,
    })
}

fn bare<'a>(item: Value<'a>, name: &str) -> Option<(Form, Fields<'a>)> {
    let form = form(item, name)?;
    let item = Value {
        name: form.name,
        ..item
    };
    if !form.may_be_bare {
        return item.refuse("this needs a colon, and a value or fields after it");
    }
    Some((form, Fields::new(item, Vec::new())))
}

fn with_value<'a>(entries: &[Value<'a>]) -> Option<(Form, Fields<'a>)> {
    let (&value, others) = entries.split_first()?;
    if let Some(other) = others.first() {
        let message = format!(
            "{} stands beside {}: indent it further if it is a field, or put a dash before it if it is a command",
            quoted(other.name),
            quoted(value.name)
        );
        other.reader.refuse(other.line, message);
        return None;
    }
    if value.name == "action" {
        return bare(
            value,
            value.one_of("action", &forms::ACTIONS.map(|it| (it, it)))?,
        );
    }

    let form = form(value, value.name)?;
    let fields = match form.main {
        _ if value.is_null() && form.may_be_bare => {
            value.refuse("nothing follows the colon: remove it, or add fields")
        }
        _ if value.is_null() => value.refuse(
            "nothing follows the colon: add a value or fields, and quote text that begins with #",
        ),
        Some(main) => value.fields_or(main),
        None => value.fields(),
    };
    Some((form, fields?))
}

fn form(at: Value, name: &str) -> Option<Form> {
    let form = forms::find(name);
    if form.is_none() {
        at.reader.refuse(at.line, forms::unknown(name));
    }
    form
}

/// Older flows put `optional` into the selector, and Maestro still honours it there.
fn has_optional_selector(fields: &Fields) -> bool {
    let selectors = ["element", "from", "visible", "notVisible"].into_iter();
    let mut selectors = selectors.filter_map(|name| fields.peek(name)?.fields_or("text"));
    selectors.any(|selector| selector.is_set("optional"))
}

/// Each arm asks for all of its fields before it gives up, or the rest would seem unknown.
fn kind(name: &str, fields: &Fields, app: &Text) -> Option<Kind> {
    let text = |name| fields.need(name, Value::text);
    let crop_on = || fields.read("cropOn", selector);
    Some(match name {
        "launchApp" => device::launch(fields, app),
        "stopApp" => Kind::StopApp {
            app: device::app(fields, app),
        },
        "killApp" => Kind::KillApp {
            app: device::app(fields, app),
        },
        "clearState" => Kind::ClearState {
            app: device::app(fields, app),
        },
        "clearKeychain" => Kind::ClearKeychain,
        "setPermissions" => Kind::SetPermissions {
            app: device::app(fields, app),
            permissions: fields.need("permissions", device::permissions)?,
        },
        "openLink" | "openBrowser" => {
            let in_browser = fields.is_set("browser") || name == "openBrowser";
            // It is checked, and changes nothing.
            fields.is_set("autoVerify");
            Kind::OpenLink {
                in_browser,
                link: text("link")?,
            }
        }
        "setLocation" => device::location(fields)?,
        "travel" => device::travel(fields)?,
        "setOrientation" => {
            Kind::SetOrientation(fields.need("orientation", |it| it.text_for(values::orientation))?)
        }
        "setAirplaneMode" => Kind::AirplaneMode(fields.need("value", device::switch)?),
        "toggleAirplaneMode" => Kind::AirplaneMode(Switch::Toggle),
        "setDarkMode" => Kind::DarkMode(fields.need("value", device::switch)?),
        "toggleDarkMode" => Kind::DarkMode(Switch::Toggle),
        "addMedia" => Kind::AddMedia(fields.need("files", device::media)?),

        "tapOn" | "doubleTapOn" | "longPressOn" => gestures::tap(fields, name)?,
        "swipe" => gestures::swipe(fields)?,
        "scroll" => Kind::Scroll,
        "scrollUntilVisible" => gestures::scroll_until_visible(fields)?,

        "takeScreenshot" => Kind::TakeScreenshot {
            crop_on: crop_on(),
            name: text("path")?,
        },
        "assertScreenshot" => Kind::AssertScreenshot {
            crop_on: crop_on(),
            threshold_percent: fields
                .read("thresholdPercentage", |it| it.text_for(values::percent))
                .unwrap_or_else(|| Text::new("95")),
            name: text("path")?,
        },
        "startRecording" => Kind::StartRecording {
            name: text("path")?,
        },
        "stopRecording" => Kind::StopRecording,

        "runFlow" | "retry" | "repeat" | "runScript" | "evalScript" => control(name, fields, app)?,
        _ if name.starts_with("assert") => assertion(name, fields)?,
        "extendedWaitUntil" | "waitForAnimationToEnd" => wait(name, fields)?,
        _ => typing(name, fields)?,
    })
}

fn typing(name: &str, fields: &Fields) -> Option<Kind> {
    let characters = |name| {
        fields
            .read(name, Value::whole)
            .map(|it| it.min(MOST_CHARACTERS))
    };
    let length = || {
        characters("length")
            .filter(|it| *it > 0)
            .unwrap_or(RANDOM_LENGTH)
    };
    Some(match name {
        "inputText" => Kind::InputText(fields.need("text", Value::text)?),
        "inputRandomText" => Kind::InputRandom(Random::Text { length: length() }),
        "inputRandomNumber" => Kind::InputRandom(Random::Number { length: length() }),
        "inputRandomEmail" => Kind::InputRandom(Random::Email),
        "inputRandomPersonName" => Kind::InputRandom(Random::PersonName),
        "inputRandomCityName" => Kind::InputRandom(Random::CityName),
        "inputRandomCountryName" => Kind::InputRandom(Random::CountryName),
        "inputRandomColorName" => Kind::InputRandom(Random::ColorName),
        "eraseText" => {
            Kind::EraseText(characters("charactersToErase").unwrap_or(ERASED_CHARACTERS))
        }
        "pressKey" => Kind::PressKey(fields.need("key", |it| it.text_for(values::key))?),
        "back" => Kind::Back,
        "hideKeyboard" => Kind::HideKeyboard,
        "copyTextFrom" => Kind::CopyText(selectors::any_among(fields)),
        "setClipboard" => Kind::SetClipboard(fields.need("text", Value::text)?),
        "pasteText" => Kind::PasteText,
        "extractTextWithAI" => Kind::ExtractText {
            variable: fields
                .read("outputVariable", Value::string)
                .unwrap_or("aiOutput")
                .to_owned(),
            query: fields.need("query", Value::text)?,
        },
        _ => return fields.owner.refuse(forms::unknown(name)),
    })
}

fn assertion(name: &str, fields: &Fields) -> Option<Kind> {
    let mut condition = Condition::default();
    match name {
        "assertVisible" => condition.visible = Some(selectors::any_among(fields)),
        "assertNotVisible" => condition.not_visible = Some(selectors::any_among(fields)),
        "assertTrue" => condition.script = Some(fields.need("condition", Value::code)?),
        "assertWithAI" => {
            return fields
                .need("assertion", Value::text)
                .map(Kind::AssertWithAi);
        }
        "assertNoDefectsWithAI" => return Some(Kind::AssertNoDefects),
        _ => return Some(Kind::AssertDarkMode(name == "assertDarkMode")),
    }
    Some(Kind::Assert {
        condition,
        timeout_ms: None,
    })
}

fn wait(name: &str, fields: &Fields) -> Option<Kind> {
    let timeout_ms = fields.read("timeout", |it| it.text_for(values::milliseconds));
    if name == "waitForAnimationToEnd" {
        return Some(Kind::WaitForAnimation { timeout_ms });
    }
    if fields.get("visible").or(fields.get("notVisible")).is_none() {
        return fields
            .owner
            .refuse("say what to wait for, with `visible` or `notVisible`");
    }
    Some(Kind::Assert {
        condition: selectors::visibility(fields),
        timeout_ms,
    })
}

fn control(name: &str, fields: &Fields, app: &Text) -> Option<Kind> {
    let env = || fields.read("env", env).unwrap_or_default();
    let when = || fields.read("when", condition);
    Some(match name {
        "runFlow" => Kind::RunFlow {
            when: when(),
            env: env(),
            body: body(fields, app)?,
        },
        "retry" => Kind::Retry {
            max_retries: fields
                .read("maxRetries", |it| it.text_for(values::count))
                .unwrap_or_else(|| Text::new("1")),
            env: env(),
            body: body(fields, app)?,
        },
        "repeat" => Kind::Repeat {
            times: fields.read("times", |it| it.text_for(values::count)),
            condition: fields.read("while", condition),
            commands: fields.need("commands", |it| list(it, app))?,
        },
        "runScript" => Kind::RunScript {
            when: when(),
            env: env(),
            path: fields.need("file", Value::path)?,
        },
        _ => Kind::EvalScript(fields.need("script", Value::code)?),
    })
}

fn body(fields: &Fields, app: &Text) -> Option<Body> {
    match (fields.get("file"), fields.get("commands")) {
        (Some(file), None) => file.path().map(Body::File),
        (None, Some(commands)) => list(commands, app).map(Body::Commands),
        _ => fields.owner.refuse("give either `file` or `commands`"),
    }
}
