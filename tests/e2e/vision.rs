//! Vision models: their coordinates and syntaxes, and the locator, on a game that has no tree.

use serde_json::{Value, json};

use crate::support::{
    Aside, Home, Rig, Route, StandInModel,
    Turn::{self, Call, Say},
    assert_contains,
};

/// The middle of the game's button, in thousandths of the screen.
pub fn play() -> (u32, u32) {
    let spec = Route::Adb.spec();
    let x = 240_000 / spec.layout_width;
    (x, x * spec.pixels.0 / spec.pixels.1)
}

fn say(text: String) -> Turn {
    Say(text.leak())
}

fn boxed() -> Turn {
    let (x, y) = play();
    say(json!({"bbox_2d": [x - 30, y - 20, x + 30, y + 20]}).to_string())
}

pub fn hits(rig: &Rig) -> usize {
    rig.phone().saved("Canvas", "hits").lines().count()
}

#[tokio::test]
async fn each_family_hits_the_button_in_its_own_syntax_and_coordinates() {
    let (x, y) = play();
    let reasons = json!({"purpose": "play", "expected_outcome": "a point"});
    let as_json = |mut action: Value| {
        action
            .as_object_mut()
            .unwrap()
            .extend(reasons.as_object().unwrap().clone());
        say(format!("```json\n{action}\n```"))
    };
    let qwen = |arguments: Value| {
        say(format!(
            "<tool_call>{}</tool_call>",
            json!({"name": "mobile_use", "arguments": arguments})
        ))
    };
    let url = format!("{}/v1", StandInModel::start().await.url);
    let checking = [
        ("TAPFLEET_CHECKER", "qwen3-vl"),
        ("TAPFLEET_CHECKER_BASE_URL", &url),
        ("TAPFLEET_CHECKER_API_KEY", StandInModel::KEY),
    ];
    for (name, syntax, turns) in [
        (
            "gemini-4",
            "",
            [
                Call("tap", json!({"target": [y, x]})),
                Call("done", json!({"success": true})),
            ],
        ),
        (
            "ui-tars-7b",
            "",
            [
                say(format!(
                    "Thought: play\nAction: click(start_box='({x},{y})')"
                )),
                Say("Action: finished(content='ok')"),
            ],
        ),
        (
            "autoglm-phone",
            "",
            [
                say(format!("do(action=\"Tap\", element=[{x},{y}])")),
                Say("finish(message=\"ok\")"),
            ],
        ),
        (
            "qwen3-vl",
            "qwen",
            [
                qwen(json!({"action": "click", "coordinate": [x, y]})),
                qwen(json!({"action": "terminate", "status": "success"})),
            ],
        ),
        (
            "glm-4.6v",
            "json",
            [
                as_json(json!({"action": "click", "x": x, "y": y})),
                as_json(json!({"action": "done", "success": true})),
            ],
        ),
    ] {
        let own = [
            ("TAPFLEET_MODEL_SYNTAX", syntax),
            ("TAPFLEET_MODEL_REFLECT", "off"),
        ];
        let (rig, model) = Rig::with_model(name, &[&own[..], &checking].concat()).await;
        model.will(turns);
        let id = rig
            .fleet
            .script("{ setup: [launch_app: canvas], goal: Play }")
            .await;
        rig.fleet.succeeded(id).await;
        assert_eq!(
            (hits(&rig), model.requests()[0]["tools"].is_null()),
            (1, name != "gemini-4"),
            "{name}"
        );
    }
}

#[tokio::test]
async fn without_a_tree_a_tap_waits_for_a_person_unless_a_review_clears_it() {
    let (x, y) = play();
    let task = "{ setup: [launch_app: canvas], goal: Play }";
    let (rig, model) = Rig::with_model("ui-tars-7b", &[]).await;
    model.will([say(format!("Action: click(start_box='({x},{y})')"))]);
    let id = rig.fleet.script(task).await;
    assert_contains(
        rig.fleet.answer(id, json!({"approve": false})).await["text"].to_string(),
        "no checker is set",
    );
    rig.fleet.failed(id, "denied").await;
    assert_eq!(hits(&rig), 0);

    let (rig, model) = Rig::with_model("qwen3-vl", &[]).await;
    let tap = || Call("tap", json!({"target": {"x": x, "y": y}}));
    for review in [
        Turn::review("irreversible"),
        Turn::review("unsure"),
        Say("It is fine"),
    ] {
        model.will([tap()]);
        model.will_aside(Aside::Review, review);
        let id = rig.fleet.script(task).await;
        assert_eq!(
            rig.fleet.answer(id, json!({"approve": false})).await["kind"],
            "irreversible"
        );
        rig.fleet.failed(id, "denied").await;
    }
    assert_eq!(hits(&rig), 0);

    model.will([tap(), Call("done", json!({"success": true}))]);
    rig.fleet.play(task).await;
    let review = model.asides(Aside::Review).remove(0).to_string();
    assert_eq!(
        (
            hits(&rig),
            review.contains("image/jpeg"),
            review.contains("Goal")
        ),
        (1, true, false)
    );
}

