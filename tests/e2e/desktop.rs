//! The X11 driver, judged by what X clients and real applications received.

use std::process::Stdio;

use serde_json::{Value, json};
use tapfleet_local::Desktop;
use tokio::io::AsyncWriteExt;

use crate::support::{
    Browser, Fleet, Probe,
    Received::{self, Key, Motion, Press, Release},
    assert_contains, example, until,
};

fn at(x: i16, y: i16) -> Value {
    json!({"x": x, "y": y})
}

fn distance(a: (i16, i16), b: (i16, i16)) -> f64 {
    f64::from(a.0 - b.0).hypot(f64::from(a.1 - b.1))
}

fn motions(input: &[Received]) -> Vec<(i16, i16)> {
    input
        .iter()
        .filter_map(|input| {
            if let Motion { at } = input {
                Some(*at)
            } else {
                None
            }
        })
        .collect()
}

async fn clipboard(desktop: &Desktop) -> String {
    let output = desktop
        .command("xclip")
        .args(["-selection", "clipboard", "-out"])
        .output()
        .await
        .unwrap();
    String::from_utf8(output.stdout).unwrap()
}

#[tokio::test]
async fn an_editor_saves_unicode_text_and_the_clipboard_is_as_it_was() {
    let fleet = Fleet::start().await;
    let desktop = fleet.home.desktop().await;
    let mut worker = fleet.worker(&[("desk", &desktop)]).await;
    let mut xclip = desktop.command("xclip");
    xclip
        .args(["-selection", "clipboard", "-quiet"])
        .stdin(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true);
    let mut owner = xclip.spawn().unwrap();
    owner
        .stdin
        .take()
        .unwrap()
        .write_all("mine, ünaltered".as_bytes())
        .await
        .unwrap();
    until("the clipboard", async || {
        (!clipboard(&desktop).await.is_empty()).then_some(())
    })
    .await;

    let path = fleet.home.path().join("note.txt");
    let run = fleet.command(&[
        "run",
        "-f",
        &example("editor.yaml"),
        &format!("--var=path={}", path.display()),
    ]);
    let run = fleet.home.finish(run).await;
    assert_eq!(run.code, Some(0), "{}", run.stdout);
    assert_eq!(std::fs::read_to_string(path).unwrap(), "Grüße 你好 🙂");
    assert!(
        owner.try_wait().unwrap().is_none(),
        "a line is typed, so xclip still has the clipboard"
    );

    // The second worker borrows the clipboard from the process that the first has left it to.
    let steps = "launch_app: editor, set: { role: textbox, value: \"Grüße\\n\\tAnn\" }, \
        read: { role: textbox, into: note }";
    for _ in 0..2 {
        let id = fleet.script(&format!("[{steps}]")).await;
        assert_eq!(fleet.succeeded(id).await["output"]["note"], "Grüße\n\tAnn");
        worker.stop().await;
        assert_eq!(clipboard(&desktop).await, "mine, ünaltered");
        worker = fleet.worker(&[("desk", &desktop)]).await;
    }
}

