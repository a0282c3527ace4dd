//! The driver for macOS and Windows, run on Xvfb through a stand-in for the system; and `desktop://` on Linux.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

// The product's own use of arboard and enigo, which a Linux build of it leaves out.
#[path = "../../src/native/host/clipboard.rs"]
mod clipboard;
#[path = "../../src/native/host/controls.rs"]
mod controls;

mod care;
mod contract;
mod linux;
mod session;
mod stand_in;

use std::time::Duration;

use tapfleet_driver::DriverError;
use tapfleet_platforms::native::{Clip, Clipboard, Controls, PointerEvent};

type Result<T> = std::result::Result<T, DriverError>;

fn cannot<E: std::fmt::Display>(what: &'static str) -> impl Fn(E) -> DriverError {
    move |error| DriverError::Failed(format!("cannot {what}: {error}"))
}

/// Waits for a state that nothing announces. Only a bug takes as long as the limit.
async fn until<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let looking = async {
        loop {
            match look().await {
                Some(found) => return found,
                None => tokio::time::sleep(Duration::from_millis(25)).await,
            }
        }
    };
    let found = tokio::time::timeout(Duration::from_secs(90), looking).await;
    found.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}
