//! Works out a whole model configuration from the little that a user has to set.

use std::time::Duration;

use serde_json::{Map, Value};
use url::Url;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    /// Anthropic's Messages API.
    Anthropic,
    /// OpenAI's Chat Completions API, which most other servers speak too.
    OpenAi,
}

/// What the user set.
#[derive(Clone, Default)]
pub struct ModelSettings {
    pub name: Option<String>,
    pub provider: Option<Provider>,
    pub base_url: Option<Url>,
    pub api_key: Option<String>,
    pub images: Option<usize>,
    pub timeout: Option<Duration>,
    /// Merged over each request's fields; a null removes one.
    pub extra_body: Map<String, Value>,
}

#[derive(Clone)]
pub struct ModelConfig {
    pub name: String,
    pub provider: Provider,
    /// Without a slash at its end.
    pub base_url: String,
    pub api_key: Option<String>,
    pub images: usize,
    pub timeout: Duration,
    pub extra_body: Map<String, Value>,
}

struct Vendor {
    provider: Provider,
    key_variable: &'static str,
    base_url: &'static str,
    name_prefixes: &'static [&'static str],
    current_model: &'static str,
}

const VENDORS: [Vendor; 3] = [
    Vendor {
        provider: Provider::Anthropic,
        key_variable: "ANTHROPIC_API_KEY",
        base_url: "https://api.anthropic.com",
        name_prefixes: &["claude"],
        current_model: "claude-sonnet-5-6",
    },
    Vendor {
        provider: Provider::OpenAi,
        key_variable: "OPENAI_API_KEY",
        base_url: "https://api.openai.com/v1",
        name_prefixes: &["gpt-", "o1", "o3", "o4"],
        current_model: "gpt-6-sol",
    },
    Vendor {
        provider: Provider::OpenAi,
        key_variable: "GEMINI_API_KEY",
        base_url: "https://generativelanguage.googleapis.com/v1beta/openai",
        name_prefixes: &["gemini"],
        current_model: "gemini-flash-latest",
    },
];

impl ModelSettings {
    /// The model that these settings and the vendors' usual key variables select, if any.
    ///
    /// A vendor's key is used only for that vendor's models, so it never travels to a server that hosts another.
    pub fn resolve(self, variable: impl Fn(&str) -> Option<String>) -> Result<Option<ModelConfig>, String> {
        let mut vendors = VENDORS.iter().filter(|vendor| self.provider.is_none_or(|set| set == vendor.provider));
        let vendor = match &self.name {
            Some(name) => vendors.find(|vendor| vendor.name_prefixes.iter().any(|prefix| name.starts_with(prefix))),
            None if self.api_key.is_some() && self.provider.is_some() => vendors.next(),
            None => vendors.find(|vendor| variable(vendor.key_variable).is_some()),
        };
        let Some(name) = self.name.or(vendor.map(|vendor| vendor.current_model.to_owned())) else {
            return match (&self.base_url, &self.api_key) {
                (None, None) => Ok(None),
                _ => Err("TAPFLEET_MODEL is not set: name the model that the key or the base URL is for".to_owned()),
            };
        };
        let api_key = self.api_key.or(vendor.and_then(|vendor| variable(vendor.key_variable)));
        let home = vendor.or(VENDORS.iter().find(|vendor| self.provider == Some(vendor.provider)));
        let base_url = match (self.base_url, home) {
            (Some(url), _) => url.as_str().trim_end_matches('/').to_owned(),
            (None, Some(home)) if api_key.is_some() => home.base_url.to_owned(),
            (None, Some(home)) => {
                return Err(format!("{name} needs a key: set {} or TAPFLEET_MODEL_API_KEY", home.key_variable));
            }
            (None, None) => return Err(format!("no vendor is known for {name}: set TAPFLEET_MODEL_BASE_URL")),
        };
        Ok(Some(ModelConfig {
            name,
            provider: home.map_or(Provider::OpenAi, |home| home.provider),
            base_url,
            api_key,
            images: self.images.unwrap_or(1),
            timeout: self.timeout.unwrap_or(Duration::from_secs(300)),
            extra_body: self.extra_body,
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(settings: ModelSettings, key_variable: &str) -> Result<Option<String>, String> {
        let config = settings.resolve(|name| (name == key_variable).then(|| "vendor-key".to_owned()))?;
        Ok(config.map(|c| format!("{:?} {} {} {}", c.provider, c.name, c.base_url, c.api_key.unwrap_or_default())))
    }

    fn named(name: &str) -> ModelSettings {
        ModelSettings { name: Some(name.into()), ..ModelSettings::default() }
    }

    #[test]
    fn a_vendors_key_alone_picks_a_model() {
        let alone = |variable: &str| resolve(ModelSettings::default(), variable).unwrap();
        assert_eq!(
            alone("ANTHROPIC_API_KEY").unwrap(),
            "Anthropic claude-sonnet-5-6 https://api.anthropic.com vendor-key"
        );
        assert_eq!(alone("OPENAI_API_KEY").unwrap(), "OpenAi gpt-6-sol https://api.openai.com/v1 vendor-key");
        assert_eq!(alone("UNRELATED"), None);
    }

    #[test]
    fn a_vendors_key_stays_away_from_other_models() {
        let local = ModelSettings { base_url: "http://127.0.0.1:1/v1/".parse().ok(), ..named("qwen3-vl") };
        assert_eq!(resolve(local, "OPENAI_API_KEY").unwrap().unwrap(), "OpenAi qwen3-vl http://127.0.0.1:1/v1 ");
    }

    #[test]
    fn half_a_configuration_says_what_is_missing() {
        assert!(resolve(named("claude-haiku-5-5"), "OPENAI_API_KEY").unwrap_err().contains("ANTHROPIC_API_KEY"));
        assert!(resolve(named("qwen3-vl"), "").unwrap_err().contains("TAPFLEET_MODEL_BASE_URL"));
        let key_only = ModelSettings { api_key: Some("k".into()), ..ModelSettings::default() };
        assert!(resolve(key_only, "").unwrap_err().contains("TAPFLEET_MODEL is not set"));
    }
}
