//! What a model is reminded of in a long run.

use serde_json::json;

use crate::support::{
    Aside, Rig,
    Turn::{self, Call, Fail, Tap},
    assert_contains,
};

const MODEL: &str = "claude-sonnet-5-6";

fn done() -> Turn {
    Call("done", json!({"success": true}))
}

#[tokio::test]
async fn the_last_prompt_of_forty_steps_has_the_first_purpose_every_note_and_the_screen_before() {
    let (rig, model) = Rig::with_model(MODEL, &[]).await;
    let first = json!({"target": {"text": "Add note"}, "purpose": "because the list lacks milk"});
    let notes = (1..=38).map(|number| {
        Call(
            "remember",
            json!({"note": format!("guest {number} is Ann")}),
        )
    });
    let turns = [Call("tap", first)].into_iter().chain(notes);
    model.will(turns.chain([Tap("Cancel"), done()]));
    let goal = "{ goal: Look, max_steps: 50, setup: [launch_app: notes] }";
    rig.fleet.succeeded(rig.fleet.script(goal).await).await;

    let (requests, last) = (model.requests(), model.prompts().remove(40));
    for part in [
        r#"tap "Add note": done. Purpose: "because the list lacks milk". Then came: "New note""#,
        "Your notes:\n- guest 1 is Ann",
        "Picture 1 is the screen before your last actions",
        "and now it has not:\n- text \"New note\"",
        "On the device it is ",
    ] {
        assert_contains(&last, part);
    }
    let pictures = |call: usize| {
        let parts = requests[call]["messages"][0]["content"].as_array().unwrap();
        parts
            .iter()
            .filter(|part| part["type"] == "image")
            .map(|part| &part["source"])
            .collect::<Vec<_>>()
    };
    assert!(pictures(40)[0] == pictures(39)[1] && pictures(40)[0] != pictures(40)[1]);
}

#[tokio::test]
async fn a_prompt_is_bounded_and_says_what_it_leaves_out() {
    let (rig, model) = Rig::with_model(MODEL, &[("TAPFLEET_MODEL_IMAGES", "0")]).await;
    let long_note = |number: u32| {
        let text = format!("{number:0>300}");
        Call("remember", json!({"note": text, "purpose": text}))
    };
    let replies =
        (0..8).map(|reply| Turn::All((0..20).map(|it| long_note(reply * 20 + it)).collect()));
    model.will(replies.chain([done()]));
    model.will_aside(Aside::Summarize, Fail(400, json!({"error": "no"})));
    let goal = "{ goal: Look, max_steps: 200, setup: [launch_app: notes] }";
    rig.fleet.succeeded(rig.fleet.script(goal).await).await;

    let prompts = model.prompts();
    assert!(prompts.iter().all(|prompt| prompt.len() < 60_000));
    assert!(!prompts[2].contains("NOT kept"));
    for part in [
        &format!("Your notes:\n- {:0>300}", 0),
        "was NOT kept",
        "earlier steps are not listed",
        "Earlier steps: Much was done.",
    ] {
        assert_contains(&prompts[8], part);
    }
}
