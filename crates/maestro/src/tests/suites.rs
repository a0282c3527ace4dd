//! Flows that name other files.

use tapfleet_protocol::MaestroFlows;

use super::{Folder, alone, assert_begins, flow, shown};
use crate::Suite;

fn shop() -> Folder {
    let main = "appId: a\nonFlowComplete:\n  - runScript: ../js/end.js\n---\n\
        - runFlow: ./parts/../parts/login.yaml\n- assertScreenshot: home\n- assertScreenshot: later\n\
        - assertScreenshot: shots/${OS}-cart";
    Folder::of(&[
        ("flows/pay.yaml", main),
        (
            "flows/parts/login.yaml",
            &flow("- addMedia: [..\\me.JPG]\n- inputText: ${MAESTRO_PIN}"),
        ),
        ("flows/unused.yaml", "MAESTRO_OTHER"),
        ("js/end.js", "\u{feff}output.at = MAESTRO_HOST"),
        ("flows/me.JPG", ""),
        ("flows/home.png", ""),
        ("home.png", ""),
        ("flows/shots/ios-cart.png", ""),
        ("flows/shots/ios-menu.png", ""),
    ])
}

#[test]
fn a_suite_holds_just_what_its_flows_name() {
    let suite = shop().load().unwrap();
    let sources = Vec::from_iter(suite.sources().into_keys());
    assert_eq!(
        sources,
        ["flows/parts/login.yaml", "flows/pay.yaml", "js/end.js"]
    );
    let needed = ["flows/home.png", "flows/me.JPG", "flows/shots/ios-cart.png"];
    assert_eq!(suite.needed_files(), needed);
    assert_eq!(
        Vec::from_iter(suite.names_used()),
        ["MAESTRO_HOST", "MAESTRO_PIN"]
    );
    assert_eq!(suite.script("js/end.js"), "output.at = MAESTRO_HOST");
    assert_eq!(suite.flow("flows/pay.yaml").name, "pay");
}

#[test]
fn a_task_carries_the_same_suite() {
    let suite = shop().load().unwrap();
    let mut flows = MaestroFlows {
        run: suite.run().to_vec(),
        sources: suite.sources(),
        ..MaestroFlows::default()
    };
    let needed = suite.needed_files();
    let names = Vec::from_iter(needed.iter().map(String::as_str));
    let read = Suite::read(&flows, &names).unwrap();
    assert_eq!(read.flow("flows/pay.yaml"), suite.flow("flows/pay.yaml"));
    assert_eq!(read.needed_files(), needed);

    let problems = |flows: &MaestroFlows| shown(Suite::read(flows, &[]).unwrap_err());
    assert_begins(
        &problems(&flows),
        &["flows/parts/login.yaml:3: there is no file"],
    );
    flows.run = vec!["./flows/pay.yaml".into(), "gone.yaml".into()];
    assert_begins(
        &problems(&flows),
        &["./flows/pay.yaml: write", "gone.yaml: there is no"],
    );
}

#[test]
fn a_flow_that_includes_itself_is_refused_with_the_chain() {
    let files = Folder::of(&[
        ("a.yaml", &flow("- runFlow: b.yaml")),
        ("b.yaml", &flow("- retry: {file: c.yaml}")),
        (
            "c.yaml",
            &flow("- back\n- runFlow: {file: b.yaml, when: {visible: More}}"),
        ),
    ]);
    let start = "c.yaml:4: a flow includes itself (b.yaml > c.yaml > b.yaml)";
    assert_begins(&files.problems(), &[start]);
}

/// Each flow runs the next one twice.
fn diamonds(count: usize) -> Folder {
    let link = |n: usize| flow(&format!("- runFlow: {}.yaml\n", n + 1).repeat(2));
    let text = |n| if n < count { link(n) } else { flow("- back") };
    Folder(
        (0..=count)
            .map(|n| (format!("{n}.yaml"), text(n)))
            .collect(),
    )
}

#[test]
fn includes_cost_their_files_and_have_a_depth() {
    assert_eq!(diamonds(50).load().unwrap().sources().len(), 51);
    assert!(diamonds(2_000).problems()[0].contains("over 50 deep"));

    // The deep flow has been read already when it is met further down.
    let mut files = diamonds(49);
    let both = flow("- runFlow: 0.yaml\n- repeat: {times: 1, commands: [{runFlow: 0.yaml}]}");
    files.0.insert(0, ("a.yaml".into(), both));
    assert_begins(
        &files.problems(),
        &["a.yaml:4: blocks and sub-flows go over"],
    );
}

#[test]
fn only_a_check_that_must_pass_needs_a_model() {
    for (written, uses, needs) in [
        ("back", false, false),
        ("assertNoDefectsWithAI", true, false),
        ("assertNoDefectsWithAI: {optional: false}", true, true),
    ] {
        let suite = alone(&flow(&format!("- {written}"))).load().unwrap();
        assert_eq!(
            (suite.uses_model(), suite.needs_model()),
            (uses, needs),
            "{written}"
        );
    }
}
