//! Reading task files and flows, with no fleet: `check`, and `run --dry-run`.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::{Home, assert_contains};

pub fn write_all(home: &Home, files: &[(&str, &str)]) {
    for (name, text) in files {
        std::fs::create_dir_all(home.path().join(name).parent().unwrap()).unwrap();
        home.write(name, text);
    }
}

pub fn flow(header: &str, commands: &str) -> String {
    format!("appId: dev.tapfleet.notes\n{header}\n---\n{commands}\n")
}

fn home_with(files: &[(&str, &str)]) -> Home {
    let home = Home::new();
    write_all(&home, files);
    home
}

/// Gives all that the command printed.
async fn ends_with(home: &Home, code: i32, line: &str) -> String {
    let args: Vec<&str> = line.split(' ').collect();
    let finished = home.finish(home.command(&args)).await;
    let printed = finished.stdout + &finished.stderr;
    assert_eq!(finished.code, Some(code), "{line}:\n{printed}");
    printed
}

async fn request(home: &Home, flags: &str) -> Value {
    let line = format!("run --dry-run {flags}");
    let mut command = home.command(&line.split(' ').collect::<Vec<_>>());
    command.envs([("MAESTRO_USER", "ada"), ("MAESTRO_CLOUD_API_KEY", "k")]);
    let finished = home.finish(command).await;
    finished.stdout.parse().expect(&finished.stderr)
}

