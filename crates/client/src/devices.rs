//! `/v1/devices`.

use bytes::Bytes;
use reqwest::Method;
use tapfleet_protocol::{
    AppList, Device, DevicePatch, DeviceQuery, ElementList, ElementQuery, NewReservation, Page,
    ScreenshotQuery,
};

use crate::{Client, Error, Result, all_pages, bytes_of, fetch, send};

pub struct Screenshot {
    pub bytes: Bytes,
    /// Device pixels for each pixel of the picture.
    pub scale: f64,
}

impl Client {
    #[doc(hidden)]
    pub async fn devices(&self, query: &DeviceQuery) -> Result<Page<Device>> {
        fetch(self.request(Method::GET, &["v1", "devices"]).query(query)).await
    }

    /// Every page of [`Client::devices`].
    pub async fn all_devices(&self) -> Result<Vec<Device>> {
        all_pages(async |cursor| {
            self.devices(&DeviceQuery {
                cursor,
                limit: Some(1_000),
                ..DeviceQuery::default()
            })
            .await
        })
        .await
    }

    pub async fn device(&self, name: &str) -> Result<Device> {
        fetch(self.request(Method::GET, &["v1", "devices", name])).await
    }

    #[doc(hidden)]
    pub async fn update_device(&self, name: &str, patch: &DevicePatch) -> Result<Device> {
        fetch(
            self.request(Method::PATCH, &["v1", "devices", name])
                .json(patch),
        )
        .await
    }

    #[doc(hidden)]
    pub async fn reserve_device(&self, name: &str, new: NewReservation) -> Result<Device> {
        fetch(
            self.request(Method::PUT, &["v1", "devices", name, "reservation"])
                .json(&new),
        )
        .await
    }

    #[doc(hidden)]
    pub async fn end_reservation(&self, name: &str) -> Result<()> {
        send(self.request(Method::DELETE, &["v1", "devices", name, "reservation"]))
            .await
            .map(drop)
    }

    pub async fn drain_device(&self, name: &str) -> Result<Device> {
        fetch(self.request(Method::POST, &["v1", "devices", name, "drain"])).await
    }

    pub async fn resume_device(&self, name: &str) -> Result<Device> {
        fetch(self.request(Method::POST, &["v1", "devices", name, "resume"])).await
    }

    pub async fn reveal_device(&self, name: &str) -> Result<()> {
        send(self.request(Method::POST, &["v1", "devices", name, "reveal"]))
            .await
            .map(drop)
    }

    pub async fn remove_device(&self, name: &str) -> Result<()> {
        send(self.request(Method::DELETE, &["v1", "devices", name]))
            .await
            .map(drop)
    }

    #[doc(hidden)]
    pub async fn screenshot(&self, name: &str, query: ScreenshotQuery) -> Result<Screenshot> {
        let response = send(
            self.request(Method::GET, &["v1", "devices", name, "screenshot"])
                .query(&query),
        )
        .await?;
        let scale = response
            .headers()
            .get("tapfleet-scale")
            .and_then(|scale| scale.to_str().ok()?.parse().ok());
        let scale =
            scale.ok_or_else(|| Error::Unreadable("the screenshot has no scale".to_owned()))?;
        Ok(Screenshot {
            scale,
            bytes: bytes_of(response).await?,
        })
    }

    #[doc(hidden)]
    pub async fn device_apps(&self, name: &str) -> Result<AppList> {
        fetch(self.request(Method::GET, &["v1", "devices", name, "apps"])).await
    }

    #[doc(hidden)]
    pub async fn elements(&self, name: &str, query: &ElementQuery) -> Result<ElementList> {
        fetch(
            self.request(Method::GET, &["v1", "devices", name, "elements"])
                .query(query),
        )
        .await
    }
}
