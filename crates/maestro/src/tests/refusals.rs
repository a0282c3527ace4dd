//! What is refused, where, and in which words.

use tapfleet_protocol::Platform;

use super::{Folder, alone, assert_begins, flow, shown};

#[test]
fn a_bad_command_is_named_with_its_line_and_a_remedy() {
    for (written, line, words) in [
        ("tapon: Pay", 3, "did you mean tapOn?"),
        ("tapOn:Pay", 3, "a colon and a space"),
        ("sleep: 500", 3, "extendedWaitUntil"),
        ("tapOn", 3, "needs a colon"),
        ("launchApp:", 3, "remove it"),
        ("tapOn: #tag", 3, "quote text that begins with #"),
        ("[back]", 3, "this is no command"),
        ("tapOn: Pay\n  optional: true", 4, "indent it further"),
        ("tapOn: Pay\n  tapOn: Done", 4, "put a dash before it"),
        ("tapOn:\n    txet: Pay", 4, "did you mean text?"),
        ("tapOn: {label: Pay}", 3, "would fit any element"),
        (
            "tapOn:\n    id: a\n    below:\n      idd: b",
            6,
            "did you mean id?",
        ),
        ("tapOn: {point: '120%, 5%'}", 3, "is no point"),
        ("tapOn: {id: a, index: first}", 3, "not a number"),
        ("tapOn: {id: a, enabled: '${on}'}", 3, "not evaluated here"),
        ("tapOn: {traits: round}", 3, "is no trait"),
        ("tapOn: {below: {css: .a}}", 3, "give `text` or `id`"),
        (
            "assertVisible: {text: a, timeout: 5}",
            3,
            "use extendedWaitUntil",
        ),
        ("extendedWaitUntil: {timeout: 5}", 3, "say what to wait for"),
        (
            "extendedWaitUntil: {visible: a, timeout: 5s}",
            3,
            "with no unit",
        ),
        ("swipe: {direction: sideways}", 3, "UP, DOWN, LEFT, RIGHT"),
        (
            "swipe: {direction: UP, start: '1,1', end: '2,2'}",
            3,
            "either `direction`",
        ),
        ("swipe: {start: '1,1'}", 3, "`end` is missing"),
        ("swipe: {start: '1%,1%', end: '2,2'}", 3, "both in percent"),
        ("pressKey: Entr", 3, "did you mean Enter?"),
        ("action: jump", 3, "is no action"),
        ("setOrientation: flat", 3, "is no orientation"),
        (
            "setLocation: {latitude: 95, longitude: 0}",
            3,
            "is no location",
        ),
        ("travel: {points: ['1,2'], speed: 0}", 3, "above 0"),
        ("setAirplaneMode: true", 3, "enabled, disabled"),
        (
            "launchApp: {permissions: {camera: maybe}}",
            3,
            "allow, deny, unset",
        ),
        ("addMedia: [notes.txt]", 3, "a gallery cannot take"),
        ("repeat: {commands: [back]}", 3, "would never end"),
        ("runFlow: {label: x}", 3, "either `file` or `commands`"),
        (
            "runFlow: {when: {platform: Tizen}, commands: []}",
            3,
            "is no platform",
        ),
        (
            "runFlow:\n    commands: []\n    env:\n      PIN:",
            6,
            "PIN: this has no value",
        ),
        ("runFlow: /etc/flow.yaml", 3, "absolute path"),
        ("runFlow: C:\\flows\\b.yaml", 3, "absolute path"),
        ("runFlow: sub/../../b.yaml", 3, "outside the workspace"),
        ("runScript: b.js", 3, "there is no file \"b.js\""),
        ("evalScript: ${Java.type('java.io.File')}", 3, "Java"),
    ] {
        let problems = alone(&flow(&format!("- {written}"))).load().unwrap_err();
        let fits = matches!(&problems[..], [it] if it.line == line && it.message.contains(words));
        assert!(fits, "{written}: {problems:#?}");
    }
}

#[test]
fn a_bad_header_is_named() {
    for (text, start) in [
        ("", "a.yaml:1: the header is missing"),
        ("# Pay\n- tapOn: Pay", "a.yaml:2: the header is missing"),
        (
            "name: Pay\n---\n- back",
            "a.yaml:1: the header: give `appId`",
        ),
        (
            "name: Pay\nappID: a\n---\n- back",
            "a.yaml:2: appID: a header has no such field",
        ),
        ("appId: a\n---\n", "a.yaml:2: the commands are missing"),
        (
            "appId: a\n---\ntapOn: Pay",
            "a.yaml:3: the commands are missing",
        ),
        (
            "appId: a\ntags: smoke\n---\n- back",
            "a.yaml:2: tags: give a list",
        ),
        (
            "appId: a\njsEngine: rhino\n---\n- back",
            "a.yaml:2: jsEngine: there is no Rhino",
        ),
        (
            "appId: a\nonFlowStart:\n  - bak\n---\n- back",
            "a.yaml:3: \"bak\" is not a command",
        ),
    ] {
        assert_begins(&alone(text).problems(), &[start]);
    }
}

