//! The three routes that speak W3C WebDriver: Android through Appium, and an iPhone directly or through Appium.

mod android;
mod geometry;
mod ios;
mod session;

use std::{path::Path, time::Duration};

pub use android::AppiumAndroid;
use base64::{Engine, engine::general_purpose::STANDARD};
pub use ios::Ios;
use serde_json::{Value, json};
use tapfleet_driver::{DriverError, Performed};
use tapfleet_protocol::{Gesture, Size};

use self::session::Session;
use crate::{Result, device_url::Appium, is_loopback, phone::Field};

/// Appium may have to build WebDriverAgent before it opens a session.
const APPIUM_PATIENCE: Duration = Duration::from_secs(600);
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

/// The commands that are the same on all three.
impl Session {
    async fn of_appium(appium: &Appium, mut capabilities: Value, settings: Value) -> Result<Self> {
        capabilities["appium:udid"] = json!(appium.udid);
        capabilities["appium:noReset"] = json!(true);
        // The default of a minute is shorter than a slow model's answer.
        capabilities["appium:newCommandTimeout"] = json!(3_600);
        appium
            .capabilities
            .iter()
            .for_each(|(name, value)| capabilities[name] = value.clone());
        Self::open(
            &appium.base,
            "Appium",
            capabilities,
            settings,
            APPIUM_PATIENCE,
        )
        .await
    }

    async fn picture(&self) -> Result<Vec<u8>> {
        let digits = text(self.get("screenshot").await?).replace(['\r', '\n'], "");
        STANDARD
            .decode(digits)
            .map_err(|_| DriverError::Failed("the screenshot is not base64".to_owned()))
    }

    async fn size(&self) -> Result<Size> {
        let rect = self.get("window/rect").await?;
        let edge = |name: &str| rect[name].as_f64().unwrap_or(0.0).round() as u32;
        Ok(Size {
            width: edge("width"),
            height: edge("height"),
        })
    }

    async fn source(&self) -> Result<String> {
        self.get("source").await.map(text)
    }

    async fn touch(&self, gesture: &Gesture) -> Result<Performed> {
        self.post("actions", tapfleet_gesture::w3c_actions(gesture))
            .await
            .map(|_| Performed::default())
    }

    /// The id of the focused element.
    async fn active_id(&self) -> Result<String> {
        let element = self.get("element/active").await?;
        Ok(text(
            element.get(ELEMENT).unwrap_or(&element["ELEMENT"]).clone(),
        ))
    }

    /// The focused element, with what two commands say of it.
    async fn active(&self, first: &str, second: &str) -> Result<(String, String, String)> {
        let id = self.active_id().await?;
        let ask =
            async |command: &str| self.get(&format!("element/{id}/{command}")).await.map(text);
        let (first, second) = tokio::try_join!(ask(first), ask(second))?;
        Ok((id, first, second))
    }

    async fn erase(&self, field: Option<&Field>) -> Result<()> {
        let field = field.ok_or_else(|| {
            DriverError::Failed("no field has the focus: give the step a target".to_owned())
        })?;
        self.post(&format!("element/{}/clear", field.handle), json!({}))
            .await
            .map(drop)
    }

    /// One of Appium's own commands.
    async fn mobile(&self, name: &str, arguments: Value) -> Result<Value> {
        self.post(
            "execute/sync",
            json!({"script": format!("mobile: {name}"), "args": [arguments]}),
        )
        .await
    }

    /// Appium installs from its own disk.
    fn path_for_appium(&self, file: &Path) -> Result<String> {
        if is_loopback(self.host()) {
            return Ok(file.to_string_lossy().into_owned());
        }
        Err(DriverError::Unsupported(
            "Appium can install an upload only if the worker runs on its machine".to_owned(),
        ))
    }
}

fn text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// Appium and WebDriverAgent answer false if there was nothing to do.
fn noting_unless(done: &Value, note: String) -> Performed {
    Performed {
        note: (*done == false).then_some(note),
    }
}
