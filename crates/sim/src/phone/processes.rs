//! Apps start, react, die and are removed.

use std::time::Instant;

use super::{Overlay, Phone, Record};
use crate::{
    Fault, Platform,
    apps::{APPS, App, Effect, Event, State},
};

const LOCATION: &str = "android.permission.ACCESS_FINE_LOCATION";

impl Phone {
    /// Says whether there is such an app.
    pub(crate) fn launch(&mut self, id: &str) -> bool {
        let Some(app) = self.app(id) else {
            return false;
        };
        self.started += 1;
        self.processes
            .entry(app.name)
            .or_insert(4_000 + self.started);
        self.states.entry(app.name).or_default();
        if self.front() != Some(app.name) {
            self.show(Some(app));
        }
        true
    }

    /// An app takes the links that have its name as their scheme. Says whether one did.
    pub(crate) fn open(&mut self, url: &str) -> bool {
        self.receive(Record::Opened(url.to_owned()));
        let (scheme, rest) = url.split_once("://").unwrap_or_default();
        let id = self
            .spec
            .apps()
            .find(|(name, _)| name.eq_ignore_ascii_case(scheme))
            .map(|(_, id)| id);
        let is_taken = id.is_some_and(|id| self.launch(id));
        if is_taken {
            self.dispatch(Event::Opened(rest));
        }
        is_taken
    }

    pub(crate) fn stop(&mut self, id: &str) {
        if let Some(app) = self.app(id) {
            self.kill(app);
        }
    }

    pub(crate) fn clear_data(&mut self, id: &str) {
        self.stop(id);
        self.app(id).and_then(|app| self.states.remove(app.name));
    }

    pub(crate) fn uninstall(&mut self, id: &str) -> bool {
        self.clear_data(id);
        self.installed
            .remove(id)
            .map(|_| self.receive(Record::Uninstalled(id.to_owned())))
            .is_some()
    }

    pub(crate) fn process(&self, id: &str) -> Option<u32> {
        self.processes.get(self.app(id)?.name).copied()
    }

    pub(crate) fn front_id(&self) -> Option<&'static str> {
        self.front.map(|app| app.id(self.spec.platform))
    }

    pub(crate) fn is_not_responding(&self) -> bool {
        self.overlay == Some(Overlay::NotResponding)
    }

    pub(super) fn show(&mut self, app: Option<&'static App>) {
        self.front = app;
        self.overlay = None;
        self.scroll = 0.0;
        self.focus = None;
        self.due = None;
    }

    /// Tells the app of its slow work, if that is done by now.
    pub(crate) fn catch_up(&mut self) {
        if let Some((_, work)) = self.due.take_if(|(at, _)| *at <= Instant::now()) {
            self.dispatch(Event::Finished(work));
        }
    }

    pub(super) fn kill(&mut self, app: &'static App) {
        self.processes.remove(app.name);
        let state = self.states.entry(app.name).or_default();
        *state = State {
            saved: std::mem::take(&mut state.saved),
            ..State::default()
        };
        if self.front() == Some(app.name) {
            self.show(None);
        }
    }

    pub(super) fn dispatch(&mut self, event: Event<'_>) {
        let Some(app) = self
            .front
            .filter(|_| !self.broken.iter().any(|id| event.tapped() == Some(id)))
        else {
            return;
        };
        let state = self.states.entry(app.name).or_default();
        let pages = state.pages.clone();
        let effect = (app.react)(state, event);
        if state.pages != pages {
            self.show(Some(app));
        }
        let Some(effect) = effect else { return };
        if !self.take_fault(Fault::SilentLog) {
            self.system.log_effect(
                effect,
                app.android_id,
                self.processes.get(app.name).copied().unwrap_or(0),
            );
        }
        match effect {
            // Android asks nobody for what has been granted.
            Effect::AskPermission if self.system.granted.contains(LOCATION) => {
                self.dispatch(Event::PermissionAnswered(true));
            }
            Effect::AskPermission => self.overlay = Some(Overlay::Permission),
            Effect::Toast(text) => {
                self.toast = Some((text, Instant::now()));
                if let Some(helper) = &mut self.system.helper {
                    helper.last_toast = Some(text);
                    self.system.write_log(
                        7_000,
                        'I',
                        "uidumper",
                        &format!("detect toast:[{text}]"),
                    );
                }
            }
            Effect::AskFullControl => self.overlay = Some(Overlay::FullControl),
            Effect::Work(work, duration) => self.due = Some((Instant::now() + duration, work)),
            Effect::HandOver(id) => self.overlay = self.launch(id).then_some(Overlay::Permission),
            Effect::Hang if self.spec.platform == Platform::Android => {
                self.overlay = Some(Overlay::NotResponding)
            }
            // An iPhone's watchdog ends an app that hangs.
            Effect::Hang | Effect::Throw | Effect::Segfault | Effect::Vanish => self.kill(app),
        }
    }

    fn app(&self, id: &str) -> Option<&'static App> {
        APPS.into_iter()
            .find(|app| app.id(self.spec.platform) == id && self.installed.contains_key(id))
    }
}
