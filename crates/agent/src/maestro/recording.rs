//! What `startRecording` makes: the screen after each step, as an animated PNG.

use std::sync::Arc;

use tapfleet_screen::{Animation, Frame};
use tokio::time::Instant;

use crate::{
    Environment,
    artifact_names::ArtifactNames,
    fault::{Fault, blocking},
};

const MOST_FRAMES: usize = 300;

pub struct Recording {
    name: String,
    began: Instant,
    animation: Animation,
}

impl Recording {
    pub fn new(name: String) -> Self {
        Self {
            name,
            began: Instant::now(),
            animation: Animation::default(),
        }
    }

    /// A screen that may not be shown, or cannot be encoded, is left out.
    pub async fn see(&mut self, picture: Option<Arc<Frame>>) {
        let Some(frame) = picture.filter(|_| self.animation.frames() < MOST_FRAMES) else {
            return;
        };
        let (mut animation, at) = (std::mem::take(&mut self.animation), self.began.elapsed());
        let adding = move || {
            animation.add(&frame, at).ok();
            animation
        };
        self.animation = blocking(adding).await.unwrap_or_default();
    }

    /// Says what has become of it.
    pub async fn store(
        self,
        env: Environment<'_>,
        names: &mut ArtifactNames,
    ) -> Result<String, Fault> {
        let Self {
            name, animation, ..
        } = self;
        let remark = match animation.frames() {
            0 => return Ok("nothing was recorded, since no screen could be shown".to_owned()),
            MOST_FRAMES => format!(", which ends after {MOST_FRAMES} screens"),
            _ => String::new(),
        };

        let png = blocking(move || animation.to_png()).await?;
        let png = png.map_err(|error| Fault::step(error.to_string()))?;
        let artifact = names.unused(
            "recording",
            &format!("{}.png", env.device.privacy.redact(&name)),
        );
        match env.journal.store(&artifact, png).await {
            true => Ok(format!("the recording is the artifact {artifact}{remark}")),
            false => Err(Fault::step(
                "the recording could not be stored: check the artifact store",
            )),
        }
    }
}
