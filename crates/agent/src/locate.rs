//! Finds a target: in the tree first, and with a vision model where the tree cannot tell.

use std::{sync::Arc, time::Duration};

use tapfleet_model::{Model, vision};
use tapfleet_protocol::{Element, ErrorCode, ModelJob, Rect, Target, TaskError, quoted};
use tapfleet_screen::{Frame, Picture, Purpose, Sighting, Template, Tree};
use tokio::time::{Instant, sleep};

use crate::{fault::Fault, planner::Planned, stage::Stage};

const NO_VISION: &str = "that needs a model that sees, or a locator: set TAPFLEET_LOCATOR, or the locator of a stored model";
pub const CLAMPED: &str =
    "the model's point was just outside the screen, and was moved to its edge";

const NO_PICTURE: &str =
    "this screen refuses screenshots or may show a secret: name the target by its text or its id";
const IMAGE_INTERVAL: Duration = Duration::from_millis(100);
const DESCRIBED_INTERVAL: Duration = Duration::from_millis(500);

/// Where a visual target is, or why it is taken not to be there.
pub type Sight = Result<Found, String>;

pub struct Found {
    pub area: Rect,
    /// With its tree. Absent if it was found in the picture.
    pub element: Option<(Element, Arc<Tree>)>,
}

impl<'a> Stage<'a> {
    pub async fn locate(
        &mut self,
        planned: &Planned,
        target: &Target,
        purpose: Purpose,
    ) -> Result<Found, Fault> {
        if target.is_visual() {
            // A model is asked once.
            let patience = if target.image.is_some() {
                planned.patience
            } else {
                Duration::ZERO
            };
            return self
                .await_sight(target, true, patience, |_| false)
                .await?
                .map_err(Fault::step);
        }
        let find = |tree: &Tree| {
            Ok(tree
                .find(&planned.renumbered(target, tree)?, purpose)?
                .clone())
        };
        let watched = self.observer.watch(planned.patience, find).await;
        let tree = self.observer.last_seen().and_then(|seen| seen.tree.ok());
        let (wanted, miss) = match watched {
            Ok(element)
                if Rect::from(self.observer.frame().await?.size())
                    .contains(element.bounds.center()) =>
            {
                return Ok(Found {
                    area: element.bounds,
                    element: Some(element).zip(tree),
                });
            }
            Ok(element) => (
                element.to_string(),
                Fault::step(format!("{element} claims a place outside the screen")),
            ),
            Err(miss) if self.is_for_vision(planned, target, &miss).await? => {
                (target.to_string(), miss)
            }
            Err(miss) => return Err(miss),
        };
        if self.locator().is_none() {
            return Err(miss);
        }
        self.by_vision(&wanted).await?.ok_or(miss)
    }

    /// Whether a target that the tree lacks is worth a look at the picture.
    pub async fn is_for_vision(
        &mut self,
        planned: &Planned,
        target: &Target,
        miss: &Fault,
    ) -> Result<bool, Fault> {
        // An anchor, an index or a state would be lost on a vision model, and it would find the wrong one.
        let plain = Target {
            text: target.text.clone(),
            id: target.id.clone(),
            role: target.role.clone(),
            ..Target::default()
        };
        if !matches!(miss, Fault::Step(_)) || *target != plain || self.locator().is_none() {
            return Ok(false);
        }
        let seen = self.observer.observe().await?;
        let is_unreliable = |tree: &Tree| {
            planned.follows_misses || target.text.as_ref().is_some_and(|it| tree.misplaces(it))
        };
        Ok(seen.picture().is_some() && seen.usable_tree().is_none_or(is_unreliable))
    }

    /// Looks until a visual target shows or has gone, and gives the last sight. A look costs, so each screen gets one.
    ///
    /// A screen that `interrupts` ends the wait.
    pub async fn await_sight(
        &mut self,
        target: &Target,
        visible: bool,
        patience: Duration,
        interrupts: impl Fn(&Tree) -> bool,
    ) -> Result<Sight, Fault> {
        let (deadline, mut seen) = (Instant::now() + patience, self.observer.observe().await?);
        let mut sight = self.sight(target).await?;
        while sight.is_ok() != visible && Instant::now() < deadline {
            sleep(if target.image.is_some() {
                IMAGE_INTERVAL
            } else {
                DESCRIBED_INTERVAL
            })
            .await;
            let before = std::mem::replace(&mut seen, self.observer.observe().await?);
            if seen.tree.as_deref().is_ok_and(&interrupts) {
                break;
            }
            if before.fingerprint() != seen.fingerprint()
                || (target.image.is_some() && !before.frame.same_as(&seen.frame))
            {
                sight = self.sight(target).await?;
            }
        }
        Ok(sight)
    }

