//! Works out which app a task means, and starts, ends and replaces apps.

use std::{collections::BTreeSet, path::Path};

use tapfleet_driver::{DriverError, Performed};
use tapfleet_protocol::{LaunchArguments, Platform, nearest};

use super::{AppCommand, AppManager};
use crate::{Aliases, Result, android::apk, off_thread};

/// What Android says when the installed version cannot simply be updated.
const CONFLICTS: [&str; 2] = [
    "INSTALL_FAILED_UPDATE_INCOMPATIBLE",
    "INSTALL_FAILED_VERSION_DOWNGRADE",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Terminate,
    Evict,
    ClearData,
    Uninstall,
}

/// The apps of one phone, by the names that tasks may use.
pub struct Catalog {
    aliases: Aliases,
}

impl Catalog {
    /// The user's aliases, over one for the app whose id differs most between the platforms.
    pub fn new(own: &Aliases, platform: Platform) -> Self {
        let settings = match platform {
            Platform::Ios => "com.apple.Preferences",
            _ => "com.android.settings",
        };
        let mut aliases = Aliases::from([("settings".to_owned(), settings.to_owned())]);
        aliases.extend(
            own.iter()
                .map(|(name, id)| (name.to_lowercase(), id.clone())),
        );
        Self { aliases }
    }

    /// The aliases of the installed apps, and then their ids.
    pub fn names(&self, installed: Option<Vec<String>>) -> Vec<String> {
        let mut names = match &installed {
            Some(all) => self.aliases_where(|id| all.iter().any(|app| app == id)),
            None => self.aliases_where(|_| true),
        };
        names.extend(installed.into_iter().flatten());
        names
    }

    pub fn aliases_of(&self, app: &str) -> Vec<String> {
        self.aliases_where(|id| id == app)
    }

    /// Also gives the id of the app that it launched.
    pub async fn launch(
        &self,
        manager: &dyn AppManager,
        name: &str,
        arguments: &LaunchArguments,
    ) -> Result<(String, Performed)> {
        let id = self.resolve(manager, name, true).await?;
        let launched = manager.command(AppCommand::Launch(&id, arguments)).await?;
        Ok((package(&id).to_owned(), launched))
    }

    pub async fn end(
        &self,
        manager: &dyn AppManager,
        name: &str,
        ending: Ending,
    ) -> Result<Performed> {
        // What destroys data takes no fragment of a word: `shop` must not uninstall Photoshop.
        let id = self
            .resolve(manager, name, ending == Ending::Terminate)
            .await?;
        let command = match ending {
            Ending::Terminate => AppCommand::Terminate(package(&id)),
            Ending::Evict => AppCommand::Evict(package(&id)),
            Ending::ClearData => AppCommand::ClearData(package(&id)),
            Ending::Uninstall => AppCommand::Uninstall(package(&id)),
        };
        manager.command(command).await
    }

    /// Takes no fragment of a word.
    pub async fn id_of(&self, manager: &dyn AppManager, name: &str) -> Result<String> {
        Ok(package(&self.resolve(manager, name, false).await?).to_owned())
    }

    fn aliases_where(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let wanted = self.aliases.iter().filter(|(_, id)| is_wanted(package(id)));
        wanted.map(|(name, _)| name.clone()).collect()
    }

    async fn resolve(
        &self,
        manager: &dyn AppManager,
        name: &str,
        takes_fragments: bool,
    ) -> Result<String> {
        let name = name.trim();
        if let Some(id) = self.aliases.get(&name.to_lowercase()) {
            return checked(id);
        }
        if name.contains('/') {
            return checked(name);
        }

        let aliased = || Vec::from_iter(BTreeSet::from_iter(self.aliases.values().cloned()));
        let known = manager.installed().await?.unwrap_or_else(aliased);
        checked(&pick(name, &known, takes_fragments).map_err(DriverError::Failed)?)
    }
}

pub async fn install(manager: &dyn AppManager, file: &Path) -> Result<Performed> {
    match manager.command(AppCommand::Install(file)).await {
        Err(error) if is_conflict(&error) => Err(DriverError::Failed(format!(
            "the installed version is newer or differently signed ({error}), and was left as it is: \
             to remove it with its data, give the step wipe: true"
        ))),
        settled => settled,
    }
}

