//! An iPhone: WebDriverAgent itself, or Appium's XCUITest driver, which has its own names for the same commands.

mod apps;
mod changes;
mod keyboard;

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use async_trait::async_trait;
use chrono::{DateTime, FixedOffset, Utc};
use serde_json::{Value, json};
use tapfleet_driver::{Change, DriverError, Mode, Performed, timed};
use tapfleet_protocol::{
    Button, Capability, Display, Element, Gesture, Key, Platform, Point, Rect, Size, Stroke,
    Waypoint, worker::DeviceFacts,
};
use tapfleet_screen::{Frame, Tree};
use url::Url;

use self::changes::Changes;
use super::{
    commands, local_port,
    session::{Request, Session},
    undo::Undo,
};
use crate::{
    Result,
    device_url::Appium,
    host_name,
    phone::{AppManager, AppMonitor, Keyboard, Lock, Route, Screenshot, Source, time, trees},
};

const HOME_SCREEN: &str = "com.apple.springboard";
const LOCK_SCREEN_CLOCK: &str = "lockscreen-date-view";
const KEYBOARD_LAG: Duration = Duration::from_millis(300);
/// In points.
const SHORT_SCROLL: i32 = 34;
const FIRST_CALL: &str = "a first look";

pub struct Ios {
    session: Session,
    /// Absent on the direct route.
    appium: Option<Appium>,
    facts: DeviceFacts,
    /// The screen's size in points, turned as it was at the start.
    points: Size,
    undo: Undo,
    /// WebDriverAgent learns of the lock only when that changes, so until now its "unlocked" may be wrong.
    has_been_open: AtomicBool,
    /// In this task.
    has_typed_secret: AtomicBool,
}

impl Ios {
    /// The session names no app, so that it follows whichever is in front.
    pub async fn direct(base: &Url, udid: Option<&str>, timeout: Duration) -> Result<Self> {
        let session = Session::open(base, "WebDriverAgent", json!({}), settings(), timeout).await?;
        let describing = async {
            let (status, info) = tokio::try_join!(
                session.get_outside("status"),
                session.get_outside("wda/device/info")
            )?;
            let place = format!(
                "{}:{}",
                host_name(session.host()),
                base.port_or_known_default().unwrap_or_default()
            );
            let screen = session.get("wda/screen").await;
            describe(
                &session,
                (&info, screen),
                (udid, &place),
                &status["os"]["version"],
            )
            .await
        };
        let described = timed(FIRST_CALL, timeout, describing).await;
        let (facts, points) = session.closed_on_failure(described).await?;
        Ok(Self::new(session, None, facts, points))
    }

    pub async fn through_appium(appium: &Appium, timeout: Duration) -> Result<Self> {
        let capabilities = json!({
            "platformName": "iOS", "appium:automationName": "XCUITest", "appium:wdaLocalPort": local_port::of(&appium.udid),
        });
        let session = Session::of_appium(appium, capabilities, settings()).await?;
        // That needs the phone on Appium's own USB. Of UDIDs, only a simulator's is a UUID.
        let without = || json!({"isSimulator": appium.udid.len() == 36 && appium.udid.parse::<uuid::Uuid>().is_ok()});
        let info = timed(FIRST_CALL, timeout, session.mobile("deviceInfo", json!({})))
            .await
            .unwrap_or_else(|_| without());
        let version = appium
            .capabilities
            .get("appium:platformVersion")
            .unwrap_or(&info["lockdownInfo"]["ProductVersion"]);
        let describing = async {
            let screen = session.mobile("deviceScreenInfo", json!({})).await;
            describe(&session, (&info, screen), (Some(&appium.udid), ""), version).await
        };
        let described = timed(FIRST_CALL, timeout, describing).await;
        let (mut facts, points) = session.closed_on_failure(described).await?;
        facts.capabilities.push(Capability::ManageApps);
        Ok(Self::new(session, Some(appium.clone()), facts, points))
    }

    fn new(session: Session, appium: Option<Appium>, facts: DeviceFacts, points: Size) -> Self {
        let (undo, has_been_open, has_typed_secret) = Default::default();
        Self {
            session,
            appium,
            facts,
            points,
            undo,
            has_been_open,
            has_typed_secret,
        }
    }

    /// Runs a command by its name in Appium, or by its route in WebDriverAgent, which reads if there are no arguments.
    async fn run(&self, name: &str, route: &str, arguments: Option<Value>) -> Result<Value> {
        match (&self.appium, arguments) {
            (Some(_), arguments) => {
                self.session
                    .mobile(name, arguments.unwrap_or(json!({})))
                    .await
            }
            (None, Some(arguments)) => self.session.post(route, arguments).await,
            (None, None) => self.session.get(route).await,
        }
    }

