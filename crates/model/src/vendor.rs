//! The vendors' own servers.

use tapfleet_protocol::Provider;

use crate::family::{Family, Maker};

pub struct Vendor {
    pub maker: Maker,
    /// The APIs that it serves, each with its base URL. The first is the default.
    apis: &'static [(Provider, &'static str)],
    pub key_variable: &'static str,
    pub current_model: &'static str,
}

pub static VENDORS: [Vendor; 3] = [
    Vendor {
        maker: Maker::Anthropic,
        apis: &[(Provider::Anthropic, "https://api.anthropic.com")],
        key_variable: "ANTHROPIC_API_KEY",
        current_model: "claude-sonnet-5-6",
    },
    Vendor {
        maker: Maker::Openai,
        apis: &[
            (Provider::OpenaiResponses, "https://api.openai.com/v1"),
            (Provider::Openai, "https://api.openai.com/v1"),
        ],
        key_variable: "OPENAI_API_KEY",
        current_model: "gpt-6.2-sol",
    },
    Vendor {
        maker: Maker::Google,
        apis: &[
            (
                Provider::Gemini,
                "https://generativelanguage.googleapis.com/v1beta",
            ),
            (
                Provider::Openai,
                "https://generativelanguage.googleapis.com/v1beta/openai",
            ),
        ],
        key_variable: "GEMINI_API_KEY",
        current_model: "gemini-4-hydrogen",
    },
];

impl Vendor {
    /// A name with a prefix such as `openai/` is a gateway's.
    pub fn has_model(&self, name: &str) -> bool {
        !name.contains('/') && Family::of(name).is_some_and(|family| family.maker == self.maker)
    }

    /// The first of its APIs that agrees with what is set, and that API's base URL.
    pub fn api(
        &self,
        provider: Option<Provider>,
        base_url: Option<&str>,
    ) -> Option<(Provider, &'static str)> {
        self.apis.iter().copied().find(|&(own_provider, own_url)| {
            provider.is_none_or(|set| set == own_provider)
                && base_url.is_none_or(|set| unversioned(set) == unversioned(own_url))
        })
    }
}

fn unversioned(url: &str) -> &str {
    url.trim_end_matches('/').trim_end_matches("/v1")
}
