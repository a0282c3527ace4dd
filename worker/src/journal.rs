//! Delivers a task's journal to the API: its events, and its screenshots beside them.
//!
//! An event names a screenshot only once that is on disk or in the store.

use std::{
    collections::{HashMap, VecDeque},
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

use async_trait::async_trait;
use bytes::Bytes;
use futures::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use tapfleet_agent::{Journal, Refusal};
use tapfleet_protocol::{
    EventBody, Screenshots,
    worker::{Assignment, Budget, Fence},
};
use tapfleet_screen::{Frame, Picture};
use tapfleet_video::Reel;
use tokio::time::Instant;
use tokio_util::task::TaskTracker;
use tracing::Instrument;
use uuid::Uuid;

use crate::{entries::EntrySender, lease::Lease, state::WorkerState, sync::lock};

/// This bounds the memory that a slow link can take. Further screenshots are left to the spool.
const MOST_UPLOADS: usize = 8;
/// How long the end of a task waits for its last screenshots.
const LAST_UPLOADS: Duration = Duration::from_secs(5);
/// A frame is filmed when the next look is taken, which may be a few steps later.
const RECENT_STEPS: usize = 8;

pub struct ApiJournal<'a> {
    artifacts: Artifacts,
    pub entries: EntrySender<'a>,
    screenshots: AtomicU32,
    /// The screenshots that are not known to be safe, each with whether it turns out to be.
    unsettled: Mutex<HashMap<String, Shared<BoxFuture<'static, bool>>>>,
    reel: Reel,
    /// When each intent was committed, the newest first.
    recent_steps: Mutex<VecDeque<(u32, Instant)>>,
    /// The video has it already.
    last_screenshot: Mutex<Weak<Frame>>,
}

#[derive(Clone)]
struct Artifacts {
    worker: Arc<WorkerState>,
    task: Uuid,
    fence: Fence,
    has_signed_urls: bool,
    uploads: TaskTracker,
}

impl<'a> ApiJournal<'a> {
    pub fn new(worker: &'a Arc<WorkerState>, lease: &'a Lease, assignment: &Assignment) -> Self {
        let artifacts = Artifacts {
            worker: worker.clone(),
            task: assignment.task,
            fence: lease.fence,
            has_signed_urls: assignment.signs_uploads,
            uploads: TaskTracker::new(),
        };
        Self {
            artifacts,
            entries: EntrySender::new(worker, lease, assignment.budget),
            screenshots: AtomicU32::new(1),
            unsettled: Mutex::default(),
            reel: Reel::default(),
            recent_steps: Mutex::default(),
            last_screenshot: Mutex::default(),
        }
    }

    /// A reel that cannot be sent now is dropped, and the video is made from the screenshots alone.
    pub async fn finish(&self, wants_video: bool) {
        let reel = wants_video.then(|| self.reel.to_bytes());
        if let Some(reel) = reel.filter(|bytes| !bytes.is_empty()) {
            let (artifacts, name) = (
                self.artifacts.clone(),
                format!("{}{}", Reel::PREFIX, self.artifacts.fence),
            );
            let upload = async move { artifacts.upload(&name, reel.into()).await };
            self.artifacts.uploads.spawn(upload);
        }
        self.artifacts.uploads.close();
        drop(tokio::time::timeout(LAST_UPLOADS, self.artifacts.uploads.wait()).await);
    }

    async fn leave_out_lost_screenshots(&self, event: &mut EventBody) {
        match event {
            EventBody::Result(result) => {
                let Screenshots {
                    before,
                    after,
                    located,
                } = &mut result.screenshots;
                let mut are_safe = true;
                for name in [before, after, located] {
                    are_safe &= self.settle(name).await;
                }
                let note = "a screenshot was lost: the store did not take it, and the worker's disk had no room for it";
                result.notes.extend((!are_safe).then(|| note.to_owned()));
            }
            EventBody::Diverged { screenshot, .. } => drop(self.settle(screenshot).await),
            _ => {}
        }
    }