fn names(batch: &Value) -> Vec<&str> {
    let tasks = batch["tasks"].as_array().unwrap().iter();
    tasks.map(|task| task["name"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn check_shows_every_problem_of_a_folder_with_its_line() {
    let home = home_with(&[
        ("app/good.yaml", "- run_flow: parts/in.yaml"),
        ("app/parts/in.yaml", "- tap: a"),
        ("app/.maestro/good.yaml", &flow("", "- launchApp")),
        ("app/ci.yml", "on: push\njobs: {a: {steps: [run: make]}}"),
        ("app/builder.yml", "appId: com.example\nproductName: Shop"),
        ("app/package.json", r#"{"name": "app"}"#),
    ]);
    let printed = ends_with(&home, 0, "check app").await;
    for part in [
        "app/.maestro: note: a hidden folder does not run",
        "app/parts/in.yaml: note: this runs as a part of good.yaml",
        "app/ci.yml: note: this is neither",
        "checked 3 files: no problems\n",
    ] {
        assert_contains(&printed, part);
    }
    assert_contains(ends_with(&home, 1, "check app/ci.yml").await, "app/ci.yml:");
    assert_contains(ends_with(&home, 1, "check no.yaml").await, "cannot be read");

    write_all(
        &home,
        &[
            ("app/parts/in.yaml", "- tapp: a\n- tap: b\n- wait: 2s"),
            ("app/.maestro/sub/unused.yaml", &flow("", "- tapOnn: a")),
        ],
    );
    let printed = ends_with(&home, 1, "check app").await;
    for part in [
        "app/.maestro/sub/unused.yaml:4: ",
        "\n    4 | - tapOnn: a\n",
        "app/parts/in.yaml:1: steps[0]: unknown action \"tapp\"; did you mean \"tap\"?\n    1 | - tapp: a\n",
        "app/parts/in.yaml:3: ",
        "checked 4 files: 3 problems\n",
    ] {
        assert_contains(&printed, part);
    }

    let verdict: Value = ends_with(&home, 1, "check app --json")
        .await
        .parse()
        .unwrap();
    let last = &verdict["problems"][2];
    assert_eq!(
        json!([last["file"], last["line"], last["source"]]),
        json!(["app/parts/in.yaml", 3, "- wait: 2s"])
    );
}

#[tokio::test]
async fn a_variable_that_nobody_gives_stops_a_run_and_is_a_warning_in_a_check() {
    let home = home_with(&[
        ("a.yaml", "- run_flow: in.yaml"),
        ("in.yaml", "- tap: a\n- input_text: '{{user}}'"),
        ("rows.csv", "User\nada"),
    ]);
    assert_contains(
        ends_with(&home, 0, "check a.yaml").await,
        "in.yaml:2: warning: ",
    );
    assert_contains(
        ends_with(&home, 1, "check a.yaml -e usr=ada").await,
        "in.yaml:2: ",
    );
    assert_contains(ends_with(&home, 2, "run -f a.yaml").await, "-e user=VALUE");
    for giving in ["-e user=ada", "--rows rows.csv"] {
        let printed = ends_with(&home, 0, &format!("check a.yaml {giving}")).await;
        assert_eq!(printed, "checked 2 files: no problems\n");
    }
}

#[tokio::test]
async fn a_circle_and_a_way_out_of_the_workspace_are_refused_in_both_formats() {
    let home = home_with(&[
        ("out.yaml", "- tap: a"),
        ("out-flow.yaml", &flow("", "- back")),
        ("ring/a.yaml", "- run_flow: b.yaml"),
        ("ring/b.yaml", "- run_flow: a.yaml"),
        ("in/up.yaml", "- run_flow: ../out.yaml"),
        ("in/linked.yaml", "- run_flow: link"),
        ("in/picture.yaml", "- assert_screenshot: ../out.yaml"),
        ("in/flow-up.yaml", &flow("", "- runFlow: ../out-flow.yaml")),
        (
            "in/flow-linked.yaml",
            &flow("", "- runFlow: flow-link.yaml"),
        ),
        ("in/flow-ring.yaml", &flow("", "- runFlow: flow-ring.yaml")),
    ]);
    symlink("../out.yaml", home.path().join("in/link")).unwrap();
    symlink("../out-flow.yaml", home.path().join("in/flow-link.yaml")).unwrap();

    assert_contains(
        ends_with(&home, 2, "run -f ring").await,
        "ring/b.yaml:1: a.yaml includes itself (a.yaml -> b.yaml -> a.yaml)",
    );
    let ring = ends_with(&home, 1, "check in/flow-ring.yaml").await;
    assert_contains(ring, "includes itself");
    for name in ["up", "linked", "picture", "flow-up", "flow-linked"] {
        let check = format!("check in/{name}.yaml");
        let printed = ends_with(&home, 1, &check).await;
        assert_contains(&printed, &format!("in/{name}.yaml:"));
        assert_contains(printed, "outside the workspace");
        ends_with(&home, 0, &format!("{check} --workspace .")).await;
    }

    std::fs::create_dir(home.path().join(".git")).unwrap();
    ends_with(&home, 0, "check in/up.yaml").await;
}

#[tokio::test]
async fn a_folder_runs_its_outermost_task_files_with_their_rows_filled_in() {
    let home = home_with(&[
        ("suite/a.yaml", "- run_flow: lib/each.yaml"),
        ("suite/b.json", r#"{"goal": "Pay"}"#),
        (
            "suite/lib/each.yaml",
            "- for_each: people.csv\n  steps: [tap: '{{row.Full Name}} {{row.zip}}']",
        ),
        (
            "suite/lib/people.csv",
            "\u{feff}Full Name;ZIP\r\nAnn;007\r\n",
        ),
    ]);
    let batch = request(&home, "-f suite --retries 2 --heal --timeout-s 60").await;
    assert_eq!(names(&batch), ["a.yaml", "b.json"]);

    let task = &batch["tasks"][0];
    let each = &task["steps"][0]["steps"][0];
    assert_eq!(each["items"], json!([{"full_name": "Ann", "zip": "007"}]));
    assert_eq!(each["source"], "lib/each.yaml:1");
    assert_eq!(
        json!([
            task["max_attempts"],
            task["retry_failures"],
            task["heal"],
            task["timeout_s"]
        ]),
        json!([3, true, true, 60])
    );

    home.write("suite/lib/people.csv", "Full Name,ZIP\nAnn,007\nBob,1,2");
    assert_contains(
        ends_with(&home, 1, "check suite").await,
        "suite/lib/people.csv:3: ",
    );
}

#[tokio::test]
async fn a_workspace_runs_the_flows_that_its_config_and_the_tags_choose() {
    let config = "flows: ['*', 'shop/*']\nexcludeTags: [broken]\nexecutionOrder:\n  continueOnFailure: false\n  flowsOrder: [Sign up, first]";
    let typing = "- runFlow: ../parts/in.yaml\n- inputText: ${MAESTRO_USER} ${ITEM}";
    let home = home_with(&[
        ("ws/config.yaml", config),
        ("ws/first.yaml", &flow("", "- back")),
        ("ws/up.yaml", &flow("name: Sign up", "- launchApp")),
        ("ws/old.yaml", &flow("tags: [broken]", "- launchApp")),
        ("ws/own.yaml", "- tap: a"),
        ("ws/parts/in.yaml", &flow("", "- launchApp")),
        ("ws/shop/buy.yaml", &flow("tags: [smoke]", typing)),
        ("rows.csv", "item,other\nmug,x"),
    ]);

    let batch = request(&home, "-f ws").await;
    assert_eq!(names(&batch), ["own.yaml", "Sign up, first", "buy"]);
    let sequence = &batch["tasks"][1]["maestro"];
    assert_eq!(sequence["run"], json!(["up.yaml", "first.yaml"]));
    assert_eq!(sequence["stop_on_failure"], true);
    let rest = request(&home, "-f ws --exclude-tags smoke,slow").await;
    assert_eq!(names(&rest), ["own.yaml", "Sign up, first"]);

    let flags = "-f ws --include-tags smoke -e A=1 --rows rows.csv --app build/shop.apk";
    let smoke = request(&home, flags).await;
    assert_eq!(names(&smoke), ["buy"]);
    assert_eq!(smoke["rows"], json!([{"ITEM": "mug"}]));
    let task = &smoke["tasks"][0];
    assert_eq!(task["variables"], json!({"A": "1", "MAESTRO_USER": "ada"}));
    assert_eq!(task["labels"], json!({"platform": "android"}));
    assert_eq!(task["setup"][0]["app"], "shop");
    assert_eq!(task["timeout_s"], 3600);

    // Its workspace is the folder that has the config.
    let alone = request(&home, "-f ws/shop/buy.yaml").await;
    let sources = alone["maestro"]["sources"].as_object().unwrap();
    assert_eq!(
        Vec::from_iter(sources.keys()),
        ["parts/in.yaml", "shop/buy.yaml"]
    );
}

#[tokio::test]
async fn what_the_chosen_platform_cannot_do_is_refused_by_line() {
    let home = home_with(&[(
        "a.yaml",
        &flow("", "- launchApp\n- setAirplaneMode: enabled"),
    )]);
    ends_with(&home, 0, "check a.yaml --platform android").await;
    assert_contains(
        ends_with(&home, 1, "check a.yaml --platform linux").await,
        "a.yaml:1: ",
    );
    let refused = ends_with(&home, 2, "run -f a.yaml --dry-run --label platform=macos").await;
    assert_contains(refused, "choose a phone");
}

#[tokio::test]
async fn a_flag_or_a_column_wins_over_a_sub_flows_default() {
    let home = home_with(&[
        ("a.yaml", "- run_flow: in.yaml"),
        (
            "in.yaml",
            "variables: {user: guest}\nsteps: [tap: '{{user}}']",
        ),
        ("rows.csv", "User\nada"),
        ("some.json", r#"[{"user": "ada"}, {}]"#),
    ]);
    let arguments = |task: &Value| task["steps"][0]["variables"].clone();
    assert_eq!(
        arguments(&request(&home, "-f a.yaml").await),
        json!({"user": "guest"})
    );
    assert_eq!(
        arguments(&request(&home, "-f a.yaml -e user=ada").await),
        Value::Null
    );

    let batch = request(&home, "-f a.yaml --rows rows.csv").await;
    assert_eq!(arguments(&batch["tasks"][0]), Value::Null);
    assert_eq!(batch["rows"], json!([{"user": "ada"}]));
    ends_with(&home, 1, "check a.yaml --rows some.json").await;
}

#[tokio::test]
async fn a_broken_file_beside_a_good_one_is_refused() {
    for (name, text) in [
        ("b.yaml", "name: Pay\nactions:\n- tap: Pay"),
        ("b.yaml", "pool: a\nsteps:\n- tap: A"),
        ("b.yaml", "appId: a.b\n  ---\n  - launchApp"),
        ("b.yaml", "appId: a.b"),
        ("sub/b.yaml", "appId: a.b\nteam: qa"),
        ("sub/b.yaml", "team: qa"),
    ] {
        let home = home_with(&[
            ("ws/config.yaml", "flows: ['**']"),
            ("ws/a.yaml", &flow("", "- back")),
            (&format!("ws/{name}"), text),
        ]);
        for (code, line) in [(1, "check ws"), (2, "run --dry-run -f ws")] {
            let printed = ends_with(&home, code, line).await;
            assert_contains(&printed, &format!("ws/{name}:"));
            assert!(!printed.contains("neither"), "{printed}");
        }
    }
}

#[tokio::test]
async fn a_workspace_runs_every_flow_and_no_data_and_keeps_a_password_to_its_flows() {
    let home = home_with(&[
        ("ws/config.yaml", "flows:\n- '*'\n- gone/*"),
        (
            "ws/B.YAML",
            &flow("manual: true", "- inputText: ${PASSWORD}"),
        ),
        ("ws/c.Yml", &flow("", "- inputText: ${OLD_PASSWORD}")),
        ("ws/mocks/prof.json", r#"{"name": "Ann", "goal": "Run"}"#),
        ("ws/mocks/fit.json", r#"{"date": "2020", "steps": 9000}"#),
    ]);
    let batch = request(&home, "-f ws -e PASSWORD=p -e USER=u").await;
    assert_eq!(names(&batch), ["B", "c"]);
    assert_eq!(
        batch["tasks"][0]["variables"],
        json!({"PASSWORD": "p", "USER": "u"})
    );
    assert_eq!(batch["tasks"][1]["variables"], json!({"USER": "u"}));
    assert_contains(
        ends_with(&home, 0, "check ws").await,
        "ws/config.yaml:3: note: flows: \"gone/*\" fits no flow",
    );
}

#[tokio::test]
async fn a_run_says_what_it_leaves_out_and_follows_no_link_outside() {
    let home = home_with(&[
        ("suite/a.yaml", "- run_flow: lib/used.yaml"),
        ("suite/lib/used.yaml", "- tap: a"),
        ("suite/lib/unused.yaml", "- tap: a"),
        ("suite/.maestro/a.yaml", &flow("", "- back")),
        ("other/out.yaml", "- tapp: private"),
        ("deep/sub/a.yaml", &flow("", "- back")),
    ]);
    symlink("../other", home.path().join("suite/linked")).unwrap();
    assert_eq!(
        names(&request(&home, "-f suite").await),
        ["a.yaml", "lib/unused.yaml"]
    );
    let printed = ends_with(&home, 0, "run --dry-run -f suite").await;
    for part in [
        "suite/lib/used.yaml: this runs as a part of a.yaml",
        "suite/lib/unused.yaml: no file includes these steps",
        "suite/.maestro: a hidden folder does not run",
        "suite/linked: a link to a folder is not followed",
    ] {
        assert_contains(&printed, part);
    }
    assert_contains(
        ends_with(&home, 0, "check deep -e A=1").await,
        "deep: warning: `tapfleet run` would run nothing here",
    );

    symlink("../other/out.yaml", home.path().join("suite/out.yaml")).unwrap();
    let printed = ends_with(&home, 2, "run --dry-run -f suite").await;
    assert_contains(
        &printed,
        "suite/out.yaml: \"out.yaml\" is outside the workspace",
    );
    assert!(!printed.contains("private"), "{printed}");
}