/// Installs, and first removes a version that cannot be updated.
pub async fn replace(manager: &dyn AppManager, file: &Path) -> Result<Performed> {
    match manager.command(AppCommand::Install(file)).await {
        Err(error) if is_conflict(&error) => {}
        settled => return settled,
    }

    let path = file.to_owned();
    let id = checked(&off_thread(move || apk::package_name(&path)).await?)?;
    manager.command(AppCommand::Uninstall(&id)).await?;

    let removed = format!(
        "the installed {id} was newer or differently signed, so it and its data were removed"
    );
    match manager.command(AppCommand::Install(file)).await {
        Ok(_) => Ok(Performed::noting(removed)),
        Err(DriverError::Failed(why)) => {
            Err(DriverError::Failed(format!("{removed}, and then {why}")))
        }
        Err(error) => Err(error),
    }
}

fn is_conflict(error: &DriverError) -> bool {
    matches!(error, DriverError::Failed(why) if CONFLICTS.iter().any(|conflict| why.contains(conflict)))
}

fn package(id: &str) -> &str {
    id.split('/').next().unwrap_or_default()
}

/// Appium hands ids to the phone's shell as they are.
fn checked(id: &str) -> Result<String> {
    let is_word = |word: &str, others: &str| {
        word.chars()
            .all(|c| c.is_alphanumeric() || others.contains(c))
    };
    let (package, activity) = id.split_once('/').unwrap_or((id, ""));
    if package.starts_with(char::is_alphanumeric)
        && is_word(package, "._-")
        && is_word(activity, "._$")
    {
        return Ok(id.to_owned());
    }
    Err(DriverError::Failed(format!(
        "{id:?} is not an app's id, such as com.example.shop"
    )))
}

/// The one id that `name` is, or is some words of, or is a fragment of. A whole id need not be in the list.
fn pick(
    name: &str,
    known: &[String],
    takes_fragments: bool,
) -> std::result::Result<String, String> {
    let wanted = name.to_lowercase();
    let is_whole = wanted.contains('.');
    let tiers: [&dyn Fn(&str) -> bool; 4] = [
        &|id| id == wanted,
        &|id| id.ends_with(&format!(".{wanted}")),
        &|id| !is_whole && format!(".{id}.").contains(&format!(".{wanted}.")),
        &|id| !is_whole && takes_fragments && !wanted.is_empty() && id.contains(&wanted),
    ];
    for tier in tiers {
        match known
            .iter()
            .filter(|id| tier(&id.to_lowercase()))
            .map(String::as_str)
            .collect::<Vec<_>>()
            .as_slice()
        {
            [] => {}
            [only] => return Ok((*only).to_owned()),
            several => {
                return Err(format!(
                    "{name:?} could be {}: give more of its id",
                    several[..several.len().min(5)].join(" or ")
                ));
            }
        }
    }
    match nearest(name, known.iter().flat_map(|id| id.rsplit('.').next())) {
        _ if is_whole => Ok(name.to_owned()),
        Some(meant) => Err(format!(
            "the phone has no app {name:?}; did you mean {meant:?}?"
        )),
        None => Err(format!(
            "the phone lists no app {name:?}: give its whole id, or an alias in the worker's settings"
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_means_one_app_or_says_why_not() {
        let known = [
            "com.adobe.photoshop",
            "com.a.mail",
            "com.b.mail",
            "com.Chat.android",
            "com.a.notes",
            "com.a.notes.debug",
        ];
        let pick = |name: &str, takes_fragments: bool| {
            pick(name, &known.map(String::from), takes_fragments)
        };
        for (name, expected) in [
            ("Shop", known[0]),
            ("a.mail", known[1]),
            ("chat", known[3]),
            ("notes", known[4]),
            ("com.adobe", "com.adobe"),
        ] {
            assert_eq!(pick(name, true).unwrap(), expected);
        }
        assert!(
            pick("mail", true)
                .unwrap_err()
                .contains("com.a.mail or com.b.mail")
        );
        assert!(
            pick("notse", true)
                .unwrap_err()
                .contains("did you mean \"notes\"")
        );
        assert!(pick("shop", false).is_err() && pick("", true).is_err());
    }
}
