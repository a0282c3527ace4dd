//! Recordings, judged by what the apps saved and by how often the model was asked.

use serde_json::{Value, json};
use tapfleet_sim::{Sim, Spec};
use uuid::Uuid;

use crate::support::{
    Browser, Fleet, Reply, Rig, Route, StandInModel,
    Turn::{self, Call, Tap},
    assert_contains, example,
};

fn done(success: bool) -> Turn {
    Call("done", json!({"success": success}))
}

fn fill(field: &str, text: &str) -> Turn {
    Call(
        "input_text",
        json!({"target": {"text": field}, "text": text}),
    )
}

async fn calls(fleet: &Fleet, id: Uuid) -> Value {
    fleet.succeeded(id).await["usage"]["model_calls"].clone()
}

/// An iPhone whose worker has a model, and a larger one, `large`, whose worker has none.
async fn two_phones() -> (Rig, StandInModel, Sim, tapfleet_local::Service) {
    let model = StandInModel::start().await;
    let own = model.settings("gpt-6-sol");
    let settings: Vec<_> = own
        .iter()
        .map(|(name, value)| (*name, value.as_str()))
        .collect();
    let rig = Rig::with(Route::Wda, Spec::ios(), &settings).await;
    let large = Sim::start(
        Spec {
            pixels: (1206, 2622),
            layout_width: 402,
            ..Spec::ios()
        },
        0,
    )
    .await
    .unwrap();
    let mut worker = rig.fleet.worker_command(&[]);
    worker.arg(format!("--device=large=wda://{}", large.address));
    let worker = rig.fleet.start_worker(worker).await;
    (rig, model, large, worker)
}

#[tokio::test]
async fn a_goal_replays_on_another_phone_heals_one_step_and_never_passes_on_a_broken_app() {
    let (rig, model, large, _worker) = two_phones().await;
    let fleet = &rig.fleet;
    let note = async |device: &str, replay: &str, text: &str| {
        let setup = "[terminate_app: dev.tapfleet.notes, launch_app: dev.tapfleet.notes]";
        fleet.script(&format!("{{ goal: 'Note {{{{text}}}}', device: {device}, replay: {replay}, variables: {{ text: {text} }}, setup: {setup} }}")).await
    };
    assert_contains(
        fleet
            .failed(note("device", "strict", "tea").await, "not_recorded")
            .await,
        "replay: auto",
    );
    model.will([
        Tap("Add note"),
        fill("Note", "milk"),
        Tap("Save"),
        done(true),
    ]);
    assert_eq!(
        calls(fleet, note("device", "auto", "milk").await).await,
        8,
        "a plan, 4 steps, 2 reviews and a check"
    );
    assert_eq!(calls(fleet, note("large", "strict", "eggs").await).await, 0);
    assert_eq!(calls(fleet, note("device", "auto", "rice").await).await, 0);
    assert_eq!(
        calls(fleet, note("large", "strict", "eggs").await).await,
        0,
        "a second copy is new"
    );
    assert_eq!(large.phone().saved("Notes", "notes"), "eggs\neggs\n");

    rig.phone().relabelled.insert("save".into(), "Keep".into());
    let id = note("device", "strict", "jam").await;
    assert_contains(
        fleet.failed(id, "diverged").await,
        "at its step 3 (tap button \"Save\"",
    );
    let diverged = fleet.journal(id, "task.diverged").await.remove(0);
    let now = format!(
        "/v1/tasks/{id}/artifacts/{}",
        diverged["screenshot"].as_str().unwrap()
    );
    for screen in [
        now.as_str(),
        diverged["recorded_screenshot"].as_str().unwrap(),
    ] {
        assert_eq!(fleet.get(screen).await.status, 200);
    }
    model.will([Tap("Keep")]);
    assert_eq!(
        calls(fleet, note("device", "auto", "salt").await).await,
        2,
        "a step and its review"
    );
    assert_eq!(calls(fleet, note("device", "strict", "oil").await).await, 0);
    assert_eq!(
        rig.phone().saved("Notes", "notes"),
        "milk\nrice\nsalt\noil\n"
    );
    assert_eq!(
        fleet.get("/v1/recordings").await.json["items"][0]["version"],
        2
    );

    rig.phone().broken.push("save".into());
    assert_contains(
        fleet
            .failed(note("device", "strict", "figs").await, "diverged")
            .await,
        "its final check",
    );
    model.will([done(false)]);
    fleet
        .failed(note("device", "auto", "figs").await, "goal_not_met")
        .await;

    let others = json!({"goal": "Note {{text}}", "variables": {"text": "x"}, "replay": "strict"});
    let post = fleet
        .anonymous(reqwest::Method::POST, "/v1/tasks")
        .bearer_auth(fleet.token("other", "operator").await);
    let id = Reply::to(post.json(&others)).await.json["id"]
        .as_str()
        .unwrap()
        .parse()
        .unwrap();
    fleet.failed(id, "not_recorded").await;
}

