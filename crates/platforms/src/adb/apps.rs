//! Apps, through `am` and `pm`. `monkey` is never used to launch: it picks an activity at random.

use std::{collections::BTreeSet, path::Path};

use async_trait::async_trait;
use tapfleet_driver::{DriverError, Performed};

use super::shell::{Output, Shell};
use crate::{
    Result,
    android::{
        self, BROWSERS, LAUNCH_FLAGS, LAUNCHER, MAIN, NO_KEYCHAIN, VIEW, check_started,
        is_debug_activity, quoted,
    },
    phone::{AppCommand, AppManager},
};

pub struct Packages {
    shell: Shell,
}

#[async_trait]
impl AppManager for Packages {
    async fn installed(&self) -> Result<Option<Vec<String>>> {
        let packages: BTreeSet<String> = self
            .launchable("")
            .await?
            .into_iter()
            .map(|(package, _)| package)
            .collect();
        Ok(Some(packages.into_iter().collect()))
    }

    async fn command(&self, command: AppCommand<'_>) -> Result<Performed> {
        match command {
            AppCommand::Launch(app, arguments) => {
                let component = if app.contains('/') {
                    app.to_owned()
                } else {
                    self.main_activity(app).await?
                };
                let extras = android::extras(arguments).into_iter();
                let extras: String = extras.map(|it| format!(" --e{}", it.join(" "))).collect();
                self.start(&format!(
                    "-a {MAIN} -c {LAUNCHER} -f {LAUNCH_FLAGS} -n {}{extras}",
                    quoted(&component)
                ))
                .await
            }
            AppCommand::Open(url) => self.start(&format!("-a {VIEW} -d {}", quoted(url))).await,
            AppCommand::Browse(url) => self.browse(url).await,
            AppCommand::ClearKeychain => Err(DriverError::Unsupported(NO_KEYCHAIN.to_owned())),
            AppCommand::Evict(app) => {
                let commands = ["am kill", "pidof"].map(|it| format!("{it} {}", quoted(app)));
                let [_, process] = self.shell.each([&commands[0], &commands[1]]).await?;
                let spared = || format!("{app} still runs: Android spares an app that is in use");
                Ok(Performed {
                    note: (!process.is_empty()).then(spared),
                })
            }
            AppCommand::Terminate(app) => {
                let [process, _] = self
                    .shell
                    .each([
                        &format!("pidof {}", quoted(app)),
                        &format!("am force-stop {}", quoted(app)),
                    ])
                    .await?;
                Ok(Performed {
                    note: process.is_empty().then(|| format!("{app} was not running")),
                })
            }
            AppCommand::ClearData(app) if !has_package(&self.shell, app).await? => {
                Err(DriverError::Failed(format!(
                    "{app} is not installed: install it, or check its id"
                )))
            }
            AppCommand::ClearData(app) => {
                succeeded(&self.shell.run(&format!("pm clear {}", quoted(app))).await?)
            }
            AppCommand::Uninstall(app) if !has_package(&self.shell, app).await? => {
                Ok(Performed::noting(format!("{app} was not installed")))
            }
            AppCommand::Uninstall(app) => succeeded(
                &self
                    .shell
                    .run(&format!("pm uninstall {}", quoted(app)))
                    .await?,
            ),
            AppCommand::Install(apk) => self.install(apk).await,
        }
    }
}

impl Packages {
    pub fn new(shell: &Shell) -> Self {
        Self {
            shell: shell.clone(),
        }
    }

    /// The package and the activity of each icon in the launcher, of one app or of all.
    async fn launchable(&self, app: &str) -> Result<Vec<(String, String)>> {
        let [listed] = self
            .shell
            .each([&format!(
                "cmd package query-activities --components -a {MAIN} -c {LAUNCHER} {app}"
            )])
            .await?;
        let components = listed
            .lines()
            .filter_map(|line| line.trim().split_once('/'));
        Ok(components
            .map(|(package, activity)| (package.to_owned(), activity.to_owned()))
            .collect())
    }

    async fn main_activity(&self, app: &str) -> Result<String> {
        let own = self
            .launchable(&quoted(app))
            .await?
            .into_iter()
            .filter(|(package, _)| package == app);
        let main = own.map(|(_, activity)| activity).min_by_key(|activity| {
            let own_part = activity.strip_prefix(app).unwrap_or(activity);
            (is_debug_activity(own_part), !own_part.starts_with('.'))
        });
        let absent = || {
            DriverError::Failed(format!(
                "{app} is not installed, or has no icon: install it, or give package/activity"
            ))
        };
        main.map(|activity| format!("{app}/{activity}"))
            .ok_or_else(absent)
    }

    async fn browse(&self, url: &str) -> Result<Performed> {
        let intent = format!("-a {VIEW} -d {}", quoted(url));
        for browser in BROWSERS {
            if has_package(&self.shell, browser).await? {
                return self.start(&format!("{intent} -p {browser}")).await;
            }
        }
        self.start(&intent).await?;
        Ok(Performed::noting(
            "the phone has neither Chrome nor Firefox, so it chose the app",
        ))
    }

    async fn start(&self, intent: &str) -> Result<Performed> {
        let output = self.shell.run(&format!("am start -W {intent}")).await?;
        check_started(&output.text())?;
        Ok(Performed::default())
    }

    /// The file is streamed to the installer, and never stored on the phone twice.
    async fn install(&self, apk: &Path) -> Result<Performed> {
        let unreadable =
            |error| DriverError::Failed(format!("{} cannot be read: {error}", apk.display()));
        let file = tokio::fs::File::open(apk).await.map_err(unreadable)?;
        let bytes = file.metadata().await.map_err(unreadable)?.len();
        succeeded(
            &self
                .shell
                .feed(&format!("cmd package install -r -t -d -S {bytes}"), file)
                .await?,
        )
    }
}

pub async fn has_package(shell: &Shell, app: &str) -> Result<bool> {
    let output = shell.run(&format!("pm path {}", quoted(app))).await?;
    Ok(output.stdout.starts_with(b"package:"))
}

fn succeeded(output: &Output) -> Result<Performed> {
    if output.text().lines().any(|line| line.trim() == "Success") {
        Ok(Performed::default())
    } else {
        Err(output.failure())
    }
}
