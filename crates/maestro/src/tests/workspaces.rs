//! Which files are flows, and which of them run.

use super::{Folder, assert_begins, shown};
use crate::{Config, Files, Plan, PlannedFlow, is_config, is_flow, plan};

fn planned(config: &str, included: &[&str], excluded: &[&str]) -> Result<Plan, Vec<String>> {
    let files = Folder::of(&[
        ("e2e/config.yml", config),
        ("e2e/nightly.yaml", "includeTags: [slow]"),
        (
            "e2e/pay.yaml",
            "appId: a\nname: Pay\ntags: [smoke, slow]\n---\n- back",
        ),
        ("e2e/login.yml", "appId: a\ntags: [smoke]\n---\n- back"),
        ("e2e/help.yaml", "appId: a\n---\n- back"),
        ("e2e/cart/add.yaml", "appId: a\n---\n- back"),
        ("e2e/data/users.yaml", "- ann"),
        (
            "e2e/data/photo.yaml",
            "appId: a\n---\n- addMedia: [../../me.png]",
        ),
    ]);
    let owned = |tags: &[&str]| Vec::from_iter(tags.iter().map(|it| it.to_string()));
    let config = Config::find("e2e", &files).map_err(shown)?;
    let paths = files.under("e2e");
    plan(
        &paths,
        "e2e",
        &config,
        &owned(included),
        &owned(excluded),
        &files,
    )
    .map_err(shown)
}

fn names(flows: &[PlannedFlow]) -> String {
    Vec::from_iter(flows.iter().map(|it| it.name.as_str())).join(" ")
}

#[test]
fn patterns_and_tags_choose_the_flows() {
    for (config, included, excluded, chosen) in [
        ("", &[][..], &[][..], "help login Pay"),
        (
            "# nothing\nplatform: {ios: {}}\nteam: qa",
            &[],
            &[],
            "help login Pay",
        ),
        ("flows: cart/*", &[], &[], "add"),
        (
            "flows: ['**', '!data/**', '!h*']",
            &[],
            &[],
            "add login Pay",
        ),
        ("", &["smoke"], &["slow"], "login"),
        ("includeTags: slow", &["smoke"], &[], "login Pay"),
        ("excludeTags: [smoke]", &[], &[], "help"),
    ] {
        let plan = planned(config, included, excluded).unwrap();
        assert_eq!(names(&plan.flows), chosen, "{config}");
    }
}

#[test]
fn ordered_flows_are_taken_out_of_the_rest() {
    for (order, sequence, rest, goes_on) in [
        ("flowsOrder: [Pay, login]", "Pay login", "help", true),
        (
            "flowsOrder: [Pay, add, login], continueOnFailure: false",
            "Pay login",
            "help",
            false,
        ),
        ("flowsOrder: [add]", "", "help login Pay", true),
    ] {
        let plan = planned(&format!("executionOrder: {{{order}}}"), &[], &[]).unwrap();
        assert_eq!(
            (names(&plan.sequence), names(&plan.flows)),
            (sequence.into(), rest.into())
        );
        assert_eq!(plan.continue_on_failure, goes_on);
    }
}

#[test]
fn a_plan_that_cannot_be_made_says_why() {
    for (config, start) in [
        (
            "\nflows: [none/*]",
            "e2e/config.yml:2: flows: these patterns fit no flow",
        ),
        (
            "flows: ['!help.yaml']",
            "e2e/config.yml:1: flows: no pattern here takes",
        ),
        (
            "flows: ['[a']",
            "e2e/config.yml:1: flows: \"[a\" is no pattern",
        ),
        (
            "flows: ['**']",
            "e2e/data/users.yaml:1: the header is missing",
        ),
        (
            "flows: data/p*",
            "e2e/data/photo.yaml:3: addMedia: me.png is outside",
        ),
        (
            "executionOrder:\n  flowsOrder:\n  - Pay\n  - logn\n  - help",
            "e2e/config.yml:4: executionOrder: no flow is called \"logn\": did you mean \"login\"?",
        ),
        ("includeTags: [none]", "e2e: the tags leave no flow"),
        (
            "executionOrder: {flowOrder: []}",
            "e2e/config.yml:1: executionOrder has no field",
        ),
        (
            "executionOrder: {flowsOrder: [pay, login]}",
            "e2e/config.yml:1: executionOrder: no",
        ),
    ] {
        assert_begins(&planned(config, &[], &[]).unwrap_err(), &[start]);
    }
}

#[test]
fn a_file_is_known_by_its_form() {
    let flows = [
        "appId: a\n---\n- back",
        "\u{feff}# Pay\r\n---\r\n  url: https://a.test\r\n---\r\n- back",
        "appId: a\n- tapOn: Pay",
        "appId: a\n---\n- tapOn: 'Pay",
        "name: Pay\n---\n- back",
        "appId: a\nmanual: true\ngoal: Pay\n---\n- back",
        "appId: a\nplatform: ios\n---\n- back",
        "- launchApp\n- tapOn: Pay",
    ];
    let configs = [
        "flows:\n  - '*'",
        "---\nappId: a\nincludeTags: [x]\n---\n",
        "flows: [*",
    ];
    let tasks = [
        "---\nsteps:\n  - tap: Pay\n---\n",
        "goal: Pay\nurl: https://a.test",
        "steps:\n  - tapOn: 'Pay",
        "- launchApp: a\n- inputText: b\n- tpa: c",
        "- tap: a\n---\n- tap: b",
        "{\n\"steps\": [{\"action\": \"open_url\",\n\"url\": \"https://a.test\"}]}",
        "",
    ];
    for (texts, form) in [
        (&flows[..], (true, false)),
        (&configs, (false, true)),
        (&tasks, (false, false)),
    ] {
        for text in texts {
            assert_eq!((is_flow(text), is_config(text)), form, "{text}");
        }
    }
}
