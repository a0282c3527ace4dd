//! The commands that are the same on all three routes.

use std::path::Path;

use base64::{Engine, engine::general_purpose::STANDARD};
use chrono::{DateTime, FixedOffset};
use serde_json::{Value, json};
use tapfleet_driver::{DriverError, Performed};
use tapfleet_protocol::{Gesture, Orientation, Size};

use super::session::{Request, Session};
use crate::{
    Result, is_loopback,
    phone::{Field, time},
};

const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

pub async fn picture(session: &Session) -> Result<Vec<u8>> {
    let digits = text(session.get("screenshot").await?).replace(['\r', '\n'], "");
    STANDARD
        .decode(digits)
        .map_err(|_| DriverError::Failed("the screenshot is not base64".to_owned()))
}

/// That of the app in front.
pub async fn size(session: &Session) -> Result<Size> {
    Ok(size_in(&session.get("window/rect").await?))
}

pub fn size_in(object: &Value) -> Size {
    let edge = |name: &str| object[name].as_f64().unwrap_or(0.0).round() as u32;
    Size {
        width: edge("width"),
        height: edge("height"),
    }
}

/// The request that turns the screen, and the one that turns it back.
pub async fn turning(session: &Session, orientation: Orientation) -> Result<(Request, Request)> {
    let to = |orientation: Value| Request::post("orientation", json!({"orientation": orientation}));
    let wanted = match orientation {
        Orientation::Portrait => "PORTRAIT",
        Orientation::Landscape => "LANDSCAPE",
        _ => {
            let why = "only adb can turn a phone to landscape_right or upside_down";
            return Err(DriverError::Unsupported(why.to_owned()));
        }
    };
    Ok((to(wanted.into()), to(session.get("orientation").await?)))
}

pub async fn source(session: &Session) -> Result<String> {
    session.get("source").await.map(text)
}

pub async fn touch(session: &Session, gesture: &Gesture) -> Result<Performed> {
    session
        .post("actions", tapfleet_gesture::w3c_actions(gesture))
        .await
        .map(|_| Performed::default())
}

/// The id of the focused element.
pub async fn active_id(session: &Session) -> Result<String> {
    let element = session.get("element/active").await?;
    Ok(text(
        element.get(ELEMENT).unwrap_or(&element["ELEMENT"]).clone(),
    ))
}

/// The focused element, with what two commands say of it.
pub async fn active(
    session: &Session,
    first: &str,
    second: &str,
) -> Result<(String, String, String)> {
    let id = active_id(session).await?;
    let ask = async |command: &str| {
        session
            .get(&format!("element/{id}/{command}"))
            .await
            .map(text)
    };
    let (first, second) = tokio::try_join!(ask(first), ask(second))?;
    Ok((id, first, second))
}

pub async fn erase(session: &Session, field: Option<&Field>) -> Result<()> {
    let field = field.ok_or_else(|| {
        DriverError::Failed(
            "no field has the focus: tap one first, or give the step a target".to_owned(),
        )
    })?;
    session
        .post(&format!("element/{}/clear", field.handle), json!({}))
        .await
        .map(drop)
}

pub async fn time_by_appium(session: &Session) -> Result<Option<DateTime<FixedOffset>>> {
    let now = session.mobile("getDeviceTime", json!({})).await?;
    Ok(time::parse(&text(now)))
}

/// Appium installs from its own disk.
pub fn path_for_appium(session: &Session, file: &Path) -> Result<String> {
    if is_loopback(session.host()) {
        return Ok(file.to_string_lossy().into_owned());
    }
    Err(DriverError::Unsupported(
        "Appium can install an upload only if the worker runs on its machine".to_owned(),
    ))
}

pub fn text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// Appium and WebDriverAgent answer false if there was nothing to do.
pub fn noting_unless(done: &Value, note: String) -> Performed {
    Performed {
        note: (*done == false).then_some(note),
    }
}
