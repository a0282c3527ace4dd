//! One fetch at a time. Callers that queue up share the next one, so none gets a result older than its request.

use std::{sync::Arc, time::Instant};

use tokio::sync::Mutex;

use crate::DriverError;

pub struct Shared<T>(Mutex<Option<(Instant, u32, Arc<T>)>>);

impl<T> Default for Shared<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T> Shared<T> {
    pub async fn get(
        &self,
        display: u32,
        fetch: impl Future<Output = Result<T, DriverError>>,
    ) -> Result<Arc<T>, DriverError> {
        let asked = Instant::now();
        let mut last = self.0.lock().await;
        if let Some((.., value)) = last
            .as_ref()
            .filter(|(began, of, _)| *began > asked && *of == display)
        {
            return Ok(value.clone());
        }
        let began = Instant::now();
        let value = Arc::new(fetch.await?);
        *last = Some((began, display, value.clone()));
        Ok(value)
    }

    pub fn forget(&self) {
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
            shared.get(0, async {
                tokio::task::yield_now().await;
                Ok(fetches.fetch_add(1, Ordering::Relaxed))
            })
        };
        let (first, second, third) = tokio::join!(biased; get(), get(), get());
        assert_eq!(
            [first, second, third].map(|fetched| *fetched.unwrap()),
            [0, 1, 1]
        );
        assert_eq!(*get().await.unwrap(), 2);
    }
}
