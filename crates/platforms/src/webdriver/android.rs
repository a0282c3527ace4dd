//! An Android phone through Appium's UiAutomator2 driver. Nothing here needs Appium's `adb_shell` feature.

use std::sync::Mutex;

use async_trait::async_trait;
use chrono::{DateTime, FixedOffset};
use serde_json::{Value, json};
use tapfleet_driver::{Change, DriverError, Performed};
use tapfleet_protocol::{Gesture, Key, Size, worker::DeviceFacts};

use super::{
    android_changes,
    commands::{self, noting_unless, text},
    geometry::Geometry,
    session::Session,
    undo::Undo,
};
use crate::{
    AdbServer, Result,
    adb::own_serial,
    android::{self, Identity, LAUNCH_FLAGS, LAUNCHER, MAIN, VIEW, keys, logcat, quoted},
    device_url::Appium,
    is_loopback, lock,
    phone::{
        AppCommand, AppManager, AppMonitor, AppState, Field, InputMethod, Keyboard, Lock, Route,
        Screenshot, Source, Status, trees,
    },
};

/// The older half of a longer log is dropped.
const MOST_LOG_BYTES: usize = 8 << 20;

pub struct AppiumAndroid {
    session: Session,
    udid: String,
    hardware_id: String,
    geometry: Geometry,
    log: Mutex<Log>,
    undo: Undo,
}

/// Appium gives each line once.
#[derive(Default)]
struct Log {
    mark: String,
    text: String,
}

impl AppiumAndroid {
    pub async fn open(appium: &Appium) -> Result<Self> {
        // Some makers let adb write no settings, and Appium's attempt at one would fail the session.
        let capabilities = json!({
            "platformName": "Android", "appium:automationName": "UiAutomator2", "appium:ignoreHiddenApiPolicyError": true,
        });
        // The agent waits for the screen itself. The server's own wait is ten seconds on any animation.
        let settings = json!({"waitForIdleTimeout": 500, "enableMultiWindows": true});
        let session = Session::of_appium(appium, capabilities, settings).await?;
        let hardware_id = match hardware_id(appium, session.host()).await {
            Ok(hardware_id) => hardware_id,
            Err(unknown) => {
                session.close().await;
                return Err(unknown);
            }
        };
        Ok(Self {
            session,
            udid: appium.udid.clone(),
            hardware_id,
            log: Mutex::default(),
            undo: Undo::default(),
            geometry: Geometry::default(),
        })
    }

    /// Appium hands these to the phone's shell unquoted, and its `deepLink` escapes only `&`.
    async fn start(&self, mut intent: Value, field: &str, value: &str) -> Result<Performed> {
        (intent["wait"], intent[field]) = (json!(true), json!(quoted(value)));
        android::check_started(&text(self.session.mobile("startActivity", intent).await?))
            .map(|()| Performed::default())
    }

    async fn activate(&self, app: &str) -> Result<Performed> {
        self.session
            .mobile("activateApp", json!({"appId": app}))
            .await?;
        let activity = text(self.session.mobile("getCurrentActivity", json!({})).await?);
        let is_debug = android::is_debug_activity(activity.strip_prefix(app).unwrap_or(&activity));
        Ok(Performed {
            note: is_debug
                .then(|| format!("Appium started {activity}: launch package/activity for another")),
        })
    }
}

/// The same as the adb route gives. Appium does not tell the serial of a phone that it reaches by an address.
async fn hardware_id(appium: &Appium, host: &str) -> Result<String> {
    let port = appium
        .capabilities
        .get("appium:adbPort")
        .and_then(Value::as_u64)
        .unwrap_or(5037);
    let adb: AdbServer = format!("{host}:{port}")
        .parse()
        .map_err(DriverError::Lost)?;
    let is_address = appium.udid.contains([':', '.']);
    let unknown = || {
        DriverError::Lost(format!(
            "the address {0} does not say which phone it is, so it could get two tasks at once: \
             add &serial= to its URL, with what `adb -s {0} shell getprop ro.serialno` prints",
            appium.udid
        ))
    };
    let own_serial = match &appium.serial {
        Some(serial) => serial.clone(),
        None if !is_address => String::new(),
        None if is_loopback(host) => own_serial(&adb, &appium.udid).await.ok_or_else(unknown)?,
        None => return Err(unknown()),
    };
    Ok(adb.identity(&appium.udid, &own_serial))
}

