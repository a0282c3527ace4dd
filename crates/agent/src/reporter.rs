//! Sends events and pictures to the API. Nothing leaves the run by another way, so secrets are taken out here.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tapfleet_protocol::{EventBody, Secret, privacy::HiddenUpdate};
use tapfleet_screen::{Frame, Picture, Secrets};

use crate::{
    Environment, fault::Fault, lessons::Lessons, observer::Observer, redaction, watchdog::Watchdog,
};

/// Its clones share one state.
#[derive(Clone)]
pub struct Reporter<'a> {
    env: Environment<'a>,
    watchdog: Watchdog<'a>,
    state: Arc<Mutex<State>>,
    lessons: Arc<Mutex<Lessons>>,
}

#[derive(Default)]
struct State {
    /// Answers that may yet turn out to be passwords.
    withheld: Secrets,
    /// Passwords that the task's request may hold, and that the API has not been told of.
    unsaved_passwords: Vec<Secret>,
    remarks: Remarks,
    last_screenshot: Option<(Arc<Frame>, String)>,
}

/// What planning and locating add to the next step's result.
#[derive(Default)]
pub struct Remarks {
    pub notes: Vec<String>,
    /// The name of a screenshot that shows where a vision model found the target.
    pub located: Option<String>,
}

impl<'a> Reporter<'a> {
    pub fn new(env: Environment<'a>, watchdog: Watchdog<'a>) -> Self {
        Self {
            env,
            watchdog,
            state: Arc::default(),
            lessons: Arc::default(),
        }
    }

    pub async fn record(&self, event: EventBody) -> Result<(), Fault> {
        self.save_hidden().await?;
        self.lessons().read(&event);
        let event = redaction::event(self.env.device, &self.state().withheld, event)?;
        Ok(self.watchdog.excuse(self.env.journal.record(event)).await?)
    }

    /// Has the API keep what is new of the device's secrets, before anything can put them on its screen.
    pub async fn save_hidden(&self) -> Result<(), Fault> {
        let privacy = &self.env.device.privacy;
        let passwords = std::mem::take(&mut self.state().unsaved_passwords);
        let (hidden, is_news) = privacy.unsaved();
        if is_news || !passwords.is_empty() {
            let update = HiddenUpdate { hidden, passwords };
            self.watchdog
                .excuse(self.env.api.save_hidden(&update))
                .await?;
            privacy.note_saved(update.hidden);
        }
        Ok(())
    }

    /// Keeps these values out of events, in place of those that were given before.
    pub fn withhold(&self, values: Secrets) {
        self.state().withheld = values;
    }

    /// Has the API take a password out of the task's stored request.
    pub fn remove_from_request(&self, password: Secret) {
        self.state().unsaved_passwords.push(password);
    }

    pub fn note(&self, note: impl Into<String>) {
        self.state().remarks.notes.push(note.into());
    }

    pub fn note_located(&self, outlined: Frame) {
        self.state().remarks.located = self.env.journal.keep(Arc::new(outlined));
    }

    pub fn take_remarks(&self) -> Remarks {
        std::mem::take(&mut self.state().remarks)
    }

    pub fn restore_remarks(&self, remarks: Remarks) {
        self.state().remarks = remarks;
    }

    /// Stores the newest frame, once for as long as the screen stays the same, and gives its name.
    pub fn keep_screenshot(&self, screen: &Observer<'_>) -> Option<String> {
        let frame = screen.last_picture()?;
        let last = &mut self.state().last_screenshot;
        if !last.as_ref().is_some_and(|(kept, _)| kept.same_as(&frame)) {
            *last = self
                .env
                .journal
                .keep(frame.clone())
                .map(|name| (frame, name));
        }
        last.as_ref().map(|(_, name)| name.clone())
    }

    /// Unlike a step's screenshot, this one is stored before the event that names it.
    pub async fn store_screen(&self, screen: &mut Observer<'_>, name: String) -> Option<String> {
        let frame = screen.observe().await.ok()?.picture()?;
        let encoding = self.env.settings.encoding;
        let picture = tokio::task::spawn_blocking(move || Picture::encode(&frame, encoding))
            .await
            .ok()?
            .ok()?;
        self.env
            .journal
            .store(&name, picture.bytes)
            .await
            .then_some(name)
    }

    /// They read each event, for what came of a step and whether a goal was met.
    pub fn lessons(&self) -> MutexGuard<'_, Lessons> {
        self.lessons.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A duration as events give it.
pub fn millis(duration: Duration) -> u32 {
    duration.as_millis().try_into().unwrap_or(u32::MAX)
}
