//! A simulated phone on a cable that can be pulled, and its own record of what reached it.

use std::sync::{Arc, Mutex};

use chrono::{DateTime, Utc};
use tapfleet_platforms::AdbServer;
use tapfleet_sim::{Record, Sim, Spec};

use crate::{
    link::{Cut, Link},
    world::SCREEN,
};

/// When an input came, and its tag.
pub type Receipt = (DateTime<Utc>, String);

pub struct Phone {
    pub name: String,
    pub sim: Sim,
    cable: Link,
    /// An Android phone's.
    adb_port: Option<u16>,
    receipts: Arc<Mutex<Vec<Receipt>>>,
}

impl Phone {
    pub async fn start(name: String, adb_port: Option<u16>) -> Self {
        let spec = if adb_port.is_some() {
            Spec::android(&name)
        } else {
            Spec::ios()
        };
        let sim = Sim::start(
            Spec {
                pixels: SCREEN,
                layout_width: SCREEN.0,
                ..spec
            },
            0,
        )
        .await
        .unwrap();
        let (cable, receipts) = (
            Link::to(vec![Arc::new(sim.address.port().into())]).await,
            Arc::<Mutex<Vec<_>>>::default(),
        );
        let record = receipts.clone();
        sim.phone().observer = Some(Box::new(move |input| {
            record.lock().unwrap().push((Utc::now(), tag(input)))
        }));
        let phone = Self {
            name,
            sim,
            cable,
            adb_port,
            receipts,
        };
        phone.connect().await;
        phone
    }

    pub fn url(&self) -> String {
        match self.adb_port {
            Some(adb) => format!("adb://127.0.0.1:{adb}/127.0.0.1%3A{}", self.cable.port),
            None => format!("wda://127.0.0.1:{}", self.cable.port),
        }
    }

    pub fn receipts(&self) -> Vec<Receipt> {
        self.receipts.lock().unwrap().clone()
    }

    pub async fn unplug(&self, lasting: impl Future) {
        self.cable.cut(Cut::Reset, lasting).await;
        self.connect().await;
    }

    /// If this fails, adb keeps trying by itself.
    async fn connect(&self) {
        if let Some(adb) = self.adb_port {
            drop(
                AdbServer::on_loopback(adb)
                    .connect(&format!("127.0.0.1:{}", self.cable.port))
                    .await,
            );
        }
    }
}

fn tag(input: &Record) -> String {
    match input {
        Record::Opened(url) => url.clone(),
        Record::Gesture(gesture) => format!("{:.0},{:.0}", gesture.path[0].0, gesture.path[0].1),
        other => format!("{other:?}"),
    }
}
