//! Settings, from defaults, then a TOML file, then the environment, then flags.

mod bindings;
mod file;
mod models;
mod names;
mod operations;
mod sections;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, fmt::Display, ops::RangeInclusive, path::PathBuf, str::FromStr};

use anyhow::anyhow;
pub use bindings::Bindings;

use self::file::SettingsFile;
use crate::text_file;

pub struct Settings {
    file: SettingsFile,
    environment: BTreeMap<String, String>,
}

impl Settings {
    pub fn load(path: Option<PathBuf>) -> anyhow::Result<Self> {
        let readable = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            name.into_string().ok().zip(value.into_string().ok())
        };
        let mut settings = Self {
            file: SettingsFile::default(),
            environment: std::env::vars_os().filter_map(readable).collect(),
        };
        if let Some(path) = path.or_else(|| settings.variable("TAPFLEET_CONFIG").map(PathBuf::from))
        {
            settings.file = SettingsFile::parse(&text_file::read(&path)?)
                .map_err(|why| anyhow!("{}: {why}", path.display()))?;
        }
        Ok(settings)
    }

    /// Without the environment.
    pub fn from_toml(text: &str) -> anyhow::Result<Self> {
        let file = SettingsFile::parse(text).map_err(|why| anyhow!("the settings: {why}"))?;
        Ok(Self {
            file,
            environment: BTreeMap::new(),
        })
    }

    /// The devices, labels and applications of the settings file.
    pub fn bindings(&self) -> &Bindings {
        &self.file.bindings
    }

    /// An empty variable counts as unset, which is how Compose files and CI systems leave one out.
    fn variable(&self, name: &str) -> Option<String> {
        self.environment
            .get(name)
            .map(|value| value.trim().to_owned())
            .filter(|value| !value.is_empty())
    }

    /// Reads a setting with `parse`, whose error says what the value must be.
    fn get<T>(
        &self,
        key: &str,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> anyhow::Result<Option<T>> {
        debug_assert!(
            names::KEYS.iter().any(|listed| listed == key),
            "{key} is not listed"
        );
        let from_environment = names::variables(key)
            .into_iter()
            .find_map(|name| Some((self.variable(&name)?, name)));
        let from_file = || {
            Some((
                self.file.values.get(key)?.clone(),
                format!("{key} in the settings file"),
            ))
        };
        let found = from_environment.or_else(from_file);
        found
            .map(|(value, source)| parse(&value).map_err(|rule| anyhow!("{source} {rule}")))
            .transpose()
    }

    pub fn text(&self, key: &str) -> anyhow::Result<Option<String>> {
        self.get(key, |text| Ok(text.to_owned()))
    }

    fn number<T: FromStr + PartialOrd + Display>(
        &self,
        key: &str,
        range: RangeInclusive<T>,
    ) -> anyhow::Result<Option<T>> {
        let kind = if "0.5".parse::<T>().is_ok() {
            "a number"
        } else {
            "a whole number"
        };
        self.get(key, |text| {
            let number = text.parse().ok().filter(|number| range.contains(number));
            number.ok_or_else(|| {
                format!(
                    "must be {kind} from {} to {}, not {text:?}",
                    range.start(),
                    range.end()
                )
            })
        })
    }

    fn list(&self, key: &str) -> anyhow::Result<Vec<String>> {
        // The file's list arrives as JSON.
        let split = |text: &str| {
            text.split([',', '，'])
                .map(|word| word.trim().to_owned())
                .collect()
        };
        Ok(self
            .get(key, |text| {
                Ok(serde_json::from_str(text).unwrap_or_else(|_| split(text)))
            })?
            .unwrap_or_default())
    }

    fn flag(&self, key: &str) -> anyhow::Result<Option<bool>> {
        self.get(key, |text| {
            tapfleet_protocol::parse_bool(text)
                .ok_or_else(|| format!("must be true or false, not {text:?}"))
        })
    }
}
