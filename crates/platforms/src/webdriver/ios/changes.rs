//! The settings of an iPhone that WebDriverAgent can change, by itself or for Appium.

use base64::{Engine, engine::general_purpose::STANDARD};
use reqwest::Method;
use serde_json::{Value, json};
use tapfleet_driver::{Change, DriverError};
use tapfleet_protocol::Location;

use crate::{
    Result,
    webdriver::{
        commands,
        session::{Request, Session},
    },
};

pub struct Changes<'a> {
    pub session: &'a Session,
    pub has_appium: bool,
    pub is_simulator: bool,
}

impl Changes<'_> {
    /// The request, and its opposite.
    pub async fn requests(&self, change: &Change) -> Result<(Request, Request)> {
        let unsupported = |why: &str| Err(DriverError::Unsupported(why.to_owned()));
        match change {
            Change::Orientation(orientation) => commands::turning(self.session, *orientation).await,
            Change::DarkMode(is_on) => self.appearance(if *is_on { "dark" } else { "light" }).await,
            Change::Location(location) => Ok(self.location(*location)),
            Change::Clipboard(text) if self.is_simulator => self.clipboard(text).await,
            Change::Clipboard(_) => {
                unsupported("an iPhone lets only the app in front use its clipboard")
            }
            _ => unsupported(
                "an iPhone lets no tool set airplane mode or a permission, or push a file",
            ),
        }
    }

    pub async fn is_dark(&self) -> Result<bool> {
        let style = match self.has_appium {
            true => self.session.mobile("getAppearance", json!({})).await?["style"].take(),
            false => self.session.get("wda/device/info").await?["userInterfaceStyle"].take(),
        };
        Ok(style == "dark")
    }

    async fn appearance(&self, style: &str) -> Result<(Request, Request)> {
        let was_dark = self.is_dark().await?;
        let request = |style: &str| match self.has_appium {
            true => Request::mobile("setAppearance", json!({"style": style})),
            false => Request::post("/wda/device/appearance", json!({"name": style})),
        };
        Ok((
            request(style),
            request(if was_dark { "dark" } else { "light" }),
        ))
    }

    fn location(
        &self,
        Location {
            latitude,
            longitude,
        }: Location,
    ) -> (Request, Request) {
        let place = json!({"latitude": latitude, "longitude": longitude});
        let set = self.request("setSimulatedLocation", "wda/simulatedLocation", place);
        let mut reset = self.request("resetSimulatedLocation", "wda/simulatedLocation", json!({}));
        if !self.has_appium {
            reset.method = Method::DELETE;
        }
        (set, reset)
    }

    async fn clipboard(&self, text: &str) -> Result<(Request, Request)> {
        let kind = json!({"contentType": "plaintext"});
        let old = self
            .session
            .run(&self.request("getClipboard", "wda/getPasteboard", kind))
            .await?;
        let request = |content: Value| {
            self.request(
                "setClipboard",
                "wda/setPasteboard",
                json!({"content": content, "contentType": "plaintext"}),
            )
        };
        Ok((request(STANDARD.encode(text).into()), request(old)))
    }

    pub fn request(&self, name: &str, route: &'static str, arguments: Value) -> Request {
        match self.has_appium {
            true => Request::mobile(name, arguments),
            false => Request::post(route, arguments),
        }
    }
}