    /// Its ends are in hundredths of the screen.
    async fn swipe(&self, ends: [(u32, u32); 2]) -> Result<Performed> {
        let Size { width, height } = commands::size(&self.session).await?;
        let point = |(across, along): (u32, u32)| Point {
            x: (width * across / 100).max(1) as i32,
            y: (height * along / 100).max(1) as i32,
        };
        self.drag(ends.map(point)).await
    }

    async fn drag(&self, ends: [Point; 2]) -> Result<Performed> {
        let point = |(Point { x, y }, at_ms)| Waypoint { x, y, at_ms };
        let points = ends.into_iter().zip([0, 300]).map(point).collect();
        self.touch(&Gesture {
            button: Some(Button::Left),
            strokes: vec![Stroke { points }],
        })
        .await
    }

    async fn tree(&self) -> Result<Tree> {
        Ok(trees::parse(&commands::source(&self.session).await?)?.into_tree(|points| points))
    }

    async fn shows_lock_screen(&self) -> Result<bool> {
        let is_systems = self
            .status()
            .await?
            .front
            .is_some_and(|app| app == HOME_SCREEN);
        Ok(is_systems
            && self
                .tree()
                .await?
                .visible()
                .any(|it| it.id == LOCK_SCREEN_CLOCK))
    }

    fn changes(&self) -> Changes<'_> {
        Changes {
            session: &self.session,
            has_appium: self.appium.is_some(),
            is_simulator: self.facts.simulated,
        }
    }

    fn button(&self, name: &str) -> Request {
        self.changes()
            .request("pressButton", "wda/pressButton", json!({"name": name}))
    }

    /// WebDriverAgent does nothing for a phone that it takes to be unlocked, so its two presses are made here then.
    async fn wake(&self) -> Result<()> {
        if self.run("isLocked", "wda/locked", None).await? == true {
            return self
                .run("unlock", "wda/unlock", Some(json!({})))
                .await
                .map(drop);
        }
        for _ in 0..2 {
            if self.shows_lock_screen().await? {
                self.session.run(&self.button("home")).await?;
            }
        }
        Ok(())
    }
}

/// Above the keyboard and on no control, since on a page that does not scroll a short drag presses a button. A list's
/// own rows do scroll.
fn free_place(tree: &Tree, keyboard: Rect) -> Option<Point> {
    let rows = (keyboard.y / 3..keyboard.y).rev().step_by(8).skip(2);
    let mut places =
        rows.flat_map(|y| [keyboard.center().x, keyboard.right() - 6].map(|x| Point { x, y }));
    let is_control = |it: &&Element| it.clickable && it.role != "cell";
    places.find(|place| {
        !tree
            .visible()
            .filter(is_control)
            .any(|it| it.bounds.contains(*place))
    })
}

/// The agent waits for the screen itself. The server's own waits are ten seconds and two.
///
/// By default a tree is cut at 50 levels, which cross-platform toolkits pass. XCTest fails beyond 62.
fn settings() -> Value {
    json!({"waitForIdleTimeout": 1, "animationCoolOffTimeout": 0, "snapshotMaxDepth": 62})
}

/// Also gives the screen's size in points. `place` names a phone that tells nothing of itself.
async fn describe(
    session: &Session,
    (info, screen): (&Value, Result<Value>),
    (udid, place): (Option<&str>, &str),
    os_version: &Value,
) -> Result<(DeviceFacts, Size)> {
    // An older WebDriverAgent tells only the size of the app in front, which on an iPad may have half the screen.
    let points = match screen.map(|screen| commands::size_in(&screen["screenSize"])) {
        Ok(points) if points.width > 0 => points,
        _ => commands::size(session).await?,
    };
    let picture = commands::picture(session).await?;
    let Size { width, height } = Frame::decode(&picture)?.size();
    let size = Size {
        width: width.min(height),
        height: width.max(height),
    };
    let scale = f64::from(size.width) / f64::from(points.width.min(points.height).max(1));
    let labels = [("model", &info["model"]), ("os_version", os_version)].into_iter();
    let abilities = [
        Capability::Screenshot,
        Capability::Elements,
        Capability::Pointer,
        Capability::Keyboard,
    ];
    // It is all that WebDriverAgent knows, and installing that anew may change it.
    let vendors_id = info["uuid"].as_str().filter(|id| *id != "unknown");
    let other_id = vendors_id.filter(|id| udid.is_some_and(|udid| udid != *id));
    let own = [
        Capability::Apps,
        Capability::Links,
        Capability::MultiTouch,
        Capability::PhoneSettings,
    ];
    let facts = DeviceFacts {
        hardware_id: format!("ios:{}", udid.or(vendors_id).unwrap_or(place)),
        other_id: other_id.map(|id| format!("ios:{id}")),
        simulated: info["isSimulator"] == true,
        displays: vec![Display::sole(size, scale)],
        capabilities: [abilities, own].concat(),
        labels: labels
            .filter_map(|(name, value)| Some((name.to_owned(), value.as_str()?.to_owned())))
            .collect(),
        ..DeviceFacts::new(Platform::Ios)
    };
    Ok((facts, points))
}

