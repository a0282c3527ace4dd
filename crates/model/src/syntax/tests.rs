use super::*;

fn read(syntax: Syntax, text: &str) -> Result<Value, Unusable> {
    let mut call = action(syntax, Err(Unusable::no_call(text)), text)?;
    call.arguments.remove("purpose");
    Ok(json!([call.name, call.arguments]))
}

#[test]
fn each_syntax_gives_our_own_actions() {
    let tap = json!(["tap", {"target": {"point": [170.0, 899.0]}}]);
    for (syntax, text, expected) in [
        (
            Syntax::Json,
            "Sure!\n```json\n{\"action\": \"click\", \"coordinate\": [170.0, 899.0]}\n```</answer>",
            tap.clone(),
        ),
        (
            Syntax::Tools,
            r#"<think>{"action": "done"}</think>{"name": "wait", "arguments": "{\"duration_ms\": \"5\"}"}"#,
            json!(["wait", {"duration_ms": "5"}]),
        ),
        (
            Syntax::UiTars,
            "Thought: It is low.\nAction: click(point='<point>170 899</point>')\n\nwait()",
            tap.clone(),
        ),
        (
            Syntax::UiTars,
            "Action: ```click(start_box='<|box_start|>(170,899)<|box_end|>')```",
            tap.clone(),
        ),
        (
            Syntax::UiTars,
            r"Action: type(content='it\'s, a=b's\n')",
            json!(["input_text", {"text": "it's, a=b's\n"}]),
        ),
        (
            Syntax::UiTars,
            "Action: hotkey(key='ctrl c')",
            json!(["press_key", {"keys": ["ctrl", "c"]}]),
        ),
        (
            Syntax::UiTars,
            "Action: scroll(direction='down')",
            json!(["scroll", {"direction": "down"}]),
        ),
        (
            Syntax::UiTars,
            "Action: finished()",
            json!(["done", {"success": true}]),
        ),
        (
            Syntax::Autoglm,
            r#"<think>do(it)</think><answer>do(action="Tap", element=[170,899])</answer>"#,
            tap.clone(),
        ),
        (
            Syntax::Autoglm,
            r#"do(action="Type", text="say "hi" (twice)")"#,
            json!(["input_text", {"text": "say \"hi\" (twice)", "clear": true}]),
        ),
        (
            Syntax::Autoglm,
            r#"do(action="Tap", element=[1,2], message="pays")"#,
            json!(["tap", {"target": {"point": [1.0, 2.0]}, "concern": "irreversible"}]),
        ),
        (
            Syntax::Autoglm,
            r#"do(action="Wait", duration="3 seconds")"#,
            json!(["wait", {"duration_ms": 3000.0}]),
        ),
        (
            Syntax::Qwen,
            "Thought: {\"a\"}\nAction: Tap.\n<tool_call>{\"name\": \"mobile_use\", \"arguments\": {\"action\": \"click\", \"coordinate\": [170, 899]}}</tool_call>",
            tap,
        ),
        (
            Syntax::Qwen,
            r#"{"name": "mobile_use", "arguments": {"action": "terminate", "status": "failure"}}"#,
            json!(["done", {"success": false}]),
        ),
    ] {
        assert_eq!(read(syntax, text), Ok(expected), "{text}");
    }
    let text = "Thought: It is low.\nAction: press_back()";
    assert_eq!(
        action(Syntax::UiTars, Err(Unusable::no_call(text)), text)
            .unwrap()
            .arguments["purpose"],
        "It is low."
    );
}

#[test]
fn a_broken_reply_is_no_action_and_least_of_all_success() {
    for (syntax, text) in [
        (
            Syntax::Json,
            r#"{"action": "done", "success": true, "summary": "a "bare" quote"}"#,
        ),
        (
            Syntax::Json,
            "{\"action\": \"done\", \"success\": true, \"summary\": \"a bare\nnewline\"}",
        ),
        (Syntax::Json, "I have finished."),
        (Syntax::UiTars, "Action: finished(content='cut o"),
        (Syntax::UiTars, "Action: __import__('os').system('id')"),
        (Syntax::Autoglm, "I have finished."),
        (Syntax::Autoglm, r#"do(action="Tap")"#),
    ] {
        assert!(read(syntax, text).is_err(), "{text}");
    }
    assert!(
        action(
            Syntax::Autoglm,
            Err(Unusable::CutOff("length".into())),
            r#"finish(message="a")"#
        )
        .is_err()
    );
}

#[test]
#[ignore = "needs TAPFLEET_SAMPLES"]
fn samples_of_a_local_servers_replies_are_handled() {
    let folder =
        std::env::var_os("TAPFLEET_SAMPLES").expect("TAPFLEET_SAMPLES names the samples' folder");
    let mut paths: Vec<_> = std::fs::read_dir(std::path::Path::new(&folder).join("model-replies"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    let handle = |path| {
        let sample: Value = std::fs::read_to_string(path).unwrap().parse().unwrap();
        let (status, body) = (
            sample["status"].as_u64().unwrap() as u16,
            sample["response"].to_string(),
        );
        let answer = crate::transport::judge(status, &Default::default(), body.as_bytes());
        let reply = crate::chat_completions::read(&answer.map_err(|failure| {
            format!("retried {}: {}", failure.retry.is_some(), failure.message)
        })?);
        actions(Syntax::Tools, reply.calls, &reply.text)
            .map(|calls| json!([calls[0].name, calls[0].arguments]).to_string())
            .map_err(|why| why.to_string())
    };
    let typed = r#"["input_text",{"target":{"element":1},"text":"Jerald"}]"#;
    let expected = [
        typed,
        r#"["tap",{"target":{"element":2}}]"#,
        "the reply called no tool",
        typed,
        "retried false: the model's server answered 400: request (5425 tokens) exceeds",
        "retried false: the model's server answered 500: image input is not supported",
    ];
    assert_eq!(paths.len(), expected.len());
    for (handled, expected) in paths.into_iter().map(handle).zip(expected) {
        let (Ok(handled) | Err(handled)): Result<String, String> = handled;
        assert!(handled.starts_with(expected), "{handled}");
    }
}
