//! A token that may not answer questions, judged by what the shop was paid.

use reqwest::Method;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::support::{Fleet, Puppet, Reply, Rig, Route, assert_contains};

struct Agent<'a> {
    fleet: &'a Fleet,
    token: String,
}

impl<'a> Agent<'a> {
    async fn of(fleet: &'a Fleet, role: &str) -> Self {
        let created = fleet
            .post(
                "/v1/tokens",
                json!({"name": "agent", "role": role, "may_answer": false}),
            )
            .await;
        Self {
            fleet,
            token: created.json["token"].as_str().unwrap().to_owned(),
        }
    }

    async fn post(&self, path: &str, body: Value) -> Reply {
        self.fleet
            .as_token(&self.token, Method::POST, path, body)
            .await
    }

    async fn submit(&self, request: Value) -> Uuid {
        self.post("/v1/tasks", request).await.json["id"]
            .as_str()
            .unwrap()
            .parse()
            .unwrap()
    }

    async fn act(&self, task: Uuid, key: &str, action: Value) -> Value {
        let request = self
            .fleet
            .anonymous(Method::POST, &format!("/v1/tasks/{task}/actions"));
        Reply::to(
            request
                .bearer_auth(&self.token)
                .header("idempotency-key", key)
                .json(&action),
        )
        .await
        .json
    }
}

fn tap(text: &str) -> Value {
    json!({"action": "tap", "target": {"text": text}})
}

async fn go_to_checkout(fleet: &Fleet) {
    let steps = "[clear_app: shop, launch_app: shop, input_text: { id: email, text: a },
        input_text: { id: password, text: s3cret }, tap: Sign in, tap: Honey, tap: Checkout, assert: Pay now]";
    fleet.play(steps).await;
}

#[tokio::test]
async fn an_agent_cannot_loosen_a_policy_by_any_route() {
    let fleet = Fleet::start().await;
    let agent = Agent::of(&fleet, "admin").await;
    Puppet::new(&fleet).attach("desk", json!({})).await;
    let loose = json!({"goal": "Pay", "policy": {"irreversible": "allow"}});
    let batch = json!({"tasks": [{"goal": "Look"}, loose]});
    let others = fleet.post("/v1/batches", batch.clone()).await.json["id"]
        .as_str()
        .unwrap()
        .to_owned();
    fleet
        .post(&format!("/v1/batches/{others}/cancel"), Value::Null)
        .await;
    for (method, path, body, cause) in [
        (
            Method::POST,
            "/v1/tasks",
            loose.clone(),
            "policy.irreversible",
        ),
        (
            Method::POST,
            "/v1/tasks",
            json!({"manual": true, "policy": {"terms": "accept"}}),
            "policy.terms",
        ),
        (
            Method::POST,
            "/v1/tasks",
            json!({"goal": "x", "policy": {"network_retries": 9}}),
            "policy.network_retries",
        ),
        (
            Method::POST,
            "/v1/tasks",
            json!({"goal": "x", "policy": {"permissions": "allow"}}),
            "policy.permissions",
        ),
        (Method::POST, "/v1/batches", batch.clone(), "tasks[1]"),
        (
            Method::POST,
            &format!("/v1/batches/{others}/rerun"),
            Value::Null,
            "policy.irreversible",
        ),
        (
            Method::PUT,
            "/v1/schedules/pay",
            json!({"cron": "0 0 * * *", "batch": batch}),
            "policy.irreversible",
        ),
        (
            Method::POST,
            "/v1/tasks",
            json!({"goal": "x", "replay": "auto", "replay_namespace": "team"}),
            "shared",
        ),
        (
            Method::POST,
            "/v1/recordings",
            json!({"task_id": others, "goal": "x", "namespace": "team"}),
            "shared",
        ),
        (
            Method::POST,
            "/v1/tokens",
            json!({"name": "helper", "role": "operator"}),
            "make a token",
        ),
        (
            Method::PUT,
            "/v1/models/lenient",
            json!({"model": "any"}),
            "store a model",
        ),
        (
            Method::PATCH,
            "/v1/devices/desk",
            json!({"settings": {"allowed_chords": ["alt+f4"]}}),
            "allowed_chords",
        ),
    ] {
        let reply = fleet.as_token(&agent.token, method, path, body).await;
        assert_eq!(reply.status, 403, "{path}: {}", reply.json);
        assert_contains(reply.json["detail"].to_string(), cause);
    }
    agent
        .submit(json!({"goal": "Pay", "policy": {"irreversible": "fail", "permissions": "deny"}}))
        .await;
}