#[tokio::test]
async fn unhumanized_input_is_exact() {
    let fleet = Fleet::start().await;
    let desktop = fleet.home.desktop().await;
    let (probe, _worker) = (
        Probe::on(&desktop),
        fleet.worker(&[("desk", &desktop)]).await,
    );
    let steps = json!([
        {"action": "tap", "target": at(0, 799), "button": "right"},
        {"action": "double_tap", "target": at(30, 40)},
        {"action": "long_press", "target": at(50, 60), "duration_ms": 300},
        {"action": "move", "target": at(1279, 0)},
        {"action": "scroll", "direction": "up", "amount": 1, "within": at(70, 80)},
        {"action": "input_text", "text": "a!"},
        {"action": "press_key", "keys": ["s", "Ctrl"]},
        {"action": "swipe", "from": at(100, 300), "to": at(900, 300), "duration_ms": 200},
    ]);
    let id = fleet
        .submit(json!({"steps": steps, "humanize": {"enabled": false}}))
        .await;
    fleet.succeeded(id).await;

    let click = |button, at| [Press { button, at }, Release { button, at }];
    let chord = |symbols: &[u32]| {
        let downs = symbols.iter().map(|&symbol| Key { symbol, down: true });
        downs
            .chain(symbols.iter().rev().map(|&symbol| Key {
                symbol,
                down: false,
            }))
            .collect::<Vec<_>>()
    };
    let expected = [
        &[Motion { at: (0, 799) }][..],
        &click(3, (0, 799)),
        &[Motion { at: (30, 40) }],
        &click(1, (30, 40)),
        &[Motion { at: (30, 40) }],
        &click(1, (30, 40)),
        &[Motion { at: (50, 60) }],
        &click(1, (50, 60)),
        &[Motion { at: (1279, 0) }, Motion { at: (70, 80) }],
        &click(4, (70, 80)),
        &chord(&['a'.into()]),
        &chord(&[0xffe1, '!'.into()]),
        &chord(&[0xffe3, 's'.into()]),
        &[
            Motion { at: (100, 300) },
            Press {
                button: 1,
                at: (100, 300),
            },
        ],
    ]
    .concat();
    let input = probe.input().await;
    let (before, swipe) = input.split_at(expected.len());
    assert_eq!(before, expected);
    assert_eq!(
        swipe.last(),
        Some(&Release {
            button: 1,
            at: (900, 300)
        })
    );
    assert!(
        motions(swipe).iter().all(|at| at.1 == 300) && motions(swipe).is_sorted(),
        "{swipe:?}"
    );

    let timed = probe.timed_input().await;
    let time_of = |wanted| timed.iter().find(|(_, input)| *input == wanted).unwrap().0;
    let held = time_of(Release {
        button: 1,
        at: (50, 60),
    }) - time_of(Press {
        button: 1,
        at: (50, 60),
    });
    assert!(held >= 299, "held for {held} ms");
}

#[tokio::test]
async fn humanized_input_stays_within_bounds_and_its_seed_repeats_it() {
    let fleet = Fleet::start().await;
    let desktop = fleet.home.desktop().await;
    let (probe, _worker) = (
        Probe::on(&desktop),
        fleet.worker(&[("desk", &desktop)]).await,
    );
    let taps = json!([{"action": "repeat", "max": 10, "steps": [{"action": "tap", "target": at(400, 300)}]}]);
    let first = fleet.submit(json!({"steps": taps})).await;
    let seed = fleet.succeeded(first).await["seed"].take();
    let landed = probe.presses().await;
    assert!(
        landed.iter().all(|at| distance(*at, (400, 300)) <= 5.0),
        "{landed:?}"
    );
    assert!(landed.iter().any(|at| *at != landed[0]), "{landed:?}");
    let results = fleet.journal(first, "step.result").await;
    for (result, (x, y)) in results.iter().zip(&landed) {
        assert_eq!(
            result["gesture"]["strokes"][0]["points"][0],
            json!({"x": x, "y": y, "at_ms": 0})
        );
    }

    fleet
        .succeeded(
            fleet
                .submit(json!({"steps": taps, "humanize": {"seed": seed}}))
                .await,
        )
        .await;
    assert_eq!(probe.presses().await[10..], landed);

    let before = probe.input().await.len();
    let swipe = json!({"action": "swipe", "from": at(100, 400), "to": at(1100, 400)});
    fleet
        .succeeded(
            fleet
                .submit(json!({"steps": [swipe], "humanize": {"seed": 1}}))
                .await,
        )
        .await;
    let input = probe.input().await.split_off(before);
    assert_eq!(
        (input[1], input[input.len() - 1]),
        (
            Press {
                button: 1,
                at: (100, 400)
            },
            Release {
                button: 1,
                at: (1100, 400)
            }
        )
    );
    let path = motions(&input);
    assert_eq!(path.len(), input.len() - 2, "the swipe is one touch");
    let bow = path.iter().map(|at| (at.1 - 400).abs()).max().unwrap();
    assert!(
        (10..=150).contains(&bow) && path.is_sorted_by_key(|at| at.0),
        "{path:?}"
    );
}

