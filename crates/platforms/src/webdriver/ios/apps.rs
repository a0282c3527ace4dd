//! Starts, ends and installs an iPhone's apps, and tells which is in front.

use async_trait::async_trait;
use serde_json::{Value, json};
use tapfleet_driver::{DriverError, Performed};

use super::Ios;
use crate::{
    Result,
    phone::{AppCommand, AppManager, AppMonitor, AppState, Status},
    webdriver::commands::{self, noting_unless, text},
};

const IN_FRONT: u64 = 4;

/// A name with a dash before it reaches the app's user defaults. A boolean's name stays as it is, as in Maestro.
fn argument((name, value): (&String, &Value)) -> [String; 2] {
    let dash = if value.is_boolean() || name.starts_with('-') {
        ""
    } else {
        "-"
    };
    let text = value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned);
    [format!("{dash}{name}"), text]
}

impl Ios {
    async fn through_appium_only(&self, name: &str, arguments: Value) -> Result<Value> {
        let unable = "WebDriverAgent cannot install, remove or clear apps: bind the phone through Appium for that";
        self.appium
            .as_ref()
            .ok_or_else(|| DriverError::Unsupported(unable.to_owned()))?;
        self.session.mobile(name, arguments).await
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
            AppCommand::Launch(app, arguments) => {
                let mut launch = id(app);
                if !arguments.is_empty() {
                    launch["arguments"] = arguments.iter().flat_map(argument).collect();
                }
                self.run("launchApp", "wda/apps/launch", Some(launch))
                    .await?
            }
            AppCommand::ClearKeychain if self.appium.is_some() && self.facts.simulated => {
                self.session.mobile("clearKeychains", json!({})).await?
            }
            AppCommand::ClearKeychain => {
                let why = "only Appium can clear a keychain, and only a simulator's";
                return Err(DriverError::Unsupported(why.to_owned()));
            }
            AppCommand::Open(url) | AppCommand::Browse(url) => {
                self.run("deepLink", "url", Some(json!({"url": url})))
                    .await?
            }
            AppCommand::Terminate(app) | AppCommand::Evict(app) => {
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
