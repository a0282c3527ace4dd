//! Maestro's flows and selectors, as a task carries them.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

/// Maestro flows, as they are written. The task's `variables` and `secrets` are their `env`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MaestroFlows {
    /// The paths of the flows to run, one after the other.
    #[schema(min_items = 1)]
    pub run: Vec<String>,
    /// The text of those flows and of their sub-flows and scripts, each by its path in the workspace.
    /// Pictures and media go into the task's `files`, under their paths.
    #[schema(value_type = HashMap<String, String>)]
    pub sources: BTreeMap<String, String>,
    /// After a flow has failed, leave out the rest.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stop_on_failure: bool,
    /// Those of the task's JUnit case.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schema(value_type = HashMap<String, String>)]
    pub properties: BTreeMap<String, String>,
}

/// Finds an element as Maestro does. `text` and `id` are regular expressions that must fit whole.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schema(as = MaestroSelector)]
pub struct Selector {
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(max_length = 10_000)]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(max_length = 10_000)]
    pub id: Option<String>,
    /// From the top, or below 0 from the bottom.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enabled: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selected: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checked: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub focused: Option<bool>,
    /// Like `height` and `tolerance`, in pixels of the full-size screenshot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub width: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub height: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub traits: Vec<ElementTrait>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(no_recursion)]
    pub below: Option<Box<Selector>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(no_recursion)]
    pub above: Option<Box<Selector>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(no_recursion)]
    pub left_of: Option<Box<Selector>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(no_recursion)]
    pub right_of: Option<Box<Selector>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(no_recursion)]
    pub child_of: Option<Box<Selector>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(no_recursion)]
    pub contains_child: Option<Box<Selector>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schema(no_recursion)]
    pub contains_descendants: Vec<Selector>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ElementTrait {
    Text,
    LongText,
    Square,
}

impl Selector {
    /// This selector and all that are inside it.
    #[doc(hidden)]
    pub fn all(&self) -> Vec<&Self> {
        let single = [
            &self.below,
            &self.above,
            &self.left_of,
            &self.right_of,
            &self.child_of,
            &self.contains_child,
        ];
        let inner = single.into_iter().filter_map(Option::as_deref);
        let inner = inner.chain(&self.contains_descendants).flat_map(Self::all);
        std::iter::once(self).chain(inner).collect()
    }

    /// The selectors that are directly inside it.
    #[doc(hidden)]
    pub fn inner_mut(&mut self) -> impl Iterator<Item = &mut Self> {
        let single = [
            &mut self.below,
            &mut self.above,
            &mut self.left_of,
            &mut self.right_of,
            &mut self.child_of,
            &mut self.contains_child,
        ];
        let single = single.into_iter().filter_map(Option::as_deref_mut);
        single.chain(&mut self.contains_descendants)
    }
}

/// As a flow would have it.
impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&as_yaml(&json!(self)))
    }
}

/// A target or a selector on one line of YAML. A text by itself needs no key.
pub(crate) fn as_yaml(value: &Value) -> String {
    match value {
        Value::Object(fields) if fields.len() == 1 && fields.contains_key("text") => {
            fields["text"].to_string()
        }
        Value::Object(fields) => {
            let field = |(name, value)| format!("{name}: {}", as_yaml(value));
            let fields: Vec<String> = fields.iter().map(field).collect();
            format!("{{ {} }}", fields.join(", "))
        }
        Value::Array(items) => {
            let items: Vec<String> = items.iter().map(as_yaml).collect();
            format!("[{}]", items.join(", "))
        }
        other => other.to_string(),
    }
}
