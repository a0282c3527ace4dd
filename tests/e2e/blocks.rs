//! Branches, retries, loops, sub-flows and the steps that need a model, judged by what the phone received.

use serde_json::json;
use tapfleet_sim::{GestureKind, Record};

use crate::support::{
    Aside, Fleet, Rig, Route,
    Turn::{self, Call, Tap},
    assert_contains,
};

const LOG_IN_IF_NEEDED: &str = "
    - launch_app: shop
    - if: Sign in
      then:
        - input_text: { target: Email, text: ann@example.com }
        - input_text: { target: Password, text: \"open sesame\\n\" }
      else:
        - tap: Honey
    - assert: Hello, ann@example.com
";

fn reports(rig: &Rig) -> Vec<String> {
    let saved = rig.phone().saved("Lab", "reports");
    saved.lines().map(String::from).collect()
}

#[tokio::test]
async fn a_script_logs_in_only_if_it_has_to() {
    for route in [Route::Adb, Route::Wda] {
        let rig = Rig::on(route).await;
        let id = rig.fleet.script(LOG_IN_IF_NEEDED).await;
        rig.fleet.succeeded(id).await;
        assert_eq!(rig.phone().saved("Shop", "password"), "open sesame");
        assert_eq!(rig.phone().saved("Shop", "cart"), "");
        let task = rig.fleet.get(&format!("/v1/tasks/{id}")).await;
        task.assert_lacks("open sesame", "ann@example.com");

        rig.take_record();
        let id = rig.fleet.script(LOG_IN_IF_NEEDED).await;
        rig.fleet.succeeded(id).await;
        assert_eq!(rig.take_texts(), [""; 0]);
        assert_eq!(rig.phone().saved("Shop", "cart").trim(), "Honey");
        assert_eq!(
            rig.fleet.journal(id, "step.result").await[1]["holds"],
            false
        );
    }
}

#[tokio::test]
async fn conditions_go_by_the_platform_and_by_values() {
    let rig = Rig::on(Route::Adb).await;
    let script = "
        - launch_app: lab
        - read: { id: row_2, into: row }
        - if: { platform: ios }
          then: [tap: Row 1]
          else: [tap: Row 2]
        - if: { value: '{{output.row}}', matches: '2$', includes: row }
          then: [tap: Row 3]
        - if: { text: Row 1, visible: false, timeout_ms: 0 }
          then: [tap: Row 4]
        - compare: { value: 'Total: $1,234.50', equals: 1234.5, greater_than: 999 }
    ";
    rig.fleet.play(script).await;
    assert_eq!(reports(&rig), ["Tap row_2", "Tap row_3"]);

    let wrong =
        "[read: { id: row_2, into: row }, compare: { value: '{{output.row}}', equals: Row 3 }]";
    assert_contains(
        rig.fleet.refuse(wrong, "step_failed").await,
        "\"Row 2\" equals \"Row 3\"",
    );
    let no_number =
        "[{ if: { value: Ready, less_than: 3 }, then: [tap: Row 1], else: [tap: Row 1] }]";
    assert_contains(rig.fleet.refuse(no_number, "step_failed").await, "Ready");
    assert_eq!(
        reports(&rig).len(),
        2,
        "what cannot be told takes no branch"
    );
}

#[tokio::test]
async fn a_branch_waits_for_a_slow_answer() {
    let rig = Rig::on(Route::Adb).await;
    let script = "
        - launch_app: trips
        - tap: Account
        - tap: Get a quote
        - if: { text: No price yet, timeout_ms: 0 }
          then: [tap: Get a quote]
    ";
    rig.fleet.play(script).await;
    assert_eq!(rig.phone().saved("Trips", "taps").lines().count(), 2);
}

#[tokio::test]
async fn a_retry_begins_again_and_forgets_what_it_had_read() {
    let rig = Rig::on(Route::Adb).await;
    let until_three_likes = |attempts: u32| {
        format!(
            "
            - clear_app: lab
            - open_url: lab://vault
            - retry: {attempts}
              steps:
                - tap: Like
                - read: {{ id: likes, into: seen, append: true }}
                - assert: {{ text: 👍 3, timeout_ms: 0 }}
            "
        )
    };
    assert_eq!(
        rig.fleet.output(&until_three_likes(5)).await,
        json!({"seen": ["👍 3"]})
    );
    assert_eq!(rig.phone().saved("Lab", "likes").lines().count(), 3);

    rig.fleet.refuse(&until_three_likes(2), "step_failed").await;
    assert_eq!(rig.phone().saved("Lab", "likes").lines().count(), 2);
}

#[tokio::test]
async fn a_loop_goes_through_read_values_and_rows() {
    let rig = Rig::on(Route::Adb).await;
    rig.fleet.home.write(
        "notes.csv",
        "\u{feff}First name;Wish\r\nAnn;{{tea}}\r\nBo;\"milk; oat\"\r\n",
    );
    let script = "
        - launch_app: lab
        - read: { text: '^Row [13]$', match: regex, all: true, into: rows }
        - for_each: output.rows
          as: label
          steps: [tap: '{{label}}']
        - launch_app: notes
        - for_each: notes.csv
          steps:
            - tap: Add note
            - input_text: { target: Note, text: '{{row.first_name}}: {{row.Wish}}' }
            - tap: Save
    ";
    rig.fleet.play(script).await;
    assert_eq!(reports(&rig), ["Tap row_1", "Tap row_3"]);
    let notes = rig.phone().saved("Notes", "notes");
    assert_eq!(
        Vec::from_iter(notes.lines()),
        ["Ann: {{tea}}", "Bo: milk; oat"]
    );
}

#[tokio::test]
async fn a_sub_flow_types_a_secret_that_it_was_handed() {
    let rig = Rig::on(Route::Adb).await;
    let stored = rig
        .fleet
        .put("/v1/secrets/shop", json!({"value": "tangerine-42"}));
    stored.await.success();
    let login = "
        - input_text: { target: Email, text: '{{user}}' }
        - input_text: { target: Password, text: '{{password}}' }
        - tap: Sign in
        - assert: { text: 'Hello, {{greeted}}', timeout_ms: 1000 }
    ";
    rig.fleet.home.write("login.yaml", login);
    let script = "
        secrets: [shop]
        variables: { user: nobody, greeted: Bo }
        steps:
          - launch_app: shop
          - run_flow: login.yaml
            variables: { user: ann, password: '{{secret.shop}}' }
    ";
    let id = rig.fleet.script(script).await;
    assert_contains(rig.fleet.failed(id, "step_failed").await, "login.yaml:5");
    assert_eq!(rig.phone().saved("Shop", "user"), "ann");
    assert_eq!(rig.phone().saved("Shop", "password"), "tangerine-42");
    assert!(
        !json!(rig.fleet.events(id).await)
            .to_string()
            .contains("tangerine")
    );
}

#[tokio::test]
async fn targets_go_by_place_content_and_state() {
    for route in [Route::Adb, Route::Wda] {
        let rig = Rig::on(route).await;
        let script = "
            - launch_app: lab
            - tap: { text: Row, match: contains, above: Row 3 }
            - tap: { id: pad, point: '10%, 50%' }
            - tap: { x: 90%, y: 30% }
            - launch_app: trips
            - assert: { text: Orders, selected: true }
            - assert: { text: Account, selected: true, visible: false, timeout_ms: 0 }
            - assert: { text: Search, within: { contains: Account } }
            - tap: { role: button, left_of: Account }
        ";
        rig.fleet.play(script).await;
        assert_eq!(reports(&rig)[..2], ["Tap row_2", "Tap pad"]);
        assert_eq!(rig.phone().saved("Trips", "taps").trim(), "Search");

        let gestures = rig.phone().gestures();
        let width = f64::from(route.spec().layout_width);
        assert!(gestures.iter().all(|it| it.kind == GestureKind::Tap));
        assert!(
            (0.08..0.18).contains(&(gestures[1].path[0].0 / width)),
            "{gestures:?}"
        );
        assert!(
            (0.88..0.92).contains(&(gestures[2].path[0].0 / width)),
            "{gestures:?}"
        );

        let focused = "[tap: City, assert: { id: city, focused: true }]";
        match route {
            Route::Wda => drop(rig.fleet.refuse(focused, "unsupported").await),
            _ => drop(rig.fleet.play(focused).await),
        }
    }
}

#[tokio::test]
async fn blocks_and_places_work_a_real_calculator() {
    let fleet = Fleet::start().await;
    let desktop = fleet.home.desktop().await;
    let _worker = fleet.worker(&[("desk", &desktop)]).await;
    let script = "
        setup:
          - launch_app: calculator
        steps:
          - screenshot: { name: zero, target: { role: textbox } }
          - for_each: [7, '*']
            steps: [tap: '{{item}}']
          - tap: { text: '^[0-9]$', match: regex, left_of: '6' }
          - tap: { text: '^[0-9]$', match: regex, above: { text: '5', role: button } }
          - tap: '='
          - read: { role: textbox, into: product }
          - if: { value: '{{output.product}}', greater_than: 400, platform: linux }
            then: [tap: AC]
          - assert_screenshot: { name: zero, target: { role: textbox } }
        teardown:
          - terminate_app: calculator
    ";
    assert_eq!(fleet.output(script).await, json!({"product": "406"}));
    let uncleared = script.replace("greater_than", "less_than");
    assert_contains(
        fleet.refuse(&uncleared, "step_failed").await,
        "of the pixels are alike",
    );
}

fn done(success: bool) -> Turn {
    Call(
        "done",
        json!({"success": success, "summary": "the pad is stuck"}),
    )
}

#[tokio::test]
async fn a_goal_is_one_step_of_a_script() {
    let (rig, model) = Rig::with_model("claude-sonnet-5-6", &[]).await;
    let script = "
        output_schema: { type: object, required: [last] }
        steps:
          - launch_app: lab
          - for_each: [Row 2]
            steps: [goal: 'Press {{item}}']
          - tap: Row 3
          - read: { id: last, into: last }
    ";
    model.will([Tap("Row 2"), done(true)]);
    assert_eq!(rig.fleet.output(script).await, json!({"last": "Tap row_3"}));
    assert_eq!(reports(&rig), ["Tap row_2", "Tap row_3"]);
    assert_contains(&model.prompts()[0], "Goal: Press Row 2");
    assert_eq!(model.asides(Aside::Verify).len(), 1);

    model.will([done(false)]);
    assert_contains(
        rig.fleet.refuse(script, "goal_not_met").await,
        "the pad is stuck",
    );
    model.will([done(true), done(true), done(true)]);
    for _ in 0..3 {
        model.will_aside(
            Aside::Verify,
            Turn::verdict("not_met", "it was not pressed", 1),
        );
    }
    rig.fleet.refuse(script, "goal_not_met").await;
    assert_eq!(
        reports(&rig).len(),
        2,
        "the script went on after a goal that was not met"
    );

    model.will([done(false)]);
    rig.fleet
        .play("[{ goal: Press the pad, optional: true }, tap: Row 1]")
        .await;
    assert_eq!(reports(&rig)[2], "Tap row_1");
}

#[tokio::test]
async fn a_model_judges_a_statement_by_what_shows() {
    let (rig, model) = Rig::with_model("claude-sonnet-5-6", &[]).await;
    let judged = |verdict: &str, quote: &str| {
        Call(
            "judgement",
            json!({"evidence": "see the top line", "quote": quote, "verdict": verdict}),
        )
    };
    let script = "[launch_app: lab, assert_that: Nothing has been pressed yet]";

    model.will([judged("true", "Ready")]);
    assert_contains(rig.fleet.play(script).await, "see the top line");
    assert_contains(&model.prompts()[0], "Nothing has been pressed yet");
    for verdict in ["false", "unsure"] {
        model.will([judged(verdict, "")]);
        rig.fleet.refuse(script, "step_failed").await;
    }
    model.will([(); 3].map(|()| judged("true", "All is well")));
    assert_contains(
        rig.fleet.refuse(script, "model_error").await,
        "no element says",
    );
}

#[tokio::test]
async fn a_step_that_needs_a_missing_model_is_refused_before_any_input() {
    let rig = Rig::on(Route::Adb).await;
    for step in ["goal: Press the pad", "assert_that: It is ready"] {
        let script = format!("[launch_app: lab, {step}]");
        assert_contains(
            rig.fleet.refuse(&script, "model_error").await,
            "needs a model",
        );
    }
    assert_eq!(rig.take_record(), Vec::<Record>::new());
}
