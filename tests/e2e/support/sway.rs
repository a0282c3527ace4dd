//! Real sway, without a screen.

use std::os::unix::fs::chown;

use tapfleet_local::{Desktop, Service};
use tempfile::TempDir;
use tokio::process::Command;

use super::{Fleet, Home, Site, until};

/// Sway refuses to run as root.
const NOBODY: u32 = 65_534;

pub struct Sway {
    pub service: Service,
    /// For its session bus and its home.
    desktop: Desktop,
    runtime: TempDir,
}

impl Sway {
    /// Its outputs are HEADLESS-1 and so on, and `settings` has a line for each.
    pub async fn start(home: &Home, settings: &str) -> Self {
        let runtime = tempfile::Builder::new()
            .prefix("tapfleet-")
            .tempdir()
            .unwrap();
        let config = runtime.path().join("config");
        std::fs::write(&config, format!("xwayland disable\n{settings}")).unwrap();

        let desktop = home.desktop().await;
        let mut command = desktop.command("sway");
        command
            .arg("--config")
            .arg(config)
            .current_dir("/")
            .env_remove("DISPLAY");
        command
            .env("XDG_RUNTIME_DIR", runtime.path())
            .env("HOME", runtime.path());
        command
            .env("WLR_BACKENDS", "headless")
            .env("WLR_RENDERER", "pixman");
        command.env(
            "WLR_HEADLESS_OUTPUTS",
            settings.matches("output HEADLESS").count().to_string(),
        );
        if rustix::process::geteuid().is_root() {
            chown(runtime.path(), Some(NOBODY), Some(NOBODY)).unwrap();
            command.uid(NOBODY).gid(NOBODY);
        }
        let sway = Self {
            service: home.spawn("sway", command).await,
            desktop,
            runtime,
        };
        let answers = async || {
            sway.control(&["-t", "get_version"])
                .output()
                .await
                .unwrap()
                .status
                .success()
                .then_some(())
        };
        until("sway to answer", answers).await;
        sway
    }

    pub fn url(&self) -> String {
        let bus = &self.desktop.environment["DBUS_SESSION_BUS_ADDRESS"];
        format!(
            "wayland://{}/wayland-1?dbus={bus}",
            self.runtime.path().display()
        )
    }

    /// Makes it a command of this session.
    pub fn enter(&self, command: &mut Command) {
        command
            .envs(&self.desktop.environment)
            .env_remove("DISPLAY");
        command.env("WAYLAND_DISPLAY", self.runtime.path().join("wayland-1"));
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = self.desktop.command(program);
        self.enter(&mut command);
        command
    }

    pub fn control(&self, arguments: &[&str]) -> Command {
        let user = match rustix::process::geteuid() {
            root if root.is_root() => NOBODY,
            user => user.as_raw(),
        };
        let socket = format!("sway-ipc.{user}.{}.sock", self.service.id().unwrap());
        let mut command = self.command("swaymsg");
        command
            .arg("--socket")
            .arg(self.runtime.path().join(socket))
            .args(arguments);
        command
    }
}

impl Fleet {
    /// The command of a worker whose device `device` is at `url`, with a browser for `site`.
    pub fn browsing_worker(&self, url: &str, site: &Site, mode: &str) -> Command {
        let mut worker = self.worker_command(&[]);
        worker.arg(format!("--device=device={url}"));
        worker.env("TAPFLEET_CONFIG", site.settings(&self.home, mode));
        worker
    }
}
