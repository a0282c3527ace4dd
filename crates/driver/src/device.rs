//! A driver with the rules that hold on every platform: each call has a timeout, one look runs at a time, and what is
//! seen says where its secrets are.

use std::{
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use chrono::{DateTime, FixedOffset};
use tapfleet_ocr::{OcrError, Reader, Tesseract};
use tapfleet_protocol::{Element, Point, Secret, wire_name, worker::DeviceFacts};
use tapfleet_screen::{Frame, Observation, PictureError, Table, Tree};
use tokio::sync::Mutex;
use uuid::Uuid;

use crate::{
    Alertness, Checkup, Conventions, Crashed, Driver, DriverError, Finding, Front, Input, Level,
    Performed, Privacy, Rows, Subject, live_view::LiveView,
};

/// Typing key by key on a slow phone.
const TIME_A_CHARACTER: Duration = Duration::from_millis(200);
/// Over adb each character of a secret is a command, which up to Android 11 starts a Java process.
const TIME_A_SECRET_CHARACTER: Duration = Duration::from_secs(2);
const CLOSING: Duration = Duration::from_secs(5);

/// One display of a device. Its clones and its other displays share one driver.
#[derive(Clone)]
pub struct Device {
    driver: Arc<dyn Driver>,
    display: u32,
    /// For one plain call. Longer work gets a multiple of it.
    timeout: Duration,
    frame: Arc<Shared<Frame>>,
    tree: Arc<Shared<Tree>>,
    live_view: Arc<LiveView>,
    ocr: Option<Arc<Reader>>,
    pub privacy: Privacy,
}

impl Device {
    pub fn new(driver: Arc<dyn Driver>, timeout: Duration) -> Self {
        let (frame, tree, live_view, privacy) = Default::default();
        Self {
            driver,
            display: 0,
            timeout,
            frame,
            tree,
            live_view,
            ocr: None,
            privacy,
        }
    }

    #[must_use]
    pub fn on(&self, display: u32) -> Self {
        Self {
            display,
            ..self.clone()
        }
    }

    pub fn display(&self) -> u32 {
        self.display
    }

    /// Takes over what an earlier connection to the device knew of its secrets.
    #[must_use]
    pub fn with_privacy(self, privacy: Privacy) -> Self {
        Self { privacy, ..self }
    }

    /// Lets it read the text that its trees lack.
    #[must_use]
    pub fn with_ocr(self, engine: Option<Tesseract>) -> Self {
        let ocr = engine.map(|engine| Arc::new(Reader::new(engine)));
        Self { ocr, ..self }
    }

    pub fn has_ocr(&self) -> bool {
        self.ocr.is_some()
    }

    pub async fn check(&self) -> Result<DeviceFacts, DriverError> {
        timed("a check", self.timeout, self.driver.check()).await
    }

    pub fn conventions(&self, facts: &DeviceFacts) -> Conventions {
        self.driver.conventions(facts)
    }

    pub async fn self_check(&self) -> Checkup {
        let facts = match self.check().await {
            Ok(facts) => facts,
            Err(error) => return Checkup::unreachable(error),
        };
        let described: Vec<String> = [wire_name(&facts.platform)]
            .into_iter()
            .chain(facts.labels.values().cloned())
            .collect();
        let screen = match self.frame().await {
            // Only a task can leave that screen.
            Ok(frame) if frame.is_refused() => {
                Finding::new(Subject::Screen, Level::Warning, PictureError::Refused)
            }
            frame => Finding::of(Subject::Screen, frame.map(|frame| frame.size())),
        };
        let own = timed("its self-check", self.timeout * 3, async {
            Ok(self.driver.diagnose().await)
        })
        .await;
        let own =
            own.unwrap_or_else(|hung| vec![Finding::new(Subject::Tree, Level::Failure, hung)]);
        let common = [
            Finding::new(Subject::Connection, Level::Ok, described.join(", ")),
            screen,
        ];
        self.frame.forget();
        self.live_view.forget_screen();
        Checkup {
            facts: Some(facts),
            findings: common.into_iter().chain(own).collect(),
        }
    }

    /// A capture changes nothing, so one that fails or hangs is tried once more.
    pub async fn frame(&self) -> Result<Arc<Frame>, DriverError> {
        let capture = || timed("a capture", self.timeout, self.driver.capture(self.display));
        let twice = async {
            match capture().await {
                Err(DriverError::Lost(_) | DriverError::Failed(_)) => capture().await,
                settled => settled,
            }
        };
        self.frame.get(self.display, twice).await
    }

    async fn tree(&self) -> Result<Arc<Tree>, DriverError> {
        let limit = self.timeout * 2;
        // A hung application can stall its tree while the device is well, so this timeout does not lose the device.
        let stalled = |_| {
            Err(DriverError::Failed(format!(
                "the element tree took over {} s",
                limit.as_secs()
            )))
        };
        self.tree
            .get(self.display, async {
                tokio::time::timeout(limit, self.driver.elements(self.display))
                    .await
                    .unwrap_or_else(stalled)
            })
            .await
    }

    /// The frame and the tree, fetched in parallel. A screen without a tree can still be looked at.
    pub async fn observe(&self) -> Result<Observation, DriverError> {
        if self.privacy.is_exposed() {
            return self.complete(self.frame().await?).await;
        }
        let (frame, tree) = tokio::join!(self.frame(), self.tree());
        let seen = self.with_redaction(frame?, tree).await?;
        Ok(self.with_drawn_secrets_hidden(seen).await)
    }

    /// The same look with the text that OCR finds where the tree says nothing. Absent if there is no such place.
    pub async fn read_pixels(&self, seen: &Observation) -> Result<Option<Observation>, OcrError> {
        let (tree, screen) = (seen.tree.clone().unwrap_or_default(), seen.frame.size());
        if !tree.has_blind_spots(screen) || seen.frame.is_black() {
            return Ok(None);
        }
        let (reader, told) = (self.ocr.as_ref().ok_or(OcrError::Off)?, tree.clone());
        let reading = reader.read(seen.frame.clone(), move |at| told.is_blind_at(at, screen));
        let (privacy, display, hidden) = (self.privacy.clone(), self.display, seen.hidden.clone());
        let covering = async move {
            let mut tree = Arc::unwrap_or_clone(tree).with_drawn(reading.await?);
            let cover = move || (privacy.cover_drawn(display, &mut tree, hidden), tree);
            let covered = tokio::task::spawn_blocking(cover).await;
            covered.map_err(|error| OcrError::Failed(error.to_string()))
        };
        let slow = |_| OcrError::Failed(format!("it took over {} s", self.timeout.as_secs()));
        let (hidden, tree) = tokio::time::timeout(self.timeout, Box::pin(covering))
            .await
            .map_err(slow)??;

        // A screen of which no word was read is as unknown as before.
        let has_words = tree.drawn().any(|element| !element.text.is_empty());
        Ok(Some(Observation {
            frame: seen.frame.clone(),
            tree: match &seen.tree {
                Err(why) if !has_words => Err(why.clone()),
                _ => Ok(Arc::new(tree)),
            },
            hidden,
        }))
    }

    /// The same for a list that is to leave the worker. What a withheld picture says is withheld too.
    pub async fn with_drawn_text(&self, seen: Observation) -> Observation {
        if seen.hidden.is_none() {
            return seen;
        }
        let read = self.read_pixels(&seen).await;
        read.ok().flatten().unwrap_or(seen)
    }

    /// Its tree stays the platform's. Only its picture changes.
    async fn with_drawn_secrets_hidden(&self, seen: Observation) -> Observation {
        if !self.privacy.has_secrets() {
            return seen;
        }
        let hidden = match self.read_pixels(&seen).await {
            Ok(Some(read)) => read.hidden,
            Err(OcrError::Failed(_)) if self.privacy.is_exposed() => None,
            _ => return seen,
        };
        Observation { hidden, ..seen }
    }

    /// For a live view, which looks many times a second: the tree is read only when the screen has changed.
    pub async fn observe_again(&self) -> Result<Observation, DriverError> {
        let frame = self.frame().await?;
        if let Some(same) = self
            .live_view
            .last_seen(self.display)
            .filter(|seen| seen.frame.same_as(&frame))
        {
            return Ok(same);
        }
        self.complete(frame)
            .await
            .inspect(|seen| self.live_view.see(self.display, seen))
    }

    /// Keeps a tree whose numbers a caller has been given, and gives the id that they come back with.
    pub fn list(&self, tree: Arc<Tree>) -> Uuid {
        self.live_view.list(tree)
    }

    pub fn listed(&self, id: Uuid) -> Option<Arc<Tree>> {
        self.live_view.listed(id)
    }

    /// Adds the tree to a frame that was captured just now.
    pub async fn complete(&self, frame: Arc<Frame>) -> Result<Observation, DriverError> {
        // A tree without the secret ends its exposure, and the frame may be from before it went.
        let (was_exposed, mut tree) = (self.privacy.is_exposed(), self.tree().await);
        // A mask in a secret's old place would hide nothing.
        if let Some(lag) = tree
            .as_ref()
            .ok()
            .and_then(|tree| tree.lag())
            .filter(|_| was_exposed)
        {
            tokio::time::sleep(lag).await;
            tree = self.tree().await;
        }
        let mut seen = self.with_redaction(frame, tree).await?;
        if was_exposed && seen.usable_tree().is_none() {
            seen.hidden = None;
        }
        let mut seen = self.with_drawn_secrets_hidden(seen).await;
        if (was_exposed || self.privacy.is_exposed())
            && let Some(hidden) = &mut seen.hidden
        {
            // Whatever moved while the tree was read may not be where the tree says.
            hidden.extend(
                self.frame()
                    .await?
                    .difference(&seen.frame, seen.frame.size().into()),
            );
        }
        Ok(seen)
    }

    /// Whether a look waits by itself for a tree that lags, as it does while a secret may be showing.
    pub fn waits_out_lag(&self) -> bool {
        self.privacy.is_exposed()
    }

    /// A frame whose tree is not worth waiting for. Nothing says what it shows, so it gives no picture.
    pub fn without_tree(&self, frame: Arc<Frame>, why: String) -> Observation {
        Observation {
            frame,
            tree: Err(why),
            hidden: None,
        }
    }

    async fn with_redaction(
        &self,
        frame: Arc<Frame>,
        tree: Result<Arc<Tree>, DriverError>,
    ) -> Result<Observation, DriverError> {
        match tree.map(Arc::unwrap_or_clone) {
            Ok(mut tree) => {
                let cover = self.privacy.cover(self.display, &mut tree);
                if cover.has_news {
                    self.privacy.suspect(self.sole_app().await);
                }
                Ok(Observation {
                    frame,
                    tree: Ok(Arc::new(tree)),
                    hidden: cover.hidden,
                })
            }
            Err(lost @ DriverError::Lost(_)) => Err(lost),
            Err(error) => {
                let app = if self.privacy.has_suspects() {
                    self.sole_app().await
                } else {
                    None
                };
                let hidden = (!self.privacy.may_show(self.display, app.as_deref())).then(Vec::new);
                Ok(Observation {
                    frame,
                    tree: Err(self.privacy.redact(&error.to_string())),
                    hidden,
                })
            }
        }
    }

    /// The app that is all that the screen shows, if one is known to be.
    async fn sole_app(&self) -> Option<String> {
        self.front()
            .await
            .ok()?
            .filter(|front| front.fills_screen)
            .map(|front| front.id)
    }

    pub async fn front(&self) -> Result<Option<Front>, DriverError> {
        timed(
            "a look for the app in front",
            self.timeout,
            self.driver.front(),
        )
        .await
    }

    pub async fn time(&self) -> Result<Option<DateTime<FixedOffset>>, DriverError> {
        timed("a look at the clock", self.timeout, self.driver.time()).await
    }

    pub async fn is_in_password(&self) -> Result<Option<bool>, DriverError> {
        timed(
            "a look for the focus",
            self.timeout * 2,
            self.driver.is_in_password(),
        )
        .await
    }

    pub async fn is_on(&self, mode: crate::Mode) -> Result<bool, DriverError> {
        timed("a look at a setting", self.timeout, self.driver.is_on(mode)).await
    }

    /// Notes that a secret is about to be typed, so that this can be saved before it is.
    pub async fn expect_secret(&self) {
        self.privacy.expose(self.display);
        self.live_view.forget_screen();
        self.privacy.suspect(self.sole_app().await);
    }

    pub async fn perform(&self, input: &Input) -> Result<Performed, DriverError> {
        let limit = match input {
            Input::Pointer(gesture) => {
                self.timeout + Duration::from_millis(gesture.duration_ms().into())
            }
            Input::Wheel { .. } | Input::Keys(_) => self.timeout,
            Input::Text(text) => {
                self.timeout * 5 + TIME_A_CHARACTER * text.len().min(10_000) as u32
            }
            Input::Secret(Secret(text)) => {
                self.timeout * 5 + TIME_A_SECRET_CHARACTER * text.len().min(4_000) as u32
            }
            Input::Install(_) | Input::Replace(_) => self.timeout * 15,
            _ => self.timeout * 5,
        };
        if let Input::Secret(text) = input {
            self.privacy.note_typed(self.display, text);
        }
        timed("input", limit, self.driver.perform(self.display, input)).await
    }

    pub async fn element_at(&self, point: Point) -> Result<Option<Element>, DriverError> {
        timed(
            "a look at a point",
            self.timeout,
            self.driver.element_at(self.display, point),
        )
        .await
    }

    pub async fn rows(&self, of: &Element, which: Rows) -> Result<Option<Table>, DriverError> {
        timed(
            "a look at a table",
            self.timeout * 5,
            self.driver.rows(self.display, of, which),
        )
        .await
    }

    pub async fn download_to(&self, folder: &Path) -> Result<(), DriverError> {
        timed(
            "a change of the download folder",
            self.timeout,
            self.driver.download_to(folder),
        )
        .await
    }

    pub async fn is_asked_by_app_under_test(&self) -> Result<bool, DriverError> {
        timed(
            "a look for the app that asks",
            self.timeout,
            self.driver.is_asked_by_app_under_test(),
        )
        .await
    }

    pub async fn pointer(&self) -> Result<Point, DriverError> {
        timed(
            "a look for the pointer",
            self.timeout,
            self.driver.pointer(),
        )
        .await
    }

    pub async fn begin(&self) -> Result<Alertness, DriverError> {
        // The task may have brought secrets that the last look knew nothing of.
        self.live_view.forget_screen();
        timed("a task's start", self.timeout, self.driver.begin()).await
    }

    pub async fn crash(&self) -> Result<Option<Crashed>, DriverError> {
        timed("a look for crashes", self.timeout * 2, self.driver.crash()).await
    }

    pub async fn clean(&self) -> Result<(), DriverError> {
        // An idle device should not hold megabytes of its last task's screen.
        self.frame.forget();
        self.tree.forget();
        timed("cleaning up", self.timeout, self.driver.clean()).await
    }

    pub async fn let_go(&self) -> Result<(), DriverError> {
        timed("cleaning up", self.timeout, self.driver.let_go()).await
    }

    pub async fn close(&self) {
        drop(tokio::time::timeout(CLOSING, self.driver.close()).await);
    }
}

/// A call that outlasts its limit loses the device.
pub async fn timed<T>(
    what: &str,
    limit: Duration,
    call: impl Future<Output = Result<T, DriverError>>,
) -> Result<T, DriverError> {
    let hung = |_| {
        DriverError::Lost(format!(
            "the device did not answer {what} within {} s: check its connection, or restart it",
            limit.as_secs()
        ))
    };
    tokio::time::timeout(limit, call).await.map_err(hung)?
}

/// One fetch at a time. Callers that queue up share the next one, so none gets a result older than its request.
struct Shared<T>(Mutex<Option<(Instant, u32, Arc<T>)>>);

impl<T> Default for Shared<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T> Shared<T> {
    async fn get(
        &self,
        display: u32,
        fetch: impl Future<Output = Result<T, DriverError>>,
    ) -> Result<Arc<T>, DriverError> {
        let asked = Instant::now();
        let mut last = self.0.lock().await;
        if let Some((.., value)) = last
            .as_ref()
            .filter(|(began, of, _)| *began > asked && *of == display)
        {
            return Ok(value.clone());
        }
        let began = Instant::now();
        let value = Arc::new(fetch.await?);
        *last = Some((began, display, value.clone()));
        Ok(value)
    }

    fn forget(&self) {
        if let Ok(mut last) = self.0.try_lock() {
            *last = None;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use tapfleet_protocol::{Platform, Size};
    use tapfleet_screen::Node;

    use super::*;

    /// A web page that shows a secret in its first capture and its first tree, and is blank from then on.
    #[derive(Default)]
    struct Fleeting {
        captures: AtomicU32,
        trees: AtomicU32,
    }

    const PAGE: Size = Size {
        width: 100,
        height: 100,
    };

    #[async_trait::async_trait]
    impl Driver for Fleeting {
        async fn check(&self) -> Result<DeviceFacts, DriverError> {
            Ok(DeviceFacts::new(Platform::Linux))
        }

        async fn capture(&self, _: u32) -> Result<Frame, DriverError> {
            let shade = if self.captures.fetch_add(1, Ordering::Relaxed) == 0 {
                0
            } else {
                255
            };
            Ok(Frame::from_bgrx(
                PAGE,
                PAGE,
                vec![shade; Frame::byte_length(PAGE)?],
            )?)
        }

        async fn elements(&self, _: u32) -> Result<Tree, DriverError> {
            let text = if self.trees.fetch_add(1, Ordering::Relaxed) == 0 {
                "4711"
            } else {
                "Welcome"
            }
            .to_owned();
            let element = Element {
                role: "document".into(),
                text,
                clickable: true,
                bounds: PAGE.into(),
                ..Element::default()
            };
            Ok(Tree::new(
                vec![
                    Node {
                        element,
                        children: vec![]
                    };
                    5
                ],
                PAGE,
            ))
        }

        async fn perform(&self, _: u32, _: &Input) -> Result<Performed, DriverError> {
            Ok(Performed::default())
        }

        async fn clean(&self) -> Result<(), DriverError> {
            Ok(())
        }
    }

    #[tokio::test]
    async fn a_secret_that_goes_while_the_tree_is_awaited_is_masked_in_the_earlier_frame() {
        let (device, pin) = (
            Device::new(Arc::new(Fleeting::default()), CLOSING),
            Secret("4711".into()),
        );
        device.privacy.conceal("pin", &pin);
        device.perform(&Input::Secret(pin)).await.unwrap();
        device.privacy.end_task();
        assert_eq!(
            device.observe().await.unwrap().hidden,
            Some(vec![PAGE.into()])
        );
    }

    #[tokio::test]
    async fn callers_that_queue_up_share_a_fetch_that_began_after_they_asked() {
        let (shared, fetches) = (Shared::default(), AtomicU32::new(0));
        let get = || {
            shared.get(0, async {
                tokio::task::yield_now().await;
                Ok(fetches.fetch_add(1, Ordering::Relaxed))
            })
        };
        let (first, second, third) = tokio::join!(biased; get(), get(), get());
        assert_eq!(
            [first, second, third].map(|fetched| *fetched.unwrap()),
            [0, 1, 1]
        );
        assert_eq!(*get().await.unwrap(), 2);
    }
}
