//! The tools that only look. Their points are pixels of the image that `gui_screenshot` returns.

use serde_json::{Value, json};
use tapfleet_protocol::{
    AppList, Device, DeviceQuery, Element, ElementList, ElementQuery, ImageSearch, Point,
    PointerPosition, Rect, ScreenshotQuery,
    worker::{PictureSizes, Subject},
};
use tapfleet_screen::Encoding;

use super::call::{Call, Reply};
use crate::{
    error::Result,
    service::{devices, holds, inspection},
};

impl Call<'_> {
    pub async fn screenshot(&self) -> Result<Reply> {
        let device = self.device().await?;
        self.with_screenshot(self.hold_to_look(&device).await?.into(), &device)
            .await
    }

    pub async fn with_screenshot(&self, reply: Reply, device: &str) -> Result<Reply> {
        let (sizes, jpeg) = inspection::picture(
            self.api,
            self.scope(),
            device,
            Subject::Screenshot(query(self.arguments.display)),
        )
        .await?;
        let sizes = json!({"image_size": sizes.image, "logical_size": sizes.logical, "physical_size": sizes.physical});
        Ok(Reply {
            jpeg: Some(jpeg),
            ..reply.with(sizes)
        })
    }

    /// They are read anew each time, since a phone may have been turned.
    pub async fn sizes(&self, device: &str, display: Option<u32>) -> Result<PictureSizes> {
        Ok(inspection::picture(
            self.api,
            self.scope(),
            device,
            Subject::Sizes(query(display)),
        )
        .await?
        .0)
    }

    pub async fn cursor_position(&self) -> Result<Reply> {
        let device = self.device().await?;
        let PointerPosition {
            display,
            point: Point { x, y },
            global,
        } = inspection::read(self.api, self.scope(), &device, Subject::Pointer).await?;
        let Rect { x, y, .. } = in_image(
            Rect {
                x,
                y,
                width: 1,
                height: 1,
            },
            self.sizes(&device, Some(display)).await?,
        );
        Ok(json!({"device": device, "display": display, "x": x, "y": y, "global": global}).into())
    }

    pub async fn list_displays(&self) -> Result<Reply> {
        let device = devices::get(self.api, self.scope(), &self.device().await?).await?;
        Ok(json!({"device": device.name, "displays": device.displays}).into())
    }

    pub async fn find_image(&self, timeout_ms: Option<u32>) -> Result<Reply> {
        let (device, arguments) = (self.device().await?, &self.arguments);
        let held = self.hold_to_look(&device).await?;
        let search = ImageSearch {
            image: arguments.image.clone(),
            confidence: arguments.confidence,
            timeout_ms,
            display: arguments.display,
        };
        let found = tokio::select! {
            found = inspection::find_image(self.api, self.scope(), &device, search) => found?,
            error = self.keep_holding(&held) => return Err(error),
        };
        let sizes = self.sizes(&device, arguments.display).await?;
        let region = found.region.map(|region| in_image(region, sizes));
        let advice = region
            .is_none()
            .then_some("it is not on the screen: look again, or lower the confidence");
        let facts = json!({"found": region.is_some(), "region": region, "score": found.score, "elapsed_ms": found.elapsed_ms, "advice": advice});
        let reply = Reply::from(held)
            .with(facts)
            .with(json!(region.map(Rect::center)));
        Ok(Reply {
            is_error: region.is_none() && timeout_ms.is_some(),
            ..reply
        })
    }

    /// A long wait is not idleness.
    async fn keep_holding(&self, held: &Value) -> crate::error::Error {
        let Ok(task) = serde_json::from_value(held["task_id"].clone()) else {
            return std::future::pending().await;
        };
        loop {
            tokio::time::sleep(self.api.manual_idle / 3).await;
            if let Err(error) = holds::touch(self.api, self.scope(), task).await {
                return error;
            }
        }
    }

    pub async fn list_devices(&self) -> Result<Reply> {
        let page = devices::list(
            self.api,
            self.scope(),
            DeviceQuery {
                limit: Some(1_000),
                ..DeviceQuery::default()
            },
        )
        .await?;
        let brief = |Device {
                         name,
                         platform,
                         labels,
                         status,
                         reason,
                         task_id,
                         ..
                     }: Device| {
            let all = json!({"name": name, "platform": platform, "labels": labels, "status": status, "reason": reason, "task_id": task_id});
            Reply::default().with(all).facts
        };
        Ok(json!({"devices": page.items.into_iter().map(brief).collect::<Value>()}).into())
    }

    pub async fn list_elements(&self) -> Result<Reply> {
        let (device, arguments) = (self.device().await?, &self.arguments);
        let held = self.hold_to_look(&device).await?;
        let query = ElementQuery {
            display: arguments.display,
            keyword: arguments.keyword.clone(),
            filter: arguments.filter,
            targets: None,
        };
        let (list, sizes) = tokio::try_join!(
            inspection::read::<ElementList>(
                self.api,
                self.scope(),
                &device,
                Subject::Elements(query)
            ),
            self.sizes(&device, arguments.display)
        )?;
        let mut reply = Reply::from(held)
            .with(json!({"observation_id": list.observation_id, "unusable": list.unusable}));
        reply.facts["elements"] = list
            .items
            .iter()
            .map(|element| brief(element, sizes))
            .collect();
        Ok(reply)
    }

    pub async fn list_apps(&self) -> Result<Reply> {
        let device = self.device().await?;
        let apps: AppList =
            inspection::read(self.api, self.scope(), &device, Subject::Apps).await?;
        Ok(json!({"device": device, "apps": apps.items, "complete": apps.complete}).into())
    }
}

fn query(display: Option<u32>) -> ScreenshotQuery {
    ScreenshotQuery {
        display,
        max_edge: Some(Encoding::AGENT_EDGE),
        ..ScreenshotQuery::default()
    }
}

fn in_image(area: Rect, sizes: PictureSizes) -> Rect {
    area.scaled(sizes.physical, sizes.image)
}

/// Without what is empty or usual, since every word is billed.
fn brief(element: &Element, sizes: PictureSizes) -> Value {
    let Element {
        number,
        role,
        text,
        value,
        description,
        id,
        checked,
        ..
    } = element;
    let said = json!({
        "element": number, "role": role, "text": text, "value": value, "description": description, "id": id, "checked": checked,
        "disabled": (!element.enabled).then_some(true), "focused": element.focused.then_some(true),
    });
    Reply::from(json!(in_image(element.bounds, sizes).center()))
        .with(said)
        .facts
}
