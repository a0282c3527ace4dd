//! Takes one team's apps and data off a phone, as far as adb can without a factory reset.

use std::collections::BTreeSet;

use tapfleet_driver::DriverError;

use super::{apps::Packages, keyboard, shell::Shell};
use crate::{
    Result,
    phone::{AppCommand, AppManager},
};

/// They have no icon, and keep what other apps have stored.
const PROVIDERS: [&str; 3] = [
    "com.android.providers.contacts",
    "com.android.providers.calendar",
    "com.android.providers.downloads",
];
const FOLDERS: &str = "/sdcard/DCIM /sdcard/Documents /sdcard/Download /sdcard/Movies /sdcard/Music /sdcard/Pictures /sdcard/Recordings";

pub async fn wipe(shell: &Shell, packages: &Packages, kept: &[String]) -> Result<()> {
    let is_to_go = |app: &String| app != keyboard::APP && !kept.contains(app);
    let (_, added) = list(shell).await?;
    for app in added.into_iter().filter(is_to_go) {
        let removed = packages.command(AppCommand::Uninstall(&app)).await;
        removed.map_err(|error| about(&app, &error))?;
    }

    let (all, _) = list(shell).await?;
    let mut with_data = BTreeSet::from_iter(packages.installed().await?.unwrap_or_default());
    with_data.extend(kept.iter().cloned().chain(PROVIDERS.map(str::to_owned)));
    for app in with_data.intersection(&all) {
        let cleared = packages.command(AppCommand::ClearData(app)).await;
        cleared.map_err(|error| about(app, &error))?;
    }

    let removed = shell
        .run(&format!("rm -rf {FOLDERS} && mkdir -p {FOLDERS}"))
        .await?;
    match removed.code {
        0 => Ok(()),
        _ => Err(removed.failure()),
    }
}

/// All packages, and those that did not come with the phone.
async fn list(shell: &Shell) -> Result<(BTreeSet<String>, BTreeSet<String>)> {
    let listed = shell
        .each(["pm list packages", "pm list packages -3"])
        .await?;
    let name = |line: &str| Some(line.trim().strip_prefix("package:")?.to_owned());
    let [all, added] = listed.map(|lines| BTreeSet::from_iter(lines.lines().filter_map(name)));
    // Every phone has some, so its package manager has failed.
    if all.is_empty() {
        return Err(DriverError::Failed(
            "the phone lists no packages: restart it".to_owned(),
        ));
    }
    Ok((all, added))
}

fn about(app: &str, error: &DriverError) -> DriverError {
    DriverError::Failed(format!("{app}: {error}"))
}
