//! An iPhone: WebDriverAgent itself, or Appium's XCUITest driver, which has its own names for the same commands.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use async_trait::async_trait;
use serde_json::{Value, json};
use tapfleet_driver::{DriverError, Performed, timed};
use tapfleet_protocol::{
    Button, Capability, Display, Gesture, Key, Platform, Point, Size, Stroke, Waypoint,
    worker::DeviceFacts,
};
use tapfleet_screen::Frame;
use url::Url;

use super::{
    commands::{self, noting_unless, text},
    geometry::Geometry,
    session::Session,
};
use crate::{
    Result,
    device_url::Appium,
    host_name,
    phone::{
        AppCommand, AppManager, AppMonitor, AppState, Field, Keyboard, Lock, Route, Status, trees,
    },
};

const IN_FRONT: u64 = 4;
const FIRST_CALL: &str = "a first look";

pub struct Ios {
    session: Session,
    /// Absent on the direct route.
    appium: Option<Appium>,
    facts: DeviceFacts,
    geometry: Geometry,
    /// In this task.
    has_typed_secret: AtomicBool,
}

impl Ios {
    /// The session names no app, so that it follows whichever is in front.
    pub async fn direct(base: &Url, timeout: Duration) -> Result<Self> {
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
            describe(&session, &info, &place, &status["os"]["version"]).await
        };
        let facts = session
            .closed_on_failure(timed(FIRST_CALL, timeout, describing).await)
            .await?;
        Ok(Self {
            session,
            appium: None,
            facts,
            geometry: Geometry::default(),
            has_typed_secret: false.into(),
        })
    }

    pub async fn through_appium(appium: &Appium, timeout: Duration) -> Result<Self> {
        let capabilities = json!({"platformName": "iOS", "appium:automationName": "XCUITest"});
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
        let described = timed(
            FIRST_CALL,
            timeout,
            describe(&session, &info, &appium.udid, version),
        )
        .await;
        let mut facts = session.closed_on_failure(described).await?;
        facts.capabilities.push(Capability::ManageApps);
        Ok(Self {
            session,
            appium: Some(appium.clone()),
            facts,
            geometry: Geometry::default(),
            has_typed_secret: false.into(),
        })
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

    /// Appium logs an attribute's value whole, however its request is marked, but only the start of the source.
    async fn focused_in_source(&self) -> Result<Field> {
        let handle = commands::active_id(&self.session).await?;
        let ask = async |command: &str| {
            self.session
                .get(&format!("element/{handle}/{command}"))
                .await
        };
        let (rect, source) = tokio::try_join!(ask("rect"), commands::source(&self.session))?;
        let middle = |start: &str, length: &str| {
            Some((rect[start].as_f64()? + rect[length].as_f64()? / 2.0) as i32)
        };
        let middle = middle("x", "width")
            .zip(middle("y", "height"))
            .map(|(x, y)| Point { x, y });
        let tree = trees::parse(&source)?.into_tree(|points| points);
        let field = tree
            .visible()
            .filter(|it| it.editable && middle.is_some_and(|at| it.bounds.contains(at)))
            .last();
        let field = field.ok_or_else(|| {
            DriverError::Failed("the focused field is not in the tree".to_owned())
        })?;
        let held = if field.password {
            text(ask("attribute/value").await?)
        } else {
            field.value.clone()
        };
        Ok(Field {
            handle,
            text: held,
            is_password: field.password,
        })
    }

    async fn through_appium_only(&self, name: &str, arguments: Value) -> Result<Value> {
        let unable = "WebDriverAgent cannot install, remove or clear apps: bind the phone through Appium for that";
        self.appium
            .as_ref()
            .ok_or_else(|| DriverError::Unsupported(unable.to_owned()))?;
        self.session.mobile(name, arguments).await
    }

    async fn swipe_back(&self) -> Result<Performed> {
        let Size { width, height } = commands::size(&self.session).await?;
        let y = (height / 2) as i32;
        let points = vec![
            Waypoint { x: 1, y, at_ms: 0 },
            Waypoint {
                x: (width / 5 * 4) as i32,
                y,
                at_ms: 300,
            },
        ];
        self.touch(&Gesture {
            button: Some(Button::Left),
            strokes: vec![Stroke { points }],
        })
        .await?;
        Ok(Performed::noting(
            "an iPhone has no back key, so this was a swipe from the left edge",
        ))
    }
}

/// The agent waits for the screen itself. The server's own waits are ten seconds and two.
fn settings() -> Value {
    json!({"waitForIdleTimeout": 1, "animationCoolOffTimeout": 0})
}

