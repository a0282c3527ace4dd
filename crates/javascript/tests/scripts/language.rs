use tapfleet_javascript::Script;

use crate::{engine, error, script, value};

#[tokio::test]
async fn results_become_text_as_in_maestro() {
    let engine = engine();
    for (text, expected) in [
        ("parseInt('1') + 0.5 * 2", "2"),
        ("`a${1}\\\\` + '\\ud800'", "a1\\\u{fffd}"),
        ("var a = 2; if (a) { a * 2 }", "4"),
        ("missing", "undefined"),
        ("missing || null", "null"),
        ("[1, 'a', [2]]", "(3)[1, \"a\", [2]]"),
        ("json('{\"a\": {\"b\": true}}')", "{a: {b: true}}"),
        ("relativePoint(0.131, 0.5)", "14%,50%"),
        ("maestro.platform", "android"),
        (
            "new Date(0) instanceof Date && new Date().constructor === Date",
            "true",
        ),
        (
            "[require, std, os, process, fetch, host].every(x => x === undefined)",
            "true",
        ),
        ("(function () { return this })()", "undefined"),
    ] {
        assert_eq!(value(&engine, text).await, expected, "{text}");
    }
}

#[tokio::test]
async fn only_output_outlives_a_script() {
    let engine = engine();
    let first = "const a = 1; var b = 2; c = 3; function d() { return a + b } output.d = d; c";
    assert_eq!(value(&engine, first).await, "3");
    assert_eq!(value(&engine, "[a, b, c, d].join('')").await, "");
    assert_eq!(value(&engine, "const a = 4; a + output.d()").await, "7");

    value(&engine, "Promise.resolve(5).then(n => output.later = n)").await;
    assert_eq!(value(&engine, "output.later").await, "5");
}

#[tokio::test]
async fn variables_are_set_for_each_script() {
    let engine = engine();
    let env = [("USER", "a\\\n'"), ("output", "no"), ("undefined", "no")];
    let env = env
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .into();
    let text = "USER + maestro.copiedText + typeof output";
    let given = Script {
        env: &env,
        copied_text: Some("!"),
        ..script(text)
    };
    assert_eq!(engine.eval(given).await.unwrap().value, "a\\\n'!object");
    assert_eq!(value(&engine, "USER").await, "undefined");
}

#[tokio::test]
async fn errors_name_the_script_and_its_line() {
    let engine = engine();
    let nested = "function f() {\n  throw new Error('boom')\n}\noutput.f = f\nf()";
    assert_eq!(error(&engine, nested).await, "a.js:2: Error: boom");
    assert_eq!(
        error(&engine, "\n\n\noutput.f()").await,
        "a.js:4: Error: boom"
    );
    assert_eq!(error(&engine, "throw 'plain'").await, "a.js: plain");
    let message = error(&engine, "1;\nlet = ;").await;
    assert!(message.starts_with("a.js:2: SyntaxError"), "{message}");
}

#[tokio::test]
async fn logs_are_kept_up_to_a_limit() {
    let text = "console.log('a', 1); for (let i = 0; i < 500; i++) console.log('é'.repeat(3000))";
    let logs = engine().eval(script(text)).await.unwrap().logs;
    assert_eq!(
        (logs.len(), logs[0].as_str(), logs[1].chars().count()),
        (100, "a 1", 2001)
    );
}

#[tokio::test]
async fn faker_answers_to_datafakers_names() {
    let engine = engine();
    for (call, pattern) in [
        ("name().firstName()", "[A-Z].+"),
        ("internet().emailAddress()", "[a-z]+\\.[a-z]+@.+"),
        (
            "internet().password(9, 9, true, true)",
            "(?=.*[A-Z])(?=.*\\W)(?=.*\\d).{9}",
        ),
        ("number().numberBetween(3, 4) + 1", "4"),
        ("bothify('a-##??')", "a-\\d\\d[a-z]{2}"),
        (
            "expression(\"#{Name.first_name}: #{number.numberBetween '1' '10'}\")",
            ".+: [1-9]",
        ),
    ] {
        let text = format!("const made = faker.{call}; /^{pattern}$/.test(made) || made");
        assert_eq!(value(&engine, &text).await, "true", "{call}");
    }
    let message = error(&engine, "faker.name().nickname()").await;
    assert!(
        message.contains("nickname() is not supported: use one of firstName"),
        "{message}"
    );
}

#[tokio::test]
async fn english_dates_and_numbers_are_formatted_and_others_refused() {
    let engine = engine();
    let date = "new Date(2024, 2, 5, 14, 7, 9)";
    for (call, expected) in [
        ("toLocaleDateString()", "3/5/2024"),
        ("toLocaleDateString('en-GB')", "05/03/2024"),
        ("toLocaleString('default', {month: 'long'})", "March"),
        (
            "toLocaleDateString('en-US', {weekday: 'short', month: 'short', day: 'numeric', year: 'numeric'})",
            "Tue, Mar 5, 2024",
        ),
        (
            "toLocaleTimeString('en-US', {hour: '2-digit', minute: '2-digit'})",
            "02:07 PM",
        ),
        ("toLocaleString('en-GB')", "05/03/2024, 14:07:09"),
        (
            "getFullYear().toLocaleString('en-US', {minimumFractionDigits: 2})",
            "2,024.00",
        ),
    ] {
        assert_eq!(value(&engine, &format!("{date}.{call}")).await, expected);
    }
    let message = error(&engine, &format!("{date}.toLocaleDateString('de-DE')")).await;
    assert!(
        message.contains("the locale de-DE is not supported"),
        "{message}"
    );
}
