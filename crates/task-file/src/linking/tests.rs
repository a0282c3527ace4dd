use std::collections::BTreeMap;

use serde_json::Value;
use tapfleet_protocol::Variables;

use super::*;

/// Files by their paths. A file of rows is JSON.
struct Folder(BTreeMap<String, String>);

impl Files for Folder {
    fn find(&self, from: &str, written: &str) -> Result<String, String> {
        let mut parts: Vec<&str> = from.split('/').collect();
        parts.pop();
        for part in written.split('/') {
            match part {
                ".." => drop(parts.pop()),
                name => parts.push(name),
            }
        }
        let path = Some(parts.join("/")).filter(|path| self.0.contains_key(path));
        path.ok_or_else(|| format!("{written} is missing"))
    }

    fn text(&self, path: &str) -> Result<String, Unreadable> {
        Ok(self.0[path].clone())
    }

    fn image(&self, path: &str) -> Result<String, Unreadable> {
        self.text(path)
    }

    fn rows(&self, path: &str, columns: &BTreeSet<String>) -> Result<Vec<Variables>, Unreadable> {
        let mut rows: Vec<Variables> = serde_json::from_str(&self.0[path]).unwrap();
        for row in &mut rows {
            row.retain(|column, _| columns.contains(column));
        }
        Ok(rows)
    }
}

/// The first file is the task's.
fn linked(files: &[(&str, &str)]) -> Linked {
    let owned = files.iter().map(|(a, b)| (a.to_string(), b.to_string()));
    let options = Options {
        secrets: &[],
        variables: &["from_flag".to_owned()],
        marks_every_step: false,
        most_steps: 1_000,
    };
    link(files[0].0, files[0].1, &Folder(owned.collect()), &options)
}

fn task(files: &[(&str, &str)]) -> Value {
    let linked = linked(files);
    assert_eq!(linked.problems, []);
    json!(linked.task)
}

#[track_caller]
fn assert_problems(files: &[(&str, &str)], expected: &[(&str, &str)]) {
    let problems = linked(files).problems;
    let fits = |(problem, (place, cause)): (&Problem, &(&str, &str))| {
        format!("{}:{}", problem.file, problem.line) == *place && problem.message.contains(cause)
    };
    assert!(
        problems.len() == expected.len() && problems.iter().zip(expected).all(fits),
        "{problems:#?}"
    );
}

#[test]
fn a_sub_flow_brings_its_steps_defaults_secrets_and_lines() {
    let login = "secrets: [pin]\nvariables: {user: guest, mark: '{{'}\nsteps:\n- tap: '{{user}}{{mark}}'\n- input_text: '{{secret.pin}}'";
    let task = task(&[
        (
            "a.yaml",
            "- run_flow: lib/in.yaml\n  variables: {user: ada}",
        ),
        ("lib/in.yaml", login),
    ]);

    let call = &task["steps"][0];
    assert_eq!(task["secrets"], json!(["pin"]));
    assert_eq!(call["variables"], json!({"user": "ada", "mark": "{{{{"}));
    assert_eq!(call["source"], Value::Null);
    assert_eq!(call["steps"][1]["source"], "lib/in.yaml:5");
}

#[test]
fn every_step_of_a_task_that_heals_has_its_line() {
    let text = "heal: true\nsteps:\n- if:\n    text: a\n    else:\n    - tap: b\n    then:\n      retry:\n      - tap: c";
    let block = &task(&[("a.yaml", text)])["steps"][0];
    assert_eq!(block["source"], "a.yaml:3");
    assert_eq!(block["else"][0]["source"], "a.yaml:6");
    assert_eq!(block["then"][0]["steps"][0]["source"], "a.yaml:9");
}

#[test]
fn a_sub_flows_files_are_named_from_its_own_folder() {
    let linked = linked(&[
        (
            "flows/a.yaml",
            "- run_flow: ../lib/b.yaml\n  variables: {doc: x.pdf}",
        ),
        (
            "lib/b.yaml",
            "- upload: '{{doc}}'\n- tap: {image: ok.png}\n- for_each: [c, d]\n  steps: [push_file: '{{item}}.txt']",
        ),
        ("lib/ok.png", "AAAA"),
    ]);
    assert_eq!(linked.problems, []);

    let steps = &json!(linked.task)["steps"][0]["steps"];
    assert_eq!(steps[0]["file"], "../lib/x.pdf");
    assert_eq!(steps[1]["target"]["image"], "AAAA");
    assert_eq!(steps[2]["steps"][0]["file"], "../lib/{{item}}.txt");
    let names = linked.given.iter().map(|it| it.folder.clone() + &it.name);
    assert_eq!(
        Vec::from_iter(names),
        ["../lib/x.pdf", "../lib/c.txt", "../lib/d.txt"]
    );
}

