//! Which apps a task is about: those that it has launched, or opened by a link or from the home screen, and until it
//! launches one, the app that it began on. An app that one of them leads to is not among them.

use std::collections::BTreeSet;

use tapfleet_driver::Input;
use tapfleet_protocol::{Key, Platform};

use super::{Phone, Presence, crashes::is_home};
use crate::{Result, lock};

const DIALOG_HOSTS: [&str; 4] = [
    "permissioncontroller",
    "packageinstaller",
    "springboard",
    "com.lbe.security",
];

#[derive(Clone, Default)]
pub struct UnderTest {
    apps: BTreeSet<String>,
    has_launched: bool,
    /// The last app in front that was no part of the system.
    last: Option<String>,
    /// False while the next app that comes to the front is one that the task has asked for.
    has_arrived: bool,
}

impl UnderTest {
    pub fn expect(&mut self, input: &Input) {
        let goes_home = matches!(input, Input::Keys(chord) if chord.keys() == [Key::Home]);
        self.has_arrived &= !goes_home && !matches!(input, Input::Open(_) | Input::Terminate(_));
    }

    pub fn launched(&mut self, app: &str) {
        if !std::mem::replace(&mut self.has_launched, true) {
            self.apps.clear();
        }
        self.has_arrived = false;
        self.see(Some(app));
    }

    pub fn see(&mut self, front: Option<&str>) {
        let Some(front) = front.filter(|front| !hosts_dialogs(front)) else {
            return;
        };
        if is_home(front) {
            self.has_arrived = false;
            return;
        }
        if !std::mem::replace(&mut self.has_arrived, true) {
            self.apps.insert(front.to_owned());
        }
        self.last = Some(front.to_owned());
    }
}

impl Phone {
    pub(super) async fn asks_for_app_under_test(&self) -> Result<bool> {
        let (asker, signs) = tokio::try_join!(self.route.asker(), self.route.signs())?;
        let UnderTest {
            apps,
            last,
            has_arrived,
            ..
        } = lock(&self.under_test).clone();
        Ok(
            match (
                asker.or(signs.front.filter(|front| !hosts_dialogs(front))),
                last,
            ) {
                _ if !has_arrived => true,
                (Some(asker), _) => apps.contains(&asker),
                // An iPhone's app that has led to another one is no longer in front under the alert.
                (None, Some(last)) if self.platform == Platform::Ios => {
                    apps.contains(&last) && self.route.presence(&last).await? == Presence::Covered
                }
                (None, last) => last.is_some_and(|last| apps.contains(&last)),
            },
        )
    }
}

fn hosts_dialogs(app: &str) -> bool {
    DIALOG_HOSTS.iter().any(|host| app.contains(host))
}
