use serde_json::{Value, json};
use tapfleet_protocol::{Reading, decode};

use super::*;

fn parse(text: &str) -> Result<TaskRequest, Fault> {
    super::parse(text, &Limits::default())
}

fn steps(text: &str) -> Value {
    json!(parse(text).unwrap())["steps"].take()
}

#[test]
fn unquoted_scalars_keep_their_spelling_where_text_is_wanted() {
    for written in [
        "7",
        "No",
        "true",
        "007",
        "1.10",
        "1e3",
        "0x1F",
        "12:30",
        "2027-01-01",
        "-0",
        "99999999999999999999",
    ] {
        assert_eq!(
            steps(&format!("steps:\n- tap: {written}"))[0]["target"],
            json!({"text": written})
        );
        assert_eq!(
            steps(&format!("- input_text: {written}"))[0]["text"],
            written
        );
    }
}

#[test]
fn shorthand_gives_the_same_task_as_the_full_form() {
    let short = "
Name: demo
Max-Steps: '9'
STEPS:
  - Launch App: editor
  - tap: &ok {ID: ok, button: Right}
  - tap: {<<: *ok, optional: Yes}
  - input_text: {text: hi, role: textbox, clear: on}
  - press_key: ctrl+s
  - scroll
  - read: Total
    into: total
  - repeat: 2
    steps:
      - wait: 5
---
";
    let full = json!({"name": "demo", "max_steps": 9, "steps": [
        {"action": "launch_app", "app": "editor"},
        {"action": "tap", "target": {"id": "ok"}, "button": "right"},
        {"action": "tap", "target": {"id": "ok"}, "button": "right", "optional": true},
        {"action": "input_text", "text": "hi", "target": {"role": "textbox"}, "clear": true},
        {"action": "press_key", "keys": ["ctrl+s"]},
        {"action": "scroll"},
        {"action": "read", "target": {"text": "Total"}, "into": "total"},
        {"action": "repeat", "max": 2, "steps": [{"action": "wait", "duration_ms": 5}]},
    ]});
    let expected: TaskRequest = decode(full.clone(), Reading::Strict).unwrap();
    assert_eq!(parse(short).unwrap(), expected);
    assert_eq!(
        parse(&format!("{full:#}").replace("  ", "\t")).unwrap(),
        expected
    );
}

