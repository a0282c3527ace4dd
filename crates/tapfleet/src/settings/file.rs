//! The TOML settings file.

use std::collections::BTreeMap;

use tapfleet_platforms::{App, DeviceUrl};
use tapfleet_protocol::{loose_name, nearest};
use tapfleet_task_file::with_pasting_hint;
use toml::{Table, Value};

use super::{
    Bindings,
    names::{KEYS, MODEL_SECTIONS},
};
use crate::text_file::line_at;

#[derive(Default)]
pub struct SettingsFile {
    /// By dotted key, as text, just as the environment gives them.
    pub values: BTreeMap<&'static str, String>,
    pub bindings: Bindings,
}

impl SettingsFile {
    pub fn parse(text: &str) -> Result<Self, String> {
        // The parser's own message quotes the line, and that may hold a key.
        let table: Table = text.parse().map_err(|error: toml::de::Error| {
            let line = line_at(text, error.span().map_or(0, |span| span.start));
            format!(
                "line {line}: {}",
                with_pasting_hint(text, line, error.message())
            )
        })?;
        let mut file = Self::default();
        for (key, value) in table {
            if loose_name(&key) == "devices" {
                for (name, device) in entries(&key, value)? {
                    file.bindings
                        .devices
                        .insert(name.clone(), device_of(&format!("devices.{name}"), device)?);
                }
            } else if let Some(value) = file.bindings.take(&key, &key, value)? {
                file.set(&key, value)?;
            }
        }
        Ok(file)
    }

    fn set(&mut self, key: &str, value: Value) -> Result<(), String> {
        match (
            KEYS.iter()
                .find(|known| loose_name(known) == loose_name(key)),
            value,
        ) {
            (Some(known), value) => match self.values.insert(known, text_of(value)) {
                None => Ok(()),
                Some(_) => Err(format!("{known} is set twice: keep one")),
            },
            (None, Value::Table(section)) => section
                .into_iter()
                .try_for_each(|(inner, value)| self.set(&format!("{key}.{inner}"), value)),
            (None, _) if MODEL_SECTIONS.contains(&loose_name(key).as_str()) => Err(format!(
                "{key} is a section: write name = \"…\" under [{key}]"
            )),
            (None, _) => Err(match nearest(key, KEYS.iter().map(String::as_str)) {
                Some(meant) => format!("{key} is not a setting; did you mean {meant}?"),
                None => format!("{key} is not a setting: see docs/settings.md"),
            }),
        }
    }
}

impl Bindings {
    /// Takes a `labels`, `apps` or `aliases` table in, and gives any other value back.
    fn take(&mut self, key: &str, path: &str, value: Value) -> Result<Option<Value>, String> {
        match loose_name(key).as_str() {
            "labels" => self.labels.extend(
                entries(path, value)?
                    .into_iter()
                    .map(|(name, value)| (name, text_of(value))),
            ),
            "aliases" => self.aliases.extend(
                entries(path, value)?
                    .into_iter()
                    .map(|(name, id)| (name, text_of(id))),
            ),
            "apps" => {
                for (name, app) in entries(path, value)? {
                    self.apps.insert(
                        name.clone(),
                        app_of(app).map_err(|why| format!("{path}.{name}: {why}"))?,
                    );
                }
            }
            _ => return Ok(Some(value)),
        }
        Ok(None)
    }
}

fn device_of(path: &str, device: Value) -> Result<(DeviceUrl, Bindings), String> {
    let (mut url, mut own) = (None, Bindings::default());
    for (key, value) in entries(path, device)? {
        match own.take(&key, &format!("{path}.{key}"), value)? {
            Some(value) if loose_name(&key) == "url" => {
                url = Some(
                    text_of(value)
                        .parse()
                        .map_err(|why| format!("{path}.url: {why}"))?,
                )
            }
            Some(_) => {
                return Err(format!(
                    "{path}.{key} is not a setting: a device has url, labels, apps and aliases"
                ));
            }
            None => {}
        }
    }
    Ok((
        url.ok_or_else(|| format!("{path} needs a url, such as \"x11://:0\""))?,
        own,
    ))
}

fn app_of(app: Value) -> Result<App, String> {
    match app {
        Value::String(path) => Ok(App {
            path: path.into(),
            ..App::default()
        }),
        Value::Table(fields) => {
            let fields: Table = fields
                .into_iter()
                .map(|(key, value)| (loose_name(&key), value))
                .collect();
            fields
                .try_into()
                .map_err(|error: toml::de::Error| error.message().to_owned())
        }
        _ => Err("must be a path, or a table with path, args and env".to_owned()),
    }
}

fn entries(path: &str, value: Value) -> Result<Table, String> {
    if let Value::Table(table) = value {
        Ok(table)
    } else {
        Err(format!("{path} must be a table, as in [{path}]"))
    }
}

fn text_of(value: Value) -> String {
    match value {
        Value::String(text) => text.trim().to_owned(),
        Value::Datetime(time) => time.to_string(),
        other => serde_json::json!(other).to_string(),
    }
}
