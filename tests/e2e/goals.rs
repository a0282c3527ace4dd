//! The model planner, against a stand-in that refuses what the vendors refuse.

use serde_json::{Value, json};
use tapfleet_local::{Desktop, Service};

use crate::support::{
    Fleet, Probe, StandInModel,
    Turn::{self, Call, Fail, Hang, Say, Tap},
    assert_contains, until,
};

const CLAUDE: &str = "claude-sonnet-5-6";

struct Bench {
    desktop: Desktop,
    model: StandInModel,
    fleet: Fleet,
}

impl Bench {
    async fn start() -> Self {
        let fleet = Fleet::start().await;
        Self {
            desktop: fleet.home.desktop().await,
            model: StandInModel::start().await,
            fleet,
        }
    }

    async fn worker(&self, model: &str, settings: &[(&str, &str)]) -> Service {
        let mut worker = self.fleet.worker_command(&[("desk", &self.desktop)]);
        worker
            .envs(self.model.settings(model))
            .envs(settings.iter().copied());
        self.fleet.start_worker(worker).await
    }

    async fn pursue(&self, turns: impl IntoIterator<Item = Turn>) -> uuid::Uuid {
        self.model.will(turns);
        self.fleet
            .submit(json!({"goal": "Do it", "max_steps": 3, "humanize": {"enabled": false}}))
            .await
    }
}

fn done() -> Turn {
    Call("done", json!({"success": true, "summary": "It is done"}))
}

