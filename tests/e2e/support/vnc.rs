//! Real VNC servers: TigerVNC, which is an X server of its own, and x11vnc, which shows another.

use serde_json::json;
use tapfleet_local::{Desktop, Service, free_port};

use super::{Fleet, Home, Site, chromium_flags};

/// `arguments` are split at spaces. Gives the desktop and its port.
pub async fn tigervnc(home: &Home, arguments: &str) -> (Desktop, u16) {
    let port = free_port().unwrap();
    let folder = home.path().join(format!("vnc-{port}"));
    std::fs::create_dir(&folder).unwrap();
    let arguments = format!("-localhost -rfbport {port} -depth 24 -geometry 1280x800 {arguments}");
    let arguments: Vec<&str> = arguments.split_whitespace().collect();
    (
        Desktop::on(&folder, "Xtigervnc", &arguments).await.unwrap(),
        port,
    )
}

pub async fn x11vnc(home: &Home, desktop: &Desktop, port: u16) -> Service {
    let mut command = desktop.command("x11vnc");
    let arguments = format!("-localhost -no6 -rfbport {port} -forever -shared -nopw -norc -noshm");
    command.args(arguments.split(' '));
    let mut server = home.spawn("x11vnc", command).await;
    server.line(|line| line.starts_with("PORT=")).await.unwrap();
    server
}

impl Fleet {
    /// Its device `device` is at `url`. Its applications open on `desktop`, and its browser shows `site`.
    pub async fn vnc_worker(&self, url: &str, desktop: &Desktop, site: &Site) -> Service {
        let variables = desktop
            .environment
            .iter()
            .map(|(name, value)| format!("{name} = {}", json!(value)));
        let env = format!("env = {{ {} }}", variables.collect::<Vec<_>>().join(", "));
        let page = vec!["--kiosk".to_owned(), site.url.clone()];
        let args = json!([chromium_flags(&self.home), page].concat());
        let settings = format!(
            "[devices.device]
            url = '{url}'
            apps.calculator = {{ path = 'galculator', {env} }}
            apps.browser = {{ path = 'chromium', args = {args}, {env} }}"
        );
        let mut worker = self.worker_command(&[]);
        worker.env("TAPFLEET_CONFIG", self.home.write("vnc.toml", settings));
        self.start_worker(worker).await
    }
}