    pub async fn sight(&mut self, target: &Target) -> Result<Sight, Fault> {
        let (Some(image), confidence) = (target.image.clone(), target.confidence) else {
            let description = target.describe.as_deref().unwrap_or_default();
            return Ok(self
                .described(description)
                .await?
                .ok_or_else(|| unseen(description)));
        };
        let frame = self
            .observer
            .observe()
            .await?
            .picture()
            .ok_or_else(|| Fault::step(NO_PICTURE))?;
        let search =
            move || Template::from_base64(&image, confidence).map(|template| template.find(&frame));
        let found = tokio::task::spawn_blocking(search)
            .await
            .map_err(|error| Fault::step(error.to_string()))?;
        let Sighting { area, score } =
            found.map_err(|why| Fault::step(format!("the image {why}")))?;
        self.remarks.notes.extend(area.map(|area| {
            format!(
                "the image is at {}, with a score of {score:.2}",
                area.center()
            )
        }));
        let missed =
            || format!("the image is not on the screen: the best place has a score of {score:.2}");
        Ok(area
            .map(|area| Found {
                area,
                element: None,
            })
            .ok_or_else(missed))
    }

    /// An element with just that text wins, and no model is asked.
    async fn described(&mut self, description: &str) -> Result<Option<Found>, Fault> {
        let tree = self.observer.observe().await?.tree.ok();
        match tree.as_ref().and_then(|tree| {
            tree.find(&Target::text(description), Purpose::Check)
                .ok()
                .cloned()
        }) {
            Some(element) => Ok(Some(Found {
                area: element.bounds,
                element: Some(element).zip(tree),
            })),
            None => self.by_vision(description).await,
        }
    }

    /// One look for a target, which says why if it is not on the screen.
    pub async fn look_for(
        &mut self,
        target: &Target,
        purpose: Purpose,
    ) -> Result<Result<(), String>, Fault> {
        let in_tree = |tree: &Tree| {
            Ok(tree
                .find(target, purpose)
                .map(drop)
                .map_err(|miss| miss.to_string()))
        };
        match target.is_visual() {
            true => Ok(self.sight(target).await?.map(drop)),
            false => self.observer.watch(Duration::ZERO, in_tree).await,
        }
    }

    pub async fn shows(&mut self, target: &Target, purpose: Purpose) -> Result<bool, Fault> {
        Ok(self.look_for(target, purpose).await?.is_ok())
    }

    /// Reads what is described, or else what is inside `area`.
    pub async fn transcribe(&mut self, what: &str, area: Option<Rect>) -> Result<String, Fault> {
        let (model, _, picture) = self.show(area).await?;
        let prompt = vision::transcribing(
            picture,
            if area.is_some() {
                "what is inside the red box"
            } else {
                what
            },
        );
        let text = self
            .insist(model, ModelJob::Transcribe, prompt, |reply| {
                vision::transcribed(&reply)
            })
            .await?;
        self.remarks
            .notes
            .push("a vision model read it from the screenshot".to_owned());
        text.ok_or_else(|| Fault::step(unseen(what)))
    }

    async fn by_vision(&mut self, wanted: &str) -> Result<Option<Found>, Fault> {
        let (model, frame, picture) = self.show(None).await?;
        let (space, prompt) = (
            model.space(&picture),
            vision::locating(model, picture, wanted),
        );
        let found = self
            .insist(model, ModelJob::Locate, prompt, |reply| {
                vision::located(&reply, &space)
            })
            .await?;
        let Some(placed) = found else { return Ok(None) };
        self.remarks.notes.push(format!(
            "a vision model found it at {}",
            placed.area.center()
        ));
        self.remarks
            .notes
            .extend(placed.was_clamped.then(|| CLAMPED.to_owned()));
        self.remarks.located = self.env.journal.keep(Arc::new(frame.outlined(placed.area)));
        Ok(Some(Found {
            area: placed.area,
            element: None,
        }))
    }

    async fn show(
        &mut self,
        outline: Option<Rect>,
    ) -> Result<(&'a Model, Arc<Frame>, Arc<Picture>), Fault> {
        let blind = || {
            Fault::Step(TaskError::new(
                ErrorCode::Unsupported,
                format!("no element has that text, so {NO_VISION}"),
            ))
        };
        let model = self.locator().ok_or_else(blind)?;
        let refused = || Fault::step(NO_PICTURE);
        let frame = self
            .observer
            .observe()
            .await?
            .picture()
            .ok_or_else(refused)?;
        let shown = outline.map_or(frame.clone(), |area| Arc::new(frame.outlined(area)));
        Ok((
            model,
            frame,
            self.picture_for(model, Some(shown))
                .await?
                .ok_or_else(refused)?,
        ))
    }
}

fn unseen(what: &str) -> String {
    format!(
        "the vision model does not see {} on the screen",
        quoted(what)
    )
}