/// The scale comes from a picture and the window, since not every WebDriverAgent reports it.
async fn describe(
    session: &Session,
    info: &Value,
    fallback_id: &str,
    os_version: &Value,
) -> Result<DeviceFacts> {
    let (picture, points) = tokio::try_join!(commands::picture(session), commands::size(session))?;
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
    Ok(DeviceFacts {
        hardware_id: format!(
            "ios:{}",
            info["uuid"]
                .as_str()
                .filter(|id| *id != "unknown")
                .unwrap_or(fallback_id)
        ),
        simulated: info["isSimulator"] == true,
        displays: vec![Display::sole(size, scale)],
        capabilities: [&abilities[..], &[Capability::Apps, Capability::Links]].concat(),
        labels: labels
            .filter_map(|(name, value)| Some((name.to_owned(), value.as_str()?.to_owned())))
            .collect(),
        ..DeviceFacts::new(Platform::Ios)
    })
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

    async fn screenshot(&self) -> Result<(Option<Vec<u8>>, Size)> {
        let picture = commands::picture(&self.session).await?;
        let size = self
            .geometry
            .of(Some(&picture), commands::size(&self.session))
            .await?;
        Ok((Some(picture), size))
    }

    async fn source(&self) -> Result<String> {
        commands::source(&self.session).await
    }

    async fn touch(&self, gesture: &Gesture) -> Result<Performed> {
        commands::touch(&self.session, gesture).await
    }

    async fn press(&self, keys: &[Key]) -> Result<Performed> {
        let button = async |name: &str| {
            self.run(
                "pressButton",
                "wda/pressButton",
                Some(json!({"name": name})),
            )
            .await
            .map(drop)
        };
        match keys {
            [Key::Back] => return self.swipe_back().await,
            [Key::Wake] => self
                .run("unlock", "wda/unlock", Some(json!({})))
                .await
                .map(drop),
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
        Ok(if self.run("isLocked", "wda/locked", None).await? == true {
            Lock::Untried
        } else {
            Lock::Open
        })
    }

    async fn clean(&self) -> Result<()> {
        self.has_typed_secret.store(false, Ordering::Relaxed);
        self.session.until_lifted().await;
        Ok(())
    }

    async fn close(&self) {
        self.session.close().await;
    }
}

#[async_trait]
impl Keyboard for Ios {
    async fn focused(&self) -> Result<Option<Field>> {
        if self.appium.is_some() && self.has_typed_secret.load(Ordering::Relaxed) {
            return self.focused_in_source().await.map(Some);
        }
        let (handle, text, kind) =
            commands::active(&self.session, "attribute/value", "attribute/type").await?;
        Ok(Some(Field {
            handle,
            text,
            is_password: kind.ends_with("SecureTextField"),
        }))
    }

    async fn write(&self, text: &str, _: Option<&Field>) -> Result<()> {
        let route = if self.appium.is_some() {
            "keys"
        } else {
            "wda/keys"
        };
        self.session
            .post(route, json!({"value": [text]}))
            .await
            .map(drop)
    }

    async fn write_secret(&self, text: &str, field: Option<&Field>) -> Result<()> {
        self.has_typed_secret.store(true, Ordering::Relaxed);
        self.write(text, field).await
    }

    async fn erase(&self, field: Option<&Field>) -> Result<()> {
        commands::erase(&self.session, field).await
    }
}

#[async_trait]
impl AppManager for Ios {
    /// Only Appium can list them, and only for a phone on its own USB.
    async fn installed(&self) -> Result<Option<Vec<String>>> {
        let list = async |kind: &str| {
            self.through_appium_only("listApps", json!({"applicationType": kind}))
                .await
        };
        match tokio::try_join!(list("User"), list("System")) {
            Ok((Value::Object(own), Value::Object(system))) => Ok(Some(
                own.into_iter().chain(system).map(|(id, _)| id).collect(),
            )),
            Err(lost @ DriverError::Lost(_)) => Err(lost),
            _ => Ok(None),
        }
    }

    async fn command(&self, command: AppCommand<'_>) -> Result<Performed> {
        let id = |app: &str| json!({"bundleId": app});
        match command {
            AppCommand::Launch(app) => {
                self.run("launchApp", "wda/apps/launch", Some(id(app)))
                    .await?
            }
            AppCommand::Open(url) => {
                self.run("deepLink", "url", Some(json!({"url": url})))
                    .await?
            }
            AppCommand::Terminate(app) => {
                let was_running = self
                    .run("terminateApp", "wda/apps/terminate", Some(id(app)))
                    .await?;
                return Ok(noting_unless(
                    &was_running,
                    format!("{app} was not running"),
                ));
            }
            AppCommand::ClearData(app) => self.through_appium_only("clearApp", id(app)).await?,
            AppCommand::Uninstall(app) => {
                match self.through_appium_only("removeApp", id(app)).await? {
                    Value::Bool(false) => {
                        return Err(DriverError::Failed(format!(
                            "Appium could not remove {app}; its log says why"
                        )));
                    }
                    removed => removed,
                }
            }
            AppCommand::Install(ipa) => {
                let app = if self.appium.is_some() {
                    commands::path_for_appium(&self.session, ipa)?
                } else {
                    String::new()
                };
                self.through_appium_only("installApp", json!({"app": app}))
                    .await?
            }
        };
        Ok(Performed::default())
    }
}

#[async_trait]
impl AppMonitor for Ios {
    async fn status(&self) -> Result<Status> {
        let front =
            text(self.run("activeAppInfo", "wda/activeAppInfo", None).await?["bundleId"].clone());
        Ok(Status {
            front: Some(front).filter(|id| !id.is_empty()),
            ..Status::default()
        })
    }

    async fn app_state(&self, app: &str) -> Result<AppState> {
        Ok(
            match self
                .run(
                    "queryAppState",
                    "wda/apps/state",
                    Some(json!({"bundleId": app})),
                )
                .await?
                .as_u64()
            {
                Some(1) => AppState::Gone,
                Some(IN_FRONT) => AppState::Covered,
                _ => AppState::Running,
            },
        )
    }
}
