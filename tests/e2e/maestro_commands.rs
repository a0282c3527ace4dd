//! Each of Maestro's commands, judged by what the phone received.

use serde_json::{Value, json};
use tapfleet_sim::{Gesture, GestureKind, Record};
use uuid::Uuid;

use crate::{
    stills::{artifact, upload},
    support::{
        Browser, Rig, Route,
        Turn::{Call, Say},
        assert_contains, until,
    },
};

/// The first command is on line 3.
pub fn flow(app: &str, commands: &str) -> String {
    let lines = commands.trim_matches('\n').lines();
    let indent = lines
        .clone()
        .next()
        .map_or(0, |it| it.len() - it.trim_start().len());
    let lines: Vec<&str> = lines
        .map(|line| line.get(indent..).unwrap_or_default())
        .collect();
    format!("appId: dev.tapfleet.{app}\n---\n{}\n", lines.join("\n"))
}

pub async fn submit(rig: &Rig, app: &str, commands: &str, fields: Value) -> Uuid {
    rig.fleet
        .flow(&[("flow.yaml", &flow(app, commands))], fields)
        .await
}

pub async fn play(rig: &Rig, app: &str, commands: &str) -> Uuid {
    let id = submit(rig, app, commands, json!({})).await;
    rig.fleet.succeeded(id).await;
    id
}

pub async fn refuse(rig: &Rig, app: &str, commands: &str, code: &str) -> String {
    rig.fleet
        .failed(submit(rig, app, commands, json!({})).await, code)
        .await
}

pub fn saved(rig: &Rig, app: &str, key: &str) -> Vec<String> {
    rig.phone()
        .saved(app, key)
        .lines()
        .map(String::from)
        .collect()
}

fn take_gestures(rig: &Rig) -> Vec<Gesture> {
    let gestures = rig.phone().gestures();
    rig.take_record();
    gestures
}

/// Where it began and ended, in tenths of the screen.
fn tenths(rig: &Rig, gesture: &Gesture) -> [(u8, u8); 2] {
    let spec = rig.route.spec();
    let width = f64::from(spec.layout_width);
    let height = width * f64::from(spec.pixels.1) / f64::from(spec.pixels.0);
    let ends = [gesture.path[0], *gesture.path.last().unwrap()];
    ends.map(|(x, y)| {
        (
            (10.0 * x / width).round() as u8,
            (10.0 * y / height).round() as u8,
        )
    })
}

#[tokio::test]
async fn taps_find_elements_by_maestros_rules() {
    for route in [Route::AdbHelper, Route::Wda] {
        let rig = Rig::on(route).await;
        let commands = r#"
            - launchApp
            - tapOn: "row [2]"
            - tapOn: { id: ".*_3" }
            - tapOn: { text: "Row .", index: 3 }
            - tapOn: { text: "Row .", below: Row 4 }
            - tapOn: { text: "Row .", above: Row 2, enabled: true }
            - tapOn: { text: "Row", optional: true }
            - doubleTapOn: Pad
            - longPressOn: { id: pad }
            - tapOn: { id: pad, point: "90%,50%" }
            - tapOn: { point: "20%,30%" }
            - tapOn: { text: Bin, repeat: 3, delay: 400 }
        "#;
        play(&rig, "lab", commands).await;
        let rows = [2, 3, 4, 5, 1].map(|row| format!("Tap row_{row}"));
        let reports = saved(&rig, "Lab", "reports");
        assert_eq!(reports[..5], rows);
        assert_eq!(
            reports[5..9],
            ["Tap pad", "DoubleTap pad", "LongPress pad", "Tap pad"]
        );

        let gestures = take_gestures(&rig);
        assert_eq!(gestures.len(), 13);
        assert!(gestures[7].duration.as_millis() > 2_000);
        assert_eq!(tenths(&rig, &gestures[8])[0].0, 9);
        assert_eq!(tenths(&rig, &gestures[9])[0], (2, 3));

        play(
            &rig,
            "lab",
            "- tapOn: { text: Bin, retryTapIfNoChange: true }",
        )
        .await;
        assert_eq!(take_gestures(&rig).len(), 2);
        play(
            &rig,
            "lab",
            "- tapOn: { text: Row 2, retryTapIfNoChange: true }",
        )
        .await;
        assert_eq!(take_gestures(&rig).len(), 1);

        let relations = r#"
            - launchApp
            - assertVisible: { text: "Orders.*", selected: true, leftOf: "Search.*" }
            - assertVisible: { containsChild: { text: "Account.*" }, containsDescendants: ["Orders.*"] }
            - tapOn: { text: ".*Tab . of 3", rightOf: "Search.*", childOf: { containsChild: "Orders.*" } }
        "#;
        play(&rig, "trips", relations).await;
        assert_eq!(saved(&rig, "Trips", "taps"), ["Account"]);
    }
}