#[async_trait]
impl Route for Ios {
    fn keyboard(&self) -> &dyn Keyboard {
        self
    }

    fn apps(&self) -> &dyn AppManager {
        self
    }

    fn monitor(&self) -> &dyn AppMonitor {
        self
    }

    async fn identify(&self) -> Result<DeviceFacts> {
        commands::size(&self.session)
            .await
            .map(|_| self.facts.clone())
    }

    async fn screenshot(&self) -> Result<Screenshot> {
        Ok(Screenshot::Scaled(
            commands::picture(&self.session).await?,
            self.points,
        ))
    }

    /// With `visible`, slow as that is. Without it, the page under a modal one would seem to show.
    async fn source(&self) -> Result<Source> {
        commands::source(&self.session).await.map(Source::of)
    }

    async fn touch(&self, gesture: &Gesture) -> Result<Performed> {
        commands::touch(&self.session, gesture).await
    }

    async fn press(&self, keys: &[Key]) -> Result<Performed> {
        let button = async |name: &str| self.session.run(&self.button(name)).await.map(drop);
        match keys {
            [Key::Back] => {
                self.swipe([(0, 50), (80, 50)]).await?;
                return Ok(Performed::noting(
                    "an iPhone has no back key, so this was a swipe from the left edge",
                ));
            }
            [Key::Wake] => self.wake().await,
            [Key::Home] => button("home").await,
            [Key::VolumeUp] => button("volumeUp").await,
            [Key::VolumeDown] => button("volumeDown").await,
            [Key::Enter] => self.write("\n", None).await,
            [Key::Tab] => self.write("\t", None).await,
            [Key::Backspace] => self.write("\u{8}", None).await,
            [Key::Character(character)] => self.write(&character.to_string(), None).await,
            _ => Err(DriverError::Unsupported(
                "an iPhone has home, back, the volume keys, enter, tab, backspace and characters"
                    .into(),
            )),
        }
        .map(|()| Performed::default())
    }

    async fn lock(&self) -> Result<Lock> {
        let is_locked = self.run("isLocked", "wda/locked", None).await? == true
            || (!self.has_been_open.load(Ordering::Relaxed) && self.shows_lock_screen().await?);
        self.has_been_open.fetch_or(!is_locked, Ordering::Relaxed);
        Ok(if is_locked { Lock::Untried } else { Lock::Open })
    }

    /// Many pages hide it as they begin to scroll. Its own Done or Return may submit the form, so no key is pressed.
    async fn hide_keyboard(&self) -> Result<bool> {
        let tree = self.tree().await?;
        let Some(keyboard) = tree.keyboard() else {
            return Ok(false);
        };
        let why = "the page has no free place to scroll from: tap what closes the keyboard there, or press enter";
        let start =
            free_place(&tree, keyboard.bounds).ok_or(DriverError::Failed(why.to_owned()))?;
        self.drag([
            start,
            Point {
                y: start.y - SHORT_SCROLL,
                ..start
            },
        ])
        .await?;
        for _ in 0..3 {
            if self.tree().await?.keyboard().is_none() {
                return Ok(true);
            }
            tokio::time::sleep(KEYBOARD_LAG).await;
        }
        let why = "this page keeps its keyboard open when it scrolls: tap what closes it there, or press enter";
        Err(DriverError::Failed(why.to_owned()))
    }

    async fn change(&self, change: &Change) -> Result<()> {
        if *change == Change::OpenNotifications {
            self.undo.note(self.button("home"));
            return self.swipe([(25, 0), (25, 70)]).await.map(drop);
        }
        let (request, opposite) = self.changes().requests(change).await?;
        self.undo.send(&self.session, request, opposite).await
    }

    async fn time(&self) -> Result<Option<DateTime<FixedOffset>>> {
        if self.appium.is_some() {
            return commands::time_by_appium(&self.session).await;
        }
        let info = self.session.get_outside("wda/device/info").await?;
        let zone = info["timeZone"].as_str();
        Ok(zone.and_then(|zone| time::in_zone(Utc::now(), zone)))
    }

    async fn is_on(&self, mode: Mode) -> Result<bool> {
        match mode {
            Mode::Dark => self.changes().is_dark().await,
            Mode::Airplane => Err(DriverError::Unsupported(
                "an iPhone does not tell its airplane mode".to_owned(),
            )),
        }
    }

    async fn let_go(&self) -> Result<()> {
        self.session.until_lifted().await;
        Ok(())
    }

    async fn clean(&self) -> Result<()> {
        self.has_typed_secret.store(false, Ordering::Relaxed);
        self.let_go().await?;
        self.undo.run(&self.session).await
    }

    async fn close(&self) {
        self.session.close().await;
    }
}
