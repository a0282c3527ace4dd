//! Tries a model out, for `tapfleet doctor` and for the API.

use std::sync::Arc;

use reqwest::Method;
use tapfleet_protocol::{Rect, Size};
use tapfleet_screen::{Encoding, Frame, Picture};

use crate::{Model, Prompt, vision};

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

impl Model {
    /// Says what was found, or what is wrong. Without inference it costs nothing.
    pub async fn self_check(&self, inference: bool) -> Result<String, String> {
        match inference {
            false => self.check_listed().await,
            true if self.sees() => self.check_locating().await,
            true => {
                let prompt = Prompt {
                    system: "Answer in one word.",
                    text: "Say ready.".to_owned(),
                    ..Prompt::default()
                };
                self.ask(&prompt)
                    .await
                    .map(|_| format!("{} answers", self.name()))
                    .map_err(|error| error.to_string())
            }
        }
    }

    async fn check_listed(&self) -> Result<String, String> {
        let list = self
            .send(self.request(Method::GET, "models"))
            .await
            .map_err(|error| error.to_string())?;
        let names: Vec<&str> = list["data"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|model| model["id"].as_str())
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
        let frame = Frame::with_red_box(SCREEN, SQUARE).map_err(|error| error.to_string())?;
        let picture = Arc::new(
            Picture::encode(&frame, self.encoding(Encoding::default()))
                .map_err(|error| error.to_string())?,
        );
        let reply = self
            .ask(&vision::locating(self, picture.clone(), "the red square"))
            .await
            .map_err(|error| error.to_string())?;
        let remedy = "check its coordinates and its axis_order";
        match vision::located(&reply, &self.space(&picture))
            .map_err(|why| format!("{why}: {remedy}"))?
        {
            Some(found) if SQUARE.contains(found.area.center()) => Ok(format!(
                "{} found a square at {}",
                self.name(),
                found.area.center()
            )),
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