#[async_trait]
impl Route for AppiumAndroid {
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
        let info = self.session.mobile("deviceInfo", json!({})).await?;
        let [model, os_version, size] =
            ["model", "platformVersion", "realDisplaySize"].map(|name| text(info[name].clone()));
        let Size { width, height } = android::size(&size).unwrap_or_default();
        let simulated = self.udid.starts_with("emulator-")
            || ["sdk_", "Simulated"]
                .iter()
                .any(|start| model.starts_with(start));
        let size = Size {
            width: width.min(height),
            height: width.max(height),
        };
        Ok(Identity {
            hardware_id: self.hardware_id.clone(),
            model,
            os_version,
            size,
            simulated,
            has_multi_touch: true,
        }
        .into())
    }

    /// The window's own size leaves the system's bars out on some phones.
    async fn screenshot(&self) -> Result<Screenshot> {
        let picture = match commands::picture(&self.session).await {
            Err(DriverError::Failed(why)) if why.contains("'secure' flag") => None,
            picture => Some(picture?),
        };
        let ask = async {
            let info = self.session.mobile("deviceInfo", json!({})).await?;
            Ok(info["realDisplaySize"]
                .as_str()
                .and_then(android::size)
                .unwrap_or_default())
        };
        let size = self.geometry.of(picture.as_deref(), ask).await?;
        Ok(picture.map_or(Screenshot::Refused(size), |picture| {
            Screenshot::Scaled(picture, size)
        }))
    }

    async fn source(&self) -> Result<Source> {
        commands::source(&self.session).await.map(Source::of)
    }

    async fn input_method(&self) -> Result<InputMethod> {
        Ok(InputMethod {
            is_shown: self.session.mobile("isKeyboardShown", json!({})).await? == true,
            ..InputMethod::default()
        })
    }

    async fn touch(&self, gesture: &Gesture) -> Result<Performed> {
        commands::touch(&self.session, gesture).await
    }

    async fn press(&self, keys: &[Key]) -> Result<Performed> {
        let (name, arguments) = match keys {
            [Key::Wake] => ("unlock", json!({})),
            _ => (
                "pressKey",
                json!({"keycode": keys::codes(keys)?.last(), "metastate": keys::meta_state(keys)}),
            ),
        };
        self.session
            .mobile(name, arguments)
            .await
            .map(|_| Performed::default())
    }

    async fn lock(&self) -> Result<Lock> {
        Ok(
            if self.session.mobile("isLocked", json!({})).await? == true {
                Lock::Untried
            } else {
                Lock::Open
            },
        )
    }

    async fn change(&self, change: &Change) -> Result<()> {
        if *change == Change::AirplaneMode(true) {
            android::check_airplane_mode(&self.udid, self.identify().await?.simulated)?;
        }
        for (request, opposite) in android_changes::requests(&self.session, change).await? {
            self.undo.send(&self.session, request, opposite).await?;
        }
        Ok(())
    }

    async fn time(&self) -> Result<Option<DateTime<FixedOffset>>> {
        commands::time_by_appium(&self.session).await
    }

    async fn is_on(&self, mode: tapfleet_driver::Mode) -> Result<bool> {
        android_changes::is_on(&self.session, mode).await
    }

    async fn let_go(&self) -> Result<()> {
        self.session.until_lifted().await;
        Ok(())
    }

    async fn clean(&self) -> Result<()> {
        self.let_go().await?;
        self.undo.run(&self.session).await
    }

    async fn close(&self) {
        self.session.close().await;
    }
}

#[async_trait]
impl Keyboard for AppiumAndroid {
    async fn focused(&self) -> Result<Option<Field>> {
        let (handle, text, password) =
            commands::active(&self.session, "text", "attribute/password").await?;
        // Any view may have the focus, even a list.
        let class = self
            .session
            .get(&format!("element/{handle}/attribute/className"))
            .await?;
        let is_field = class.as_str().is_some_and(trees::is_field_class);
        Ok(is_field.then(|| Field {
            handle,
            text,
            is_password: password == "true",
        }))
    }

    async fn write(&self, text: &str, field: Option<&Field>) -> Result<()> {
        // The server writes the old text and the new in one piece, and of a password it can read only the dots.
        if field.is_some_and(|field| field.is_password && field.text.contains('•')) {
            let why = "Appium cannot add to a password: use set, or give the step clear: true";
            return Err(DriverError::Unsupported(why.to_owned()));
        }
        // The server takes a backslash and an n at the end for Enter.
        let (most, last) = text.split_at(text.len() - usize::from(text.ends_with("\\n")));
        for part in [most, last].into_iter().filter(|part| !part.is_empty()) {
            self.session.post("keys", json!({"value": [part]})).await?;
        }
        Ok(())
    }

    async fn erase(&self, field: Option<&Field>) -> Result<()> {
        commands::erase(&self.session, field).await
    }
}