#[tokio::test]
async fn the_locator_serves_only_what_the_tree_cannot() {
    let locator = StandInModel::start().await;
    let url = format!("{}/v1", locator.url);
    let settings = [
        ("TAPFLEET_LOCATOR", "qwen3-vl"),
        ("TAPFLEET_LOCATOR_BASE_URL", &url),
        ("TAPFLEET_LOCATOR_API_KEY", StandInModel::KEY),
        ("TAPFLEET_OCR", "false"),
    ];
    let (rig, planner) = Rig::with_model("gpt-6-sol", &settings).await;

    rig.fleet
        .play("[launch_app: lab, tap: { describe: Row 2 }]")
        .await;
    assert_eq!(
        (
            rig.phone().saved("Lab", "reports").to_owned(),
            locator.requests().len()
        ),
        ("Tap row_2\n".to_owned(), 0)
    );

    locator.will([
        Say("It is the round one."),
        boxed(),
        boxed(),
        Say(r#"{"text": "Score 2"}"#),
        Say(r#"{"box": null}"#),
    ]);
    let steps = "[launch_app: canvas, tap: { describe: the play button }, tap: Play, read: { describe: the score, into: score }, \
                 assert: { describe: an error, visible: false }]";
    let id = rig.fleet.script(steps).await;
    assert_eq!(rig.fleet.succeeded(id).await["output"]["score"], "Score 2");
    assert_eq!((hits(&rig), planner.requests().len()), (2, 0));
    let located = rig.fleet.journal(id, "step.result").await[1]["screenshots"]["located"].clone();
    assert_eq!(
        rig.fleet
            .get(&format!(
                "/v1/tasks/{id}/artifacts/{}",
                located.as_str().unwrap()
            ))
            .await
            .status,
        200
    );

    locator.will([Say(r#"{"box": null}"#)]);
    assert_contains(
        rig.fleet
            .refuse("- tap: { describe: a dragon }", "step_failed")
            .await,
        "does not see",
    );
    assert_eq!(hits(&rig), 2);

    rig.fleet.play("- launch_app: lab").await;
    let pad = rig
        .fleet
        .get("/v1/devices/device/elements?keyword=pad&filter=clickable")
        .await
        .json;
    let middle = |start: &str, length: &str| {
        let number = |value: &Value| value.as_u64().unwrap();
        let bounds = &pad["items"][0]["bounds"];
        (number(&bounds[start]) + number(&bounds[length]) / 2) * 1_000
            / number(&pad["screen"][length])
    };
    locator.will([say(
        json!({"point": [middle("x", "width"), middle("y", "height")]}).to_string(),
    )]);
    rig.phone()
        .inject(tapfleet_sim::Fault::EmptyBounds, u32::MAX);
    assert_contains(
        rig.fleet.play("- tap: { text: Pad, optional: true }").await,
        "a vision model found it",
    );
    assert_eq!(rig.phone().saved("Lab", "reports"), "Tap row_2\nTap pad\n");

    locator.will([Say(r#"{"box": null}"#)]);
    planner.will(
        (0..3)
            .map(|_| Call("tap", json!({"target": {"text": "Absent"}})))
            .chain([Call("done", json!({"success": false}))]),
    );
    rig.fleet
        .refuse(
            "{ setup: [launch_app: lab], goal: Find it }",
            "goal_not_met",
        )
        .await;
    assert_eq!(
        locator.requests().len(),
        1,
        "only the third miss goes to the locator"
    );
}

#[tokio::test]
async fn without_a_vision_model_nothing_is_guessed() {
    let rig = Rig::on(Route::Adb).await;
    rig.fleet.play("- launch_app: canvas").await;
    rig.take_record();
    assert_contains(
        rig.fleet
            .refuse("- tap: { describe: the play button }", "unsupported")
            .await,
        "TAPFLEET_LOCATOR",
    );
    assert_eq!(rig.take_record(), []);
}

#[tokio::test]
async fn the_doctor_finds_a_wrong_key_for_nothing_and_wrong_coordinates_by_asking() {
    let (home, model) = (Home::new(), StandInModel::start().await);
    let phone = tapfleet_sim::Sim::start(tapfleet_sim::Spec::ios(), 0)
        .await
        .unwrap();
    let device = format!("phone=wda://{}", phone.address);
    let doctor = async |flags: &[&str], setting: (&str, &str)| {
        // Without token counts, the trial step is sent only once.
        let step =
            json!({"choices": [{"message": {"content": r#"{"action": "tap", "element": 7}"#}}]});
        model.will([Turn::Raw(step), Say(r#"{"box": [719, 150, 844, 350]}"#)]);
        let mut command = home.command(&[&["doctor", "--device", &device], flags].concat());
        let output = command
            .envs(model.settings("qwen3-vl"))
            .envs([setting])
            .output()
            .await
            .unwrap();
        format!(
            "{} {} calls {}",
            output.status,
            model.requests().len(),
            String::from_utf8_lossy(&output.stdout)
        )
    };
    for (flags, setting, outcome, said) in [
        (
            &[][..],
            ("TAPFLEET_MODEL_AXIS_ORDER", "xy"),
            "0 0 calls",
            "lists qwen3-vl",
        ),
        (
            &[],
            ("TAPFLEET_MODEL_API_KEY", "a-wrong-key"),
            "1 0 calls",
            "check the model's key",
        ),
        (
            &["--infer"],
            ("TAPFLEET_MODEL_AXIS_ORDER", "xy"),
            "0 2 calls",
            "found a square",
        ),
        (
            &["--infer"],
            ("TAPFLEET_MODEL_AXIS_ORDER", "yx"),
            "1 2 calls",
            "axis_order",
        ),
    ] {
        let printed = doctor(flags, setting).await;
        assert_contains(&printed, outcome);
        assert_contains(&printed, said);
    }
}