#[tokio::test]
async fn wrong_turns_are_dropped_approvals_are_asked_again_and_output_is_read_anew() {
    let (rig, model) = Rig::with_model("gpt-6-sol", &[]).await;
    let fleet = &rig.fleet;
    fleet.play("[launch_app: shop, input_text: { id: email, text: ann }, input_text: { id: password, text: s3cret }, tap: Sign in, tap: Checkout]").await;
    let task = "{ goal: Buy honey, replay: auto, setup: [terminate_app: shop, launch_app: shop] }";
    model.will([
        Tap("Checkout"),
        Call(
            "press_key",
            json!({"keys": ["back"], "last_step": "wrong_turn"}),
        ),
        Tap("Honey"),
        Tap("Checkout"),
        Tap("Pay now"),
        Call(
            "done",
            json!({"success": true, "output": {"order": "Order 1001"}}),
        ),
    ]);
    for (order, steps) in [("Order 1001", 8), ("Order 1002", 7)] {
        let id = fleet.script(task).await;
        assert_eq!(
            fleet.answer(id, json!({"approve": true})).await["kind"],
            "irreversible"
        );
        let task = fleet.succeeded(id).await;
        assert_eq!(
            (&task["output"]["order"], &task["steps_taken"]),
            (&json!(order), &json!(steps))
        );
    }
    let recording = fleet.get("/v1/recordings").await.json["items"][0]["id"].clone();
    let file = fleet
        .home
        .finish(fleet.command(&["recordings", "export", recording.as_str().unwrap()]))
        .await
        .stdout;
    let id = fleet.script(&file).await;
    assert_contains(
        fleet.answer(id, json!({"approve": true})).await["text"].to_string(),
        "Pay now",
    );
    assert_eq!(fleet.succeeded(id).await["output"]["order"], "Order 1003");
    assert_eq!(rig.phone().saved("Shop", "payments"), "7\n7\n7\n");
}

#[tokio::test]
async fn what_needs_a_model_says_so_and_a_manual_task_or_a_screen_without_elements_replays() {
    let (rig, model) = Rig::with_model("gpt-6-sol", &[]).await;
    let fleet = &rig.fleet;
    let rows = Call(
        "done",
        json!({"success": true, "output": {"rows": ["Row 1"]}}),
    );
    for (goal, turn, why) in [
        ("List", rows, "list whose length"),
        ("Look", done(true), ""),
    ] {
        let start = "setup: [terminate_app: settings, launch_app: settings]";
        model.will([Tap("Display"), Tap("Back"), turn]);
        fleet
            .play(&format!("{{ goal: {goal}, replay: auto, {start} }}"))
            .await;
        let refusal = fleet
            .refuse(
                &format!("{{ goal: {goal}, replay: strict }}"),
                "not_recorded",
            )
            .await;
        assert!(
            refusal.contains("needs a model") && refusal.contains(why),
            "{refusal}"
        );
    }

    let id = fleet.submit(json!({"manual": true})).await;
    fleet
        .get(&format!("/v1/tasks/{id}?wait_s=60&until=running"))
        .await;
    for step in [
        "terminate_app: canvas",
        "launch_app: canvas",
        "tap: { x: 480, y: 480 }",
        "done: true",
    ] {
        assert_eq!(
            fleet
                .home
                .finish(fleet.command(&["tasks", "act", &id.to_string(), step]))
                .await
                .code,
            Some(0),
            "{step}"
        );
    }
    fleet.succeeded(id).await;
    let saved = fleet
        .post("/v1/recordings", json!({"task_id": id, "goal": "Play"}))
        .await
        .json;
    assert_eq!(
        (&saved["steps"], &saved["needs_model"]),
        (&json!(3), &Value::Null)
    );
    fleet
        .play("{ goal: Play, replay: strict, setup: [clear_app: canvas] }")
        .await;
    assert_eq!(rig.phone().saved("Canvas", "hits"), "play\n");
}

