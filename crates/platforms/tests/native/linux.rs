//! The Linux sessions that `desktop://` cannot drive.

use tapfleet_platforms::Apps;

use crate::session;

async fn is_refused_with(remedy: &str) {
    let refusal = session::open_own_screen(&Apps::new())
        .await
        .err()
        .unwrap()
        .to_string();
    assert!(refusal.contains(remedy), "{refusal}");
}

#[tokio::test]
async fn a_wayland_session_is_never_driven_through_its_x_display() {
    for sign in [
        ("WAYLAND_DISPLAY", "wayland-0"),
        ("XDG_SESSION_TYPE", "wayland"),
    ] {
        let body = is_refused_with("there is no Wayland socket");
        session::run(
            "linux::a_wayland_session_is_never_driven_through_its_x_display",
            &[sign],
            body,
        )
        .await;
    }
}

#[tokio::test]
async fn no_display_is_explained() {
    session::run(
        "linux::no_display_is_explained",
        &[("DISPLAY", "")],
        is_refused_with("DISPLAY is not set"),
    )
    .await;
}
