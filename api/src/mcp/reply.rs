//! What a tool answers.

use base64::{Engine, engine::general_purpose::STANDARD};
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

#[derive(Clone, Default)]
pub struct Reply {
    pub facts: Value,
    pub jpeg: Option<bytes::Bytes>,
    pub is_error: bool,
}

impl From<Value> for Reply {
    fn from(facts: Value) -> Self {
        Self {
            facts,
            ..Self::default()
        }
    }
}

impl Reply {
    /// Adds the fields of an object that have something to say.
    pub fn with(mut self, more: Value) -> Self {
        let is_empty = |value: &Value| {
            value.is_null() || *value == json!([]) || *value == json!({}) || value == ""
        };
        for (name, value) in more
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !is_empty(value))
        {
            self.facts[name] = value.clone();
        }
        self
    }
}

impl From<Reply> for CallToolResult {
    fn from(reply: Reply) -> Self {
        let mut content = vec![ContentBlock::text(reply.facts.to_string())];
        if let Some(jpeg) = reply.jpeg {
            content.push(ContentBlock::image(STANDARD.encode(jpeg), "image/jpeg"));
        }
        if reply.is_error {
            Self::error(content)
        } else {
            Self::success(content)
        }
    }
}
