//! Works out a whole model configuration from the little that a user has to set.

use std::time::Duration;

use serde_json::{Map, Value};
use tapfleet_protocol::{ModelSpec, Profile, Provider, is_loopback, is_plain_over_network};
use url::Url;

use crate::profile;

#[derive(Clone)]
pub struct ModelConfig {
    pub name: String,
    pub profile: Profile,
    /// Without a slash at its end.
    pub base_url: String,
    pub api_key: Option<String>,
    pub allows_plain_http: bool,
    pub timeout: Duration,
    pub images_to_check: u32,
    pub extra_body: Map<String, Value>,
    /// US dollars for a million input tokens, and for a million output tokens, if both are known.
    pub prices: Option<(f64, f64)>,
}

struct Vendor {
    provider: Provider,
    key_variable: &'static str,
    base_url: &'static str,
    name_prefixes: &'static [&'static str],
    current_model: &'static str,
}

impl Vendor {
    fn has_model(&self, name: &str) -> bool {
        self.name_prefixes
            .iter()
            .any(|prefix| name.starts_with(prefix))
    }
}

const OPENAI: Vendor = Vendor {
    provider: Provider::Openai,
    key_variable: "OPENAI_API_KEY",
    base_url: "https://api.openai.com/v1",
    name_prefixes: &["gpt-", "o1", "o3", "o4"],
    current_model: "gpt-6-sol",
};
const VENDORS: [Vendor; 3] = [
    Vendor {
        provider: Provider::Anthropic,
        key_variable: "ANTHROPIC_API_KEY",
        base_url: "https://api.anthropic.com",
        name_prefixes: &["claude"],
        current_model: "claude-sonnet-5-6",
    },
    OPENAI,
    Vendor {
        provider: Provider::Openai,
        key_variable: "GEMINI_API_KEY",
        base_url: "https://generativelanguage.googleapis.com/v1beta/openai",
        name_prefixes: &["gemini"],
        current_model: "gemini-flash-latest",
    },
];

impl ModelConfig {
    /// Whether OpenAI serves it, directly or behind a gateway.
    pub(crate) fn is_openais(&self) -> bool {
        OPENAI.has_model(&self.name) || self.base_url.contains(".openai.")
    }

    pub(crate) fn is_local(&self) -> bool {
        Url::parse(&self.base_url).is_ok_and(|url| is_loopback(&url))
    }

    /// Fails if its key would cross a network unencrypted, and nobody has allowed that.
    pub fn check_encryption(&self) -> Result<(), String> {
        let is_plain = Url::parse(&self.base_url).is_ok_and(|url| is_plain_over_network(&url));
        if is_plain && self.api_key.is_some() && !self.allows_plain_http {
            return Err(format!(
                "{} would get the model's key unencrypted: use https://, leave the key out if the server needs none, \
                 or set allow_plain_http on a network that you trust",
                self.base_url
            ));
        }
        Ok(())
    }

