//! What a model answered, whichever vendor carried it.

use serde_json::{Map, Value};
use tapfleet_protocol::Usage;

#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    /// In order, and never empty.
    pub calls: Result<Vec<ToolCall>, Unusable>,
    pub text: String,
    pub usage: Usage,
}

impl Reply {
    /// The first call.
    pub fn call(self) -> Result<ToolCall, Unusable> {
        let first = self.calls?.into_iter().next();
        first.ok_or_else(|| Unusable::no_call(&self.text))
    }

    /// Its text, if that is whole.
    pub fn prose(&self) -> Result<&str, Unusable> {
        match &self.calls {
            Err(broken @ (Unusable::CutOff(_) | Unusable::Declined(_))) => Err(broken.clone()),
            _ => Ok(self
                .text
                .rsplit("</think>")
                .next()
                .unwrap_or_default()
                .trim()),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ToolCall {
    pub name: String,
    pub arguments: Map<String, Value>,
}

/// Why a reply holds no action. The text is also what the model is told when it is asked again.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unusable {
    #[error("the reply called no tool; it said {0:?}")]
    NoCall(String),
    #[error("the reply was cut off ({0})")]
    CutOff(String),
    #[error("the model declined to answer ({0})")]
    Declined(String),
    #[error("the arguments of {0} are not a JSON object")]
    BadArguments(String),
    #[error("the action cannot be read: {0}")]
    Malformed(String),
    #[error("that cannot be done here: {0}")]
    Unsupported(String),
}

impl Unusable {
    pub(crate) fn no_call(text: &str) -> Self {
        Self::NoCall(text.trim().chars().take(200).collect())
    }
}

impl ToolCall {
    /// Arguments that are null are left out.
    pub(crate) fn new(name: &str, arguments: Value) -> Self {
        let mut arguments = match arguments {
            Value::Object(arguments) => arguments,
            _ => Map::new(),
        };
        arguments.retain(|_, value| !value.is_null());
        Self {
            name: name.to_owned(),
            arguments,
        }
    }

    /// Servers send arguments as an object or as a string that holds one, whatever their API says.
    pub(crate) fn read(name: &Value, arguments: &Value) -> Result<Self, Unusable> {
        let name = name.as_str().unwrap_or_default().to_owned();
        let arguments = match arguments {
            Value::Object(arguments) => Some(arguments.clone()),
            Value::String(json) => serde_json::from_str(json).ok(),
            _ => None,
        };
        match arguments {
            Some(arguments) => Ok(Self { name, arguments }),
            None => Err(Unusable::BadArguments(name)),
        }
    }
}

/// What a provider reads out of its server's answer.
pub(crate) struct Answer {
    pub calls: Result<Vec<ToolCall>, Unusable>,
    pub text: String,
    pub tokens: Tokens,
}

impl Answer {
    pub fn new(calls: Result<Vec<ToolCall>, Unusable>, text: String, tokens: Tokens) -> Self {
        let calls = match calls {
            Ok(calls) if calls.is_empty() => Err(Unusable::no_call(&text)),
            calls => calls,
        };
        Self {
            calls,
            text,
            tokens,
        }
    }
}

/// `input` includes those of the cache, and `output` includes reasoning.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tokens {
    pub input: u64,
    pub cache_read: u64,
    pub cache_written: u64,
    pub output: u64,
}

/// Bounded, so that no sum of a server's numbers overflows.
pub(crate) fn count(tokens: &Value) -> u64 {
    tokens.as_u64().unwrap_or(0).min(u32::MAX.into())
}

pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
