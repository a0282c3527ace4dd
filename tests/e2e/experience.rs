//! What worked in an app is offered to later goals in that app, and to nobody who may not read it.

use reqwest::Method;
use serde_json::{Value, json};
use tapfleet_sim::{Sim, Spec};
use uuid::Uuid;

use crate::support::{
    Browser, Fleet, Reply, Rig, StandInModel,
    Turn::{self, Call, Tap},
    assert_contains, connect, until,
};

const MODEL: &str = "claude-sonnet-5-6";
const HEADING: &str = "Earlier goals that were met in this app";

fn done(success: bool) -> Turn {
    Call("done", json!({"success": success}))
}

fn adding(text: &str) -> [Turn; 4] {
    let typing =
        json!({"target": {"id": "note"}, "text": text, "purpose": format!("write {text}")});
    [
        Tap("Add note"),
        Call("input_text", typing),
        Tap("Save"),
        done(true),
    ]
}

/// A goal that begins on the first screen of an app, with these further fields.
fn goal_in(app: &str, goal: &str, mut fields: Value) -> Value {
    fields["goal"] = json!(goal);
    fields["setup"] = json!([
        {"action": "clear_app", "app": app}, {"action": "launch_app", "app": app},
    ]);
    fields
}

async fn submit_as(fleet: &Fleet, token: Option<&str>, request: Value) -> Uuid {
    let Some(token) = token else {
        return fleet.submit(request).await;
    };
    let task = fleet.as_token(token, Method::POST, "/v1/tasks", request);
    task.await.success()["id"]
        .as_str()
        .unwrap()
        .parse()
        .unwrap()
}

/// The experience in the prompt of a goal that gives up at once.
async fn shown(fleet: &Fleet, model: &StandInModel, token: Option<&str>, request: Value) -> String {
    model.will([done(false)]);
    let id = submit_as(fleet, token, request).await;
    fleet.failed(id, "goal_not_met").await;
    let prompt = model.prompts().remove(0);
    let paragraph = prompt.find(HEADING).map(|start| &prompt[start..]);
    let paragraph = paragraph.and_then(|rest| rest.split("\n\n").next());
    paragraph.unwrap_or_default().to_owned()
}

async fn listed(fleet: &Fleet) -> Vec<Value> {
    let page = fleet.get("/v1/experience").await.success();
    page["items"].as_array().unwrap().clone()
}

/// A second phone, named `other`, with a worker of its own.
async fn other_phone(rig: &Rig, model: &StandInModel) -> impl Sized + use<> {
    let sim = Sim::start(Spec::android("OTHER"), 0).await.unwrap();
    let adb_port = rig.url.split([':', '/']).nth(4).unwrap().parse().unwrap();
    let mut command = rig.fleet.worker_command(&[]);
    command
        .arg(format!("--device=other={}", connect(adb_port, &sim).await))
        .envs(model.settings(MODEL));
    (rig.fleet.start_worker(command).await, sim)
}

#[tokio::test]
async fn a_later_goal_on_another_phone_is_shown_the_way_without_wrong_turns_values_or_secrets() {
    let (rig, model) = Rig::with_model(MODEL, &[]).await;
    let (fleet, _other) = (&rig.fleet, other_phone(&rig, &model).await);
    fleet
        .put(
            "/v1/secrets/code",
            json!({"value": "marmalade", "apps": ["notes"], "fields": ["note"]}),
        )
        .await;
    let back = json!({"target": {"text": "Cancel"}, "last_step": "wrong_turn"});
    let turns = [Tap("Add note"), Call("tap", back)].into_iter();
    model.will(turns.chain(adding("call Ann Lee {{secret.code}}")));
    // Its author has also written the secret out.
    let goal = "Add a note for {{who}} about marmalade: call Ann Lee";
    let fields = json!({"device": "device", "secrets": ["code"], "variables": {"who": "Bob"}});
    let first = fleet.submit(goal_in("notes", goal, fields)).await;
    fleet.succeeded(first).await;
    assert_contains(rig.phone().saved("Notes", "notes"), "Ann Lee marmalade");
    assert!(!model.prompts()[0].contains(HEADING));

    let later = |app, goal| goal_in(app, goal, json!({"device": "other"}));
    let offer = shown(fleet, &model, None, later("notes", "Add two notes")).await;
    assert_eq!(
        offer.lines().skip(1).collect::<Vec<_>>(),
        [
            r#"For "Add a note for … about […":"#,
            r#"- tap button "Add note", to "to tap""#,
            r#"- type "…" into "note", to "write …}}""#,
            r#"- tap button "Save", to "to tap""#,
        ]
    );
    let stored = fleet.get("/v1/experience").await;
    for value in ["marmalade", "Ann", "Bob"] {
        stored.assert_lacks(value, "Add note");
    }

    let mut opted_out = later("notes", "Add two notes");
    opted_out["experience"] = json!(false);
    for request in [
        later("settings", "Add two notes"),
        later("notes", "Delete everything"),
        opted_out,
    ] {
        assert_eq!(shown(fleet, &model, None, request).await, "");
    }
}

