//! The state of one phone, whichever protocol reaches it.

mod input;
mod processes;
mod screen;
pub mod system;

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

pub use input::Key;

use self::system::System;
use crate::{
    Fault, Gesture, Platform, Spec,
    apps::{APPS, App, HELPERS, State},
    paint::{Format, Scene},
    touch::Recogniser,
};

/// What opens [`Lock::Pin`] on Android.
pub const PIN: &str = "246810";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lock {
    Open,
    /// Asleep, behind a keyguard that needs no credential.
    Swipe,
    Pin,
}

/// Something that reached the phone.
#[derive(Clone, Debug, PartialEq)]
pub enum Record {
    Gesture(Gesture),
    Key(String),
    Text(String),
    /// With its activity, on Android.
    Launched(String),
    /// What a launch handed to the app: the extras as `am` got them, or the arguments of an iPhone's process.
    Arguments(Vec<String>),
    Opened(String),
    Installed(String),
    Uninstalled(String),
    /// A program that the phone does not have was run, or a variable was expanded: text has been taken for code.
    Executed(String),
}

pub type Observer = Box<dyn Fn(&Record) + Send>;

pub struct Phone {
    pub spec: Spec,
    pub lock: Lock,
    /// An app or a hand has turned it, whatever its settings say.
    pub is_sideways: bool,
    pub record: Vec<Record>,
    /// How often each kind of request has come: a shell's first program, or the last word of a WebDriver path.
    pub requests: BTreeMap<String, u32>,
    /// Told of each entry of the record as it is made.
    pub observer: Option<Observer>,
    /// Each installed app's id, and who signed it.
    pub installed: BTreeMap<String, String>,
    pub system: System,
    /// As after an update: the labels that widgets have now, and the widgets that no longer work, by their ids.
    pub relabelled: BTreeMap<String, String>,
    pub broken: Vec<String>,
    /// What a client has set in WebDriverAgent or in Appium's server.
    pub server_settings: serde_json::Value,
    pub(crate) session: Option<String>,
    faults: BTreeMap<Fault, u32>,
    states: BTreeMap<&'static str, State>,
    processes: BTreeMap<&'static str, u32>,
    started: u32,
    front: Option<&'static App>,
    pub(crate) overlay: Option<Overlay>,
    scroll: f64,
    /// The field that has the focus, and how many of its characters are behind the caret.
    focus: Option<(String, usize)>,
    is_all_selected: bool,
    /// From a tap on a field until Enter or Back closes the keyboard.
    is_typing: bool,
    /// When the app in front will have finished some work, and which.
    due: Option<(Instant, &'static str)>,
    recogniser: Recogniser,
    /// With the moment that it came.
    toast: Option<(&'static str, Instant)>,
    /// What has been typed into the lock screen.
    entered_pin: String,
    has_pin: bool,
    /// Animations count their time from here.
    booted: Instant,
    painted: BTreeMap<Format, (Option<Scene>, Vec<u8>)>,
}

/// What the system puts over an app.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Overlay {
    Permission,
    /// For an accessibility service, or on an iPhone for a keyboard's full access.
    FullControl,
    NotResponding,
    Notifications,
}

impl Phone {
    pub(crate) fn new(spec: Spec) -> Self {
        let is_quick = spec.platform == Platform::Android && spec.api_level >= 30;
        Self {
            installed: APPS
                .map(|app| (app.id(spec.platform).to_owned(), String::new()))
                .into(),
            recogniser: Recogniser::new(Duration::from_millis(if is_quick { 400 } else { 500 })),
            spec,
            lock: Lock::Open,
            is_sideways: false,
            record: Vec::new(),
            requests: BTreeMap::new(),
            observer: None,
            system: System::default(),
            relabelled: BTreeMap::new(),
            broken: Vec::new(),
            server_settings: serde_json::Value::Null,
            session: None,
            faults: BTreeMap::new(),
            states: BTreeMap::new(),
            processes: BTreeMap::new(),
            started: 0,
            front: None,
            overlay: None,
            scroll: 0.0,
            focus: None,
            is_all_selected: false,
            is_typing: false,
            due: None,
            toast: None,
            entered_pin: String::new(),
            has_pin: false,
            booted: Instant::now(),
            painted: BTreeMap::new(),
        }
    }

    pub(crate) fn count_request(&mut self, kind: Option<&str>) {
        *self
            .requests
            .entry(kind.unwrap_or_default().to_owned())
            .or_default() += 1;
    }

    pub(crate) fn receive(&mut self, entry: Record) {
        if let Some(observe) = &self.observer {
            observe(&entry);
        }
        self.record.push(entry);
    }

    /// Makes a fault strike the next `times` that it can.
    pub fn inject(&mut self, fault: Fault, times: u32) {
        self.faults.insert(fault, times);
    }

    /// How often a fault has yet to strike.
    pub fn pending(&self, fault: Fault) -> u32 {
        self.faults.get(&fault).copied().unwrap_or(0)
    }

    /// Says whether the fault strikes now, and counts it if so.
    pub(crate) fn take_fault(&mut self, fault: Fault) -> bool {
        self.faults
            .get_mut(&fault)
            .filter(|times| **times > 0)
            .map(|times| *times -= 1)
            .is_some()
    }

    /// What an app, named as on the home screen, has stored.
    pub fn saved(&self, app: &str, key: &str) -> String {
        self.states
            .get(app)
            .and_then(|state| state.saved.get(key))
            .cloned()
            .unwrap_or_default()
    }

    pub(crate) fn save(&mut self, app: &'static str, key: &str, value: &str) {
        let saved = &mut self.states.entry(app).or_default().saved;
        saved.insert(key.to_owned(), value.to_owned());
    }

    /// What a field of the app in front holds.
    pub fn field(&self, id: &str) -> String {
        self.front
            .and_then(|app| self.states.get(app.name)?.fields.get(id))
            .cloned()
            .unwrap_or_default()
    }

    /// Changes a field as its app would, with no input.
    pub fn set_field(&mut self, id: &str, text: &str) {
        if let Some(state) = self.front.and_then(|app| self.states.get_mut(app.name)) {
            state.fields.insert(id.to_owned(), text.to_owned());
        }
    }

    /// The name of the app in front, or nothing on the home screen.
    pub fn front(&self) -> Option<&'static str> {
        self.front.map(|app| app.name)
    }

    pub fn is_running(&self, id: &str) -> bool {
        self.process(id).is_some()
    }

    pub fn gestures(&self) -> Vec<Gesture> {
        let gesture = |record: &Record| {
            if let Record::Gesture(gesture) = record {
                Some(gesture.clone())
            } else {
                None
            }
        };
        self.record.iter().filter_map(gesture).collect()
    }

    pub fn shows_notifications(&self) -> bool {
        self.overlay == Some(Overlay::Notifications)
    }

    pub fn is_finger_down(&self) -> bool {
        self.recogniser.is_down()
    }

    pub(crate) fn installable(&self) -> impl Iterator<Item = &'static str> {
        self.spec.apps().map(|(_, id)| id).chain(HELPERS)
    }
}