#[tokio::test]
async fn a_tasks_humanizing_wins_over_its_devices_and_that_over_the_workers() {
    let fleet = Fleet::start().await;
    let desktop = fleet.home.desktop().await;
    let mut worker = fleet.worker_command(&[("desk", &desktop)]);
    worker
        .env("APEX_HUMANIZE_ENABLED", "off")
        .env("TAPFLEET_HUMANIZE_TAP_RADIUS_PX", "100");
    let (probe, _worker) = (Probe::on(&desktop), fleet.start_worker(worker).await);
    let is_exact = async |enabled: Value| {
        let steps = json!([{"action": "tap", "target": at(400, 300)}]);
        fleet
            .succeeded(
                fleet
                    .submit(json!({"steps": steps, "humanize": {"enabled": enabled, "seed": 1}}))
                    .await,
            )
            .await;
        probe.presses().await.last() == Some(&(400, 300))
    };
    assert!(is_exact(Value::Null).await);
    fleet
        .update_device("desk", json!({"settings": {"humanize": {"enabled": true}}}))
        .await;
    assert!(!is_exact(Value::Null).await);
    assert!(is_exact(json!(false)).await);
}

#[tokio::test]
async fn screenshots_show_the_screen_through_any_replica_and_in_the_journal() {
    let fleet = Fleet::start().await;
    let (desktop, (_replica, replica_url)) = tokio::join!(fleet.home.desktop(), fleet.replica());
    let (_probe, _worker) = (
        Probe::on(&desktop),
        fleet.worker(&[("desk", &desktop)]).await,
    );
    let assert_orange = |bytes: &[u8], size: (u32, u32)| {
        let picture = image::load_from_memory(bytes).unwrap().to_rgb8();
        let [red, green, blue] = picture.get_pixel(size.0 / 2, size.1 / 2).0;
        assert!(picture.dimensions() == size && red > 250 && green.abs_diff(128) < 5 && blue < 5);
    };
    assert_orange(
        &fleet.get("/v1/devices/desk/screenshot").await.bytes,
        (1280, 800),
    );
    let small = fleet
        .get(&format!(
            "{replica_url}/v1/devices/desk/screenshot?format=png&max_edge=320"
        ))
        .await;
    assert_orange(&small.bytes, (320, 200));
    let headers = [
        "content-type",
        "tapfleet-image-size",
        "tapfleet-physical-size",
        "tapfleet-scale",
    ];
    assert_eq!(
        headers.map(|name| &small.headers[name]),
        ["image/png", "320x200", "1280x800", "4"]
    );
    assert_eq!(
        fleet
            .get("/v1/devices/desk/screenshot?max_bytes=9")
            .await
            .problem(),
        (422, "invalid_request")
    );

    let id = fleet
        .submit(json!({"steps": [{"action": "tap", "target": at(5, 5)}]}))
        .await;
    fleet.succeeded(id).await;
    let result = fleet.journal(id, "step.result").await.remove(0);
    assert_eq!(result["verdict"], "progressed");
    assert_ne!(
        result["screenshots"]["before"],
        result["screenshots"]["after"]
    );
    for name in result["screenshots"].as_object().unwrap().values() {
        let artifact = fleet
            .get(&format!(
                "{replica_url}/v1/tasks/{id}/artifacts/{}",
                name.as_str().unwrap()
            ))
            .await;
        assert_eq!(artifact.headers["content-security-policy"], "sandbox");
        assert_orange(&artifact.bytes, (1280, 800));
    }
}

