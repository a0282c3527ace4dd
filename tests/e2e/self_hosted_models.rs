//! Self-hosted servers on their defaults: what is worked around, and what the doctor says of the rest.

use tapfleet_model::{Model, ModelConfig, Prompt, Unusable};
use tapfleet_protocol::{ModelSpec, Syntax};

use crate::support::{Browser, Home, SelfHosted, Server, StandInModel, Turn::Say, assert_contains};

fn model_at(server: &SelfHosted, syntax: Syntax) -> Model {
    let spec = ModelSpec {
        model: Some("any-8b".into()),
        base_url: Some(server.url.clone()),
        syntax: Some(syntax),
        images: Some(0),
        ..ModelSpec::default()
    };
    Model::new(ModelConfig::resolve(spec, |_| None).unwrap().unwrap()).unwrap()
}

#[tokio::test]
async fn the_doctor_names_the_flag_that_a_server_lacks() {
    let home = Home::new();
    let phone = tapfleet_sim::Sim::start(tapfleet_sim::Spec::ios(), 0)
        .await
        .unwrap();
    let device = format!("phone=wda://{}", phone.address);
    for (server, name, code, said) in [
        (Server::Vllm(4_096), "any-8b", 0, "answered a step of"),
        (Server::Vllm(2_048), "any-8b", 1, "--max-model-len"),
        (Server::Vllm(2_048), "any-2b", 0, "answered a step of"),
        (
            Server::VllmWithoutToolParser,
            "any-8b",
            1,
            "start vLLM with --enable-auto-tool-choice",
        ),
        (Server::Ollama(2_048), "any-8b", 1, "OLLAMA_CONTEXT_LENGTH"),
        (Server::Ollama(16_384), "any-8b", 0, "answered a step of"),
        (
            Server::LlamaWithoutJinja,
            "any-8b",
            1,
            "start llama.cpp with --jinja, or",
        ),
        (
            Server::LlamaWithPlainTemplate,
            "any-8b",
            1,
            "--chat-template-file",
        ),
    ] {
        let url = SelfHosted::start(server).await.url;
        let mut doctor = home.command(&["doctor", "--infer", "--device", &device]);
        doctor.envs([
            ("TAPFLEET_MODEL", name),
            ("TAPFLEET_MODEL_BASE_URL", &url),
            ("TAPFLEET_MODEL_IMAGES", "0"),
        ]);
        let ran = home.finish(doctor).await;
        assert_contains(&ran.stdout, said);
        assert_eq!(ran.code, Some(code), "{server:?}: {}", ran.stdout);
    }
}

#[tokio::test]
async fn json_is_held_to_the_tools_until_the_server_refuses_a_schema() {
    let server = SelfHosted::start(Server::WithoutSchemas).await;
    model_at(&server, Syntax::Json)
        .self_check(true)
        .await
        .unwrap();
    let bodies = server.bodies();
    assert_contains(
        &bodies[0],
        r#""properties":{"action":{"enum":["tap"]},"element":"#,
    );
    let has_schema = Vec::from_iter(bodies.iter().map(|body| body.contains("response_format")));
    assert_eq!(has_schema, [true, false, false]);
}

#[tokio::test]
async fn after_a_reply_was_cut_off_the_next_has_more_room() {
    let model = model_at(
        &SelfHosted::start(Server::Thinking(10_000)).await,
        Syntax::Tools,
    );
    let ask = async || model.ask(&Prompt::default()).await.unwrap();
    assert_eq!(ask().await.prose(), Err(Unusable::CutOff("length".into())));
    assert_eq!(ask().await.prose(), Ok("I would open order 7."));
}

#[tokio::test]
async fn a_small_model_fills_a_form_by_its_labels_and_can_name_no_others() {
    let model = StandInModel::start().await;
    let settings = [
        &model.settings("any-1.7b")[..],
        &[("TAPFLEET_MODEL_IMAGES", "0".to_owned())],
    ];
    let page = include_str!("pages/guest.html");
    let browser = Browser::with(page, "First name", &settings.concat()).await;
    model.will([
        Say(r#"{"thought": "the town is empty", "action": "set", "target": "Town", "value": "Oslo"}"#),
        Say(r#"{"thought": "it is unsaved", "action": "tap", "target": "Save"}"#),
        Say(r#"{"thought": "it is saved", "action": "done", "success": true, "summary": ""}"#),
    ]);
    browser
        .fleet
        .refuse("goal: Save the town Oslo", "unverified")
        .await;
    assert_contains(&browser.site.reports(1).await[0], r#""town":"Oslo""#);

    let request = model.requests().remove(1);
    let forms = &request["response_format"]["json_schema"]["schema"]["anyOf"];
    assert_eq!(
        forms[1]["properties"]["target"]["enum"].as_array().unwrap()[..5],
        ["First name", "Last name", "Street", "Town", "Room"]
    );
    assert!(request["tools"].is_null() && request["messages"].to_string().len() < 3_500);
    assert_contains(&model.prompts()[1], r#"- textbox "Town" value="Oslo""#);
    assert_contains(&model.prompts()[1], r#"Purpose: "the town is empty""#);
    browser.close().await;
}
