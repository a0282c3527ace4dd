//! Settings, from defaults, then a TOML file, then the environment, then flags.
//!
//! A setting is a field of a struct in the file of its part, such as `api.rs`. The field's name gives its key and its
//! variable, and its type gives the values that it takes.

mod api;
mod bindings;
mod client;
mod common;
mod file;
mod layers;
mod listening;
mod logging;
mod models;
mod names;
mod oidc;
#[cfg(test)]
mod tests;
mod values;
mod worker;

use std::path::PathBuf;

use anyhow::anyhow;

pub use self::{bindings::Bindings, layers::Settings, listening::parse_listen, logging::LogFormat};
use self::{file::SettingsFile, names::keys_of};
use crate::text_file;

fn keys() -> Vec<String> {
    [
        keys_of::<common::Common>(),
        keys_of::<client::Trust>(),
        keys_of::<logging::Logging>(),
        listening::keys(),
        api::keys(),
        oidc::keys(),
        worker::keys(),
        models::keys(),
    ]
    .concat()
}

impl Settings {
    pub fn load(path: Option<PathBuf>) -> anyhow::Result<Self> {
        let named = std::env::var("TAPFLEET_CONFIG").unwrap_or_default();
        let named = Some(named.trim()).filter(|path| !path.is_empty());
        let path = path.or(named.map(PathBuf::from));
        let file = match &path {
            Some(path) => SettingsFile::parse(&text_file::read(path)?, &keys())
                .map_err(|why| anyhow!("{}: {why}", path.display()))?,
            None => SettingsFile::default(),
        };

        let environment = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let mut settings = Self::new(&keys(), file, environment)?;
        settings.file = path;
        Ok(settings)
    }

    /// Without the environment.
    pub fn from_toml(text: &str) -> anyhow::Result<Self> {
        let file =
            SettingsFile::parse(text, &keys()).map_err(|why| anyhow!("the settings: {why}"))?;
        Self::new(&keys(), file, [])
    }
}
