//! The log and the focus. The log is read from a time on the phone's own clock, and never wiped.

use std::sync::Mutex;

use async_trait::async_trait;

use super::shell::Shell;
use crate::{
    Result,
    android::{logcat::CRASH_FILTER, quoted},
    lock,
    phone::{AppMonitor, AppState, Status},
};

pub struct AdbMonitor {
    shell: Shell,
    api_level: u32,
    log_mark: Mutex<String>,
}

#[async_trait]
impl AppMonitor for AdbMonitor {
    async fn mark_log(&self) -> Result<()> {
        let [now] = self.shell.each(["date '+%m-%d %H:%M:%S.000'"]).await?;
        *lock(&self.log_mark) = now;
        Ok(())
    }

    async fn log(&self) -> Result<Option<String>> {
        Ok(Some(self.shell.run(&self.logcat()).await?.text()))
    }

    async fn status(&self) -> Result<Status> {
        let windows = if self.api_level >= 29 {
            "dumpsys window displays"
        } else {
            "dumpsys window windows"
        };
        let [errors, windows] = self
            .shell
            .each([&format!("{} {CRASH_FILTER}", self.logcat()), windows])
            .await?;
        // Each display has its own, and all but one are null. Both read like `Window{HASH u0 WORDS}`.
        let focus = |name: &str| {
            let mut values = windows
                .lines()
                .filter_map(|line| line.trim().strip_prefix(name));
            values.find_map(|value| {
                Some(
                    value
                        .rsplit_once('{')?
                        .1
                        .splitn(3, ' ')
                        .nth(2)?
                        .trim_end_matches('}'),
                )
            })
        };
        let front =
            focus("mFocusedApp=").and_then(|activity| Some(activity.split_once('/')?.0.to_owned()));
        Ok(Status {
            front,
            window: focus("mCurrentFocus=").unwrap_or_default().to_owned(),
            errors,
        })
    }

    async fn app_state(&self, app: &str) -> Result<AppState> {
        let [processes] = self.shell.each([&format!("pidof {}", quoted(app))]).await?;
        Ok(if processes.is_empty() {
            AppState::Gone
        } else {
            AppState::Running
        })
    }
}

impl AdbMonitor {
    pub fn new(shell: &Shell, api_level: u32) -> Self {
        Self {
            shell: shell.clone(),
            api_level,
            log_mark: Mutex::default(),
        }
    }

    fn logcat(&self) -> String {
        format!(
            "logcat -d -v threadtime -b main,system,crash -T {}",
            quoted(&lock(&self.log_mark))
        )
    }
}
