//! A made-up step of the size that the agent sends, which shows up a server that cannot take a real one.

use std::sync::Arc;

use serde_json::{Value, json};
use tapfleet_protocol::{Platform, PromptSize};
use tapfleet_screen::Picture;

use crate::{Prompt, Tool};

const RULE: &str = "Choose the one step that brings the goal nearer, and name its target by its number in the list. ";
const SMALL_FORM: &str = r#"Answer with JSON alone, as in {"action": "tap", "element": 1}."#;
/// About 1,800 and 500 tokens with the tools, as the agent's fixed prompts have.
const RULES: [usize; 2] = [75, 21];
/// Those of a busy screen.
const ELEMENTS: [usize; 2] = [100, 50];

pub struct TrialStep {
    size: PromptSize,
    system: String,
    tools: Vec<Tool>,
    images: Vec<Arc<Picture>>,
}

impl TrialStep {
    pub fn new(size: PromptSize, images: Vec<Arc<Picture>>) -> Self {
        let tap = Tool {
            name: "tap".to_owned(),
            description: "Tap an element.".to_owned(),
            parameters: json!({"type": "object", "properties": {"element": {"type": "integer"}}, "required": ["element"]}),
        };
        let (system, tools) = match size {
            PromptSize::Full => (
                RULE.repeat(RULES[0]) + "Answer by calling a tool.",
                vec![tap],
            ),
            PromptSize::Small => (RULE.repeat(RULES[1]) + SMALL_FORM, Vec::new()),
        };
        Self {
            size,
            system,
            tools,
            images,
        }
    }

    /// The step, with that many elements fewer on its screen.
    pub fn prompt(&self, fewer: usize) -> Prompt<'_> {
        let is_small = self.size == PromptSize::Small;
        let line = |number: usize| {
            format!(
                "[{number}] button \"Open order {number}\" at (640, {})\n",
                number * 7
            )
        };
        Prompt {
            system: &self.system,
            tools: &self.tools,
            computer: Some(Platform::Linux),
            answer_schema: is_small.then(small_schema),
            screen: (1..=ELEMENTS[usize::from(is_small)].saturating_sub(fewer))
                .map(line)
                .collect(),
            text: "Goal: Open order 7.".to_owned(),
            images: self.images.clone(),
        }
    }
}

fn small_schema() -> Value {
    json!({
        "type": "object",
        "properties": {"action": {"enum": ["tap"]}, "element": {"type": "integer"}},
        "required": ["action", "element"],
        "additionalProperties": false,
    })
}