#[tokio::test]
async fn only_listed_applications_start_and_their_elements_can_be_listed() {
    let fleet = Fleet::start().await;
    let desktop = fleet.home.desktop().await;
    let _worker = fleet.worker(&[("desk", &desktop)]).await;
    let act = async |action: &str, app: &str| {
        fleet
            .submit(json!({"steps": [{"action": action, "app": app}]}))
            .await
    };
    let texts = async |query: &str| {
        let list = fleet
            .get(&format!("/v1/devices/desk/elements?{query}"))
            .await
            .json;
        list["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item["text"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_contains(
        fleet
            .failed(act("launch_app", "touch made").await, "step_failed")
            .await,
        "--allow-app",
    );
    assert!(!fleet.home.path().join("made").exists());

    for _ in 0..2 {
        fleet.succeeded(act("launch_app", "calculator").await).await;
    }
    assert_eq!(texts("keyword=GALCUL").await, ["galculator"]);
    let (clickable, all) = (texts("filter=clickable").await, texts("filter=all").await);
    assert!(
        clickable.contains(&"7".into())
            && !clickable.contains(&"galculator".into())
            && all.contains(&"".into())
    );
    fleet
        .succeeded(act("terminate_app", "calculator").await)
        .await;
    assert_eq!(texts("filter=all").await, [""; 0]);
}

#[tokio::test]
async fn an_application_gets_time_to_save_and_is_killed_only_by_force() {
    let fleet = Fleet::start().await;
    let (desktop, saved) = (fleet.home.desktop().await, fleet.home.path().join("saved"));
    let app = |on_term: &str| {
        json!([
            "-c",
            format!("trap '{on_term}' TERM; galculator & while :; do sleep 0.1; done")
        ])
    };
    let slow = app(&format!("sleep 4; touch {}; exit", saved.display()));
    let apps = format!(
        "apps.slow = {{ path = 'sh', args = {slow} }}\napps.deaf = {{ path = 'sh', args = {} }}",
        app(":")
    );
    let mut worker = fleet.worker_command(&[("desk", &desktop)]);
    worker.env("TAPFLEET_CONFIG", fleet.home.write("apps.toml", apps));
    let _worker = fleet.start_worker(worker).await;

    fleet.play("[launch_app: slow, terminate_app: slow]").await;
    assert!(saved.exists());
    let ending_twice =
        "[launch_app: deaf, terminate_app: { app: deaf, force: true }, terminate_app: deaf]";
    assert_contains(fleet.play(ending_twice).await, "deaf was not running");
}

#[tokio::test]
async fn typing_succeeds_only_if_the_named_field_holds_the_text() {
    let page = Browser::showing(include_str!("pages/fields.html"), "Form").await;
    let fleet = &page.fleet;
    fleet
        .put("/v1/secrets/key", json!({"value": "the-stored-key"}))
        .await;
    for (steps, cause) in [
        ("tap: Form, input_text: hello", "no field has the focus"),
        (
            "input_text: { target: Zip, text: '1234567' }",
            r#"it holds "12345""#,
        ),
        (
            "input_text: { target: { role: textbox, text: Owner }, text: new }",
            "is read-only",
        ),
        ("input_text: { target: Owner, text: new }", "is read-only"),
        ("set: { target: Owner, value: new }", "is read-only"),
        (
            "input_text: { target: Key, text: '{{secret.key}}' }",
            "the focus went to",
        ),
        ("input_text: { target: Delete, text: a b }", "is no field"),
    ] {
        assert_contains(
            fleet
                .refuse(
                    &format!("{{ secrets: [key], steps: [{steps}] }}"),
                    "step_failed",
                )
                .await,
            cause,
        );
    }
    assert_eq!(page.site.reports(1).await, ["delete"]);

    let steps = "[input_text: { target: Card, text: '12345678' }, input_text: { target: Letter, text: ', hi there' }, \
        read: { id: list, into: list }]";
    let id = fleet.script(steps).await;
    assert_eq!(
        fleet.succeeded(id).await["output"],
        json!({"list": ["Tea", "Milk"]})
    );
    page.close().await;
}