#[tokio::test]
async fn an_agent_drives_a_phone_and_its_payment_waits_for_a_person() {
    let rig = Rig::on(Route::Adb).await;
    let (fleet, agent) = (&rig.fleet, Agent::of(&rig.fleet, "operator").await);
    let payments = || rig.phone().saved("Shop", "payments").lines().count();
    go_to_checkout(fleet).await;

    let script = agent.submit(json!({"steps": [tap("Pay now")]})).await;
    assert_eq!(fleet.question(script).await["kind"], "irreversible");
    assert_eq!(
        agent.act(script, "instead", tap("Pay now")).await["result"]["error"]["code"],
        "denied"
    );
    fleet.answer(script, json!({"approve": false})).await;
    fleet.failed(script, "denied").await;

    let others = fleet
        .script("{ policy: { irreversible: allow }, steps: [wait: 600000] }")
        .await;
    fleet.event(others, "step.intent").await;
    agent
        .post(&format!("/v1/tasks/{others}/pause"), Value::Null)
        .await;
    assert_eq!(
        agent.act(others, "over", tap("Pay now")).await["result"]["error"]["code"],
        "denied"
    );
    assert_eq!(fleet.task(others).await["status"], "paused");
    fleet.cancel(others).await;

    let call = async |tool: &str, arguments: Value| {
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}});
        let request = fleet
            .anonymous(Method::POST, "/mcp")
            .header("accept", "application/json, text/event-stream");
        String::from_utf8(
            Reply::to(request.bearer_auth(&agent.token).json(&call))
                .await
                .bytes,
        )
        .unwrap()
    };
    fleet.ended(others).await;
    let goal = json!({"goal": "Pay", "policy": {"irreversible": "allow"}});
    assert_contains(
        call("gui_execute_task", goal).await,
        "cannot loosen policy.irreversible",
    );
    assert_contains(
        call("gui_click", json!({"target": {"text": "Pay now"}})).await,
        "until a person approves",
    );
    call("gui_release_device", json!({})).await;

    let manual = agent.submit(json!({"manual": true})).await;
    fleet.event(manual, "task.started").await;
    assert_eq!(
        agent.act(manual, "pay", tap("Pay now")).await["outcome"],
        "waiting"
    );
    assert_eq!(payments(), 0);
    fleet.answer(manual, json!({"approve": true})).await;
    assert_eq!(
        agent.act(manual, "pay", tap("Pay now")).await["outcome"],
        "succeeded"
    );
    assert_eq!(payments(), 1);
    let home = json!({"action": "press_key", "keys": ["home"]});
    assert_eq!(
        agent.act(manual, "home", home).await["outcome"],
        "succeeded"
    );
}

#[tokio::test]
async fn what_a_person_did_by_hand_is_no_approval_of_an_agents_replay() {
    let rig = Rig::on(Route::Adb).await;
    let (fleet, agent) = (&rig.fleet, Agent::of(&rig.fleet, "operator").await);
    let by_hand = fleet.submit(json!({"manual": true})).await;
    fleet.event(by_hand, "task.started").await;
    for step in [
        "launch_app: canvas",
        "tap: { x: 480, y: 480 }",
        "done: true",
    ] {
        assert_eq!(
            fleet
                .home
                .finish(fleet.command(&["tasks", "act", &by_hand.to_string(), step]))
                .await
                .code,
            Some(0)
        );
    }
    fleet.succeeded(by_hand).await;
    let recording = fleet
        .post(
            "/v1/recordings",
            json!({"task_id": by_hand, "goal": "Play"}),
        )
        .await
        .json;
    fleet.play("- clear_app: canvas").await;

    // The game has no tree, so no words say what its button does.
    let replay = agent
        .submit(json!({"goal": "Play", "replay": "strict", "recording_id": recording["id"]}))
        .await;
    assert_eq!(fleet.question(replay).await["kind"], "irreversible");
    assert_eq!(rig.phone().saved("Canvas", "hits"), "");
}
