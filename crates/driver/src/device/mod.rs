//! A driver with the rules that hold on every platform: each call has a timeout, one look runs at a time, and what is
//! seen says where its secrets are.

mod observing;
mod shared;

use std::{path::Path, sync::Arc, time::Duration};

use chrono::{DateTime, FixedOffset};
use tapfleet_ocr::{Reader, Tesseract};
use tapfleet_protocol::{Element, Point, Secret, wire_name, worker::DeviceFacts};
use tapfleet_screen::{Frame, PictureError, Table, Tree};

use self::shared::Shared;
use crate::{
    Alertness, Checkup, Conventions, Crashed, Damage, Driver, DriverError, Finding, Front, Input,
    Level, Performed, Privacy, Rows, Subject, live_view::LiveView,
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

    /// It waits for as long as the screen is still. A fault is left for the next capture to report.
    pub async fn await_damage(&self) -> Damage {
        let damage = self.driver.await_damage(self.display).await;
        damage.unwrap_or(Damage::Unknown)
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
        timed("cleaning up", self.timeout, self.driver.clean()).await?;
        self.reveal_if_blank();
        Ok(())
    }

    /// Leaves nothing of one team's for the next, on the device or in what is remembered of it.
    pub async fn wipe(&self, kept_apps: &[String]) -> Result<(), DriverError> {
        timed("a wipe", self.timeout * 15, self.driver.wipe(kept_apps)).await?;
        self.clean().await?;
        self.privacy.forget_all();
        self.live_view.forget_lists();
        self.live_view.forget_screen();
        Ok(())
    }

    /// For a device that has been cleaned, and not used since.
    pub fn reveal_if_blank(&self) {
        if self.driver.is_blank_when_clean() {
            self.reveal();
        }
    }

    /// Takes it that no secret is showing, unless the task under way has typed one. Says whether it has done so.
    pub fn reveal(&self) -> bool {
        let is_revealed = self.privacy.forget_exposure();
        self.live_view.forget_screen();
        is_revealed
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
