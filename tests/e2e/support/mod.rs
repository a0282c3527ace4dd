//! What the tests stand on.

mod chromium;
mod database;
mod debian;
mod fleet;
mod gnome;
mod home;
pub mod managed_postgres;
mod mcp;
mod model;
mod peers;
mod probe;
mod puppet;
mod refusals;
mod rig;
mod self_hosted;
mod site;
mod sway;
mod team;
mod video;
mod vnc;
mod waiting;
mod wine;

pub use chromium::Chromium;
pub use debian::debian;
pub use fleet::{Fleet, Reply, types};
pub use gnome::Gnome;
pub use home::{Home, example};
pub use mcp::{McpClient, Sdk};
pub use model::{Aside, StandInModel, Turn};
pub use peers::{Listener, Receiver};
pub use probe::{Probe, Received};
pub use puppet::Puppet;
pub use rig::{Rig, Route, apk, connect, helper_apk};
pub use self_hosted::{SelfHosted, Server};
pub use site::{Browser, Site, chromium_flags};
pub use sway::Sway;
pub use team::Team;
pub use video::Video;
pub use vnc::{tigervnc, x11vnc};
pub use waiting::{in_time, serve, until};
pub use wine::Wine;

#[track_caller]
pub fn assert_contains(text: impl AsRef<str>, part: &str) {
    assert!(
        text.as_ref().contains(part),
        "{part:?} is not in:\n{}",
        text.as_ref()
    );
}

pub fn tools() -> std::path::PathBuf {
    let advice =
        "run `make test`, or set TAPFLEET_TEST_TOOLS to what scripts/install-tools.sh prints";
    std::env::var_os("TAPFLEET_TEST_TOOLS")
        .expect(advice)
        .into()
}

/// A picture as requests carry it.
pub fn png(picture: &image::DynamicImage) -> String {
    let mut bytes = std::io::Cursor::new(Vec::new());
    picture
        .write_to(&mut bytes, image::ImageFormat::Png)
        .unwrap();
    base64::Engine::encode(
        &base64::engine::general_purpose::STANDARD,
        bytes.into_inner(),
    )
}

/// How many rows go through each form. `make check-forms` sends 100.
pub fn form_rows() -> usize {
    std::env::var("FORM_ROWS").map_or(3, |count| count.parse().unwrap())
}
