//! Looks at the device: no more often than needed, and for no longer than the screen takes to come to rest.

use std::{sync::Arc, time::Duration};

use tapfleet_driver::{Device, DriverError};
use tapfleet_screen::{Frame, Observation, Tree};
use tokio::time::{Instant, sleep};

use crate::fault::Fault;

/// How long what was seen stands for the screen.
const FRESH: Duration = Duration::from_millis(250);
/// How long an application is given to show any reaction to input.
const REACTION: Duration = Duration::from_millis(500);
/// How long a screen that has reacted must stay the same.
const QUIET: Duration = Duration::from_millis(120);
const FRAME_INTERVAL: Duration = Duration::from_millis(20);
const TREE_INTERVAL: Duration = Duration::from_millis(100);

pub struct Eyes<'a> {
    device: &'a Device,
    last: Option<Seen>,
}

struct Seen {
    at: Instant,
    frame: Arc<Frame>,
    tree: Option<Result<Arc<Tree>, String>>,
}

pub struct Settled {
    pub changed: bool,
    /// False if the screen was still moving when the time was up.
    pub at_rest: bool,
}

impl<'a> Eyes<'a> {
    pub fn new(device: &'a Device) -> Self {
        Self { device, last: None }
    }

    /// The newest frame that was seen, however old.
    pub fn last_frame(&self) -> Option<Arc<Frame>> {
        self.last.as_ref().map(|seen| seen.frame.clone()).filter(|frame| !frame.is_refused())
    }

    pub async fn frame(&mut self) -> Result<Arc<Frame>, Fault> {
        match self.fresh() {
            Some(seen) => Ok(seen.frame.clone()),
            None => self.capture().await,
        }
    }

    pub async fn observe(&mut self) -> Result<Observation, Fault> {
        match self.fresh() {
            None => self.observe_anew().await,
            Some(Seen { frame, tree: Some(tree), .. }) => Ok(Observation { frame: frame.clone(), tree: tree.clone() }),
            Some(Seen { frame, .. }) => {
                let tree = match self.device.tree().await {
                    Err(DriverError::Lost(why)) => return Err(Fault::Lost(why)),
                    tree => tree.map_err(|error| error.to_string()),
                };
                Ok(self.remember(Observation { frame: frame.clone(), tree }))
            }
        }
    }

    /// Looks again and again until `find` succeeds, and gives its last failure when `patience` runs out.
    pub async fn watch<T>(&mut self, patience: Duration, find: impl Fn(&Tree) -> Result<T, Fault>) -> Result<T, Fault> {
        let deadline = Instant::now() + patience;
        let mut observation = self.observe().await?;
        loop {
            let unreadable = |why: &String| Fault::step(format!("the screen's elements cannot be read: {why}"));
            let found = observation.tree.as_ref().map_err(unreadable).and_then(|tree| find(tree));
            if found.is_ok() || Instant::now() >= deadline {
                return found;
            }
            sleep(TREE_INTERVAL).await;
            observation = self.observe_anew().await?;
        }
    }

    /// Waits until the screen has reacted to input and stopped changing.
    pub async fn settle(&mut self, before: Arc<Frame>, limit: Duration) -> Result<Settled, Fault> {
        let began = Instant::now();
        let (mut previous, mut changed, mut rests_at) = (before.clone(), false, began + REACTION);
        loop {
            let asked = Instant::now();
            let frame = self.capture().await?;
            if !frame.same_as(&previous) {
                (previous, changed, rests_at) = (frame, true, Instant::now() + QUIET);
            }
            if asked >= rests_at || began.elapsed() >= limit {
                // A ripple or a glow at the end of a list comes and goes, and is no change.
                return Ok(Settled { changed: !previous.same_as(&before), at_rest: asked >= rests_at || !changed });
            }
            sleep(FRAME_INTERVAL).await;
        }
    }

    /// Makes the next look a new one, however recent the last.
    pub fn distrust(&mut self) {
        self.last.iter_mut().for_each(|seen| seen.at -= FRESH);
    }

    fn fresh(&self) -> Option<&Seen> {
        self.last.as_ref().filter(|seen| seen.at.elapsed() < FRESH)
    }

    async fn capture(&mut self) -> Result<Arc<Frame>, Fault> {
        let frame = self.device.frame().await?;
        self.last = Some(Seen { at: Instant::now(), frame: frame.clone(), tree: None });
        Ok(frame)
    }

    pub async fn observe_anew(&mut self) -> Result<Observation, Fault> {
        let observation = self.device.observe().await?;
        Ok(self.remember(observation))
    }

    fn remember(&mut self, observation: Observation) -> Observation {
        let Observation { frame, tree } = observation.clone();
        self.last = Some(Seen { at: Instant::now(), frame, tree: Some(tree) });
        observation
    }
}