#[tokio::test]
async fn swipes_go_as_far_as_maestros() {
    for (route, up_from) in [(Route::AdbHelper, 5), (Route::Wda, 9)] {
        let rig = Rig::on(route).await;
        let commands = r#"
            - launchApp
            - swipe: { from: { id: pad }, direction: RIGHT }
            - swipe: { direction: LEFT }
            - swipe: { start: "30%, 60%", end: "70%, 40%", duration: 1500 }
            - swipe: { direction: UP }
            - swipe: { direction: DOWN }
            - scroll
        "#;
        play(&rig, "lab", commands).await;
        let gestures = take_gestures(&rig);
        let ends: Vec<_> = gestures.iter().map(|it| tenths(&rig, it)).collect();
        assert!(gestures.iter().all(|it| it.kind == GestureKind::Swipe));
        assert_eq!(saved(&rig, "Lab", "reports")[0], "Swipe pad");
        assert_eq!((ends[0][0].0, ends[0][1].0), (5, 9));
        let expected = [
            [(9, 5), (1, 5)],
            [(3, 6), (7, 4)],
            [(5, up_from), (5, 1)],
            [(5, 2), (5, 9)],
            [(5, 5), (5, 1)],
        ];
        assert_eq!(ends[1..], expected);
        assert!(gestures[2].duration.as_millis() > 1_000);

        let far_row = "
            - launchApp
            - scrollUntilVisible: { element: Row 22, centerElement: true }
            - tapOn: Row 22
            - scrollUntilVisible: { element: { id: pad }, direction: UP, speed: 80 }
            - tapOn: Pad
        ";
        play(&rig, "lab", far_row).await;
        assert!(saved(&rig, "Lab", "reports").ends_with(&["Tap row_22".into(), "Tap pad".into()]));

        let never = "- scrollUntilVisible: { element: Row 99, timeout: 1000 }";
        assert_contains(
            refuse(&rig, "lab", never, "step_failed").await,
            "flow.yaml:3",
        );
    }
}

#[tokio::test]
async fn text_is_typed_erased_copied_and_pasted() {
    for route in [Route::AdbHelper, Route::Wda] {
        let rig = Rig::on(route).await;
        let commands = r#"
            - launchApp
            - copyTextFrom: { id: last }
            - tapOn: Name
            - inputText: "Grüße {{x}} $(id) \\${kept}xyz"
            - eraseText: 3
            - pressKey: Enter
            - tapOn: { id: name }
            - eraseText
            - pasteText
            - setClipboard: " and ${maestro.copiedText.length}"
            - pasteText
            - pressKey: backspace
            - inputText: 007
            - pressKey: Enter
            - tapOn: { id: name }
            - hideKeyboard
            - tapOn: Row 6
        "#;
        play(&rig, "lab", commands).await;
        let expected = [
            "Enter Grüße {{x}} $(id) ${kept}",
            "Enter Ready and 007",
            "Tap row_6",
        ];
        assert_eq!(saved(&rig, "Lab", "reports"), expected);

        for (command, pattern) in [
            ("inputRandomText: { length: 5 }", "^[a-z]{5}$"),
            ("inputRandomNumber", "^[1-9][0-9]{7}$"),
            ("inputRandomEmail", r"^\S+@\S+\.\w+$"),
            ("inputRandomPersonName", r"^\S+ \S+$"),
            ("inputRandomCityName", r"^\w.+"),
            ("inputRandomCountryName", r"^\w.+"),
            ("inputRandomColorName", r"^\w.+"),
        ] {
            play(
                &rig,
                "lab",
                &format!("- launchApp\n- tapOn: Name\n- {command}"),
            )
            .await;
            let typed = rig.phone().field("name");
            assert!(
                tapfleet_protocol::Target::regex(pattern)
                    .unwrap()
                    .is_match(&typed),
                "{command}: {typed}"
            );
        }
    }
}