#[tokio::test]
async fn each_vendors_model_works_the_calculator() {
    let bench = Bench::start().await;
    let Bench { fleet, model, .. } = &bench;
    for (name, images) in [
        (CLAUDE, "1"),
        ("gpt-6-sol", "3"),
        ("gpt-6.3-astra", "1"),
        ("text-only", "0"),
    ] {
        let mut worker = bench
            .worker(name, &[("TAPFLEET_MODEL_IMAGES", images)])
            .await;
        model.will([
            Call("launch_app", json!({"app": "calculator"})),
            Tap(r#"button "7""#),
            Call("tap", json!({"target": {"text": "8", "element": 0}})),
            Call("remember", json!({"note": "Two keys are enough"})),
            done(),
        ]);
        let teardown = json!([{"action": "assert", "target": {"text": "78"}}, {"action": "terminate_app", "app": "calculator"}]);
        let id = fleet
            .submit(json!({"goal": "Enter {{number}}", "variables": {"number": "78"}, "teardown": teardown}))
            .await;
        let task = fleet.succeeded(id).await;
        assert_eq!(
            task["usage"],
            json!({"model_calls": 7, "input_tokens": 700, "output_tokens": 49, "cost_usd": null})
        );
        assert_eq!(task["summary"], "It is done");
        assert_eq!(
            fleet.journal(id, "step.intent").await[1]["purpose"],
            "to tap"
        );

        let (requests, prompt) = (model.requests(), model.prompts().remove(4));
        for part in [
            "Goal: Enter 78",
            r#"tap button "7": done"#,
            "Two keys are enough",
            "78\"",
        ] {
            assert_contains(&prompt, part);
        }
        assert_eq!(
            requests[4]
                .to_string()
                .matches("image/jpeg")
                .count()
                .to_string(),
            images
        );
        assert_eq!(
            requests[4]["store"] == false,
            name.starts_with("gpt-"),
            "{name}"
        );
        let fixed = |request: &Value| json!([request["tools"], request["system"]]);
        assert_eq!(
            fixed(&requests[0]),
            fixed(&requests[4]),
            "what vendors cache must not change"
        );
        worker.stop().await;
    }
}

#[tokio::test]
async fn points_are_converted_from_the_picture_and_bad_replies_send_no_input() {
    let bench = Bench::start().await;
    let (probe, _worker) = (Probe::on(&bench.desktop), bench.worker(CLAUDE, &[]).await);
    let tap = |x: i32, y: i32| Call("tap", json!({"target": {"x": x, "y": y}}));
    let id = bench
        .pursue([Say("I will tap it."), tap(5_000, 1), tap(614, 384), done()])
        .await;
    bench.fleet.succeeded(id).await;
    let prompts = bench.model.prompts();
    assert_contains(&prompts[0], "1229x768");
    assert_contains(&prompts[1], "called no tool");
    assert_contains(&prompts[2], "outside the screenshot");

    let id = bench
        .pursue([Call("rm", json!({})), Call("tap", json!({})), Say("Done!")])
        .await;
    assert_contains(
        bench.fleet.failed(id, "model_error").await,
        "no usable action in 3 tries",
    );
    let id = bench
        .pursue([Call(
            "done",
            json!({"success": false, "summary": "There is no way"}),
        )])
        .await;
    assert_eq!(
        bench.fleet.failed(id, "goal_not_met").await,
        "There is no way"
    );
    let id = bench
        .pursue((0..9).map(|_| Call("wait", json!({"duration_ms": 0}))))
        .await;
    bench.fleet.failed(id, "max_steps").await;
    assert_eq!(probe.presses().await, [(639, 400)]);
}

#[tokio::test]
async fn what_may_pass_is_retried_and_a_cancel_does_not_wait_for_the_model() {
    let bench = Bench::start().await;
    let (fleet, _worker) = (&bench.fleet, bench.worker("gpt-6-sol", &[]).await);
    let error = |status: u16, code: Value| {
        Fail(status, json!({"error": {"message": "sorry", "code": code}}))
    };
    let googles =
        json!([{"error": {"code": 429, "message": "sorry", "details": [{"retryDelay": "0.7s"}]}}]);
    let failures = [
        Fail(429, googles),
        error(529, Value::Null),
        error(200, json!(502)),
        error(500, Value::Null),
    ];
    let id = bench.pursue(failures.into_iter().chain([done()])).await;
    assert_eq!(
        fleet.succeeded(id).await["usage"]["model_calls"],
        3,
        "a plan, a step and a check"
    );
    let delays = fleet.journal(id, "model.delayed").await;
    assert_eq!((delays.len(), &delays[0]["wait_ms"]), (4, &json!(700)));

    let past_the_timeout =
        json!({"error": {"message": "sorry", "details": [{"retryDelay": "3600s"}]}});
    assert_contains(
        fleet
            .failed(
                bench.pursue([Fail(429, past_the_timeout)]).await,
                "model_error",
            )
            .await,
        "429: sorry",
    );
    for (failure, code) in [(400, Value::Null), (429, json!("insufficient_quota"))] {
        let id = bench
            .pursue((0..9).map(|_| error(failure, code.clone())))
            .await;
        assert_contains(
            fleet.failed(id, "model_error").await,
            &format!("{failure}: sorry"),
        );
        assert_eq!(bench.model.requests().len(), 1);
    }

    let id = bench.pursue([Hang]).await;
    until("the model's call", async || bench.model.requests().pop()).await;
    fleet.cancel(id).await;
    assert_eq!(fleet.ended(id).await["status"], "cancelled");
}

#[tokio::test]
async fn a_vendors_refusal_fails_the_goal_with_its_remedy_and_never_the_key() {
    let bench = Bench::start().await;
    for (model, setting, cause) in [
        (
            CLAUDE,
            ("TAPFLEET_MODEL_EXTRA_BODY", r#"{"temperature": 0}"#),
            "400: temperature",
        ),
        (
            CLAUDE,
            (
                "TAPFLEET_MODEL_EXTRA_BODY",
                r#"{"tool_choice": {"type": "any"}}"#,
            ),
            "400: a tool cannot be forced",
        ),
        (
            CLAUDE,
            ("TAPFLEET_MODEL_API_KEY", "a-wrong-key"),
            "x-api-key: [key] (check the model's key)",
        ),
        (
            CLAUDE,
            ("TAPFLEET_MODEL", "claude-sonnet-4-20250514"),
            "retired (check the model's name",
        ),
        (
            "gpt-6-sol",
            ("TAPFLEET_MODEL_EXTRA_BODY", r#"{"reasoning_effort": null}"#),
            "400: function tools",
        ),
        (
            "text-only",
            ("TAPFLEET_MODEL_IMAGES", "1"),
            "set its images to 0",
        ),
    ] {
        let mut worker = bench.worker(model, &[setting]).await;
        assert_contains(
            bench
                .fleet
                .failed(bench.pursue([done()]).await, "model_error")
                .await,
            cause,
        );
        assert_eq!(bench.model.requests().len(), 1);
        worker.stop().await;
    }
}

#[tokio::test]
async fn a_goal_without_a_model_fails_before_any_input_and_says_what_to_set() {
    let Bench { fleet, desktop, .. } = &Bench::start().await;
    let (probe, _worker) = (Probe::on(desktop), fleet.worker(&[("desk", desktop)]).await);
    let id = fleet
        .submit(json!({"goal": "Do it", "setup": [{"action": "tap", "target": {"x": 1, "y": 1}}]}))
        .await;
    assert_contains(fleet.failed(id, "model_error").await, "ANTHROPIC_API_KEY");
    assert_eq!(probe.input().await, []);
}
