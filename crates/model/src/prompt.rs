//! What a model is asked, before a provider gives it a wire format.

use std::sync::Arc;

use serde_json::Value;
use tapfleet_protocol::Platform;
use tapfleet_screen::Picture;

/// `system` and `tools` are the same in every call of a task, so that vendors can cache them.
#[derive(Clone, Default)]
pub struct Prompt<'a> {
    pub system: &'a str,
    /// None, if an answer in words is wanted.
    pub tools: &'a [Tool],
    /// Offers the vendor's own computer-use tool beside `tools`, where `Model::native_actions` names any.
    pub computer: Option<Platform>,
    /// For a prompt without tools whose system text teaches the form: the JSON Schema that the answer is held to,
    /// where the server can do that.
    ///
    /// A `Value` sorts its keys, and a server makes the model write fields in the order of `properties`. So here and
    /// in tools, `properties` is sent in the order of `required`, and the optional ones follow by name.
    pub answer_schema: Option<Value>,
    /// What the screen shows, and how to name its points. It goes before `text`.
    pub screen: String,
    pub text: String,
    /// The last is the screen now.
    pub images: Vec<Arc<Picture>>,
}

pub struct Tool {
    pub name: String,
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
}

pub fn base64(picture: &Picture) -> String {
    base64::Engine::encode(&base64::engine::general_purpose::STANDARD, &picture.bytes)
}

pub fn data_url(picture: &Picture) -> String {
    format!(
        "data:{};base64,{}",
        picture.format.media_type(),
        base64(picture)
    )
}
