//! Crashes of apps on phones.

use std::io::{Cursor, Read};

use serde_json::Value;

use crate::support::{Rig, Route, assert_contains};

pub async fn each_crash_fails_its_task_with_an_archive(rig: &Rig) {
    let (fleet, is_android) = (&rig.fleet, rig.route.is_android());
    let ways = [
        ("Throw", "exception", "IllegalStateException"),
        ("Segfault", "native", "SIGSEGV"),
        ("Hang", "not_responding", "timed out"),
        ("Vanish", "exited", ""),
    ];
    for (button, kind, key_line) in ways
        .into_iter()
        .filter(|(button, ..)| is_android || *button == "Vanish")
    {
        let id = fleet
            .script(&format!(
                "{{ steps: [launch_app: crasher, tap: {button}, wait: 3000], teardown: [wait: 0] }}"
            ))
            .await;
        assert_contains(fleet.failed(id, "app_crashed").await, key_line);
        let crashed = fleet.journal(id, "app.crashed").await;
        assert_eq!(
            (crashed.len(), &crashed[0]["crash"]["kind"]),
            (1, &kind.into())
        );

        let mut archive = zip::ZipArchive::new(Cursor::new(
            fleet
                .get(&format!("/v1/tasks/{id}/artifacts/crash.zip"))
                .await
                .bytes,
        ))
        .unwrap();
        let mut read = |name: &str| {
            archive.by_name(name).ok().map(|file| {
                std::io::BufReader::new(file)
                    .bytes()
                    .flatten()
                    .collect::<Vec<u8>>()
            })
        };
        let summary: Value = serde_json::from_slice(&read("crash.json").unwrap()).unwrap();
        assert_eq!(
            (&summary["app"], &summary["action"]),
            (
                &"dev.tapfleet.crasher".into(),
                &format!("tap {button:?}").into()
            )
        );
        assert!(image::load_from_memory(&read("screenshot.jpg").unwrap()).is_ok());
        assert_eq!(
            read("device.log").map(|log| String::from_utf8(log).unwrap().contains(key_line)),
            is_android.then_some(true)
        );
        assert_eq!(
            rig.phone().front(),
            None,
            "no dialog is left for the next task"
        );
    }
    rig.phone()
        .relabelled
        .insert("Vanish".into(), "Quit".into());
    fleet
        .play("[launch_app: crasher, tap: Quit, wait: 0]")
        .await;
    rig.phone().relabelled.clear();
    assert_eq!(rig.phone().front(), None);
    // Neither the crashes before, nor leaving an app on purpose, is a crash of this task's.
    fleet.play("[launch_app: crasher, press_key: home, launch_app: crasher, terminate_app: crasher, wait: 0]").await;
}

#[tokio::test]
async fn only_an_app_that_the_task_uses_counts_and_a_dialog_is_enough() {
    let rig = Rig::on(Route::Adb).await;
    let crash_of = |app: &str| {
        format!("FATAL EXCEPTION: main\nProcess: {app}, PID: 7\njava.lang.Error: in {app}")
    };
    let id = rig
        .fleet
        .script("[launch_app: crasher, repeat: { max: 100000, steps: [wait: 10] }]")
        .await;
    rig.fleet.event(id, "step.result").await;
    for app in ["com.other", "dev.tapfleet.crasher:late"] {
        rig.phone()
            .system
            .write_log(7, 'E', "AndroidRuntime", &crash_of(app));
    }
    assert_contains(
        rig.fleet.failed(id, "app_crashed").await,
        "in dev.tapfleet.crasher:late",
    );

    rig.phone().inject(tapfleet_sim::Fault::SilentLog, u32::MAX);
    assert_contains(
        rig.fleet
            .refuse("[launch_app: crasher, tap: Hang]", "app_crashed")
            .await,
        "stopped responding",
    );
}
