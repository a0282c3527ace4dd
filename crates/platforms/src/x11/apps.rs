//! Starts and ends the applications that a device's settings list.

use std::{collections::BTreeMap, ffi::OsString, process::Stdio, time::Duration};

use rustix::process::{Pid, Signal, getpgid, kill_process};
use tapfleet_driver::{DriverError, Performed};
use tapfleet_protocol::nearest;
use tokio::{
    process::{Child, Command},
    sync::Mutex,
    time::{Instant, sleep},
};

use super::{
    Address,
    server::Server,
    windows::{self, AppWindow},
};
use crate::{App, Apps};

/// The application that opens URLs.
pub const BROWSER: &str = "browser";
const WINDOW_TIMEOUT: Duration = Duration::from_secs(60);
/// How long an application has to end after each signal.
const EXIT_TIMEOUT: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(20);
/// Marks an application's processes, so that a later worker recognises them.
const MARK: &str = "TAPFLEET_APP";
/// All that an application inherits. The rest of a worker's environment holds tokens and keys.
const INHERITED: [&str; 12] =
    ["PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_", "TZ", "TMPDIR", "XAUTHORITY", "XDG_", "GTK_", "GSETTINGS_"];

pub struct Launcher {
    address: Address,
    hardware_id: String,
    apps: Apps,
    children: Mutex<BTreeMap<String, Child>>,
}

impl Launcher {
    pub fn new(address: &Address, hardware_id: &str, apps: &Apps) -> Self {
        Self {
            address: address.clone(),
            hardware_id: hardware_id.to_owned(),
            apps: apps.clone(),
            children: Mutex::default(),
        }
    }

    pub fn names(&self) -> Vec<String> {
        self.apps.keys().cloned().collect()
    }

    pub async fn launch(&self, server: &Server, name: &str) -> Result<Performed, DriverError> {
        let (name, app) = self.listed(name)?;
        if let Some(window) = self.windows_of(server, name, app).await?.pop() {
            server.run(move |x| windows::activate(x, window.id)).await?;
            return Ok(Performed::noting(format!("{name} was running already, and was brought to the front")));
        }
        self.start(server, name, self.command(name, app)).await
    }

    pub async fn open(&self, server: &Server, url: &str) -> Result<Performed, DriverError> {
        let unlisted = || {
            DriverError::Unsupported(format!(
                "a desktop opens URLs in the application {BROWSER}: add it with --allow-app"
            ))
        };
        let app = self.apps.get(BROWSER).ok_or_else(unlisted)?;
        let mut command = self.command(BROWSER, app);
        command.arg(url);
        if self.windows_of(server, BROWSER, app).await?.is_empty() {
            return self.start(server, BROWSER, command).await;
        }
        // It hands the URL to the browser that runs already, and ends.
        command.spawn().map(|_| Performed::default()).map_err(|error| unstartable(BROWSER, &error))
    }

    async fn start(&self, server: &Server, name: &str, mut command: Command) -> Result<Performed, DriverError> {
        let before = server.run(|x| windows::stack(x)).await?;
        self.children.lock().await.insert(name.to_owned(), command.spawn().map_err(|error| unstartable(name, &error))?);

        let deadline = Instant::now() + WINDOW_TIMEOUT;
        let is_new = |window: &AppWindow| window.shown && !before.iter().any(|old| old.id == window.id && old.shown);
        while !server.run(|x| windows::stack(x)).await?.iter().any(is_new) {
            let exit = self.children.lock().await.get_mut(name).and_then(|child| child.try_wait().ok().flatten());
            // A launcher script may exit cleanly and leave its window to another process.
            if let Some(exit) = exit.filter(|exit| !exit.success()) {
                return Err(DriverError::Failed(format!("{name} ended before it showed a window ({exit})")));
            }
            if Instant::now() > deadline {
                return Err(DriverError::Failed(format!("{name} showed no window in {} s", WINDOW_TIMEOUT.as_secs())));
            }
            sleep(POLL).await;
        }
        Ok(Performed::default())
    }

