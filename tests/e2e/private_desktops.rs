//! Desktops that a worker makes afresh for each task.

use std::path::Path;

use rustix::process::Signal;
use serde_json::json;
use tokio::process::Command;

use crate::support::{Fleet, Site, Team, assert_contains, chromium_flags, example, until};

const REMEMBERING: &str = r#"<h1></h1><input aria-label=Note>
    <script>document.querySelector("h1").textContent = `Visit ${(localStorage.visits = +(localStorage.visits ?? 0) + 1)}`</script>"#;

/// Its application `probe` tells the editor all that it can find out, and leaves a file and a daemon behind.
fn worker(fleet: &Fleet, url: &str) -> Command {
    let (home, token) = (fleet.home.path().display(), &fleet.worker_token);
    fleet.home.write("token.txt", token);
    let probe = format!(
        "{{ ls ~/left /tmp/left; cat /proc/*/environ {home}/token.txt {home}/pool.toml; echo Finished; }} 2>&1 \
         | tr -d '\\0' | grep -aoE 'No such file|TAPFLEET_TOKEN|{half}|Finished' | xargs >/tmp/found; \
         touch ~/left /tmp/left; env -i setsid sleep 86417 & exec mousepad /tmp/found",
        half = format_args!("{}[{}]", &token[..11], &token[11..12]),
    );
    let mut browser = chromium_flags(&fleet.home);
    browser.retain(|flag| !flag.starts_with("--user-data-dir"));
    browser.extend(
        [
            "--user-data-dir=profile",
            "--force-renderer-accessibility",
            "--kiosk",
        ]
        .map(String::from),
    );
    let settings = format!(
        "apps.probe = {{ path = 'sh', args = {} }}\napps.browser = {{ path = 'chromium', args = {} }}",
        json!(["-c", probe]),
        json!(browser)
    );
    let mut worker = fleet.worker_command(&[]);
    worker.arg(format!("--device=lab={url}"));
    worker.env("TAPFLEET_CONFIG", fleet.home.write("pool.toml", settings));
    worker
}

fn sandboxes(fleet: &Fleet) -> Vec<String> {
    let names = std::fs::read_dir(fleet.home.path()).unwrap().flatten();
    let names = names.map(|it| it.file_name().into_string().unwrap());
    names
        .filter(|name| name.starts_with("tapfleet-sandbox-"))
        .collect()
}

fn has_daemon() -> bool {
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    let mut commands = processes.filter_map(|it| std::fs::read(it.path().join("cmdline")).ok());
    commands.any(|command| command == b"sleep\x0086417\0")
}

#[tokio::test]
async fn a_task_finds_nothing_of_the_last_one_or_of_the_worker() {
    let (fleet, site) = tokio::join!(Fleet::start(), Site::serving(REMEMBERING));
    let mut running = fleet
        .start_worker(worker(&fleet, "private://?size=1024x768"))
        .await;
    assert_eq!(
        fleet.device("lab").await["displays"][0]["size"]["width"],
        1024
    );

    let task = format!(
        "[launch_app: probe, read: {{ role: textbox, into: found }},
          open_url: '{}', assert: Visit 1, press_key: f5, assert: Visit 2,
          tap: Note, press_key: ctrl+v, input_text: mine, read: {{ role: textbox, text: Note, into: pasted }},
          press_key: ctrl+a, press_key: ctrl+c]",
        site.url
    );
    for _ in 0..2 {
        let output = fleet.output(&task).await;
        let absent = "No such file No such file No such file No such file Finished";
        assert_eq!(output["found"].as_str().unwrap().trim(), absent);
        assert_eq!(output["pasted"], "mine");
        until("the daemon to end", async || (!has_daemon()).then_some(())).await;
    }

    let forced =
        "[launch_app: probe, terminate_app: { app: probe, force: true }, ask_human: Done?]";
    let id = fleet.script(forced).await;
    fleet.question(id).await;
    assert!(!has_daemon());
    fleet.cancel(id).await;
    fleet.device_becomes("lab", "idle").await;

    let abandoned = sandboxes(&fleet);
    running.signal(Signal::KILL);
    running.ended().await;
    let mut next = fleet.start_worker(worker(&fleet, "private://")).await;
    assert!(
        abandoned.len() == 1 && !sandboxes(&fleet).contains(&abandoned[0]),
        "{abandoned:?}"
    );
    next.stop().await;
    assert_eq!(sandboxes(&fleet), [""; 0]);
}

