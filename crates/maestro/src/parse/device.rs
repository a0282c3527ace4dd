//! Commands for apps and for the device's settings.

use tapfleet_protocol::Location;
use tapfleet_task_file::Content;

use super::reader::{Fields, Value};
use crate::{
    command::{Argument, Kind, Launch, Permissions, Switch},
    files,
    text::Text,
    values,
};

const WALKING_METERS_PER_SECOND: f64 = 4.0;
const MEDIA_EXTENSIONS: [&str; 6] = ["png", "jpg", "jpeg", "gif", "mp4", "mov"];

/// The command's own, or else the flow's.
pub fn app(fields: &Fields, of_flow: &Text) -> Text {
    let own = fields.get("appId").or(fields.get("url"));
    own.and_then(Value::text).unwrap_or_else(|| of_flow.clone())
}

pub fn launch(fields: &Fields, of_flow: &Text) -> Kind {
    let allow_all = || vec![(Text::new("all"), Text::new("allow"))];
    Kind::LaunchApp(Launch {
        app: app(fields, of_flow),
        clear_state: fields.is_set("clearState"),
        clear_keychain: fields.is_set("clearKeychain"),
        stop_app: fields.read("stopApp", Value::flag).unwrap_or(true),
        permissions: fields
            .read("permissions", permissions)
            .unwrap_or_else(allow_all),
        arguments: fields
            .read("arguments", |it| named(it, argument))
            .unwrap_or_default(),
    })
}

pub fn permissions(value: Value) -> Option<Permissions> {
    named(value, |it| it.text_for(values::permission))
}

fn named<T>(map: Value, read: impl Fn(Value) -> Option<T>) -> Option<Vec<(Text, T)>> {
    let entry = |it: Value| Some((Text::new(it.name), read(it)?));
    Some(
        map.distinct_entries()?
            .into_iter()
            .filter_map(entry)
            .collect(),
    )
}

fn argument(value: Value) -> Option<Argument> {
    if let Content::Scalar {
        text,
        is_plain: true,
    } = &value.node.content
        && let Ok(typed) = serde_json::from_str::<serde_json::Value>(&text.to_lowercase())
        && (typed.is_boolean() || typed.is_number())
    {
        return Some(Argument::Typed(typed));
    }
    value.text().map(Argument::Text)
}

pub fn location(fields: &Fields) -> Option<Kind> {
    let latitude = fields.need("latitude", |it| it.text_for(|it| values::location(it, "0")));
    let longitude = fields.need("longitude", |it| {
        it.text_for(|it| values::location("0", it))
    });
    Some(Kind::SetLocation {
        latitude: latitude?,
        longitude: longitude?,
    })
}

pub fn travel(fields: &Fields) -> Option<Kind> {
    let speed = |value: Value| match value.number()? {
        speed if speed > 0.0 => Some(speed),
        _ => value.refuse("give meters a second, above 0"),
    };
    let point = |value: Value| value.accept(value.string()?.parse::<Location>());
    Some(Kind::Travel {
        meters_per_second: fields
            .read("speed", speed)
            .unwrap_or(WALKING_METERS_PER_SECOND),
        points: fields.need("points", |it| it.list(point))?,
    })
}

pub fn switch(value: Value) -> Option<Switch> {
    value.one_of(
        "setting",
        &[("enabled", Switch::On), ("disabled", Switch::Off)],
    )
}

pub fn media(value: Value) -> Option<Vec<String>> {
    value.list(|file| {
        let path = file.path()?;
        if !MEDIA_EXTENSIONS.contains(&files::extension(&path).to_lowercase().as_str()) {
            let kinds = MEDIA_EXTENSIONS.join(", ");
            return file.refuse(format!("a gallery cannot take {path}: give one of {kinds}"));
        }
        Some(path)
    })
}