#[test]
fn a_file_of_rows_gives_the_columns_that_the_steps_use() {
    let rows = ("p.json", r#"[{"full_name": "Ann", "zip": "007"}]"#);
    let items = |text| task(&[("a.yaml", text), rows])["steps"][0]["items"].take();
    assert_eq!(
        items("- for_each: p.json\n  steps: [tap: '{{row.Full Name}}']"),
        json!([{"full_name": "Ann"}])
    );
    assert_eq!(
        items("- for_each: p.json\n  as: zip\n  steps: [tap: '{{zip}}']"),
        json!(["007"])
    );

    let lacking = "- for_each: p.json\n  steps: [tap: '{{row.zip}}{{row.town}}']";
    assert_problems(&[("a.yaml", lacking), rows], &[("a.yaml:1", "\"town\"")]);
}

#[test]
fn every_problem_is_found_in_its_own_file() {
    assert_problems(
        &[
            (
                "a.yaml",
                "priority: high\nsteps:\n- tapp: a\n- run_flow: b.yaml\n- run_flow: none.yaml\n- press_key: entr\n- run_flow: b.yaml",
            ),
            (
                "b.yaml",
                "teardown: [tap: a]\nsteps:\n- wait: 2s\n- retry:\n  - input_text: '{{secret.pin}}'\n  - keep: ../x",
            ),
        ],
        &[
            ("a.yaml:1", "whole number"),
            ("a.yaml:3", "did you mean \"tap\""),
            ("a.yaml:5", "none.yaml is missing"),
            ("a.yaml:6", "did you mean \"enter\""),
            ("b.yaml:1", "a sub-flow cannot have"),
            ("b.yaml:3", "whole number"),
            ("b.yaml:5", "must list \"pin\""),
            ("b.yaml:6", "without a path"),
        ],
    );
}

#[test]
fn a_misspelt_argument_is_unused_and_leaves_a_need() {
    let files = [
        ("a.yaml", "- run_flow: b.yaml\n  variables:\n    usr: ada"),
        ("b.yaml", "- tap: a\n- tap: '{{user}}'"),
    ];
    assert_problems(&files, &[("a.yaml:3", "did you mean \"user\"")]);

    let [Need { variable, problem }] = &linked(&files).needs[..] else {
        panic!("not one need");
    };
    assert_eq!(
        (&**variable, &*problem.file, problem.line),
        ("user", "b.yaml", 2)
    );
}

#[test]
fn a_circle_is_refused_with_its_chain() {
    assert_problems(
        &[
            ("a.yaml", "- run_flow: b.yaml"),
            ("b.yaml", "- run_flow: c.yaml"),
            ("c.yaml", "- tap: a\n- run_flow: b.yaml"),
        ],
        &[("c.yaml:2", "b.yaml -> c.yaml -> b.yaml")],
    );
}

#[test]
fn sub_flows_that_double_at_each_level_are_refused_once() {
    let level = |n: usize| {
        let text = format!("- run_flow: {}.yaml\n", n + 1).repeat(4);
        (format!("{n}.yaml"), text)
    };
    let mut files: Vec<_> = (0..18).map(level).collect();
    files.push(("18.yaml".to_owned(), "- tap: a".to_owned()));

    let files: Vec<_> = files.iter().map(|(a, b)| (&**a, &**b)).collect();
    let problems = linked(&files).problems;
    assert!(
        matches!(&problems[..], [only] if only.message.contains("over 1000 steps")),
        "{problems:?}"
    );
}

#[test]
fn a_default_applies_only_where_nothing_outside_gives_the_name() {
    let own = "variables: {own: a}\nsteps:\n- for_each: [b]\n  as: each\n  steps: [run_flow: mid.yaml]\n- run_flow: in.yaml";
    let inner = "variables: {own: x, each: x, from_flag: x, mid: x}\nsteps:\n- tap: '{{own}}{{each}}{{from_flag}}{{mid}}'";
    let task = task(&[
        ("a.yaml", own),
        (
            "mid.yaml",
            "variables: {mid: m}\nsteps: [run_flow: in.yaml]",
        ),
        ("in.yaml", inner),
    ]);

    let mid = &task["steps"][0]["steps"][0];
    assert_eq!(mid["variables"], json!({"mid": "m"}));
    assert_eq!(mid["steps"][0]["variables"], Value::Null);
    assert_eq!(
        task["steps"][1]["variables"],
        json!({"each": "x", "mid": "x"})
    );
}

#[test]
fn files_that_all_include_each_other_have_one_task_and_one_problem() {
    let others = |n| (0..9).filter(move |it| *it != n);
    let text = |n| {
        others(n)
            .map(|it| format!("- run_flow: {it}.yaml\n"))
            .collect()
    };
    let folder = Folder((0..9).map(|n| (format!("{n}.yaml"), text(n))).collect());

    let paths = Vec::from_iter(folder.0.keys().cloned());
    assert_eq!(outermost(&paths, &folder).tasks, ["0.yaml"]);
    let files: Vec<_> = folder.0.iter().map(|(a, b)| (&**a, &**b)).collect();
    assert_problems(&files, &[("1.yaml:1", "0.yaml -> 1.yaml -> 0.yaml")]);
}

#[test]
fn rows_and_images_count_each_time_that_they_are_included() {
    let rows = json!(vec![json!({"a": "1"}); 400]).to_string();
    let image = "A".repeat(12 << 20);
    for (step, excess) in [
        (
            "- for_each: p.json\n  steps: [tap: '{{row.a}}']",
            "over 1000 rows",
        ),
        ("- tap: {image: p.png}", "over 32 MB"),
    ] {
        let own = "- run_flow: b.yaml\n".repeat(5);
        let files = [
            ("a.yaml", &*own),
            ("b.yaml", step),
            ("p.json", &rows),
            ("p.png", &image),
        ];
        assert_problems(&files, &[("b.yaml:1", excess)]);
    }
}

#[test]
fn an_expression_is_refused_with_the_form_that_works() {
    let then = "\n  then: [tap: a]";
    for (step, form) in [
        ("if: '{{x}} == 1'", r#"`if: {value: "{{x}}", equals: "1"}`"#),
        ("if: '2>={{x}}'", r#"{value: "2", at_least: "{{x}}"}"#),
        ("if: true", r#"`if: {text: "true"}`"#),
        ("if: {value: output.a, equals: 1}", r#""{{output.a}}""#),
    ] {
        assert_problems(
            &[("a.yaml", &format!("- {step}{then}"))],
            &[("a.yaml:1", form)],
        );
    }
    let compare = "- compare: {value: output.total, equals: 1}";
    assert_problems(&[("a.yaml", compare)], &[("a.yaml:1", "{{output.total}}")]);

    for label in [
        "{text: '{{x}} == 1'}",
        "'true'",
        "'Next >'",
        "'{{x}} >'",
        "a < b",
    ] {
        assert_problems(&[("a.yaml", &format!("- if: {label}{then}"))], &[]);
    }
}

#[test]
fn a_loop_that_cannot_work_is_refused() {
    let each =
        |list: &str, text: &str| format!("- for_each: {list}\n  steps:\n  - tap: '{text}'\n");
    let read = "- read: {id: a, all: true, into: names}\n";
    let names = each("output.names", "{{row.a}}");
    for (text, problem) in [
        (
            each("[{zip: 1}]", "{{row.typo}}"),
            ("a.yaml:3", "use one of zip"),
        ),
        (each("[a]", "{{row.a}}"), ("a.yaml:3", "write {{item}}")),
        (format!("{names}{read}"), ("a.yaml:1", "`into: names`")),
        (
            read.to_owned() + &each("output.name", "a"),
            ("a.yaml:2", "mean output.names"),
        ),
    ] {
        assert_problems(&[("a.yaml", &text)], &[problem]);
    }

    for text in [
        each("[{Zip code: 1}]", "{{row.zip_code}}"),
        each("[[a, b]]", "{{row.2}}"),
        format!("- if: a\n  then: [run_flow: read.yaml]\n{names}"),
        format!("- goal: Note the names\n{names}"),
        format!("setup:\n{read}steps:\n{names}"),
        format!("goal: Note the names\nteardown:\n{names}"),
    ] {
        assert_problems(&[("a.yaml", &text), ("read.yaml", read)], &[]);
    }

    let renamed = linked(&[("a.yaml", &each("[a]\n  as: x", "{{item}}"))]);
    assert!(renamed.needs[0].problem.message.ends_with("write {{x}}"));
}
