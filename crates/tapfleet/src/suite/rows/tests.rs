use super::*;

fn read(text: &str) -> Result<Rows, Fault> {
    parse(text, &["full_name".to_owned(), "zip".to_owned()].into())
}

fn rows(text: &str) -> Vec<String> {
    read(text)
        .unwrap()
        .rows
        .into_iter()
        .map(|row| Vec::from_iter(row.into_values()).join("/"))
        .collect()
}

#[test]
fn every_way_of_saving_gives_the_same_rows() {
    for text in [
        "full_name,zip\n\"Lee, Ann\",01067\nBo,007\n",
        "full_name,zip,\n\"Lee, Ann\" ,01067,note\n\"\"\nBo,\"007\"",
        "sep=;\nCustomers, by zip\n;;\nFull Name;ZIP;Note;\nLee, Ann;01067;x;\n\n;;;\nBo;=\"007\";;\n",
        "zip\tfull-name\n01067\tLee, Ann\nzip\tfull-name\n007 \t Bo",
        r#"[{"full_name": "Lee, Ann", "zip": "01067"}, {"Full name": "Bo", "zip": "007", "note": null}]"#,
        "# Customers\n[{\"full_name\": \"Lee, Ann\", \"zip\": \"01067\"},\n{\"full_name\": \"Bo\", \"zip\": \"007\"}]",
    ] {
        assert_eq!(rows(text), ["Lee, Ann/01067", "Bo/007"], "{text}");
    }
}

#[test]
fn every_row_is_kept_as_it_was_meant() {
    for (text, expected) in [
        (
            "zip\nshoes\nzip\nhats\nTotal\n",
            &["shoes", "zip", "hats", "Total"][..],
        ),
        ("sep=;\nzip\n12,50\n7,25\n", &["12,50", "7,25"]),
        (
            "zip\n\" pass \"\n\"\"\n\"é \"\"b\"\"\"\n5\" disk\n\"a\nb\"",
            &[" pass ", "", "é \"b\"", "5\" disk", "a\nb"],
        ),
        (
            "full_name,zip\nAnn,n/a\nBo,1\n=\"Total\",1\n",
            &["Ann/n/a", "Bo/1", "Total/1"],
        ),
        ("full_name,zip\nSuma,555\nBo,1\n", &["Suma/555", "Bo/1"]),
        ("zip\n=\"abc\"\n1\n", &["abc", "1"]),
        (
            r#"[{"zip": 1.10}, {"zip": "\ud83d\ude42"}]"#,
            &["1.10", "🙂"],
        ),
    ] {
        assert_eq!(rows(text), expected, "{text}");
    }
    assert_eq!(
        read("sep=,\nCustomers\n\nzip,note\n1,a\nzip,note\n2,b")
            .unwrap()
            .passed_over,
        [2, 6]
    );
}

#[test]
fn what_cannot_be_read_for_sure_is_refused_with_its_line() {
    for (text, line, cause) in [
        ("full_name,zip\n\nLee, Ann,01067\n", 3, "3 values"),
        ("full_name,zip,\nLee, Ann,01067,\n", 2, "4 values"),
        ("full_name,zip\nAnn,1\nTotal\n", 3, "1 values"),
        ("full_name,zip\nAnn,1\nBo,2\nTotal:,3\n", 4, "row of totals"),
        (
            "full_name,zip\nAnn,1 kg\nBo,2 kg\nTotal (2 items),3 kg\n",
            4,
            "row of totals",
        ),
        ("full_name;zip\nAnn;1,50\nBo;2\n;3,50\n", 4, "row of totals"),
        ("full_name,zip\n,kg\nAnn,1\nBo,2\n", 2, "row of units"),
        ("full_name,zip\nAnn,1.23E+11\n", 2, "shortened"),
        ("full_name,zip\nAnn,\"1\nBo,2\n", 2, "never closed"),
        (
            "zip,full_name\n1,\"Ann\n2,Bo\n3,\"Cy\n4,Di\n",
            2,
            "never closed",
        ),
        ("zip,full_name\n1,\"Big\" Ann\n", 2, "never closed"),
        ("zip,full_name,ZIP\n1,Ann,2\n", 1, "the same name"),
        ("Ann,01067\n", 1, "full_name, zip"),
        ("full_name,zip\n", 1, "no rows"),
        (
            "[{\"zip\": 1},\n{\"zip\": 1, \"ZIP\": 2}]",
            2,
            "given twice",
        ),
        (
            "[{\"zip\": 1},\n{\"zip\": 1, \"zip\": 2}]",
            2,
            "given twice",
        ),
    ] {
        let refusal = read(text).unwrap_err();
        assert!(
            refusal.line == line && refusal.message.contains(cause),
            "{text}: {refusal:?}"
        );
    }
}
