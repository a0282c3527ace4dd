//! Tries a model out, for `tapfleet doctor` and for the API.

use std::sync::Arc;

use reqwest::Method;
use tapfleet_protocol::{Rect, Size, Syntax};
use tapfleet_screen::{Encoding, Frame, Picture};

use crate::{Model, Prompt, Reply, Unusable, reply::items, trial_step::TrialStep, vision};

/// Off every diagonal, so that a wrong scale or order misses it.
const SCREEN: Size = Size {
    width: 640,
    height: 400,
};
const SQUARE: Rect = Rect {
    x: 460,
    y: 60,
    width: 80,
    height: 80,
};
/// A common screen, so that the trial step's pictures take as many tokens as real ones.
const WHOLE_SCREEN: Size = Size {
    width: 1920,
    height: 1080,
};
/// How many elements the shorter of two trial steps lacks, and the fewest tokens that each one takes.
const FEWER_ELEMENTS: usize = 10;
const TOKENS_AN_ELEMENT: u64 = 5;

impl Model {
    /// Tries a model that chooses or checks steps, and says what was found or what is wrong. Without inference it costs nothing.
    pub async fn self_check(&self, inference: bool) -> Result<String, String> {
        if !inference {
            return self.check_listed().await;
        }
        let stepped = self.check_step().await?;
        match self.sees() {
            true => Ok(format!("{stepped}, and {}", self.check_locating().await?)),
            false => Ok(stepped),
        }
    }

    /// The same for a locator or a summarizer, which is given no tools.
    pub async fn self_check_as_helper(&self, inference: bool) -> Result<String, String> {
        match inference {
            false => self.check_listed().await,
            true if self.sees() => Ok(format!("{} {}", self.name(), self.check_locating().await?)),
            true => {
                let prompt = Prompt {
                    system: "Answer in one word.",
                    text: "Say ready.".to_owned(),
                    ..Prompt::default()
                };
                self.try_asking(&prompt).await?;
                Ok(format!("{} answers", self.name()))
            }
        }
    }

    async fn try_asking(&self, prompt: &Prompt<'_>) -> Result<Reply, String> {
        self.ask(prompt).await.map_err(|error| error.to_string())
    }

    fn square_on(&self, screen: Size) -> Result<Arc<Picture>, String> {
        let frame = Frame::with_red_box(screen, SQUARE).map_err(|error| error.to_string())?;
        let picture = Picture::encode(&frame, self.encoding(Encoding::default()));
        picture.map(Arc::new).map_err(|error| error.to_string())
    }

    async fn check_step(&self) -> Result<String, String> {
        let profile = self.profile();
        let pictures = match profile.computer_use && self.takes_one_picture_beside_computer() {
            true => 1,
            false => profile.images as usize,
        };
        let step = TrialStep::new(
            profile.prompt,
            vec![self.square_on(WHOLE_SCREEN)?; pictures],
        );
        let prompt = step.prompt(0);
        let Reply { calls, usage, .. } = self.try_asking(&prompt).await?;
        let (name, tokens) = (self.name(), usage.input_tokens);

        // A server that cuts prompts short counts the same tokens for a shorter one.
        let can_compare = tokens > 0 && !self.config.is(|_| true);
        if can_compare {
            let shorter = self
                .try_asking(&step.prompt(FEWER_ELEMENTS))
                .await?
                .usage
                .input_tokens;
            if tokens < shorter + FEWER_ELEMENTS as u64 * TOKENS_AN_ELEMENT {
                return Err(format!(
                    "{name}: its server silently cuts a step down to {tokens} tokens: give it a longer context, \
                     for Ollama with OLLAMA_CONTEXT_LENGTH=16384"
                ));
            }
        }

        let Err(why) = calls else {
            let size = if tokens > 0 {
                format!("{tokens} tokens")
            } else {
                "real size".to_owned()
            };
            return Ok(format!("{name} answered a step of {size}"));
        };
        if profile.syntax != Syntax::Tools
            || prompt.tools.is_empty()
            || !matches!(why, Unusable::NoCall(_))
        {
            return Err(format!(
                "{name} chose no step, because {why}: check its syntax"
            ));
        }
        let toolless = Prompt {
            tools: &[],
            ..prompt
        };
        Err(
            match can_compare && self.try_asking(&toolless).await?.usage.input_tokens >= tokens {
                true => format!(
                    "{name} is never shown its tools, because its chat template has no place for them: set its syntax to \
                 json, or start llama.cpp with --jinja and a --chat-template-file that has"
                ),
                false => format!(
                    "{name} chose no step, because {why}: set its syntax to json, or check vLLM's --tool-call-parser"
                ),
            },
        )
    }

    async fn check_listed(&self) -> Result<String, String> {
        let list = self
            .send(self.request(Method::GET, "models"))
            .await
            .map_err(|error| error.to_string())?;
        let names: Vec<&str> = items(&list["data"])
            .chain(items(&list["models"]))
            .filter_map(|model| model["id"].as_str().or(model["name"].as_str()))
            .collect();
        // Lists are paged and leave aliases out, so a name that is missing proves nothing.
        Ok(match names.iter().any(|name| name.ends_with(self.name())) {
            true => format!("its server takes the key, and lists {}", self.name()),
            false => format!(
                "its server takes the key, but lists [{}] and not {}",
                names[..names.len().min(5)].join(", "),
                self.name()
            ),
        })
    }

    async fn check_locating(&self) -> Result<String, String> {
        let picture = self.square_on(SCREEN)?;
        let reply = self
            .try_asking(&vision::locating(self, picture.clone(), "the red square"))
            .await?;
        let remedy = "check its coordinates and its axis_order";
        match vision::located(&reply, &self.space(&picture))
            .map_err(|why| format!("{why}: {remedy}"))?
        {
            Some(found) if SQUARE.contains(found.area.center()) => {
                Ok(format!("found a square at {}", found.area.center()))
            }
            Some(found) => Err(format!(
                "it put a square that is at {} at {}: {remedy}",
                SQUARE.center(),
                found.area.center()
            )),
            None => Err(
                "it saw no square in a picture of one: check that it is a vision model".to_owned(),
            ),
        }
    }
}
