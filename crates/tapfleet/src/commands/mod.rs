//! One module for each command, and what several of them share.

pub mod api;
mod apps;
mod batch_summary;
mod batch_watch;
pub mod batches;
pub mod check;
pub mod console;
pub mod dev;
pub mod devices;
pub mod doctor;
pub mod experience;
pub mod login;
pub mod mcp;
mod narration;
mod platforms;
mod questions;
pub mod recordings;
mod reports;
mod rerun;
pub mod restore;
pub mod run;
pub mod schedules;
pub mod secrets;
mod service;
pub mod sim;
pub mod tasks;
pub mod teams;
pub mod tokens;
mod work;
pub mod worker;

use serde::de::DeserializeOwned;
use tapfleet_protocol::{Page, PageQuery};
use tokio::sync::mpsc;

use crate::suite::pair;

/// Reads a flag's value by its name on the wire.
fn by_wire_name<T: DeserializeOwned>(name: &str) -> Result<T, serde_json::Error> {
    tapfleet_protocol::from_wire_name(&name.to_lowercase())
}

/// A thread of its own, since a read that is under way would keep the runtime from ending.
fn input_lines() -> mpsc::UnboundedReceiver<String> {
    let (sender, lines) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        std::io::stdin()
            .lines()
            .map_while(Result::ok)
            .try_for_each(|line| sender.send(line))
    });
    lines
}

/// Every item of a list, in as few pages as the API allows.
async fn all<T>(
    page: impl AsyncFn(PageQuery) -> tapfleet_client::Result<Page<T>>,
) -> tapfleet_client::Result<Vec<T>> {
    tapfleet_client::all_pages(async |cursor| {
        page(PageQuery {
            cursor,
            limit: Some(1_000),
        })
        .await
    })
    .await
}
