//! What goes into a password field, from a script, a model or a person's answer.

use serde_json::json;

use crate::{
    secrets::{assert_absent, everything},
    support::{
        Rig,
        Turn::{Call, Tap},
        assert_contains,
    },
};

const OPEN: &str = "clear_app: shop, launch_app: shop";

#[tokio::test]
async fn it_reaches_the_phone_and_no_record_whoever_wrote_it() {
    let (rig, model) = Rig::with_model("gpt-6-sol", &[]).await;
    let (fleet, field) = (&rig.fleet, |id: &str| rig.phone().field(id).to_owned());
    let fill =
        |id: &str, text: &str| Call("input_text", json!({"target": {"id": id}, "text": text}));

    let id = fleet
        .script(&format!(
            "[{OPEN}, input_text: {{ id: password, text: Zebra-literal }}]"
        ))
        .await;
    let request = fleet.succeeded(id).await["request"].clone();
    assert_eq!(field("password"), "Zebra-literal");
    assert_eq!(request["steps"][2]["text"], "{{secret.typed_password}}");
    assert_contains(
        fleet.post("/v1/tasks", request).await.json["detail"].to_string(),
        "tapfleet secrets set",
    );

    let steps = format!("[{OPEN}, tap: {{ id: password }}, input_text: '{{{{word}}}}']");
    fleet
        .play(&format!(
            "{{ variables: {{ word: Zebra-variable }}, steps: {steps} }}"
        ))
        .await;
    assert_eq!(field("password"), "Zebra-variable");
    fleet
        .refuse(
            "- input_text: { target: Old password, text: Zebra-missed }",
            "step_failed",
        )
        .await;

    let steps = "ask_human: { question: Who?, into: who }, ask_human: { question: The word?, into: word }, \
        input_text: { id: email, text: '{{output.who}}' }, input_text: { id: password, text: '{{output.word}}' }";
    let id = fleet.script(&format!("[{OPEN}, {steps}]")).await;
    fleet.answer(id, json!({"text": "ann@shop.example"})).await;
    fleet.answer(id, json!({"text": "Zebra-answer"})).await;
    let output = fleet.succeeded(id).await["output"].clone();
    assert_eq!(
        output,
        json!({"who": "ann@shop.example", "word": "{{secret.typed_password}}"})
    );
    assert_eq!(
        [field("email"), field("password")],
        ["ann@shop.example", "Zebra-answer"]
    );

    let id = fleet
        .script("- ask_human: { question: Wie lautet das Passwort?, into: word }")
        .await;
    fleet.answer(id, json!({"text": "Zebra-asked"})).await;
    fleet.succeeded(id).await;

    model.will([
        fill("password", "Zebra-guess"),
        Call(
            "ask_human",
            json!({"question": "What goes into the second field?"}),
        ),
        Call(
            "input_text",
            json!({"target": {"id": "password"}, "text": "Zebra-told", "clear": true}),
        ),
        fill("email", "ann"),
        Tap("Sign in"),
        Call("done", json!({"success": true})),
    ]);
    let id = fleet
        .script(&format!(
            "{{ goal: Sign in, replay: auto, setup: [{OPEN}] }}"
        ))
        .await;
    assert_eq!(
        fleet.answer(id, json!({"approve": true})).await["kind"],
        "credentials"
    );
    fleet.answer(id, json!({"text": "Zebra-told"})).await;
    fleet.succeeded(id).await;
    assert_eq!(rig.phone().saved("Shop", "password"), "Zebra-told");

    let all =
        everything(fleet).await + &Vec::from(rig.phone().system.command_lines.clone()).join("\n");
    assert_contains(
        &all,
        "a password was typed, which must be given as a secret",
    );
    assert_contains(&all, "input text Z");
    assert_absent(&all, "Zebra-");
}
