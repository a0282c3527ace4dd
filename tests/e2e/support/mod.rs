//! What the tests stand on.

mod fleet;
mod home;
mod mcp;
mod model;
mod probe;
mod puppet;
mod refusals;
mod rig;
mod site;

use std::time::Duration;

pub use fleet::{Fleet, Reply, types};
pub use home::{Home, example};
pub use mcp::{McpClient, Sdk};
pub use model::{Aside, StandInModel, Turn};
pub use probe::{Probe, Received};
pub use puppet::Puppet;
pub use rig::{Rig, Route, apk, connect, helper_apk};
pub use site::Browser;

/// Only a bug takes this long.
const PATIENCE: Duration = Duration::from_secs(90);

pub async fn in_time<T>(what: &str, work: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, work).await.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}

/// Waits for a state that nothing announces.
pub async fn until<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let looking = async {
        loop {
            match look().await {
                Some(found) => return found,
                None => tokio::time::sleep(Duration::from_millis(25)).await,
            }
        }
    };
    in_time(what, looking).await
}

#[track_caller]
pub fn assert_contains(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "{part:?} is not in:\n{}", text.as_ref());
}

pub fn tools() -> std::path::PathBuf {
    let advice = "run `make test`, or set TAPFLEET_TEST_TOOLS to what scripts/install-tools.sh prints";
    std::env::var_os("TAPFLEET_TEST_TOOLS").expect(advice).into()
}

/// A picture as requests carry it.
pub fn png(picture: &image::DynamicImage) -> String {
    let mut bytes = std::io::Cursor::new(Vec::new());
    picture.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    base64::Engine::encode(&base64::engine::general_purpose::STANDARD, bytes.into_inner())
}

/// Serves on a free port of loopback until the test ends, and gives the URL.
async fn serve(router: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, router).await });
    url
}
