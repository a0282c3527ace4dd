//! Files that come with a task or are kept from it, and a browser's tabs.

use serde_json::json;

use crate::support::{Browser, Fleet, Home, assert_contains, until};

#[tokio::test]
async fn a_download_is_kept_and_tasks_leave_no_tabs() {
    let browser = Browser::in_window(include_str!("pages/controls.html"), "Company").await;
    let (fleet, url) = (&browser.fleet, &browser.site.url);
    let id = fleet
        .script(&format!(
            "[open_url: '{url}', tap: Download, keep: 'Rechnung*.txt']"
        ))
        .await;
    fleet.succeeded(id).await;
    assert_eq!(
        fleet
            .get(&format!("/v1/tasks/{id}/artifacts/file-Rechnung_M_rz.txt"))
            .await
            .bytes,
        b"total 12"
    );
    let missing = fleet
        .refuse(
            "- keep: { file: 'Rechnung*.txt', timeout_ms: 0 }",
            "step_failed",
        )
        .await;
    assert_contains(missing, "which has nothing");

    let tabs = "read: { role: tab, within: { id: browser }, all: true, into: tabs }";
    let count = async |script: String| {
        fleet.output(&script).await["tabs"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(
        count(format!(
            "[open_url: '{url}', open_url: '{url}', tap: Another tab, {tabs}]"
        ))
        .await,
        3
    );
    // The strip shows a closed tab until it has shrunk away.
    until("one tab", async || {
        (count(format!("[{tabs}]")).await == 1).then_some(())
    })
    .await;
    browser.close().await;
}

#[tokio::test]
async fn a_file_from_outside_the_task_is_refused() {
    let fleet = Fleet::start().await;
    for (steps, cause) in [
        ("- upload: ../secret.txt", "outside the task file's folder"),
        ("- upload: /etc/hostname", "outside the task file's folder"),
        ("- upload: absent.txt", "is missing"),
        ("- keep: ../x", "without a path"),
        ("- input_text: '{{Invoice No}}'", "write {{invoice_no}}"),
    ] {
        let file = fleet.home.write("task.yaml", steps);
        assert_contains(
            fleet
                .home
                .finish(fleet.command(&["run", "-f", &file]))
                .await
                .stderr,
            cause,
        );
    }

    for (files, cause) in [
        (json!({}), "lacks"),
        (json!({"a.txt": "0".repeat(64)}), "has not been uploaded"),
    ] {
        let refused = fleet
            .post(
                "/v1/tasks",
                json!({"steps": [{"action": "upload", "file": "a.txt"}], "files": files}),
            )
            .await;
        assert_eq!(refused.status, 422);
        assert_contains(refused.json.to_string(), cause);
    }
}

#[tokio::test]
async fn a_workbook_gives_the_rows_that_its_cells_hold() {
    let home = Home::new();
    let rows = "Orders\n\nInvoice No.,Due,At,Paid,Sum,Zip\nA-1,2027-03-15,14:05,TRUE,1200.5,'01067\nÜ 2,,9:00,FALSE,15%,x\n";
    home.write("rows.csv", rows);
    let mut convert = tokio::process::Command::new("ssconvert");
    convert
        .args(["rows.csv", "rows.xlsx"])
        .current_dir(home.path())
        .env("HOME", home.path())
        .env("LC_ALL", "C.UTF-8");
    assert_eq!(home.finish(convert).await.code, Some(0));

    home.write(
        "task.yaml",
        "- remember: '{{invoice_no}} {{due}} {{at}} {{paid}} {{sum}} {{zip}}'",
    );
    let run = async |more: &[&str]| {
        home.finish(home.command(&[&["run", "-f", "task.yaml", "--dry-run"], more].concat()))
            .await
    };
    let read = run(&["--rows", "rows.xlsx"]).await;
    assert_eq!(
        read.stdout
            .parse::<serde_json::Value>()
            .expect(&read.stderr)["rows"],
        json!([
            {"invoice_no": "A-1", "due": "2027-03-15", "at": "14:05", "paid": "TRUE", "sum": "1200.5", "zip": "01067"},
            {"invoice_no": "Ü 2", "due": "", "at": "09:00", "paid": "FALSE", "sum": "15%", "zip": "x"},
        ])
    );

    home.write("damaged.xlsx", rows);
    assert_contains(
        run(&["--rows", "damaged.xlsx"]).await.stderr,
        "save it as .xlsx or as CSV",
    );
    assert_contains(
        run(&["--rows", "rows.csv", "--results", "./rows.csv"])
            .await
            .stderr,
        "would replace the rows",
    );
}
