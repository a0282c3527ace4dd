use std::time::Duration;

use tapfleet_javascript::{Engine, Limits};

use crate::{engine_with, error, script, value};

fn impatient(clock_waits: Duration) -> Engine {
    engine_with(
        &[],
        Limits {
            computing: Duration::from_millis(500),
            clock_waits,
            ..Limits::default()
        },
    )
}

#[tokio::test]
async fn endless_scripts_are_stopped_whatever_they_catch() {
    for text in [
        "while (true) {}",
        "for (;;) try { while (true) {} } catch (e) {} finally { continue }",
        "try { /(a+)+$/.test('a'.repeat(60) + 'b') } catch (e) {}",
        "(function again() { Promise.resolve().then(again) })()",
        "({ get a() { while (true) {} } })",
    ] {
        let engine = impatient(Duration::from_secs(60));
        let message = error(&engine, text).await;
        assert!(
            message.starts_with("a.js: the script computed for more than 0.5 s"),
            "{text}: {message}"
        );
    }
}

#[tokio::test]
async fn an_engine_serves_on_after_a_script_was_stopped() {
    let engine = impatient(Duration::from_secs(60));
    error(&engine, "output.kept = 1; while (true) {}").await;
    assert_eq!(value(&engine, "output.kept").await, "1");
}

#[tokio::test]
async fn waiting_on_the_clock_has_a_limit_of_its_own() {
    let engine = impatient(Duration::from_secs(60));
    for now in ["Date.now()", "new Date().getTime()"] {
        let text = format!("const end = {now} + 1000; while ({now} < end) {{}} 'woke'");
        assert_eq!(value(&engine, &text).await, "woke");
    }
    let message = error(
        &impatient(Duration::from_millis(200)),
        "while (true) Date.now()",
    )
    .await;
    assert!(
        message.contains("waited on the clock for more than 0.2 s"),
        "{message}"
    );
}

#[tokio::test]
async fn memory_and_stack_are_bounded() {
    let limits = Limits {
        memory_bytes: 8 << 20,
        computing: Duration::from_secs(60),
        ..Limits::default()
    };
    for (text, expected) in [
        (
            "const all = []; while (true) all.push({})",
            "more than 8 MB",
        ),
        (
            "while (true) output.list = { next: output.list }",
            "more than 8 MB",
        ),
        (
            "try { new ArrayBuffer(1e8) } catch (e) {}",
            "more than 8 MB",
        ),
        ("function f() { return 1 + f() } f()", "ran out of stack"),
        ("'x'.repeat(2e6)", "result is longer than 1 MB"),
    ] {
        let message = error(&engine_with(&[], limits), text).await;
        assert!(message.contains(expected), "{text}: {message}");
    }
}

#[tokio::test]
async fn dropping_an_evaluation_interrupts_it() {
    let engine = engine_with(
        &[],
        Limits {
            computing: Duration::from_secs(86_400),
            ..Limits::default()
        },
    );
    let endless = engine.eval(script("while (true) {}"));
    assert!(
        tokio::time::timeout(Duration::from_millis(300), endless)
            .await
            .is_err()
    );
    assert_eq!(value(&engine, "1 + 1").await, "2");
}

#[tokio::test]
async fn a_script_that_is_stuck_in_slow_built_ins_is_refused_all_the_same() {
    let text = "const text = 'ab'.repeat(1e6); while (true) text.toUpperCase()";
    let message = error(&impatient(Duration::from_secs(60)), text).await;
    assert!(message.contains("computed for more than"), "{message}");
}

#[tokio::test]
async fn a_built_in_that_would_take_hours_is_not_begun() {
    let engine = impatient(Duration::from_secs(60));
    for text in [
        "new Array(2 ** 31).join('a')",
        "[].indexOf.call({ length: 2 ** 50 }, 1)",
        "'a'.repeat(8e6).indexOf('a'.repeat(2e6) + 'b')",
    ] {
        let message = error(&engine, text).await;
        assert!(message.contains("would take too long"), "{text}: {message}");
    }
    assert_eq!(
        value(&engine, "'a-b'.split('-').reverse().join('')").await,
        "ba"
    );
}