    /// The model that the settings and the vendors' usual key variables select, if any.
    ///
    /// A vendor's variable is read only for that vendor's own server, and no key goes to a server that nobody named.
    pub fn resolve(
        mut spec: ModelSpec,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Option<Self>, String> {
        let given_url = spec.base_url.as_deref().map(checked_url).transpose()?;
        let family = spec.provider.map(|provider| {
            if provider == Provider::Anthropic {
                provider
            } else {
                Provider::Openai
            }
        });
        let mut vendors = VENDORS.iter().filter(|vendor| {
            family.is_none_or(|set| set == vendor.provider)
                && given_url.as_ref().is_none_or(|url| {
                    url.trim_end_matches("/v1") == vendor.base_url.trim_end_matches("/v1")
                })
        });
        let vendor = match &spec.model {
            Some(_) if given_url.is_some() => vendors.next(),
            Some(name) => vendors.find(|vendor| vendor.has_model(name)),
            None if spec.api_key.is_some() && given_url.is_none() => {
                vendors.next().filter(|_| family.is_some())
            }
            None if spec.api_key.is_some() && family.is_some() => vendors.next(),
            None => vendors.find(|vendor| variable(vendor.key_variable).is_some()),
        };
        spec.model = spec
            .model
            .or(vendor.map(|vendor| vendor.current_model.to_owned()));
        let Some(name) = spec.model.clone() else {
            return match (&spec.base_url, &spec.api_key) {
                (None, None) => Ok(None),
                _ => Err(
                    "TAPFLEET_MODEL is not set: name the model that the key or the base URL is for"
                        .to_owned(),
                ),
            };
        };
        let api_key = spec
            .api_key
            .take()
            .map(|key| key.0)
            .or(vendor.and_then(|vendor| variable(vendor.key_variable)));
        let base_url = match (given_url, vendor) {
            (Some(url), _) => url,
            (None, Some(home)) if api_key.is_some() => home.base_url.to_owned(),
            (None, Some(home)) => {
                return Err(format!(
                    "{name} needs a key: set {} or its api_key",
                    home.key_variable
                ));
            }
            (None, None) => {
                return Err(format!(
                    "no vendor is known for {name}: set its base_url (TAPFLEET_MODEL_BASE_URL)"
                ));
            }
        };
        if spec.reflect == Some(true) && !profile(&spec).reflect {
            return Err(format!(
                "{name} only chooses steps in its syntax, and cannot reflect: leave reflect out"
            ));
        }
        // A self-hosted server may take one picture only.
        let takes_several = VENDORS.iter().any(|vendor| vendor.has_model(&name));
        Ok(Some(Self {
            images_to_check: spec.images.unwrap_or(if takes_several { 3 } else { 1 }),
            name,
            profile: profile(&spec),
            base_url,
            api_key,
            allows_plain_http: false,
            timeout: Duration::from_secs(spec.timeout_s.unwrap_or(300).into()),
            prices: spec.input_price.zip(spec.output_price),
            extra_body: spec.extra_body,
        }))
    }
}

/// A password or a query in it would be stored and shown like any other setting.
fn checked_url(text: &str) -> Result<String, String> {
    let is_plain = |url: Url| {
        matches!(url.scheme(), "http" | "https")
            && !url.authority().contains('@')
            && url.query().is_none()
    };
    let rule = "its base_url (TAPFLEET_MODEL_BASE_URL) must be like http://127.0.0.1:8000/v1; a key goes into api_key";
    Url::parse(text)
        .is_ok_and(is_plain)
        .then(|| text.trim_end_matches('/').to_owned())
        .ok_or_else(|| rule.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(settings: ModelSpec, key_variable: &str) -> Result<Option<String>, String> {
        let config = ModelConfig::resolve(settings, |name| {
            (name == key_variable).then(|| "vendor-key".to_owned())
        })?;
        Ok(config.map(|c| {
            format!(
                "{:?} {} {} {}",
                c.profile.provider,
                c.name,
                c.base_url,
                c.api_key.unwrap_or_default()
            )
        }))
    }

    fn named(name: &str) -> ModelSpec {
        ModelSpec {
            model: Some(name.into()),
            ..ModelSpec::default()
        }
    }

    #[test]
    fn a_vendors_key_alone_picks_a_model() {
        let alone = |variable: &str| resolve(ModelSpec::default(), variable).unwrap();
        assert_eq!(
            alone("ANTHROPIC_API_KEY").unwrap(),
            "Anthropic claude-sonnet-5-6 https://api.anthropic.com vendor-key"
        );
        assert_eq!(
            alone("OPENAI_API_KEY").unwrap(),
            "Openai gpt-6-sol https://api.openai.com/v1 vendor-key"
        );
        assert_eq!(alone("UNRELATED"), None);
    }

    #[test]
    fn a_key_goes_only_to_the_server_that_it_is_for() {
        let at = |url: &str, spec: ModelSpec| {
            resolve(
                ModelSpec {
                    base_url: Some(url.into()),
                    ..spec
                },
                "OPENAI_API_KEY",
            )
        };
        let local = at("http://127.0.0.1:1/v1/", named("gpt-oss-20b"));
        assert_eq!(
            local.unwrap().unwrap(),
            "Openai gpt-oss-20b http://127.0.0.1:1/v1 "
        );
        assert!(
            at("https://api.openai.com/v1", named("ft:mine"))
                .unwrap()
                .unwrap()
                .ends_with("vendor-key")
        );
        assert!(
            at("http://127.0.0.1:1/v1", ModelSpec::default())
                .unwrap_err()
                .contains("TAPFLEET_MODEL is not set")
        );
        assert!(
            at("http://me:key@127.0.0.1:1/v1", named("any"))
                .unwrap_err()
                .contains("goes into api_key")
        );

        let api_key = Some(tapfleet_protocol::Secret("another vendor's".into()));
        let homeless = ModelSpec {
            provider: Some(Provider::Openai),
            api_key,
            ..named("qwen3-vl")
        };
        assert!(
            resolve(homeless, "")
                .unwrap_err()
                .contains("set its base_url")
        );
    }

    #[test]
    fn half_a_configuration_says_what_is_missing() {
        assert!(
            resolve(named("claude-haiku-5-5"), "OPENAI_API_KEY")
                .unwrap_err()
                .contains("ANTHROPIC_API_KEY")
        );
        assert!(
            resolve(named("qwen3-vl"), "")
                .unwrap_err()
                .contains("TAPFLEET_MODEL_BASE_URL")
        );
        let key_only = ModelSpec {
            api_key: Some(tapfleet_protocol::Secret("k".into())),
            ..ModelSpec::default()
        };
        for other_key in ["", "ANTHROPIC_API_KEY"] {
            assert!(
                resolve(key_only.clone(), other_key)
                    .unwrap_err()
                    .contains("TAPFLEET_MODEL is not set")
            );
        }
    }
}
