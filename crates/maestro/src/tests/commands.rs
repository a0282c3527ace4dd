//! What each command means.

use serde_json::json;

use super::{alone, command};
use crate::{Argument, Kind, Random, Switch, Text};

#[test]
fn short_forms_and_defaults_mean_what_is_written_out() {
    for (short, in_full) in [
        (
            "launchApp",
            "launchApp: {appId: com.shop, stopApp: true, permissions: {all: allow}}",
        ),
        (
            "launchApp: com.mail",
            "launchApp: {url: com.mail, clearState: 'False'}",
        ),
        ("stopApp", "stopApp: com.shop"),
        ("killApp", "killApp: {appId: com.shop}"),
        ("clearState: {}", "clearState: com.shop"),
        ("tapOn: 12", "tapOn: {text: '12', repeat: 0, delay: -5}"),
        (
            "doubleTapOn: Map",
            "tapOn: {text: Map, repeat: '2', delay: 100}",
        ),
        (
            "tapOn: {id: a, waitToSettleTimeoutMs: 99999}",
            "tapOn: {id: a, waitToSettleTimeoutMs: 30000}",
        ),
        (
            "assertVisible: Cart",
            "extendedWaitUntil: {visible: {text: Cart}}",
        ),
        (
            "assertNotVisible: {id: x}",
            "extendedWaitUntil: {notVisible: {id: x}}",
        ),
        (
            "assertTrue: ${a}",
            "assertTrue: {condition: '${a}', note: ignored}",
        ),
        ("eraseText", "eraseText: 50"),
        ("eraseText: '7'", "eraseText: {charactersToErase: 7}"),
        ("inputText: 007", "inputText: {text: '007', id: ignored}"),
        ("inputRandomText", "inputRandomText: {length: 8}"),
        (
            "swipe: {direction: UP}",
            "swipe: {direction: UP, duration: 400}",
        ),
        (
            "scrollUntilVisible: {element: Pay, visibilityPercentage: 250}",
            "scrollUntilVisible: {element: Pay, direction: DOWN, timeout: 20000, speed: 40}",
        ),
        (
            "assertScreenshot: home",
            "assertScreenshot: {path: home, thresholdPercentage: 95}",
        ),
        (
            "retry: {commands: []}",
            "retry: {maxRetries: 1, commands: []}",
        ),
        (
            "travel: {points: ['1, 2']}",
            "travel: {points: ['1.0,2.0'], speed: 4}",
        ),
        (
            "openBrowser: https://a.test",
            "openLink: {link: 'https://a.test', browser: true}",
        ),
        ("action: back", "back"),
        ("hide keyboard", "hideKeyboard"),
    ] {
        assert_eq!(command(short).kind, command(in_full).kind, "{short}");
    }
}

#[test]
fn plain_commands_have_their_own_meaning() {
    let text = Text::new;
    for (written, kind) in [
        ("clearKeychain", Kind::ClearKeychain),
        ("scroll", Kind::Scroll),
        ("pasteText", Kind::PasteText),
        ("setClipboard: 1.10", Kind::SetClipboard(text("1.10"))),
        ("pressKey: volume up", Kind::PressKey(text("volume up"))),
        (
            "inputRandomNumber: {length: 4}",
            Kind::InputRandom(Random::Number { length: 4 }),
        ),
        ("inputRandomEmail", Kind::InputRandom(Random::Email)),
        (
            "inputRandomPersonName",
            Kind::InputRandom(Random::PersonName),
        ),
        ("inputRandomCityName", Kind::InputRandom(Random::CityName)),
        (
            "inputRandomCountryName",
            Kind::InputRandom(Random::CountryName),
        ),
        ("inputRandomColorName", Kind::InputRandom(Random::ColorName)),
        ("setAirplaneMode: enabled", Kind::AirplaneMode(Switch::On)),
        ("toggleAirplaneMode", Kind::AirplaneMode(Switch::Toggle)),
        (
            "setDarkMode: {value: disabled}",
            Kind::DarkMode(Switch::Off),
        ),
        ("toggleDarkMode", Kind::DarkMode(Switch::Toggle)),
        ("assertDarkMode", Kind::AssertDarkMode(true)),
        ("assertLightMode", Kind::AssertDarkMode(false)),
        (
            "setOrientation: landscapeLeft",
            Kind::SetOrientation(text("landscapeLeft")),
        ),
        (
            "waitForAnimationToEnd",
            Kind::WaitForAnimation { timeout_ms: None },
        ),
        (
            "startRecording: pay",
            Kind::StartRecording { name: text("pay") },
        ),
        ("stopRecording", Kind::StopRecording),
        (
            "assertWithAI: It is red",
            Kind::AssertWithAi(text("It is red")),
        ),
        ("assertNoDefectsWithAI", Kind::AssertNoDefects),
        (
            "extractTextWithAI: sum",
            Kind::ExtractText {
                query: text("sum"),
                variable: "aiOutput".into(),
            },
        ),
        (
            "evalScript: ${a = '$'}",
            Kind::EvalScript(Text::code("${a = '$'}")),
        ),
    ] {
        assert_eq!(command(written).kind, kind, "{written}");
    }
}