#[test]
fn json_may_escape_an_emoji() {
    assert_eq!(
        parse(r#"{"goal": "\ud83d\ude42"}"#).unwrap().goal.unwrap(),
        "🙂"
    );
    let text = r#"[{"input_text": "\\ud83d\ud83d\ude42\u00e9\u00e9\/"}, {"input_text": 1.10}]"#;
    assert_eq!(
        (&steps(text)[0]["text"], &steps(text)[1]["text"]),
        (&json!("\\ud83d🙂éé/"), &json!("1.10"))
    );
}

#[test]
fn a_comment_is_dropped_and_a_hash_in_text_is_kept() {
    for (written, typed) in [
        ("Order # the first", "Order"),
        ("'Order #12' #1", "Order #12"),
        ("C#", "C#"),
        ("12 #dozen", "12"),
    ] {
        assert_eq!(
            steps(&format!(
                "#head\nsteps: #all\n- input_text: {written}\n  #note"
            ))[0]["text"],
            typed
        );
    }
}

#[test]
fn a_pasting_hint_never_hides_the_fault() {
    let fault = parse("goal: Pay\n  Total:\u{a0}5\nname: a\npriority: high").unwrap_err();
    assert_eq!(
        (fault.line, fault.message.as_str()),
        (4, r#"priority: must be a whole number, not "high""#)
    );
    let fault = parse("goal: Pay\nnmae: a-\u{a0}b").unwrap_err().message;
    assert!(
        fault.contains(r#"did you mean "name"?"#) && fault.contains("no-break space"),
        "{fault}"
    );
}

#[test]
fn faults_give_the_line_and_the_cause() {
    for (text, line, cause) in [
        ("```yaml\ngoal: a\n```", 1, "code fence"),
        (
            "goal: a\nname:\u{a0}b\ndevice: c",
            3,
            "line 2 has a no-break space",
        ),
        ("", 1, "this is not a task"),
        ("steps:\n- tap: a\n- tapp: b", 3, r#"did you mean "tap"?"#),
        (
            "- tap: a\n- tap:\n    text: b\n    indx: 1",
            4,
            r#"did you mean "index"?"#,
        ),
        ("steps:\n- tap: a\n  wait: 5", 2, "begin each with a dash"),
        ("steps:\n- tap: a\n  tap: b", 3, "given twice"),
        ("steps:\n- tap:7", 2, "a space after its colon"),
        ("steps:\n- tap: #1", 2, "needs quotes"),
        ("- input_text: Order #12", 1, "put quotes around"),
        ("- input_text: Order # 12 shipped", 1, "put quotes around"),
        ("- input_text: call # 555-0100", 1, "put quotes around"),
        ("- tap: a\n- input_text: &co ltd", 2, "needs quotes"),
        (
            "- tap: a\n- tap: Größe # 5\n- tap: b",
            2,
            "put quotes around",
        ),
        (
            "goal: Post it with\n  the tag #news",
            1,
            "put quotes around",
        ),
        ("- tap:\n    role: button\n    text: #1", 3, "needs quotes"),
        (r#"{"goal": "a", "goal": "b"}"#, 1, "given twice"),
        ("steps:\n- tap: !Go", 2, "needs quotes"),
        (
            "steps:\n- tap: a\n- input_text: {{name}}",
            3,
            "needs quotes",
        ),
        ("steps:\n- tap: a\n- tap: Total: 5", 3, "quotes around text"),
        ("steps:\n- wait: 2s", 2, "whole number"),
        ("goal: a\nGoal: b", 1, "given twice"),
        ("goal: a\n\npriority: high", 3, "whole number"),
        (
            "steps:\n- repeat: 2\n  steps:\n  - press_key: entr",
            4,
            r#"did you mean "enter"?"#,
        ),
        ("goal: a\n---\ngoal: b", 3, "one task"),
        (&"[".repeat(200), 1, "nested over"),
    ] {
        let fault = parse(text).unwrap_err();
        assert!(
            fault.line == line && fault.message.contains(cause),
            "{text:?} gave {fault:?}"
        );
    }
}

#[test]
fn neither_aliases_nor_long_keys_can_blow_a_file_up() {
    let under_a_long_key = format!("{}: [{}]", "k".repeat(1_000), "0,".repeat(5_000));
    assert!(
        parse(&under_a_long_key)
            .unwrap_err()
            .message
            .contains("too large")
    );
    let level = |n: usize| {
        format!(
            "a{n}: &a{n} [{}]\n",
            vec![format!("*a{}", n - 1); 10].join(",")
        )
    };
    let text = format!(
        "a0: &a0 {}\n{}",
        "x".repeat(10_000),
        (1..12).map(level).collect::<String>()
    );
    assert!(parse(&text).unwrap_err().message.contains("too large"));
}

#[test]
fn a_block_is_the_same_with_its_fields_beside_it_or_under_it() {
    let tap = json!([{"action": "tap", "target": {"text": "a"}}]);
    for (forms, full) in [
        (
            &[
                "{if: Sign in, visible: no, else: [tap: a]}",
                "if: {text: Sign in, visible: false, else: {tap: a}}",
            ][..],
            json!({"action": "if", "target": {"text": "Sign in"}, "visible": false, "else": tap}),
        ),
        (
            &[
                "{if: {value: 7, greater_than: 100}, platform: ios, then: [tap: a]}",
                "{if: ~, platform: iOS, value: 7, Greater-Than: 100, Then: [tap: a]}",
            ],
            json!({"action": "if", "platform": "ios", "comparison": {"value": "7", "greater_than": "100"}, "then": tap}),
        ),
        (
            &[
                "{retry: 3, steps: [tap: a]}",
                "retry: {attempts: 3, steps: [tap: a]}",
                "retry: [tap: a]",
            ],
            json!({"action": "retry", "attempts": 3, "steps": tap}),
        ),
        (
            &[
                "{for_each: [x, 007], as: name, steps: [tap: a]}",
                "for_each: {in: [x, 007], as: name, steps: [tap: a]}",
            ],
            json!({"action": "for_each", "items": ["x", "007"], "as": "name", "steps": tap}),
        ),
        (
            &[
                "compare: {value: '{{output.n}}', at_least: 10}",
                "{compare: '{{output.n}}', at_least: 10}",
            ],
            json!({"action": "compare", "comparison": {"value": "{{output.n}}", "at_least": "10"}}),
        ),
        (
            &["tap: {text: a, left_of: b}", "{tap: a, left_of: b}"],
            json!({"action": "tap", "target": {"text": "a", "left_of": {"text": "b"}}}),
        ),
        (
            &[
                "{goal: Pay, max_steps: 5}",
                "goal: {goal: Pay, max_steps: 5}",
            ],
            json!({"action": "goal", "goal": "Pay", "max_steps": 5}),
        ),
    ] {
        let full: Step = decode(full, Reading::Strict).unwrap();
        for form in forms {
            assert_eq!(steps(&format!("- {form}"))[0], json!(full), "{form}");
        }
    }
}

#[test]
fn a_fault_in_a_block_gives_its_own_line() {
    for (text, line, cause) in [
        ("- retry:\n  - tap: a\n  - wait: 2s", 3, "whole number"),
        (
            "- if:\n    text: a\n    then:\n    - tap: b\n    else:\n    - tap: c\n    - tapp: d",
            7,
            "did you mean",
        ),
        (
            "- if: a\n  then:\n  - repeat:\n      max: 2\n      steps:\n      - tap: b\n      - tap:\n          text: c\n          indx: 1",
            9,
            r#"did you mean "index"?"#,
        ),
        (
            "- if:\n    value: a\n    greater_then: 1\n  then: [tap: a]",
            3,
            r#"did you mean "greater_than"?"#,
        ),
        ("- if: a\n  thne: [tap: a]", 2, r#"did you mean "then"?"#),
        (
            "- if: a\n  then: [tap: a]\n- else: [tap: b]",
            3,
            "without a dash",
        ),
        ("- tap: a\n  if: b", 1, "under `then:`"),
        ("- tap: a\n- run_flow: login.yaml", 2, "only `tapfleet run`"),
    ] {
        let fault = parse(text).unwrap_err();
        assert!(
            fault.line == line && fault.message.contains(cause),
            "{text:?} gave {fault:?}"
        );
    }
}
