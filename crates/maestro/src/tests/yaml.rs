//! YAML as people save it, and as Maestro's reader forgives it.

use super::{alone, command, commands_of, flow};

#[test]
fn what_surrounds_the_documents_changes_nothing() {
    let plain = flow("- back\n- inputText: |\n    a\n    b\n");
    let kinds = |text: &str| Vec::from_iter(commands_of(text).into_iter().map(|it| it.kind));
    for (text, first_line) in [
        (format!("\u{feff}{}", plain.replace('\n', "\r\n")), 3),
        (plain.replace('\n', "\r"), 3),
        (format!("# Pay\n\n---\n{plain}---\n"), 6),
        (format!("{plain}...\n"), 3),
        (format!("{plain}---\n# The end"), 3),
    ] {
        assert_eq!(kinds(&text), kinds(&plain), "{text:?}");
        assert_eq!(commands_of(&text)[0].line, first_line);
    }
}

#[test]
fn what_maestro_forgives_is_read() {
    for (lax, strict) in [
        ("tapOn: Order #12", "tapOn: Order"),
        ("tapOn: \"Pay\"# why", "tapOn: Pay"),
        ("tapOn:\tPay\t# why", "tapOn: Pay"),
        ("tapOn: &unused Pay", "tapOn: Pay"),
        ("tapOn: *Required", "tapOn: Required"),
        ("tapOn: {text: Old, text: Pay}", "tapOn: Pay"),
        (
            "tapOn: {below: &b {id: a}, <<: *b}",
            "tapOn: {id: a, below: {id: a}}",
        ),
        ("tapOn: No", "tapOn: 'No'"),
        ("inputText: \"\\uD83D\\uDE00\"", "inputText: 😀"),
        ("inputText: \"a \\\"\nb\nc\"", "inputText: 'a \" b c'"),
        ("tapOn:\n    text: 'it''s\n  late'", "tapOn: it's late"),
        (
            "tapOn: {\n  text: Pay,\nid: a\n}",
            "tapOn: {text: Pay, id: a}",
        ),
        (
            "travel:\n    points: [\n    '1,2',\n  '3,4'\n    ]",
            "travel: {points: ['1,2', '3,4']}",
        ),
    ] {
        assert_eq!(command(lax).kind, command(strict).kind, "{lax}");
    }
    let after_repair = commands_of(&flow("- inputText: \"a\nb\"\n- back"));
    assert_eq!(after_repair[1].line, 5);
}

#[test]
fn what_is_no_yaml_is_refused_with_its_line() {
    let doubling = |n: usize| format!("- &a{} [*a{n}, *a{n}]\n", n + 1);
    let bomb = format!("- &a0 [x]\n{}", String::from_iter((0..40).map(doubling)));
    for (written, words) in [
        ("- tapOn: Total: 5", "quotes around text"),
        ("- tapOn: \"\\d+\"", "use single quotes"),
        ("- tapOn: 'Pay", "close the quotes"),
        ("- tapOn: !important", "begins with !"),
        ("- tapOn:\n\ttext: Pay", "indent with spaces"),
        (&"- ".repeat(5_000), "deep"),
        (&bomb, "too large"),
    ] {
        let problems = alone(&flow(written)).load().unwrap_err();
        let fits = matches!(&problems[..], [it] if it.line >= 3 && it.message.contains(words));
        assert!(fits, "{words}: {problems:#?}");
    }
}
