//! The settings of an Android phone that Appium can change without its shell feature or its own app.

use serde_json::{Value, json};
use tapfleet_driver::{Change, DriverError, Mode};

use super::{
    commands::{self, text},
    session::{Request, Session},
};
use crate::{Result, android::permissions};

/// Each request, with its opposite.
pub async fn requests(session: &Session, change: &Change) -> Result<Vec<(Request, Request)>> {
    let pair = match change {
        Change::Orientation(orientation) => commands::turning(session, *orientation).await?,
        Change::OpenNotifications => {
            let shade = |command: &str| Request::mobile("statusBar", json!({"command": command}));
            (shade("expandNotifications"), shade("collapse"))
        }
        Change::DarkMode(is_on) => {
            let night = |value: Value| {
                Request::mobile("setUiMode", json!({"mode": "night", "value": value}))
            };
            let old = night_mode(session).await?;
            (night(if *is_on { "yes" } else { "no" }.into()), night(old))
        }
        Change::AirplaneMode(is_on) => {
            let mode =
                |is_on: bool| Request::mobile("setConnectivity", json!({"airplaneMode": is_on}));
            (
                mode(*is_on),
                mode(self::is_on(session, Mode::Airplane).await?),
            )
        }
        Change::Permission {
            app,
            permission,
            granted,
        } => return granting(session, app, permission, *granted).await,
        _ => {
            let why = "Appium cannot set a clipboard or a location, or push a file: bind the phone over adb";
            return Err(DriverError::Unsupported(why.to_owned()));
        }
    };
    Ok(vec![pair])
}

pub async fn is_on(session: &Session, mode: Mode) -> Result<bool> {
    match mode {
        Mode::Airplane => {
            let states = session.mobile("getConnectivity", json!({"services": "airplaneMode"}));
            Ok(states.await?["airplaneMode"] == true)
        }
        Mode::Dark => match text(night_mode(session).await?).as_str() {
            said @ ("yes" | "no") => Ok(said == "yes"),
            said => Err(DriverError::Failed(format!(
                "dark mode is neither on nor off, but {said}"
            ))),
        },
    }
}

async fn night_mode(session: &Session) -> Result<Value> {
    session.mobile("getUiMode", json!({"mode": "night"})).await
}

async fn granting(
    session: &Session,
    app: &str,
    name: &str,
    is_granted: bool,
) -> Result<Vec<(Request, Request)>> {
    let mut asked_for = Vec::new();
    for (kind, is_granted) in [("granted", true), ("denied", false)] {
        let names = session
            .mobile("getPermissions", json!({"type": kind, "appPackage": app}))
            .await?;
        let names = names.as_array().into_iter().flatten();
        asked_for.extend(names.map(|name| (text(name.clone()), is_granted)));
    }

    let request = |permission: &str, is_granted: bool| {
        let action = if is_granted { "grant" } else { "revoke" };
        Request::mobile(
            "changePermissions",
            json!({"permissions": permission, "appPackage": app, "action": action}),
        )
    };
    let differing = permissions::named(name, app, asked_for)?
        .into_iter()
        .filter(|(_, old)| *old != is_granted);
    Ok(differing
        .map(|(it, old)| (request(&it, is_granted), request(&it, old)))
        .collect())
}