#[test]
fn a_variable_is_checked_when_nothing_can_change_it() {
    let text = "appId: a\nenv: {WAY: flat}\n---\n- setOrientation: ${WAY}";
    assert_begins(
        &alone(text).problems(),
        &["a.yaml:4: setOrientation: \"flat\" is no"],
    );

    let changed = text.replace("---", "---\n- evalScript: ${WAY = 'portrait'}");
    assert!(alone(&changed).load().is_ok());
}

#[test]
fn all_problems_of_all_files_come_at_once() {
    let main = flow("- bak\n- runFlow: b.yaml\n- runScript: c.js\n- tapOn: {css: a}");
    let files = [
        ("a.yaml", &*main),
        ("b.yaml", &flow("- scrol")),
        ("c.js", "let a;\nlet = = 1"),
    ];
    let starts = ["a.yaml:3: ", "a.yaml:6: ", "b.yaml:3: ", "c.js:2: "];
    assert_begins(&Folder::of(&files).problems(), &starts);
}

#[test]
fn an_iphone_refuses_only_what_it_would_come_to() {
    for (written, is_refused) in [
        ("toggleAirplaneMode", true),
        ("pressKey: Remote Dpad Up", true),
        ("setOrientation: UPSIDE_DOWN", true),
        ("launchApp: {permissions: {all: deny, camera: allow}}", true),
        ("repeat: {times: 2, commands: [toggleAirplaneMode]}", true),
        (
            "runFlow: {when: {platform: ios}, commands: [{tapOn: {css: a}}]}",
            true,
        ),
        ("back", false),
        (
            "launchApp: {permissions: {all: unset, camera: allow}}",
            false,
        ),
        ("toggleAirplaneMode: {optional: true}", false),
        (
            "runFlow: {optional: true, commands: [toggleAirplaneMode]}",
            false,
        ),
        (
            "runFlow: {when: {platform: Android}, commands: [toggleAirplaneMode]}",
            false,
        ),
        (
            "runFlow: {when: {platform: Web}, commands: [{tapOn: {css: a}}]}",
            false,
        ),
    ] {
        let suite = alone(&flow(&format!("- {written}"))).load().unwrap();
        let starts: &[&str] = if is_refused { &["a.yaml:3: "] } else { &[] };
        assert_begins(&shown(suite.refusals(Platform::Ios)), starts);
        assert_eq!(suite.platforms().len(), 2 - starts.len(), "{written}");
    }
}

#[test]
fn a_script_for_another_platform_need_not_run_here() {
    let main = flow("- runScript: {file: b.js, when: {platform: Web}}");
    let suite = Folder::of(&[("a.yaml", &main), ("b.js", "export function run() {}")]).load();
    assert_eq!(
        suite.unwrap().platforms(),
        [Platform::Android, Platform::Ios]
    );
}

#[test]
fn a_web_flow_needs_a_desktop() {
    let suite = alone("url: https://shop.test\n---\n- launchApp")
        .load()
        .unwrap();
    assert!(suite.is_web() && suite.platforms().contains(&Platform::Linux));
    assert_begins(
        &shown(suite.refusals(Platform::Android)),
        &["a.yaml:1: a flow with `url`"],
    );

    let located = alone("url: https://shop.test\n---\n- setLocation: {latitude: 1, longitude: 2}");
    assert_begins(
        &located.problems(),
        &["a.yaml:3: setLocation: a desktop's browser"],
    );
}

#[test]
fn commands_after_a_second_parting_line_are_refused() {
    for tail in ["- assertVisible: Paid", "- not: [read"] {
        let problems = alone(&flow(&format!("- back\n---\n{tail}"))).problems();
        assert_begins(&problems, &["a.yaml:5: this comes after a second `---`"]);
    }
}

#[test]
fn an_inline_script_must_be_javascript() {
    for command in ["assertTrue: ${output.a ===}", "inputText: Hi ${a b}"] {
        let problems = alone(&flow(&format!("- {command}"))).problems();
        assert_begins(&problems, &["a.yaml:3: "]);
        assert!(problems[0].contains("not valid JavaScript"), "{problems:?}");
    }
}