#[async_trait]
impl AppManager for AppiumAndroid {
    async fn installed(&self) -> Result<Option<Vec<String>>> {
        match self.session.mobile("listApps", json!({})).await {
            Ok(Value::Object(apps)) => Ok(Some(apps.into_iter().map(|(id, _)| id).collect())),
            Ok(_) | Err(DriverError::Unsupported(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    async fn command(&self, command: AppCommand<'_>) -> Result<Performed> {
        let on =
            async |name: &str, app: &str| self.session.mobile(name, json!({"appId": app})).await;
        match command {
            AppCommand::Launch(app, arguments) if arguments.is_empty() && !app.contains('/') => {
                self.activate(app).await
            }
            AppCommand::Launch(app, arguments) => {
                let mut intent =
                    json!({"action": MAIN, "categories": LAUNCHER, "flags": LAUNCH_FLAGS});
                if !arguments.is_empty() {
                    intent["extras"] = json!(android::extras(arguments));
                }
                let unnamed = "Appium needs package/activity to launch an app with arguments";
                match app.contains('/') {
                    true => self.start(intent, "component", app).await,
                    false => Err(DriverError::Unsupported(unnamed.to_owned())),
                }
            }
            AppCommand::Browse(url) => {
                let mut intent = json!({"action": VIEW});
                for browser in android::BROWSERS.into_iter().rev() {
                    if on("isAppInstalled", browser).await? == true {
                        intent["package"] = browser.into();
                    }
                }
                self.start(intent, "uri", url).await
            }
            AppCommand::Evict(_) => Err(DriverError::Unsupported(
                "Appium cannot evict an app: bind the phone over adb".to_owned(),
            )),
            AppCommand::ClearKeychain => {
                Err(DriverError::Unsupported(android::NO_KEYCHAIN.to_owned()))
            }
            AppCommand::Open(url) => self.start(json!({"action": VIEW}), "uri", url).await,
            AppCommand::Terminate(app) => {
                // By default it gives an app half a second to end.
                let ended = self
                    .session
                    .mobile("terminateApp", json!({"appId": app, "timeout": 15_000}))
                    .await?;
                Ok(noting_unless(&ended, format!("{app} was not running")))
            }
            AppCommand::ClearData(app) => on("clearApp", app).await.map(|_| Performed::default()),
            AppCommand::Uninstall(app) => match on("removeApp", app).await? == false {
                true if on("isAppInstalled", app).await? == true => Err(DriverError::Failed(
                    format!("the phone would not remove {app}"),
                )),
                was_absent => Ok(Performed {
                    note: was_absent.then(|| format!("{app} was not installed")),
                }),
            },
            AppCommand::Install(apk) => {
                let arguments = json!({"appPath": commands::path_for_appium(&self.session, apk)?, "allowTestPackages": true, "timeout": 300_000});
                self.session
                    .mobile("installApp", arguments)
                    .await
                    .map(|_| Performed::default())
            }
        }
    }
}

#[async_trait]
impl AppMonitor for AppiumAndroid {
    async fn mark_log(&self) -> Result<()> {
        let mark = text(
            self.session
                .mobile("getDeviceTime", json!({"format": "MM-DD HH:mm:ss"}))
                .await?,
        );
        *lock(&self.log) = Log {
            mark,
            text: String::new(),
        };
        Ok(())
    }

    async fn log(&self) -> Result<Option<String>> {
        let entries = match self.session.post("se/log", json!({"type": "logcat"})).await {
            // The session's capabilities may have turned the log off.
            Err(DriverError::Failed(_) | DriverError::Unsupported(_)) => return Ok(None),
            entries => entries?,
        };
        let Log { mark, text } = &mut *lock(&self.log);
        let lines = entries
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|entry| entry["message"].as_str());
        text.extend(
            lines
                .filter(|line| logcat::is_since(line, mark))
                .flat_map(|line| [line, "\n"]),
        );
        if text.len() > MOST_LOG_BYTES {
            text.drain(..text.floor_char_boundary(text.len() / 2));
        }
        Ok(Some(text.clone()))
    }

    async fn status(&self) -> Result<Status> {
        let (errors, front) = tokio::try_join!(
            self.log(),
            self.session.mobile("getCurrentPackage", json!({}))
        )?;
        Ok(Status {
            errors: errors.unwrap_or_default(),
            front: front.as_str().map(str::to_owned),
            ..Status::default()
        })
    }

    async fn app_state(&self, app: &str) -> Result<AppState> {
        let state = self
            .session
            .mobile("queryAppState", json!({"appId": app}))
            .await?;
        Ok(if state.as_u64() <= Some(1) {
            AppState::Gone
        } else {
            AppState::Running
        })
    }
}