#[tokio::test]
async fn a_goal_replays_heals_and_fails_on_the_real_desktop() {
    let model = StandInModel::start().await;
    let browser = Browser::with(
        include_str!("pages/guests.html"),
        "Guests",
        &model.settings("gpt-6-sol"),
    )
    .await;
    let fleet = &browser.fleet;
    let invite = async |replay: &str, who: &str| {
        fleet.submit(json!({"goal": "Invite {{who}}", "variables": {"who": who}, "replay": replay, "setup": [{"action": "tap", "target": {"text": "Start over"}}]})).await
    };
    model.will([fill("Name", "Ann"), Tap(r#"button "Invite""#), done(true)]);
    fleet.succeeded(invite("auto", "Ann").await).await;
    assert_eq!(calls(fleet, invite("strict", "Bob").await).await, 0);

    fleet.play("- tap: Rename").await;
    assert_contains(
        fleet
            .failed(invite("strict", "Cyd").await, "diverged")
            .await,
        "at its step 2",
    );
    model.will([Tap(r#"button "Ask""#)]);
    assert_eq!(
        calls(fleet, invite("auto", "Dee").await).await,
        2,
        "a step and its review"
    );

    fleet.play("- tap: Break").await;
    let left_over = "{ goal: 'Invite {{who}}', variables: { who: Dee }, replay: strict, setup: [input_text: { id: guest, text: '', clear: true }] }";
    assert_contains(
        fleet.refuse(left_over, "diverged").await,
        "an earlier run may have left it",
    );
    fleet
        .failed(invite("strict", "Eve").await, "diverged")
        .await;
    model.will([done(false)]);
    fleet
        .failed(invite("auto", "Eve").await, "goal_not_met")
        .await;
    assert_eq!(browser.site.reports(3).await, ["Ann", "Bob", "Dee"]);
    browser.close().await;
}

#[tokio::test]
async fn a_goal_that_only_takes_something_away_replays_while_that_works() {
    let model = StandInModel::start().await;
    let page = include_str!("pages/pantry.html");
    let browser = Browser::with(page, "Tea", &model.settings("gpt-6-sol")).await;
    let fleet = &browser.fleet;
    let use_up = async |replay: &str, food: &str| {
        let variables = json!({"food": food});
        let task = json!({"goal": "Use up {{food}}", "variables": variables, "replay": replay});
        fleet.submit(task).await
    };
    model.will([Tap(r#"button "Tea""#), done(true)]);
    fleet.succeeded(use_up("auto", "Tea").await).await;
    assert_eq!(calls(fleet, use_up("strict", "Milk").await).await, 0);
    fleet
        .failed(use_up("strict", "Milk").await, "diverged")
        .await;

    fleet.play("- tap: Break").await;
    let failure = fleet
        .failed(use_up("strict", "Rice").await, "diverged")
        .await;
    assert_contains(failure, "at its final check");
    assert_eq!(browser.site.reports(2).await, ["Tea", "Milk"]);
    browser.close().await;
}

#[tokio::test]
async fn a_replay_keeps_a_scroll_of_its_own_the_ends_of_a_drag_and_a_silent_tap_on_an_icon() {
    let browser = Browser::showing(include_str!("pages/terms.html"), "Strip").await;
    let fleet = &browser.fleet;
    let id = fleet.submit(json!({"manual": true})).await;
    fleet
        .get(&format!("/v1/tasks/{id}?wait_s=60&until=running"))
        .await;
    for step in [
        "drag: { from: { x: 50, y: 270 }, to: { x: 350, y: 270 } }",
        "tap: { x: 15, y: 365 }",
        "scroll: { direction: down, within: { id: terms } }",
        "scroll_to: Next",
        "tap: Next",
        "wait_for: Thanks",
        "done: true",
    ] {
        fleet
            .run_to_its_end(&["tasks", "act", &id.to_string(), step], 0)
            .await;
    }
    fleet.succeeded(id).await;
    fleet
        .post("/v1/recordings", json!({"task_id": id, "goal": "Next"}))
        .await
        .success();

    let setup = format!("[open_url: '{}?again', wait_for: Strip]", browser.site.url);
    fleet
        .play(&format!("{{ goal: Next, replay: strict, setup: {setup} }}"))
        .await;
    assert_eq!(browser.site.reports(2).await, ["true,0,3,true"; 2]);
    browser.close().await;
}

#[tokio::test]
async fn a_shared_recording_scrolls_on_a_smaller_phone_skips_a_set_switch_and_holds_for_its_steering_value()
 {
    let (rig, model, _large, _worker) = two_phones().await;
    let fleet = &rig.fleet;
    let small = Sim::start(
        Spec {
            pixels: (320, 300),
            layout_width: 320,
            ..Spec::ios()
        },
        0,
    )
    .await
    .unwrap();
    let mut worker = fleet.worker_command(&[]);
    worker.arg(format!("--device=small=wda://{}", small.address));
    let _worker = fleet.start_worker(worker).await;
    let task = |device: &str, replay: &str, mood: &str| {
        let start = ["terminate_app", "launch_app"]
            .map(|action| json!({"action": action, "app": "com.apple.Preferences"}));
        json!({"goal": "Be {{mood}}", "variables": {"mood": mood}, "device": device, "replay": replay, "replay_namespace": "team", "setup": start})
    };
    model.will([Tap("Storage"), Tap("Use Storage"), done(true)]);
    fleet
        .succeeded(fleet.submit(task("device", "auto", "thrifty")).await)
        .await;

    let teammate = fleet.token("teammate", "operator").await;
    for _ in 0..2 {
        let post = fleet
            .anonymous(reqwest::Method::POST, "/v1/tasks")
            .bearer_auth(&teammate);
        let made = Reply::to(post.json(&task("small", "strict", "thrifty")))
            .await
            .json;
        assert_eq!(
            calls(fleet, made["id"].as_str().unwrap().parse().unwrap()).await,
            0
        );
        assert_eq!(small.phone().saved("Settings", "use_Storage"), "on");
    }
    let other = fleet.submit(task("small", "strict", "lavish")).await;
    assert_contains(
        fleet.failed(other, "not_recorded").await,
        "another value of mood",
    );

    let recording = fleet.get("/v1/recordings").await.json["items"][0]["id"].clone();
    let deleted = fleet
        .home
        .finish(fleet.command(&["recordings", "delete", recording.as_str().unwrap()]))
        .await;
    assert_eq!(deleted.code, Some(0), "{}", deleted.stderr);
    fleet
        .failed(
            fleet.submit(task("small", "strict", "thrifty")).await,
            "not_recorded",
        )
        .await;
}

#[tokio::test]
async fn the_example_goal_asks_the_model_only_once() {
    let (rig, model) = Rig::with_model("gpt-6-sol", &[]).await;
    model.will([
        Tap("Add note"),
        fill("Note", "milk"),
        Tap("Save"),
        done(true),
    ]);
    for text in ["--var=text=milk", "--var=text=eggs"] {
        let run = rig
            .fleet
            .home
            .finish(
                rig.fleet
                    .command(&["run", "-f", &example("goal.yaml"), text]),
            )
            .await;
        assert_eq!(run.code, Some(0), "{}", run.stdout);
    }
    assert_eq!(rig.phone().saved("Notes", "notes"), "milk\neggs\n");
}

#[tokio::test]
async fn a_secret_stays_a_placeholder_in_a_recording_and_its_replay_types_the_new_value() {
    let (rig, model) = Rig::with_model("gpt-6-sol", &[]).await;
    let fleet = &rig.fleet;
    let task = "{ goal: Sign in as ann, replay: auto, secrets: [pin], setup: [clear_app: shop, launch_app: shop] }";
    model.will([
        fill("Email", "ann"),
        fill("Password", "{{secret.pin}}"),
        Tap("Sign in"),
        done(true),
    ]);
    for (value, is_replayed) in [("first-marker", false), ("second-marker", true)] {
        fleet.put("/v1/secrets/pin", json!({"value": value})).await;
        assert_eq!(
            calls(fleet, fleet.script(task).await).await == 0,
            is_replayed
        );
        assert_eq!(rig.phone().saved("Shop", "password"), value);
    }
    let stored = sqlx::query_scalar("select string_agg(r::text, '') from recordings r");
    let stored: String = stored.fetch_one(&mut fleet.database().await).await.unwrap();
    assert!(
        stored.contains("{{secret.pin}}") && !stored.contains("-marker"),
        "{stored}"
    );
}

#[tokio::test]
async fn healing_that_only_leads_back_to_the_known_screen_skips_no_step() {
    let (rig, model) = Rig::with_model("gpt-6-sol", &[]).await;
    let fleet = &rig.fleet;
    fleet.play("[launch_app: shop, input_text: { id: email, text: ann }, input_text: { id: password, text: s3cret }, tap: Sign in, tap: Checkout]").await;
    let buy = |detour: &str| {
        let setup = format!("[terminate_app: shop, launch_app: shop{detour}]");
        format!(
            "{{ goal: Buy honey, replay: auto, policy: {{ irreversible: allow }}, setup: {setup} }}"
        )
    };
    model.will([Tap("Honey"), Tap("Checkout"), Tap("Pay now"), done(true)]);
    fleet.play(&buy("")).await;
    model.will([Tap("Back")]);
    fleet.play(&buy(", tap: Checkout")).await;
    assert_eq!(rig.phone().saved("Shop", "payments"), "7\n7\n");
}

#[tokio::test]
async fn a_replay_types_todays_values_and_its_output_is_no_proof_of_success() {
    let (rig, model) = Rig::with_model("gpt-6-sol", &[]).await;
    let fleet = &rig.fleet;
    let note = |goal: &str, more: &str| {
        format!(
            "{{ goal: '{goal}', setup: [clear_app: notes, launch_app: notes, read: {{ id: add, into: label }}], {more} }}"
        )
    };
    let learn = |text: &str, last: Turn| {
        model.will([Tap("Add note"), fill("Note", text), Tap("Save"), last])
    };
    learn("Add note", done(true));
    fleet
        .play(&note("Copy {{output.label}}", "replay: auto"))
        .await;
    let exported = async || {
        let id = fleet.get("/v1/recordings").await.json["items"][0]["id"].clone();
        String::from_utf8(
            fleet
                .get(&format!("/v1/recordings/{}/export", id.as_str().unwrap()))
                .await
                .bytes,
        )
        .unwrap()
    };
    assert_contains(exported().await, "{{output.label}}\"");

    learn("milk", done(true));
    fleet
        .play(&note(
            "Note {{a}}, not {{b}}",
            "replay: auto, variables: { a: milk, b: milk }",
        ))
        .await;
    fleet
        .refuse(
            &note(
                "Note {{a}}, not {{b}}",
                "replay: strict, variables: { a: eggs, b: milk }",
            ),
            "not_recorded",
        )
        .await;
    learn("eggs", done(true));
    fleet
        .play(&note(
            "Note {{a}}, not {{b}}",
            "replay: auto, variables: { a: eggs, b: rice }",
        ))
        .await;
    let confirmed =
        "replay: strict, variables: { a: milk, b: milk }, policy: { confirm_plan: always }";
    let id = fleet
        .script(&note("Note {{a}}, not {{b}}", confirmed))
        .await;
    assert_contains(
        fleet.answer(id, json!({"approve": true})).await["text"].to_string(),
        "milk",
    );
    fleet.succeeded(id).await;

    let keep = |more: &str| {
        format!(
            "{{ goal: 'Keep {{{{text}}}}', setup: [terminate_app: notes, launch_app: notes], {more} }}"
        )
    };
    fleet.play("- clear_app: notes").await;
    learn(
        "tea",
        Call("done", json!({"success": true, "output": {"saved": "tea"}})),
    );
    fleet
        .play(&keep("replay: auto, variables: { text: tea }"))
        .await;
    assert_contains(
        fleet
            .refuse(&keep("replay: strict, variables: { text: '' }"), "diverged")
            .await,
        "final check",
    );
}