    /// Waits until a screenshot is safe, or else takes its name away.
    async fn settle(&self, name: &mut Option<String>) -> bool {
        let Some(saving) = name
            .as_ref()
            .and_then(|name| lock(&self.unsettled).get(name).cloned())
        else {
            return true;
        };
        let is_safe = saving.await;
        match name {
            Some(name) if is_safe => drop(lock(&self.unsettled).remove(name)),
            _ => *name = None,
        }
        is_safe
    }
}

impl Artifacts {
    /// Says whether it is safe. The upload goes on beside the task, unless the disk cannot keep it meanwhile.
    async fn save(self, name: String, bytes: Bytes) -> bool {
        let file = match self.worker.spool.put(self.task, &name, bytes.clone()).await {
            Ok(file) => file,
            Err(error) => {
                let is_stored = self.upload(&name, bytes).await;
                if !is_stored {
                    tracing::warn!(
                        "{name} was lost, since it cannot wait on disk for the store: {error}"
                    );
                }
                return is_stored;
            }
        };
        if self.uploads.len() < MOST_UPLOADS {
            self.uploads.clone().spawn(async move {
                if self.upload(&name, bytes).await {
                    drop(tokio::fs::remove_file(file).await);
                }
            });
        }
        true
    }

    async fn upload(&self, name: &str, bytes: Bytes) -> bool {
        let (api, direct) = (&self.worker.api, &self.worker.direct_uploads);
        (self.has_signed_urls && direct.put(api, self.fence, name, bytes.clone()).await)
            || api.upload(self.fence, name, bytes).await.is_ok()
    }
}

#[async_trait]
impl Journal for ApiJournal<'_> {
    async fn record(&self, mut body: EventBody) -> Result<(), Refusal> {
        self.leave_out_lost_screenshots(&mut body).await;
        let step = match &body {
            EventBody::Intent(intent) => Some(intent.step),
            _ => None,
        };
        self.entries.send(body).await?;

        if let Some(step) = step {
            let mut recent = lock(&self.recent_steps);
            recent.push_front((step, Instant::now()));
            recent.truncate(RECENT_STEPS);
        }
        Ok(())
    }

    fn budget(&self) -> Budget {
        self.entries.budget()
    }

    fn keep(&self, frame: Arc<Frame>) -> Option<String> {
        let name = format!(
            "{}-{:04}.jpg",
            self.artifacts.fence,
            self.screenshots.fetch_add(1, Ordering::Relaxed)
        );
        *lock(&self.last_screenshot) = Arc::downgrade(&frame);
        let (artifacts, stored_as) = (self.artifacts.clone(), name.clone());
        let saving = async move {
            let encoding = artifacts.worker.agent.encoding;
            match tokio::task::spawn_blocking(move || Picture::encode(&frame, encoding)).await {
                Ok(Ok(picture)) => artifacts.save(stored_as, picture.bytes.into()).await,
                _ => false,
            }
        };
        let is_safe = tokio::spawn(saving.in_current_span()).map(|saved| saved.unwrap_or(false));
        lock(&self.unsettled).insert(name.clone(), is_safe.boxed().shared());
        Some(name)
    }

    fn film(&self, at: Instant, frame: Arc<Frame>) {
        let screenshot = lock(&self.last_screenshot).upgrade();
        if screenshot.is_some_and(|screenshot| screenshot.same_as(&frame)) {
            return;
        }
        let recent = lock(&self.recent_steps);
        if let Some((step, began)) = recent.iter().find(|(_, began)| *began <= at) {
            let after_ms = (at - *began).as_millis().try_into().unwrap_or(u32::MAX);
            self.reel.add(*step, after_ms, frame);
        }
    }

    async fn store(&self, name: &str, bytes: Vec<u8>) -> bool {
        let bytes = Bytes::from(bytes);
        self.artifacts.upload(name, bytes.clone()).await
            || self.artifacts.clone().save(name.to_owned(), bytes).await
    }
}
