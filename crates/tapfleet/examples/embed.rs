//! A fleet inside a program, with a driver of its own: a lamp whose screen has one switch.
//!
//! Run it with `cargo run --example embed`. It needs `postgres` and `redis-server` installed.

#![allow(clippy::print_stdout)]

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use tapfleet::{
    Fleet,
    api::{TaskRequest, TaskStatus, WaitQuery},
    driver::{
        Capability, DeviceFacts, Display, Driver, DriverError, Element, Frame, Input, Node,
        Performed, Platform, Rect, Size, Tree, async_trait,
    },
};

const SCREEN: Size = Size {
    width: 200,
    height: 100,
};
const SWITCH: Rect = Rect {
    x: 120,
    y: 30,
    width: 60,
    height: 40,
};

struct Lamp {
    is_on: Arc<AtomicBool>,
}

#[async_trait]
impl Driver for Lamp {
    async fn check(&self) -> Result<DeviceFacts, DriverError> {
        Ok(DeviceFacts {
            hardware_id: format!("lamp-{}", std::process::id()),
            simulated: true,
            displays: vec![Display::sole(SCREEN, 1.0)],
            capabilities: vec![
                Capability::Screenshot,
                Capability::Elements,
                Capability::Pointer,
            ],
            ..DeviceFacts::new(Platform::Linux)
        })
    }

    async fn capture(&self, _display: u32) -> Result<Frame, DriverError> {
        let brightness = if self.is_on.load(Ordering::Relaxed) {
            255
        } else {
            40
        };
        Ok(Frame::from_bgrx(
            SCREEN,
            SCREEN,
            vec![brightness; Frame::byte_length(SCREEN)?],
        )?)
    }

    async fn elements(&self, _display: u32) -> Result<Tree, DriverError> {
        let checked = Some(self.is_on.load(Ordering::Relaxed));
        let (role, text) = ("switch".to_owned(), "Light".to_owned());
        let element = Element {
            role,
            text,
            checked,
            bounds: SWITCH,
            clickable: true,
            enabled: true,
            ..Element::default()
        };
        Ok(Tree::new(
            vec![Node {
                element,
                ..Node::default()
            }],
            SCREEN,
        ))
    }

    async fn perform(&self, _display: u32, input: &Input) -> Result<Performed, DriverError> {
        let Input::Pointer(gesture) = input else {
            return Err(DriverError::Unsupported(
                "a lamp can only be tapped".to_owned(),
            ));
        };
        self.is_on.fetch_xor(
            gesture
                .first_point()
                .is_some_and(|point| SWITCH.contains(point)),
            Ordering::Relaxed,
        );
        Ok(Performed::default())
    }

    async fn clean(&self) -> Result<(), DriverError> {
        Ok(())
    }
}

#[tokio::main]
pub async fn main() -> anyhow::Result<()> {
    let (folder, is_on) = (tempfile::tempdir()?, Arc::new(AtomicBool::new(false)));
    let fleet = Fleet::builder(folder.path())
        .driver(
            "lamp",
            Lamp {
                is_on: is_on.clone(),
            },
        )
        .start()
        .await?;
    println!("REST is at {0}, and MCP at {0}/mcp", fleet.url());

    let request: TaskRequest = serde_json::from_value(serde_json::json!({"steps": [
        {"action": "tap", "target": {"text": "Light"}},
        {"action": "assert", "target": {"text": "Light", "checked": true}},
    ]}))?;
    let id = fleet.client().submit(&request, None).await?.id;
    let task = fleet
        .client()
        .task(
            id,
            WaitQuery {
                wait_s: Some(60),
                ..WaitQuery::default()
            },
        )
        .await?;
    anyhow::ensure!(
        task.status == TaskStatus::Succeeded && is_on.load(Ordering::Relaxed),
        "{:?}",
        task.error
    );
    println!("the lamp is on");
    fleet.stop().await
}
