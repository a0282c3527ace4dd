//! A driver with the rules that hold on every platform: each call has a timeout, and one look runs at a time.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use tapfleet_protocol::worker::DeviceFacts;
use tapfleet_screen::{Frame, Observation, Tree};
use tokio::sync::Mutex;

use crate::{Driver, DriverError, Input, Performed};

const CALL_TIMEOUT: Duration = Duration::from_secs(20);
const LAUNCH_TIMEOUT: Duration = Duration::from_secs(90);

pub struct Device {
    driver: Box<dyn Driver>,
    frame: Shared<Frame>,
    tree: Shared<Tree>,
}

impl Device {
    pub fn new(driver: Box<dyn Driver>) -> Self {
        Self { driver, frame: Shared::default(), tree: Shared::default() }
    }

    pub async fn check(&self) -> Result<DeviceFacts, DriverError> {
        timed("a check", CALL_TIMEOUT, self.driver.check()).await
    }

    pub async fn frame(&self) -> Result<Arc<Frame>, DriverError> {
        self.frame.get(timed("a capture", CALL_TIMEOUT, self.driver.capture())).await
    }

    pub async fn tree(&self) -> Result<Arc<Tree>, DriverError> {
        let elements = tokio::time::timeout(CALL_TIMEOUT, self.driver.elements());
        // A hung application can stall its tree while the device is well, so this timeout does not lose the device.
        let stalled = || DriverError::Failed(format!("the element tree took over {} s", CALL_TIMEOUT.as_secs()));
        self.tree.get(async { elements.await.unwrap_or_else(|_| Err(stalled())) }).await
    }

    /// The frame and the tree, fetched in parallel. A screen without a tree can still be looked at.
    pub async fn observe(&self) -> Result<Observation, DriverError> {
        match tokio::join!(self.frame(), self.tree()) {
            (Err(error), _) | (_, Err(error @ DriverError::Lost(_))) => Err(error),
            (Ok(frame), tree) => Ok(Observation { frame, tree: tree.map_err(|error| error.to_string()) }),
        }
    }

    pub async fn perform(&self, input: &Input) -> Result<Performed, DriverError> {
        let limit = match input {
            Input::Pointer(gesture) => CALL_TIMEOUT + Duration::from_millis(gesture.duration_ms().into()),
            Input::Launch(_) => LAUNCH_TIMEOUT,
            _ => CALL_TIMEOUT,
        };
        timed("input", limit, self.driver.perform(input)).await
    }

    pub async fn clean(&self) -> Result<(), DriverError> {
        // An idle device should not hold megabytes of its last task's screen.
        self.frame.forget();
        self.tree.forget();
        timed("cleaning up", CALL_TIMEOUT, self.driver.clean()).await
    }
}

async fn timed<T>(
    what: &str,
    limit: Duration,
    call: impl Future<Output = Result<T, DriverError>>,
) -> Result<T, DriverError> {
    let hung = |_| DriverError::Lost(format!("the device did not answer {what} within {} s", limit.as_secs()));
    tokio::time::timeout(limit, call).await.map_err(hung)?
}

/// One fetch at a time. Callers that queue up share the next one, so none gets a result older than its request.
struct Shared<T>(Mutex<Option<(Instant, Arc<T>)>>);

impl<T> Default for Shared<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T> Shared<T> {
    async fn get(&self, fetch: impl Future<Output = Result<T, DriverError>>) -> Result<Arc<T>, DriverError> {
        let asked = Instant::now();
        let mut last = self.0.lock().await;
        if let Some((_, value)) = last.as_ref().filter(|(began, _)| *began > asked) {
            return Ok(value.clone());
        }
        let began = Instant::now();
        let value = Arc::new(fetch.await?);
        *last = Some((began, value.clone()));
        Ok(value)
    }

    fn forget(&self) {
        if let Ok(mut last) = self.0.try_lock() {
            *last = None;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;

    #[tokio::test]
    async fn callers_that_queue_up_share_a_fetch_that_began_after_they_asked() {
        let (shared, fetches) = (Shared::default(), AtomicU32::new(0));
        let get = || {
            shared.get(async {
                tokio::task::yield_now().await;
                Ok(fetches.fetch_add(1, Ordering::Relaxed))
            })
        };
        let (first, second, third) = tokio::join!(biased; get(), get(), get());
        assert_eq!([first, second, third].map(|fetched| *fetched.unwrap()), [0, 1, 1]);
        assert_eq!(*get().await.unwrap(), 2);
    }
}
