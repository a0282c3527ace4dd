//! Applications of each toolkit, judged by the files that they save.

use serde_json::json;
use tapfleet_local::{Desktop, Service};

use crate::support::{Fleet, Site, assert_contains};

struct Desk {
    _worker: Service,
    _desktop: Desktop,
    fleet: Fleet,
}

impl Desk {
    /// `apps` are lines of the worker's settings, in which `HOME` is the test's folder.
    async fn with(apps: &str) -> Self {
        let fleet = Fleet::start().await;
        let desktop = fleet.home.desktop().await;
        let apps = apps.replace("HOME", fleet.home.path().to_str().unwrap());
        let mut worker = fleet.worker_command(&[("desk", &desktop)]);
        worker.env(
            "TAPFLEET_CONFIG",
            fleet.home.write("apps.toml", format!("[apps]\n{apps}")),
        );
        Self {
            _worker: fleet.start_worker(worker).await,
            _desktop: desktop,
            fleet,
        }
    }

    /// Runs a script that keeps a file, and gives that.
    async fn kept(&self, script: &str, name: &str) -> String {
        let file = self.fleet.home.write("task.yaml", script);
        let ran = self
            .fleet
            .command(&["run", "-f", &file, "--json"])
            .kill_on_drop(true)
            .output()
            .await
            .unwrap();
        assert!(
            ran.status.success(),
            "{}",
            String::from_utf8_lossy(&ran.stderr)
        );
        let task: serde_json::Value = serde_json::from_slice(&ran.stdout).unwrap();
        let path = format!(
            "/v1/tasks/{}/artifacts/file-{name}",
            task["id"].as_str().unwrap()
        );
        String::from_utf8(self.fleet.get(&path).await.bytes).unwrap()
    }
}

#[tokio::test]
async fn a_qt_5_editor_opens_an_upload_and_saves_what_was_entered() {
    let desk = Desk::with("pad = { path = 'featherpad', args = ['--standalone'] }").await;
    desk.fleet.home.write("start.txt", "ACME Corporation");
    let script = r#"
        - launch_app: pad
        - press_key: ctrl+o
        - upload: start.txt
        - input_text: { target: { role: textbox, text: ACME Corporation }, text: " Ltd\nMüller\t200" }
        - press_key: ctrl+shift+s
        - set: { target: File name, value: "{{task.folder}}/out.txt" }
        - press_key: enter
        - keep: out.txt
        - terminate_app: { app: pad, force: true }
    "#;
    assert_eq!(
        desk.kept(script, "out.txt").await.trim_end(),
        "ACME Corporation Ltd\nMüller\t200"
    );
}

#[tokio::test]
async fn a_qt_6_form_saves_what_was_set() {
    let desk = Desk::with("settings = 'qt6ct'").await;
    let script = "
        - launch_app: settings
        - set: { target: Style, value: Windows }
        - tap: Interface
        - set: { target: Double click interval, value: 555 }
        - set: { target: Dialog buttons layout, value: GNOME }
        - set: { target: Menus have icons, value: FALSE }
        - read: { text: Dialog buttons layout, into: layout }
        - tap: OK
        - wait_for: { text: Interface, visible: false }
    ";
    assert_eq!(desk.fleet.output(script).await, json!({"layout": "GNOME"}));
    let saved =
        std::fs::read_to_string(desk.fleet.home.path().join(".config/qt6ct/qt6ct.conf")).unwrap();
    for line in [
        "style=Windows",
        "double_click_interval=555",
        "buttonbox_layout=3",
        "menus_have_icons=false",
    ] {
        assert_contains(&saved, line);
    }
}

