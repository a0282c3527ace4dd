//! The pictures in a prompt: the screens that the model acted on, what it zoomed into, and the screen now.

use std::{collections::VecDeque, sync::Arc};

use tapfleet_model::Model;
use tapfleet_protocol::{Rect, Size};
use tapfleet_screen::{Observation, Picture, Space};

use crate::{context::Context, fault::Fault};

/// A zoom enlarges by at most this, since more shows nothing new.
const MOST_ENLARGEMENT: u32 = 4;
/// It is enlarged until its longer edge has about this many pixels.
const ZOOM_EDGE: u32 = 1_024;

pub struct Screenshots<'a> {
    model: &'a Model,
    /// Oldest first.
    earlier: VecDeque<Arc<Picture>>,
    zooms: Vec<(Rect, Arc<Picture>)>,
    /// Absent if the model is blind, or the screen may not be shown.
    now: Option<Arc<Picture>>,
}

impl<'a> Screenshots<'a> {
    pub fn new(model: &'a Model) -> Self {
        Self {
            model,
            earlier: VecDeque::new(),
            zooms: Vec::new(),
            now: None,
        }
    }

    pub async fn take(&mut self, cx: &Context<'_>, seen: &Observation) -> Result<(), Fault> {
        self.now = cx.models.picture_for(self.model, seen.picture()).await?;
        Ok(())
    }

    /// The model has chosen input on the newest screenshot.
    pub fn keep_as_earlier(&mut self) {
        match self.now.clone() {
            Some(picture) => self.earlier.push_back(picture),
            None => self.earlier.clear(),
        }
        let too_old = self.earlier.len().saturating_sub(self.room());
        self.earlier.drain(..too_old);
    }

    /// Says whether there was anything that may be shown. Secrets are masked as in any picture.
    pub async fn zoom(
        &mut self,
        cx: &Context<'_>,
        seen: &Observation,
        region: Rect,
    ) -> Result<bool, Fault> {
        let times = (ZOOM_EDGE / region.width.max(region.height).max(1)).clamp(1, MOST_ENLARGEMENT);
        let enlarged = seen.picture().and_then(|whole| {
            let part = whole.cropped(region)?;
            let Size { width, height } = part.size();
            let size = Size {
                width: width * times,
                height: height * times,
            };
            part.with_logical_size(size).ok().map(Arc::new)
        });
        let Some(picture) = cx.models.picture_for(self.model, enlarged).await? else {
            return Ok(false);
        };
        self.zooms.push((region, picture));
        self.zooms
            .drain(..self.zooms.len().saturating_sub(self.room()));
        Ok(true)
    }

    pub fn forget_zooms(&mut self) {
        self.zooms.clear();
    }

    /// The space in which the model names points.
    pub fn space(&self) -> Option<Space> {
        self.now.as_ref().map(|picture| self.model.space(picture))
    }

    /// The pictures, and what those before the last one are. A zoom takes the place of an earlier screen.
    pub fn for_prompt(&self) -> (Vec<Arc<Picture>>, Option<String>) {
        let Some((now, space)) = self.now.as_ref().zip(self.space()) else {
            return (Vec::new(), None);
        };
        let too_old = (self.earlier.len() + self.zooms.len()).saturating_sub(self.room());
        let earlier = self.earlier.iter().enumerate().skip(too_old);
        let earlier = earlier.map(|(index, picture)| match index + 1 == self.earlier.len() {
            true => (picture, "the screen before your last actions".to_owned()),
            false => (picture, "an earlier screen".to_owned()),
        });
        let zooms = self.zooms.iter().map(|(region, picture)| {
            let middle = space.name(region.center());
            (
                picture,
                format!("your zoom around {middle}; take no points from it"),
            )
        });

        let (mut pictures, captions): (Vec<_>, Vec<_>) = (earlier.chain(zooms).zip(1..))
            .map(|((picture, what), number)| {
                (picture.clone(), format!("Picture {number} is {what}."))
            })
            .unzip();
        pictures.push(now.clone());
        (pictures, (!captions.is_empty()).then(|| captions.join(" ")))
    }

    /// For pictures beside the screen now.
    fn room(&self) -> usize {
        self.model.profile().images.saturating_sub(1) as usize
    }
}
