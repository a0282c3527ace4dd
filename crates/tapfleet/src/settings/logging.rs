//! The settings of a long-running command's log and traces.

use serde::Deserialize;

use super::layers::Settings;

#[derive(Deserialize)]
pub struct Logging {
    pub log: Option<String>,
    pub log_format: Option<LogFormat>,
    pub log_file: Option<String>,
    pub otlp_endpoint: Option<Endpoint>,
}

impl Settings {
    pub fn logging(&self) -> anyhow::Result<Logging> {
        self.read()
    }
}

#[derive(Deserialize, PartialEq)]
#[serde(try_from = "String")]
pub enum LogFormat {
    Text,
    Json,
}

impl TryFrom<String> for LogFormat {
    type Error = String;

    fn try_from(format: String) -> Result<Self, String> {
        match format.to_lowercase().as_str() {
            "text" => Ok(Self::Text),
            "json" => Ok(Self::Json),
            _ => Err(format!("must be text or json, not {format:?}")),
        }
    }
}

/// An HTTP URL, without a slash at its end.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Endpoint(pub String);

impl TryFrom<String> for Endpoint {
    type Error = String;

    fn try_from(url: String) -> Result<Self, String> {
        match url.split_once("://") {
            Some(("http" | "https", _)) => Ok(Self(url.trim_end_matches('/').to_owned())),
            _ => Err(format!("must be like http://127.0.0.1:4318, not {url:?}")),
        }
    }
}
