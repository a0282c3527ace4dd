use tapfleet_javascript::{syntax_error, unsupported};

#[test]
fn what_we_lack_is_found_by_line() {
    for (text, line, expected) in [
        (
            "1\nfaker.starTrek().character()",
            2,
            "faker.starTrek() is not supported",
        ),
        ("`a ${faker.name().nickname()}`", 1, "use one of firstName"),
        ("faker.expression('#{beer.name}')", 1, "faker.beer().name()"),
        (
            "http.post(url, {\n\n  'multipartForm': {} })",
            3,
            "multipartForm",
        ),
        (
            "const a = /'/; const File = Java.type('java.io.File')",
            1,
            "Java.type",
        ),
        ("new Intl.NumberFormat()", 1, "Intl.NumberFormat"),
    ] {
        let found = unsupported(text).expect(text);
        assert_eq!(found.line, line, "{text}");
        assert!(
            found.message.contains(expected),
            "{text}: {}",
            found.message
        );
    }
}

#[test]
fn mentions_are_not_uses() {
    for text in [
        "// Java.type('x')\n/* multipartForm: faker.beer() */",
        "'Java.type' + \"faker.beer() \\\" Java.type\" + `Java.type ${ {a: 1}.a } Java.type`",
        "/[/]Java.type/.test(output.Java.version)",
        "const faker = mine(); faker.beer()",
        "faker.name().firstName().length + faker.expression('#{name.last_name}')",
        "'unclosed é\\",
    ] {
        assert_eq!(unsupported(text), None, "{text}");
    }
}

#[test]
fn syntax_is_checked_without_running() {
    for text in [
        "",
        "while (true) {}",
        "throw new Error()",
        "x = /a+/u // end",
        "#!/bin/node\n1",
        "async () => 1n",
    ] {
        assert_eq!(syntax_error(text), None, "{text}");
    }
    let deep = "[".repeat(20_000);
    for (text, line) in [
        ("1;\n\nlet = ;", 3),
        ("return 1", 1),
        ("}); (function () {", 1),
        ("\n/(/", 2),
        (&deep, 1),
    ] {
        assert_eq!(
            syntax_error(text).map(|error| error.line),
            Some(line),
            "{text:.20}"
        );
    }
}