#[tokio::test]
async fn gnumeric_takes_a_tab_and_a_line_break_as_keys_beside_any_letter() {
    let desk = Desk::with("sheet = { path = 'gnumeric', args = ['--no-splash'] }").await;
    let script = r#"
        - launch_app: sheet
        - wait_for: A1
        - input_text: "Müller\t200\nÅsa\t7\n"
        - press_key: ctrl+s
        - set: { target: File type, value: Gnumeric XML uncompressed (*.xml) }
        - set: { target: Name, value: "{{task.folder}}/out.xml" }
        - press_key: enter
        - keep: out.xml
        - terminate_app: { app: sheet, force: true }
    "#;
    let saved = desk.kept(script, "out.xml").await;
    for cell in [
        r#"Row="0" Col="0" ValueType="60">Müller<"#,
        r#"Row="0" Col="1" ValueType="40">200<"#,
        r#"Row="1" Col="0" ValueType="60">Åsa<"#,
    ] {
        assert_contains(&saved, cell);
    }
}

#[tokio::test]
async fn libreoffice_cells_hold_exactly_what_was_set() {
    let desk = Desk::with("calc = { path = 'soffice', args = ['--norestore', '--nologo', '--calc'], env = { SAL_USE_VCLPLUGIN = 'gtk3' } }").await;
    let settings = desk.fleet.home.path().join(".config/libreoffice/4/user");
    std::fs::create_dir_all(&settings).unwrap();
    std::fs::write(
        settings.join("registrymodifications.xcu"),
        include_str!("pages/libreoffice.xcu"),
    )
    .unwrap();
    let script = r#"
        - launch_app: calc
        - wait_for: { id: A1, timeout_ms: 60000 }
        - set: { id: A1, value: Annabel }
        - set: { id: A2, value: Ann }
        - set: { id: B1, value: "007" }
        - set: { row: Ann, column: "007", value: "12.5" }
        - press_key: ctrl+s
        - set: { target: Name, value: "{{task.folder}}/out.csv" }
        - press_key: enter
        - tap: { text: OK, role: button }
        - keep: out.csv
        - terminate_app: { app: calc, force: true }
    "#;
    assert_eq!(
        desk.kept(script, "out.csv").await.replace('"', ""),
        "Annabel,007\nAnn,12.5\n"
    );
}

#[tokio::test]
async fn gtk_4_and_firefox_survive_a_look_and_a_death_fails_the_task() {
    let site = Site::serving(include_str!("pages/controls.html")).await;
    let apps = "
        widgets = { path = 'gtk4-widget-factory', env = { GSK_RENDERER = 'cairo' } }
        browser = { path = 'firefox-esr', args = ['--profile', 'HOME/firefox'] }
        doomed = { path = 'sh', args = ['-c', 'galculator & while [ ! -e HOME/die ]; do sleep 0.1; done; kill $!; kill -SEGV $$'] }
    ";
    let desk = Desk::with(apps).await;
    let (fleet, url) = (&desk.fleet, &site.url);
    std::fs::create_dir(fleet.home.path().join("firefox")).unwrap();
    fleet
        .home
        .write("firefox/user.js", include_str!("pages/firefox.txt"));

    fleet.play("[launch_app: widgets, assert: GTK Widget Factory, terminate_app: { app: widgets, force: true }]").await;
    let script = format!(
        "[open_url: '{url}', wait_for: {{ text: Company, timeout_ms: 60000 }}, set: {{ target: Due, value: 2027-03-15 }}, \
          set: {{ target: Country, value: Nigeria }}, terminate_app: {{ app: browser, force: true }}]"
    );
    fleet.play(&script).await;
    let has_both = |report: &String| report.contains(r#""country":"Nigeria","due":"2027-03-15""#);
    assert!(site.reports(2).await.iter().any(has_both));

    let id = fleet.script("[launch_app: doomed, wait_for: { text: '7', visible: false, timeout_ms: 60000 }, tap: '7']").await;
    fleet.event(id, "step.result").await;
    fleet.home.write("die", "");
    assert_contains(
        fleet.failed(id, "app_crashed").await,
        "doomed crashed in native code",
    );
}
