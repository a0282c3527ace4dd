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
}

impl Unusable {
    pub(crate) fn no_call(text: &str) -> Self {
        Self::NoCall(text.trim().chars().take(200).collect())
    }
}

impl ToolCall {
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

/// The usage of one call, from the fields of `usage` that add up to each count.
pub(crate) fn usage(usage: &Value, input_fields: &[&str], output_field: &str) -> Usage {
    let count = |field: &str| usage[field].as_u64().unwrap_or(0).min(u32::MAX.into());
    Usage {
        model_calls: 1,
        input_tokens: input_fields.iter().copied().map(count).sum(),
        output_tokens: count(output_field),
        cost_usd: None,
    }
}

/// Every call has input, so a count of 0 means that the server gave none.
pub(crate) fn cost(usage: Usage, prices: Option<(f64, f64)>) -> Option<f64> {
    let (input_price, output_price) = prices.filter(|_| usage.input_tokens > 0)?;
    Some(
        (usage.input_tokens as f64 * input_price + usage.output_tokens as f64 * output_price) / 1e6,
    )
}
