//! The vendors' own servers.

use tapfleet_protocol::Provider;

use crate::family::{Family, Maker};

pub struct Vendor {
    pub maker: Maker,
    pub key_variable: &'static str,
    /// The first is the default.
    apis: &'static [Api],
}

pub struct Api {
    pub provider: Provider,
    pub base_url: &'static str,
    /// The model that a key alone picks.
    pub current_model: &'static str,
}

pub static VENDORS: [Vendor; 3] = [
    Vendor {
        maker: Maker::Anthropic,
        key_variable: "ANTHROPIC_API_KEY",
        apis: &[Api {
            provider: Provider::Anthropic,
            base_url: "https://api.anthropic.com",
            current_model: "claude-sonnet-5-6",
        }],
    },
    Vendor {
        maker: Maker::Openai,
        key_variable: "OPENAI_API_KEY",
        apis: &[
            Api {
                provider: Provider::OpenaiResponses,
                base_url: "https://api.openai.com/v1",
                current_model: "gpt-6.2-sol",
            },
            // Its successors call no tools over this API.
            Api {
                provider: Provider::Openai,
                base_url: "https://api.openai.com/v1",
                current_model: "gpt-6-sol",
            },
        ],
    },
    Vendor {
        maker: Maker::Google,
        key_variable: "GEMINI_API_KEY",
        apis: &[
            Api {
                provider: Provider::Gemini,
                base_url: "https://generativelanguage.googleapis.com/v1beta",
                current_model: "gemini-4-hydrogen",
            },
            Api {
                provider: Provider::Openai,
                base_url: "https://generativelanguage.googleapis.com/v1beta/openai",
                current_model: "gemini-4-hydrogen",
            },
        ],
    },
];

impl Vendor {
    /// A name with a prefix such as `openai/` is a gateway's.
    pub fn has_model(&self, name: &str) -> bool {
        !name.contains('/') && Family::of(name).is_some_and(|family| family.maker == self.maker)
    }

    /// The first of its APIs that agrees with what is set.
    pub fn api(&self, provider: Option<Provider>, base_url: Option<&str>) -> Option<&'static Api> {
        self.apis.iter().find(|api| {
            provider.is_none_or(|set| set == api.provider)
                && base_url.is_none_or(|set| unversioned(set) == unversioned(api.base_url))
        })
    }
}

fn unversioned(url: &str) -> &str {
    url.trim_end_matches('/').trim_end_matches("/v1")
}