#[tokio::test]
async fn a_shared_one_shows_the_next_team_neither_the_last_ones_data_nor_its_secrets() {
    let (fleet, site) = tokio::join!(Fleet::start(), Site::serving(REMEMBERING));
    let _worker = fleet.start_worker(worker(&fleet, "private://")).await;
    let (first, qa) = (Team::first(&fleet), Team::create(&fleet, "qa").await);
    fleet.update_device("lab", json!({"shared": true})).await;
    let pin = json!({"value": "open sesame"});
    fleet.put("/v1/secrets/bank_pin", pin).await.success();

    let note = json!({"role": "textbox", "text": "Note"});
    for (team, secrets, text, shown) in [
        (
            &first,
            json!(["bank_pin"]),
            "{{secret.bank_pin}}",
            "[secret bank_pin]",
        ),
        (&qa, json!([]), "open sesame", "open sesame"),
    ] {
        let steps = json!([
            {"action": "open_url", "url": site.url},
            {"action": "assert", "target": {"text": "Visit 1"}},
            {"action": "input_text", "target": note, "text": text},
            {"action": "read", "target": note, "into": "note"},
        ]);
        let id = team
            .submit(json!({"steps": steps, "secrets": secrets}))
            .await;
        let ended = team.ended(id).await;
        assert_eq!(ended["output"]["note"], shown, "{ended}");
    }
}

#[tokio::test]
async fn a_pool_runs_tasks_side_by_side_and_passes_their_files_in_and_out() {
    let upload = "<input type=file aria-label=Invoice
        onchange=\"files[0].text().then((body) => fetch('/report', { method: 'POST', body }))\">";
    let (fleet, site) = tokio::join!(Fleet::start(), Site::serving(upload));
    let _worker = fleet
        .start_worker(worker(&fleet, "private://?count=2"))
        .await;
    let calculator = std::fs::read_to_string(example("calculator.yaml")).unwrap();
    let ids = [
        fleet.script(&calculator).await,
        fleet.script(&calculator).await,
    ];
    let mut devices = Vec::new();
    for id in ids {
        let task = fleet.succeeded(id).await;
        assert_eq!(task["output"]["answer"], "42");
        devices.push(task["device"].as_str().unwrap().to_owned());
    }
    devices.sort();
    assert_eq!(devices, ["lab-1", "lab-2"]);

    fleet.home.write("invoice.txt", "Total: 42");
    let steps = format!(
        "steps: [open_url: '{}', upload: {{ target: {{ text: Invoice, match: contains }}, file: invoice.txt }}, terminate_app: browser,
           launch_app: editor, input_text: Paid, press_key: ctrl+s,
           set: {{ target: Name, value: '{{{{task.folder}}}}/note.txt' }}, press_key: enter, keep: note.txt]",
        site.url
    );
    let file = fleet.home.write("files.yaml", steps);
    let ran = fleet
        .home
        .finish(fleet.command(&["run", "-f", &file]))
        .await;
    assert_eq!(ran.code, Some(0), "{}{}", ran.stdout, ran.stderr);
    assert_eq!(site.reports(1).await, ["Total: 42"]);
}

#[tokio::test]
async fn a_program_that_a_desktop_cannot_see_is_refused_with_the_remedy() {
    let fleet = Fleet::start().await;
    let program = fleet.home.path().join("calculator");
    std::fs::copy(Path::new("/usr/bin/galculator"), &program).unwrap();
    let with = |url: &str| {
        let mut command = worker(&fleet, url);
        command.arg(format!("--allow-app=own={}", program.display()));
        command
    };
    let refusal = fleet.home.finish(with("private://")).await.stderr;
    let share = format!("share={}", fleet.home.path().display());
    assert_contains(refusal, &share);

    let _worker = fleet
        .start_worker(with(&format!("private://?share={}", program.display())))
        .await;
    fleet
        .play("[launch_app: own, tap: '7', terminate_app: own]")
        .await;
}
