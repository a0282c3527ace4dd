//! Launching, uploading and installing apps.

use reqwest::Method;
use serde_json::{Value, json};
use tapfleet_sim::{Fault, Record};

use crate::support::{Fleet, Puppet, Reply, Rig, Route, apk, assert_contains, helper_apk, until};

const NOTES: &str = "dev.tapfleet.notes";

async fn upload(fleet: &Fleet, name: &str, bytes: Vec<u8>) -> Reply {
    Reply::to(
        fleet
            .request(Method::PUT, &format!("/v1/apps/{name}"))
            .body(bytes),
    )
    .await
}

pub async fn apps_start_by_any_name_and_end(rig: &Rig) {
    let component = rig
        .route
        .is_android()
        .then_some("dev.tapfleet.notes/.MainActivity");
    for name in [NOTES, "Jotter", "otes"].into_iter().chain(component) {
        rig.fleet
            .play(&format!("[press_key: home, launch_app: {name}]"))
            .await;
        assert_eq!(rig.phone().front(), Some("Notes"), "{name}");
    }
    assert_contains(
        rig.fleet
            .play("[terminate_app: notes, terminate_app: notes]")
            .await,
        "was not running",
    );
    assert_eq!(rig.phone().front(), None);

    rig.take_record();
    rig.fleet.play("- launch_app: shop").await;
    let main = if rig.route.is_android() {
        "dev.tapfleet.shop/.MainActivity"
    } else {
        "dev.tapfleet.shop"
    };
    assert_eq!(rig.take_record(), [Record::Launched(main.into())]);
    for (name, cause) in [
        ("tapfleet", "could be"),
        ("a.b;reboot", "not an app's id"),
        ("dev.tapfleet.notes/.A$B", "A$B"),
    ] {
        assert_contains(
            rig.fleet
                .refuse(&format!("- launch_app: '{name}'"), "step_failed")
                .await,
            cause,
        );
    }

    let link = r#"notes://it's "a" & $HOME;`id`?x=1"#;
    rig.fleet
        .play(&json!([{"open_url": link}]).to_string())
        .await;
    assert_eq!(rig.take_record(), [Record::Opened(link.into())]);
    assert_eq!(rig.phone().field("note"), link["notes://".len()..]);
    rig.fleet
        .refuse("- open_url: nobody://takes/this", "step_failed")
        .await;

    let list = rig.fleet.get("/v1/devices/device/apps").await.json;
    assert_eq!(list["complete"], rig.route.is_android());
    assert!(
        list["items"]
            .as_array()
            .unwrap()
            .contains(&json!(if rig.route.is_android() {
                NOTES
            } else {
                "jotter"
            }))
    );
}

pub async fn apps_are_replaced_cleared_and_removed_or_the_route_says_it_cannot(rig: &Rig) {
    let fleet = &rig.fleet;
    upload(fleet, "notes", apk(NOTES, 1)).await;
    fleet.play("[open_url: 'notes://kept', tap: Save]").await;
    if !rig.route.is_android() {
        // Appium needs an iPhone on its own USB for these, and there is none here.
        let code = if rig.route == Route::Wda {
            "unsupported"
        } else {
            "step_failed"
        };
        fleet.refuse("- clear_app: notes", "unsupported").await;
        fleet.refuse("- install_app: notes", code).await;
        fleet.refuse("- uninstall_app: notes", code).await;
        return assert_eq!(rig.phone().saved("Notes", "notes"), "kept\n");
    }
    fleet.play("- install_app: notes").await;
    assert_eq!(rig.phone().saved("Notes", "notes"), "kept\n");
    fleet.play("- clear_app: notes").await;
    assert_eq!(rig.phone().saved("Notes", "notes"), "");
    assert_contains(
        fleet
            .play(&format!("[uninstall_app: notes, uninstall_app: {NOTES}]"))
            .await,
        "was not installed",
    );
    fleet
        .refuse(&format!("- launch_app: {NOTES}"), "step_failed")
        .await;
    fleet.play("[install_app: notes, launch_app: notes]").await;

    rig.take_record();
    rig.phone()
        .installed
        .insert("io.appium.settings".into(), "someone else".into());
    let install = async |step: &str| {
        let file = fleet.home.write("replace.yaml", step);
        fleet
            .home
            .finish(fleet.command(&[
                "run",
                "-f",
                &file,
                &format!("--app=helper={}", helper_apk()),
            ]))
            .await
    };
    let refused = install("- install_app: helper").await;
    assert_eq!((refused.code, rig.take_record()), (Some(1), vec![]));
    assert_contains(refused.stdout, "wipe: true");
    assert_contains(
        install("- install_app: { app: helper, wipe: true }")
            .await
            .stdout,
        "its data were removed",
    );
    assert_eq!(
        rig.take_record(),
        [Record::Uninstalled, Record::Installed].map(|event| event("io.appium.settings".into()))
    );
}

#[tokio::test]
async fn a_task_is_pinned_to_the_upload_that_it_named() {
    let fleet = Fleet::with(&[("TAPFLEET_LIMITS_APP_BYTES", "1000")]).await;
    let install = |app: &str| json!({"steps": [{"action": "install_app", "app": app}], "variables": {"which": "notes"}});
    assert_contains(
        fleet
            .post("/v1/tasks", install("notes"))
            .await
            .json
            .to_string(),
        "has not been uploaded",
    );
    assert_eq!(
        upload(&fleet, "notes", b"<html>".into()).await.problem(),
        (422, "invalid_request")
    );
    assert_eq!(
        upload(&fleet, "notes", apk(NOTES, 1).repeat(9))
            .await
            .problem(),
        (413, "limit_exceeded")
    );

    let first = upload(&fleet, "notes", apk(NOTES, 1)).await.json;
    fleet.submit(install("{{which}}")).await;
    let second = upload(&fleet, "notes", apk(NOTES, 2)).await.json;
    assert_eq!(fleet.get("/v1/apps").await.json["items"], json!([second]));
    assert_eq!(
        Reply::to(fleet.request(Method::DELETE, "/v1/apps/notes"))
            .await
            .status,
        204
    );

    let puppet = Puppet::new(&fleet);
    puppet.attach("desk", json!({})).await;
    let fence = puppet.offer("desk").await.fence;
    assert_eq!(
        puppet.claim("desk", fence).await.unwrap().apps["notes"],
        first["digest"]
    );
    let fetch = async |upload: &Value| {
        let chunks = puppet
            .api
            .app(fence, upload["digest"].as_str().unwrap())
            .await
            .ok()?;
        Some(
            futures::TryStreamExt::try_collect::<Vec<_>>(chunks)
                .await
                .unwrap()
                .concat(),
        )
    };
    assert_eq!(
        (fetch(&first).await, fetch(&second).await),
        (Some(apk(NOTES, 1)), None)
    );
}

#[tokio::test]
async fn an_install_that_hangs_does_not_keep_the_phone_busy() {
    let rig = Rig::on(Route::Adb).await;
    upload(&rig.fleet, "notes", apk(NOTES, 1)).await;
    rig.phone().inject(Fault::HungInstall, 1);
    let hung = rig
        .fleet
        .script("{ timeout_s: 4, steps: [install_app: notes] }")
        .await;
    until("the install", async || {
        (rig.phone().pending(Fault::HungInstall) == 0).then_some(())
    })
    .await;
    rig.fleet.play("- install_app: notes").await;
    rig.fleet.failed(hung, "timeout").await;
}