#[tokio::test]
async fn apps_are_launched_stopped_and_cleared() {
    const NOTES: &str = "dev.tapfleet.notes";
    let rig = Rig::on(Route::Adb).await;
    let add = "
        - openLink: notes://Milk
        - tapOn: Save
        - tapOn: Add note
        - launchApp: { stopApp: false }
        - assertVisible: New note
        - back
        - launchApp:
            arguments: { user: \"it's me\", isDemo: true, count: 3 }
        - assertVisible: Milk
        - assertNotVisible: New note
    ";
    play(&rig, "notes", add).await;
    let record = rig.take_record();
    let extras = ["--ei count 3", "--ez isDemo true", "--es user it's me"].map(String::from);
    assert!(
        record.contains(&Record::Arguments(extras.into())),
        "{record:?}"
    );
    assert!(record.contains(&Record::Opened("notes://Milk".into())));
    assert!(record.contains(&Record::Key("Back".into())));

    play(&rig, "notes", "- killApp").await;
    assert!(
        rig.phone().is_running(NOTES),
        "the system spares an app in front"
    );
    play(&rig, "notes", "- pressKey: Home\n- killApp").await;
    assert!(!rig.phone().is_running(NOTES));
    play(
        &rig,
        "notes",
        "- launchApp\n- stopApp\n- clearKeychain\n- clearState: dev.not.installed",
    )
    .await;
    assert!(!rig.phone().is_running(NOTES));
    assert_eq!(saved(&rig, "Notes", "notes"), ["Milk"]);

    play(&rig, "lab", &format!("- clearState: {NOTES}")).await;
    assert_eq!(saved(&rig, "Notes", "notes"), [""; 0]);
    let afresh = "- openLink: notes://Tea\n- tapOn: Save\n- launchApp: { clearState: true }";
    play(&rig, "notes", afresh).await;
    assert_eq!(rig.phone().front(), Some("Notes"));
    assert_eq!(saved(&rig, "Notes", "notes"), [""; 0]);
}

#[tokio::test]
async fn android_gets_a_remotes_keys_and_a_link_in_its_browser() {
    const CHROME: &str = "com.android.chrome";
    let rig = Rig::on(Route::Adb).await;
    let keys = [
        ("Volume Up", 24),
        ("Remote Dpad Left", 21),
        ("Remote Dpad Center", 23),
        ("Remote Media Play Pause", 85),
        ("Remote Menu", 82),
        ("Remote Button B", 97),
        ("TV Input HDMI 2", 244),
        ("Escape", 111),
    ];
    let commands = keys.map(|(name, _)| format!("- pressKey: {name}\n"));
    play(&rig, "lab", &commands.concat()).await;
    assert_eq!(
        rig.take_record(),
        keys.map(|(_, code)| Record::Key(format!("Other({code})")))
    );

    rig.phone()
        .installed
        .insert(CHROME.to_owned(), String::new());
    play(
        &rig,
        "lab",
        "- openLink: { link: 'notes://Milk', browser: true }",
    )
    .await;
    assert_eq!(
        rig.take_record(),
        [
            Record::Launched(CHROME.into()),
            Record::Opened("notes://Milk".into())
        ]
    );
}

#[tokio::test]
async fn an_iphone_gets_arguments_and_answers_dialogs_as_the_flow_says() {
    let rig = Rig::on(Route::Wda).await;
    let sign_in = "
        - launchApp:
            arguments: { mode: demo }
            permissions: { all: deny }
        - back
        - tapOn: Email
        - inputText: ann
        - tapOn: Password
        - inputText: open sesame
        - pressKey: Enter
        - assertVisible: Hello, ann
    ";
    let id = play(&rig, "shop", sign_in).await;
    assert_eq!(rig.phone().saved("Shop", "location"), "denied");
    assert!(
        rig.take_record()
            .contains(&Record::Arguments(vec!["-mode".into(), "demo".into()]))
    );
    let task = rig.fleet.get(&format!("/v1/tasks/{id}")).await;
    task.assert_lacks("open sesame", "Hello, ann");

    for impossible in ["setAirplaneMode: enabled", "clearState"] {
        let commands = format!("- launchApp\n- tapOn: Honey\n- {impossible}");
        assert_contains(
            refuse(&rig, "shop", &commands, "unsupported").await,
            "flow.yaml:5",
        );
    }
    assert_eq!(rig.take_record(), []);
}

#[tokio::test]
async fn a_dialog_for_an_unset_permission_is_the_flows_to_answer() {
    for route in [Route::Adb, Route::Wda] {
        let rig = Rig::on(route).await;
        let commands = r#"
            - launchApp: { permissions: { all: unset } }
            - assertVisible: { id: email, text: "" }
            - tapOn: Email
            - inputText: ann
            - assertNotVisible: { id: email, text: "" }
            - tapOn: Password
            - inputText: open sesame
            - pressKey: Enter
            - extendedWaitUntil: { visible: Rate us, timeout: 500, optional: true }
            - tapOn: Don.t allow
        "#;
        play(&rig, "shop", commands).await;
        assert_eq!(rig.phone().saved("Shop", "location"), "denied");
    }
}

#[tokio::test]
async fn settings_hold_while_the_flow_runs() {
    let rig = Rig::on(Route::AdbHelper).await;
    let commands = r#"
        - launchApp
        - setPermissions: { permissions: { location: deny, siri: allow } }
        - setLocation: { latitude: 1, longitude: 2 }
        - travel: { points: ["55.0, 12.0", "55.001, 12.0"], speed: 60 }
        - setAirplaneMode: disabled
        - toggleAirplaneMode
        - assertLightMode
        - setDarkMode: disabled
        - toggleDarkMode
        - assertDarkMode
        - addMedia: ["me.png"]
        - setOrientation: LANDSCAPE_RIGHT
        - extendedWaitUntil: { visible: Never, timeout: 600000 }
    "#;
    let files = json!({"files": {"me.png": upload(&rig, "a picture".into()).await}});
    let id = submit(&rig, "shop", commands, files).await;
    let waits = async || {
        assert_ne!(
            rig.fleet.task(id).await["status"],
            "failed",
            "{:?}",
            rig.fleet.task(id).await["error"]
        );
        let intents = rig.fleet.journal(id, "step.intent").await;
        intents
            .iter()
            .any(|it| it["action"]["source"] == "flow.yaml:15")
            .then_some(intents)
    };
    let intents = until("the last command", waits).await;

    let places = intents
        .iter()
        .filter_map(|it| it["action"]["location"].as_str());
    assert_eq!(places.count(), 4, "111 m at 60 m/s have a place half-way");
    {
        let phone = rig.phone();
        let system = &phone.system;
        assert_eq!(
            Vec::from_iter(&system.granted),
            ["android.permission.CAMERA"]
        );
        assert_eq!(system.mock_location, Some((55.001, 12.0)));
        assert_eq!(system.settings["airplane_mode_on"], "1");
        assert_eq!(system.settings["ui_night_mode"], "yes");
        assert!(system.scanned.contains("/sdcard/Pictures/Tapfleet/me.png"));
        assert_eq!(phone.quarter_turns(), 3);
    }
    rig.fleet.cancel(id).await;
    assert_contains(
        refuse(&rig, "shop", "- assertDarkMode", "step_failed").await,
        "light mode",
    );
}

#[tokio::test]
async fn checks_wait_and_fail_by_file_and_line() {
    let rig = Rig::on(Route::Adb).await;
    let slow = r#"
        - openLink: trips://
        - tapOn: "Account.*"
        - tapOn: { text: Get a quote, waitToSettleTimeoutMs: 100 }
        - extendedWaitUntil: { notVisible: No price yet, timeout: 10000 }
        - assertVisible: "Price: \\$\\d+"
        - waitForAnimationToEnd
        - assertTrue: ${maestro.platform == 'android'}
    "#;
    play(&rig, "trips", slow).await;

    for (command, why) in [
        (
            "extendedWaitUntil: { visible: Price, timeout: 100 }",
            "no element matches",
        ),
        (
            "extendedWaitUntil: { notVisible: 'Price.*', timeout: 100 }",
            "still shows",
        ),
        (
            "assertTrue: { condition: '${1 > 2}', label: Sums }",
            "Sums: ${1 > 2} is \"false\"",
        ),
    ] {
        let commands = format!("- waitForAnimationToEnd\n- {command}\n- tapOn: Find me");
        let message = refuse(&rig, "trips", &commands, "step_failed").await;
        assert_contains(&message, "flow.yaml:4: ");
        assert_contains(&message, why);
    }
    assert_eq!(saved(&rig, "Trips", "taps"), ["Account", "Get a quote"]);
}

#[tokio::test]
async fn pictures_and_recordings_become_artifacts() {
    let rig = Rig::on(Route::Adb).await;
    let commands = "
        - launchApp
        - takeScreenshot: shots/start
        - takeScreenshot: { path: pad, cropOn: Pad }
        - startRecording: tour
        - tapOn: Row 1
        - tapOn: Row 2
        - stopRecording
        - assertScreenshot: shots/start
    ";
    let id = play(&rig, "lab", commands).await;
    let recording = artifact(&rig, id, "recording-tour.png").await;
    assert_eq!(recording.windows(4).filter(|it| it == b"fcTL").count(), 3);

    let pad = upload(&rig, artifact(&rig, id, "screenshot-pad.png").await).await;
    let files = json!({"files": {"pad.png": pad}});
    let same = "- assertScreenshot: { path: pad, cropOn: Pad, thresholdPercentage: 100 }";
    rig.fleet
        .succeeded(submit(&rig, "lab", same, files.clone()).await)
        .await;
    let other = submit(&rig, "lab", "- assertScreenshot: pad.png", files).await;
    rig.fleet.failed(other, "step_failed").await;
}

#[tokio::test]
async fn the_ai_commands_use_the_workers_model() {
    let (rig, model) = Rig::with_model("claude-sonnet-5-6", &[]).await;
    let judged = |verdict: &str| {
        Call(
            "judgement",
            json!({"evidence": "a button is cut off", "quote": "", "verdict": verdict}),
        )
    };
    let commands = "
        - launchApp
        - assertWithAI: There is a pad
        - extractTextWithAI: { query: The second row, outputVariable: label }
        - tapOn: ${label}
        - assertNoDefectsWithAI: { optional: false }
    ";
    model.will([
        judged("false"),
        Say(r#"{"text": "Row 2"}"#),
        judged("false"),
    ]);
    let message = refuse(&rig, "lab", commands, "step_failed").await;
    assert_contains(&message, "flow.yaml:7");
    assert_contains(&message, "a button is cut off");
    assert_eq!(saved(&rig, "Lab", "reports"), ["Tap row_2"]);
}

#[tokio::test]
async fn a_web_flow_runs_in_a_real_browser() {
    const PAGE: &str = r#"<!doctype html><meta charset="utf-8"><title>Guests</title><h1>Guests</h1>
        <input placeholder="Your name" id="guest"><div style="height: 250vh"></div>
        <button onclick="sign()">Sign the book</button>
        <script>function sign() {
            fetch('/report', {method: 'POST', body: [guest.value, localStorage.last, document.cookie].join()});
            localStorage.last = document.cookie = guest.value;
        }</script>"#;
    let browser = Browser::showing(PAGE, "Guests").await;
    for (name, clears) in [("Ann", false), ("Bo", false), ("Cy", true)] {
        let flow = format!(
            "url: {}/?{name}\n---\n- launchApp: {{ clearState: {clears} }}\n- tapOn: Your name\n\
             - inputText: {name}x\n- eraseText: 1\n- hideKeyboard\n- setOrientation: PORTRAIT\n\
             - scrollUntilVisible: {{ element: Sign.* }}\n- tapOn: Sign.*\n",
            browser.site.url
        );
        let id = browser.fleet.flow(&[("web.yaml", &flow)], json!({})).await;
        browser.fleet.succeeded(id).await;
    }
    assert_eq!(
        browser.site.reports(3).await,
        ["Ann,,", "Bo,Ann,Ann", "Cy,,"]
    );
    browser.close().await;
}
