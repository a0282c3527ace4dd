//! Named screenshots, and comparing the screen with them.

use reqwest::Method;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::support::{Reply, Rig, Route, assert_contains};

pub async fn artifact(rig: &Rig, task: Uuid, name: &str) -> Vec<u8> {
    let path = format!("/v1/tasks/{task}/artifacts/{name}");
    let reply = rig.fleet.request(Method::GET, &path).send().await.unwrap();
    reply
        .error_for_status()
        .unwrap()
        .bytes()
        .await
        .unwrap()
        .into()
}

/// Gives its digest.
pub async fn upload(rig: &Rig, bytes: Vec<u8>) -> Value {
    let upload = rig.fleet.request(Method::POST, "/v1/files").body(bytes);
    Reply::to(upload).await.success()["digest"].take()
}

#[tokio::test]
async fn a_screenshot_is_the_reference_of_a_later_task() {
    let rig = Rig::on(Route::Adb).await;
    let taking = "[launch_app: lab, screenshot: start, screenshot: { name: the pad, target: Pad }]";
    let id = rig.fleet.script(taking).await;
    rig.fleet.succeeded(id).await;
    let whole = artifact(&rig, id, "screenshot-start.png").await;
    let picture = image::load_from_memory(&whole).unwrap();
    assert_eq!((picture.width(), picture.height()), rig.route.spec().pixels);
    let pad = upload(&rig, artifact(&rig, id, "screenshot-the_pad.png").await).await;
    rig.fleet.home.write("start.png", &whole);
    let files = json!({"pad.png": pad, "start.png": upload(&rig, whole).await});
    let with_files = |steps: &str| format!("{{ steps: [{steps}], files: {files} }}");

    let file = rig
        .fleet
        .home
        .write("same.yaml", "- assert_screenshot: start.png");
    rig.fleet.run_to_its_end(&["run", "-f", &file], 0).await;
    // One changed line of text is a difference, which a part of the screen leaves out.
    let id = rig
        .fleet
        .script(&with_files("tap: Row 1, assert_screenshot: start.png"))
        .await;
    assert_contains(
        rig.fleet.failed(id, "step_failed").await,
        "difference-start.png",
    );
    let marked = image::load_from_memory(&artifact(&rig, id, "difference-start.png").await);
    assert!(
        marked
            .unwrap()
            .to_rgb8()
            .pixels()
            .any(|it| it.0 == [255, 0, 0])
    );
    let parts = "assert_screenshot: { file: pad.png, target: Pad }, \
        assert_screenshot: { file: start.png, threshold: 95 }";
    rig.fleet.play(&with_files(parts)).await;

    let other_size = rig
        .fleet
        .refuse(&with_files("assert_screenshot: pad.png"), "step_failed")
        .await;
    assert_contains(other_size, "take it again");
}

#[tokio::test]
async fn a_black_secure_screen_is_no_reference() {
    let rig = Rig::on(Route::Adb).await;
    let script = "[open_url: 'lab://vault', screenshot: before, tap: Like, assert_screenshot: { name: before }]";
    assert_contains(
        rig.fleet.refuse(script, "step_failed").await,
        "refuses screenshots",
    );
}
