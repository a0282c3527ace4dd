//! Wakes a phone, and remembers when that did not unlock it.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use tapfleet_driver::{Alertness, DriverError, Finding, Performed, Subject};
use tapfleet_protocol::Key;

use super::{Lock, Route};
use crate::{Result, lock};

const LOCKED: &str =
    "it is locked with a PIN or a passcode: unlock it, and set its screen lock to none";
/// A wake may also have failed because the phone was slow, so after this long a task may try again.
const VERDICT_LASTS: Duration = Duration::from_secs(600);
const POLLS_A_TRY: u32 = 10;
const POLL: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct LockScreen {
    /// When a wake last failed, unless the phone has been open since.
    stayed_locked: Mutex<Option<Instant>>,
}

impl LockScreen {
    pub async fn state(&self, route: &dyn Route) -> Result<Lock> {
        let found = route.lock().await?;
        let mut stayed_locked = lock(&self.stayed_locked);
        stayed_locked.take_if(|at| found == Lock::Open || at.elapsed() > VERDICT_LASTS);
        if found == Lock::Untried && stayed_locked.is_some() {
            return Ok(Lock::NeedsCredential);
        }
        Ok(found)
    }

    /// Tries twice, since a lock screen that is slow to show misses its dismissal.
    pub async fn wake(&self, route: &dyn Route) -> Result<Performed> {
        let mut pressed = Ok(Performed::default());
        let mut found = Lock::Untried;
        for _ in 0..2 {
            pressed = route.press(&[Key::Wake]).await;
            if matches!(pressed, Err(DriverError::Lost(_))) {
                return pressed;
            }
            for _ in 0..POLLS_A_TRY {
                found = route.lock().await?;
                if found == Lock::Open {
                    return Ok(Performed::default());
                }
                tokio::time::sleep(POLL).await;
            }
        }

        if found == Lock::Closed {
            pressed?;
            let why = "the lock screen stays: set the screen lock to none";
            return Err(DriverError::Failed(why.to_owned()));
        }
        *lock(&self.stayed_locked) = Some(Instant::now());
        Err(DriverError::Lost(LOCKED.to_owned()))
    }
}

/// A phone that needs a credential is lost to tasks.
pub fn alertness(state: Lock) -> Result<Alertness> {
    match state {
        Lock::Open => Ok(Alertness::Awake),
        Lock::Closed | Lock::Untried => Ok(Alertness::Asleep),
        Lock::NeedsCredential => Err(DriverError::Lost(LOCKED.to_owned())),
    }
}

pub fn diagnose(state: Result<Lock>) -> Finding {
    let found = state.and_then(alertness).map(|alertness| match alertness {
        Alertness::Awake => "it is unlocked",
        Alertness::Asleep => "it is asleep or locked; a task wakes it",
    });
    Finding::of(Subject::Lock, found)
}