    pub async fn terminate(&self, server: &Server, name: &str) -> Result<Performed, DriverError> {
        let (name, app) = self.listed(name)?;
        if self.processes_of(server, name, app).await?.is_empty() {
            return Ok(Performed::noting(format!("{name} was not running")));
        }
        for signal in [Signal::TERM, Signal::KILL] {
            for process in self.processes_of(server, name, app).await? {
                // It may have ended by itself just now. The loop below is the judge.
                let _ = kill_process(process, signal);
            }
            let deadline = Instant::now() + EXIT_TIMEOUT;
            while Instant::now() < deadline {
                if self.processes_of(server, name, app).await?.is_empty() {
                    return Ok(Performed::default());
                }
                sleep(POLL).await;
            }
        }
        Err(DriverError::Failed(format!("{name} did not end: check that the worker's user may signal it")))
    }

    fn listed(&self, wanted: &str) -> Result<(&str, &App), DriverError> {
        let found =
            self.apps.get_key_value(wanted).or(self.apps.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)));
        found.map(|(name, app)| (name.as_str(), app)).ok_or_else(|| {
            let hint = match nearest(wanted, self.apps.keys().map(String::as_str)) {
                Some(meant) => format!("did you mean {meant:?}?"),
                None => {
                    format!("it has [{}]; add one with the worker's --allow-app NAME=PATH", self.names().join(", "))
                }
            };
            DriverError::Failed(format!("this device has no application {wanted:?}: {hint}"))
        })
    }

    fn command(&self, name: &str, app: &App) -> Command {
        let is_inherited = |name: &OsString| INHERITED.iter().any(|prefix| name.to_string_lossy().starts_with(prefix));
        let mut command = Command::new(&app.path);
        command
            .args(&app.args)
            .env_clear()
            .envs(std::env::vars_os().filter(|(name, _)| is_inherited(name)))
            .envs(self.address.xauthority.iter().map(|file| ("XAUTHORITY", file)))
            .envs(self.address.session_bus().map(|bus| ("DBUS_SESSION_BUS_ADDRESS", bus)))
            .envs([("DISPLAY", self.address.display.as_str()), ("GDK_BACKEND", "x11"), ("XDG_SESSION_TYPE", "x11")])
            // Chromium and Qt publish their elements only when asked to.
            .envs([("ACCESSIBILITY_ENABLED", "1"), ("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1")])
            .envs(&app.env)
            .env(MARK, self.mark(name))
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0);
        command
    }

    fn mark(&self, name: &str) -> String {
        format!("{}/{name}", self.hardware_id)
    }

    /// The process that this worker started for the application, while it runs.
    async fn child_of(&self, name: &str) -> Option<Pid> {
        let mut children = self.children.lock().await;
        let child = children.get_mut(name)?;
        child.try_wait().ok()?.is_none().then(|| child.id().and_then(pid)).flatten()
    }

    async fn windows_of(&self, server: &Server, name: &str, app: &App) -> Result<Vec<AppWindow>, DriverError> {
        let (child, mark) = (self.child_of(name).await, format!("{MARK}={}", self.mark(name)));
        let program = app.path.canonicalize().ok();
        let belongs = move |id: u32| {
            let environment = std::fs::read(format!("/proc/{id}/environ")).unwrap_or_default();
            let mut variables = environment.split(|byte| *byte == 0);
            match variables.find(|variable| variable.starts_with(format!("{MARK}=").as_bytes())) {
                Some(marked) => marked == mark.as_bytes(),
                // Chromium overwrites its environment, and a person may have started the program.
                None if child.is_some() && pid(id).and_then(|id| getpgid(Some(id)).ok()) == child => true,
                None => program.is_some() && std::fs::read_link(format!("/proc/{id}/exe")).ok() == program,
            }
        };
        server
            .run(move |x| {
                Ok(windows::stack(x)?.into_iter().filter(|window| window.pid.is_some_and(&belongs)).collect())
            })
            .await
    }

    async fn processes_of(&self, server: &Server, name: &str, app: &App) -> Result<Vec<Pid>, DriverError> {
        let windows = self.windows_of(server, name, app).await?;
        Ok(windows.iter().filter_map(|window| pid(window.pid?)).chain(self.child_of(name).await).collect())
    }
}

fn unstartable(name: &str, error: &std::io::Error) -> DriverError {
    DriverError::Failed(format!("{name} cannot be started: {error}"))
}

fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(id.try_into().ok()?)
}
