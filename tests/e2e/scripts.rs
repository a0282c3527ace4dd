//! What scripts can do, on a page in real Chromium that reports what was done to it.

use serde_json::{Value, json};

use crate::support::{Browser, Fleet, Probe, assert_contains};

async fn shop() -> Browser {
    Browser::showing(include_str!("pages/shop.html"), "Unpaid").await
}

#[tokio::test]
async fn a_script_finds_types_repeats_scrolls_and_reads() {
    let shop = shop().await;
    shop.fleet
        .update_device(
            "device",
            json!({"settings": {"variables": {"who": "Ann", "where": "device"}}}),
        )
        .await;
    let script = r#"
        variables: { where: task }
        steps:
          - tap: Accept cookies
            optional: true
          - tap: { text: add, within: Milk }
          - tap: { text: Add, right_of: Green tea }
          - tap: { text: Gift, checked: false }
          - assert: { role: checkbox, checked: true }
          - repeat: { until: No more, steps: [tap: More] }
          - read: { id: ^item-, match: regex, all: true, into: items }
          - read: { id: item-tea, into: first }
          - input_text: { target: Name, clear: true, text: "{{who}} {{where}} {{device.name}} {{output.first}} {{{{" }
          - tap: send
          - scroll_to: { target: Far away, within: Aisle }
          - tap: Far away
    "#;
    let task = shop.fleet.succeeded(shop.fleet.script(script).await).await;
    assert_eq!(
        task["output"],
        json!({"items": ["Green tea", "Oat milk"], "first": "Green tea"})
    );
    let expected = [
        "add milk",
        "add tea",
        "gift true",
        "more",
        "more",
        "more",
        "send Ann task device Green tea {{",
        "far",
    ];
    assert_eq!(shop.site.reports(expected.len()).await, expected);
    shop.close().await;
}

#[tokio::test]
async fn a_failed_script_says_why_keeps_its_output_and_is_torn_down() {
    let shop = shop().await;
    let script = "
        steps:
          - read: { id: item-milk, into: last }
          - assert: { text: Paid, timeout_ms: 0 }
          - tap: More
        teardown:
          - tap: Gift
    ";
    let id = shop.fleet.script(script).await;
    assert_contains(
        shop.fleet.failed(id, "step_failed").await,
        r#"no element matches "Paid"; nearest: "#,
    );
    assert_eq!(
        shop.fleet.task(id).await["output"],
        json!({"last": "Oat milk"})
    );
    for (script, cause) in [
        ("- tap: Pay", "is disabled"),
        (
            "- read: { text: PIN, role: textbox, into: pin }",
            "never read",
        ),
        (
            "- scroll_to: { target: Nowhere, within: Aisle, amount: 20 }",
            "the content ended",
        ),
        (
            "[tap: More, input_text: '{{unset}}']",
            r#"the variable "unset" has no value"#,
        ),
    ] {
        assert_contains(
            shop.fleet
                .failed(shop.fleet.script(script).await, "step_failed")
                .await,
            cause,
        );
    }
    shop.fleet
        .get("/v1/devices/device/elements?filter=all")
        .await
        .assert_lacks("4711", r#""password":true"#);

    let misspelt = shop
        .fleet
        .script("- assert: { text: Unpaid, role: lable, visible: false }")
        .await;
    shop.fleet.succeeded(misspelt).await;
    assert_contains(
        shop.fleet.journal(misspelt, "step.result").await[0]["notes"].to_string(),
        "shows, but is not",
    );

    let restless = shop.fleet.script("[tap: Spin, tap: More]").await;
    shop.fleet.succeeded(restless).await;
    assert_contains(
        shop.fleet.journal(restless, "step.result").await[0]["notes"].to_string(),
        "still changing",
    );
    assert_eq!(shop.site.reports(2).await, ["gift true", "more"]);
    shop.close().await;
}

#[tokio::test]
async fn teardown_follows_a_timeout_and_too_many_steps() {
    let fleet = Fleet::start().await;
    let desktop = fleet.home.desktop().await;
    let (probe, _worker) = (
        Probe::on(&desktop),
        fleet.worker(&[("desk", &desktop)]).await,
    );
    let tap = |x: i16| json!({"action": "tap", "target": {"x": x, "y": 0}});
    let submit = async |mut request: Value| {
        (request["teardown"], request["humanize"]) = (json!([tap(9)]), json!({"enabled": false}));
        fleet.submit(request).await
    };
    let slow = json!({"timeout_s": 2, "steps": [{"action": "long_press", "target": {"x": 0, "y": 0}, "duration_ms": 60_000}, tap(1)]});
    fleet.failed(submit(slow).await, "timeout").await;
    fleet
        .failed(
            submit(json!({"max_steps": 1, "setup": [tap(2)], "steps": [tap(3), tap(4)]})).await,
            "max_steps",
        )
        .await;
    assert_contains(
        fleet
            .failed(submit(json!({"steps": [tap(1280)]})).await, "step_failed")
            .await,
        "outside the screen",
    );
    assert_eq!(probe.presses().await, [0, 9, 2, 3, 9, 9].map(|x| (x, 0)));
}

/// Chromium tells of an element's new place up to half a second after it has drawn it there.
#[tokio::test]
async fn a_tap_lands_where_the_last_step_moved_its_button() {
    let page = Browser::showing(include_str!("pages/restless.html"), "Jumps").await;
    let scroll =
        |row| format!("- scroll_to: {{ target: {{ id: {row} }}, within: List, amount: 2 }}\n");
    let (shifted, scrolled) = (["jumps", "glides"].repeat(3), ["row28", "row50"]);
    let taps = shifted.iter().map(|button| format!("- tap: {button}\n"));
    let script: String = taps
        .chain(scrolled.map(|row| format!("{}- tap: {{ id: {row} }}\n", scroll(row))))
        .collect();
    page.fleet.play(&script).await;
    let expected = [&shifted[..], &scrolled].concat();
    assert_eq!(page.site.reports(expected.len()).await, expected);
    page.close().await;
}