#[test]
fn optional_is_read_wherever_maestro_reads_it() {
    for (written, optional) in [
        ("tapOn: Skip", false),
        ("tapOn: {text: Skip, optional: true}", true),
        (
            "tapOn: {text: Skip, below: {text: Tip, optional: true}}",
            false,
        ),
        (
            "extendedWaitUntil: {visible: {text: Skip, optional: true}}",
            true,
        ),
        ("assertWithAI: It is red", true),
        (
            "assertWithAI: {assertion: It is red, optional: false}",
            false,
        ),
        ("repeat: {optional: true, commands: [back]}", true),
    ] {
        assert_eq!(command(written).optional, optional, "{written}");
    }
}

#[test]
fn a_selector_resolves_with_all_that_is_in_it() {
    let tap = command(
        "tapOn: {id: row, index: '${n}', enabled: true, width: 40, traits: text long-text, \
         below: Top, above: End, leftOf: R, rightOf: L, childOf: {id: list}, \
         containsChild: '${n}', containsDescendants: [A, B], point: '10%,50%'}",
    );
    let selector = tap.selectors()[0];
    assert_eq!(selector.texts().len(), 10);

    let resolved = selector.resolve(&|text| text.literal().unwrap_or("2").to_owned());
    let expected = json!({
        "id": "row", "index": 2, "enabled": true, "width": 40, "traits": ["text", "long-text"],
        "below": {"text": "Top"}, "above": {"text": "End"},
        "leftOf": {"text": "R"}, "rightOf": {"text": "L"},
        "childOf": {"id": "list"}, "containsChild": {"text": "2"},
        "containsDescendants": [{"text": "A"}, {"text": "B"}],
    });
    assert_eq!(json!(resolved.unwrap()), expected);
    assert!(
        selector
            .resolve(&|_| "undefined".into())
            .unwrap_err()
            .contains("not a number")
    );
}

#[test]
fn launch_arguments_keep_their_types() {
    let launch = command("launchApp: {arguments: {a: True, b: 3, c: 1.5, d: '3', e: 007}}");
    let Kind::LaunchApp(launch) = launch.kind else {
        panic!()
    };
    let values = launch.arguments.into_iter().map(|(_, value)| match value {
        Argument::Typed(value) => value,
        Argument::Text(text) => text.written().into(),
    });
    assert_eq!(
        json!(Vec::from_iter(values)),
        json!([true, 3, 1.5, "3", "007"])
    );
}

#[test]
fn the_header_is_read_whole() {
    let text = "appId: https://shop.test\nname: Pay\ntags: [smoke, 7]\nowner: ignored\n\
        env: {B: 1, A: x, B: 2}\nproperties: {case: TC-1}\n\
        onFlowStart: [launchApp]\nonFlowComplete: [back, scroll]\n---\n[]";
    let suite = alone(text).load().unwrap();
    let flow = suite.flow("a.yaml");
    assert_eq!(
        (flow.name.as_str(), flow.tags.join(" ")),
        ("Pay", "smoke 7".into())
    );
    assert_eq!(
        (&flow.app, &flow.url),
        (&None, &Some(Text::new("https://shop.test")))
    );
    assert_eq!(
        flow.env,
        [("B".into(), Text::new("2")), ("A".into(), Text::new("x"))]
    );
    assert_eq!(flow.properties, [("case".into(), "TC-1".into())]);
    let hooks = flow.top_level().map(|it| (it.name, it.line));
    assert_eq!(
        Vec::from_iter(hooks),
        [("launchApp", 7), ("back", 8), ("scroll", 8)]
    );
}