#[tokio::test]
async fn only_a_checked_success_leaves_any_and_it_can_be_deleted_or_fail_harmlessly() {
    let (rig, model) = Rig::with_model(MODEL, &[]).await;
    let fleet = &rig.fleet;
    let pursue = async |goal: &str, fields: Value| {
        model.will([Tap("Add note"), done(true)]);
        let id = fleet.submit(goal_in("notes", goal, fields)).await;
        (id, fleet.ended(id).await["status"].clone())
    };
    let absent = json!({"action": "assert", "target": {"text": "Absent"}, "timeout_ms": 0});
    let (_, status) = pursue("Open the form", json!({"teardown": [absent]})).await;
    assert_eq!(status, "failed");
    let (_, status) = pursue("Open the form", json!({"experience": false})).await;
    assert_eq!(status, "succeeded");
    model.will([Tap("Add note"), done(false)]);
    let optional = "[clear_app: notes, launch_app: notes, { goal: Open the form, optional: true }, tap: Cancel]";
    fleet.succeeded(fleet.script(optional).await).await;
    assert!(listed(fleet).await.is_empty());

    // A goal in a script counts too, and the newest way to a goal replaces the one before.
    model.will([Tap("Add note"), done(true)]);
    fleet.play("[goal: Open the form, tap: Cancel]").await;
    assert_eq!(listed(fleet).await[0]["steps"].as_array().unwrap().len(), 1);
    let (newest, _) = pursue("Open the form", json!({})).await;
    pursue("Open a blank page", json!({})).await;
    let offer = shown(
        fleet,
        &model,
        None,
        goal_in("notes", "Open forms", json!({})),
    )
    .await;
    let goals: Vec<_> = offer.lines().filter(|it| it.starts_with("For")).collect();
    assert_eq!(
        goals,
        [r#"For "Open the form":"#, r#"For "Open a blank page":"#]
    );

    let [blank, form] = listed(fleet).await.try_into().unwrap();
    assert_eq!(form["task_id"], json!(newest));
    let id = blank["id"].as_str().unwrap();
    let table = ["experience", "list", "--app", "dev.tapfleet.notes"];
    let table = fleet.run_to_its_end(&table, 0).await;
    assert_contains(String::from_utf8(table).unwrap(), id);
    fleet.run_to_its_end(&["experience", "delete", id], 0).await;
    assert_eq!(listed(fleet).await, [form]);

    fleet.sql("alter table experience rename to broken").await;
    assert_eq!(pursue("Open the form", json!({})).await.1, "succeeded");
    fleet.sql("alter table broken rename to experience").await;

    fleet
        .sql("update tasks set finished_at = now() - interval '40 days'")
        .await;
    let _replica = fleet
        .replica_with(&[("TAPFLEET_RETENTION_DAYS", "30")])
        .await;
    until("it to go with its task", async || {
        listed(fleet).await.is_empty().then_some(())
    })
    .await;
}

#[tokio::test]
async fn it_reaches_only_tokens_that_may_read_its_task_and_devices_that_its_token_may_use() {
    let (rig, model) = Rig::with_model(MODEL, &[]).await;
    let (fleet, _other) = (&rig.fleet, other_phone(&rig, &model).await);
    let token = async |name: &str, mut fields: Value| {
        (fields["name"], fields["role"]) = (json!(name), json!("operator"));
        let created = fleet.post("/v1/tokens", fields).await.success();
        created["token"].as_str().unwrap().to_owned()
    };
    let team = async |name: &str, device: &str| {
        let labels = json!({"labels": {"team": name}});
        fleet.update_device(device, labels.clone()).await;
        token(name, labels).await
    };
    let (red, blue) = (team("red", "device").await, team("blue", "other").await);
    let agent = token("agent", json!({"may_answer": false})).await;
    fleet
        .play("{ device: device, steps: [launch_app: notes] }")
        .await;
    fleet
        .play("{ device: other, steps: [launch_app: notes] }")
        .await;

    let on = |device: &str, goal: &str| json!({"device": device, "goal": goal});
    for (token, goal) in [
        (Some(&*red), "Write of apples"),
        (None, "Write of pears"),
        (Some(&*agent), "Write of plums"),
    ] {
        model.will([Tap("Add note"), Tap("Cancel"), done(true)]);
        let id = submit_as(fleet, token, on("device", goal)).await;
        fleet.succeeded(id).await;
    }
    for (token, device, expected) in [
        (Some(&*red), "device", &["apples", "pears"][..]),
        (Some(&*blue), "other", &[]),
        (None, "other", &["pears"]),
        (Some(&*agent), "other", &["pears", "plums"]),
    ] {
        let offer = shown(fleet, &model, token, on(device, "Write more")).await;
        let fruit = ["apples", "pears", "plums"].into_iter();
        let offered: Vec<_> = fruit.filter(|it| offer.contains(it)).collect();
        assert_eq!(offered, expected, "on {device}");
    }

    let call = async |token: &str, method: Method, path: &str| {
        Reply::to(fleet.anonymous(method, path).bearer_auth(token)).await
    };
    let own = call(&red, Method::GET, "/v1/experience").await.success();
    let path = format!("/v1/experience/{}", own["items"][2]["id"].as_str().unwrap());
    let others = call(&blue, Method::GET, "/v1/experience").await.success();
    assert_eq!(others["items"], json!([]));
    assert_eq!(call(&blue, Method::DELETE, &path).await.status, 404);
    assert_eq!(call(&red, Method::DELETE, &path).await.status, 204);
}

#[tokio::test]
async fn a_web_page_goes_by_its_host() {
    let model = StandInModel::start().await;
    let page = include_str!("pages/lab.html");
    let browser = Browser::with(page, "Ready", &model.settings(MODEL)).await;
    model.will([Tap(r#"button "Pad""#), done(true)]);
    let fleet = &browser.fleet;
    fleet.play("goal: Press the pad").await;

    let host = browser.site.url.split('/').nth(2).unwrap();
    assert_eq!(listed(fleet).await[0]["app"], host);
    let offer = shown(fleet, &model, None, json!({"goal": "Press it twice"})).await;
    assert_contains(offer, r#"tap button "Pad""#);
    browser.close().await;
}
