//! One call of the model: what it is shown, and how its reply is read.

use tapfleet_model::{Model, Prompt, ToolCall};
use tapfleet_protocol::{ErrorCode, PromptSize, TaskRequest, worker::DeviceFacts};
use tapfleet_screen::Observation;

use super::{
    choice::{self, Choice, Shown},
    output_schema, prompt,
    screenshots::Screenshots,
    small::{self, Labels},
    tools::Toolset,
};
use crate::{
    context::Context,
    fault::Fault,
    screen_text::{self, paragraphs},
};

pub struct Brief<'a> {
    model: &'a Model,
    system: String,
    pub toolset: Toolset,
    pub screenshots: Screenshots<'a>,
    /// The screen that the model last chose input on.
    acted_on: Option<Observation>,
}

impl<'a> Brief<'a> {
    pub fn new(model: &'a Model, facts: &DeviceFacts, request: &TaskRequest) -> Self {
        let profile = model.profile();
        let native = model.native_actions(facts.platform);
        let toolset = Toolset::new(facts, profile, native, output_schema::of_goal(request));
        Self {
            model,
            system: match is_small(model) {
                true => small::system(facts, &toolset),
                false => prompt::system(facts, profile),
            },
            toolset,
            screenshots: Screenshots::new(model),
            acted_on: None,
        }
    }

    /// Whether the model is offered a tool to plan with.
    pub fn can_plan(&self) -> bool {
        self.model.profile().reflect && !is_small(self.model)
    }

    /// The model has chosen input on the screen that it was shown last.
    pub fn note_input_on(&mut self, seen: &Observation) {
        self.screenshots.keep_as_earlier();
        self.acted_on = Some(seen.clone());
    }

    pub async fn take_screenshot(
        &mut self,
        cx: &Context<'_>,
        seen: &Observation,
    ) -> Result<(), Fault> {
        self.screenshots.take(cx, seen).await?;
        match (self.screenshots.space(), &seen.tree) {
            (None, Err(why)) => Err(Fault::task(
                ErrorCode::Unsupported,
                format!(
                    "without a picture a model needs the screen's elements, which cannot be read: {why}"
                ),
            )),
            _ => Ok(()),
        }
    }

    pub fn prompt(&self, seen: &Observation, text: String, request: &TaskRequest) -> Prompt<'_> {
        let space = self.screenshots.space();
        let (tools, computer) = self.toolset.offer(space.is_some());
        let (mut images, mut captions) = self.screenshots.for_prompt();
        if computer.is_some() && self.model.takes_one_picture_beside_computer() {
            (images, captions) = (Vec::from_iter(images.pop()), None);
        }
        let common = Prompt {
            system: &self.system,
            text,
            images,
            ..Prompt::default()
        };
        if is_small(self.model) {
            let labels = Labels::of(seen);
            let output =
                output_schema::of_goal(request).map(|it| output_schema::for_tool(Some(it)));
            return Prompt {
                screen: paragraphs([captions, Some(labels.describe(space.as_ref()))]),
                answer_schema: Some(labels.answer_schema(&self.toolset, space.is_some(), output)),
                ..common
            };
        }

        let changes = self.acted_on.as_ref();
        Prompt {
            tools,
            computer,
            screen: paragraphs([
                captions,
                Some(screen_text::describe(seen, space.as_ref())),
                changes.and_then(|before| screen_text::changes(before, seen)),
            ]),
            ..common
        }
    }

    pub fn read(&self, mut calls: Vec<ToolCall>, seen: &Observation) -> Result<Choice, String> {
        if is_small(self.model) {
            let labels = Labels::of(seen);
            calls = calls.into_iter().map(|it| labels.translate(it)).collect();
        }
        let space = self.screenshots.space();
        let shown = Shown {
            tree: seen.tree.as_deref().ok(),
            space: space.as_ref(),
        };
        choice::read(calls, &self.toolset, shown)
    }
}

fn is_small(model: &Model) -> bool {
    model.profile().prompt == PromptSize::Small
}
