//! Bounds what all requests together take of a replica's memory, threads and connections.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};
use uuid::Uuid;

use crate::{
    error::{Error, Result},
    sync::lock,
};

/// Up to here nothing is counted, so that a cancel or an ordinary submit never waits behind a large
/// request.
pub const SMALL_BYTES: usize = 256 << 10;
/// How long a request waits for its share.
const TIMEOUT: Duration = Duration::from_secs(10);

pub struct Capacity {
    /// The bytes of large bodies that are on their way in.
    pub receiving: Pool,
    /// The memory that those take once they are parsed, until their requests are answered.
    pub holding: Pool,
    /// The bytes of large replies that their readers have yet to take.
    pub sending: Pool,
    /// The batches that are being stored. Each keeps a connection to Postgres for up to seconds.
    pub batches: Pool,
    threads: Pool,
}

impl Default for Capacity {
    fn default() -> Self {
        Self {
            receiving: Pool::new(96 << 20, 64 << 20),
            holding: Pool::new(384 << 20, 256 << 20),
            sending: Pool::new(192 << 20, 128 << 20),
            batches: Pool::new(4, 2),
            threads: Pool::new(4, 1),
        }
    }
}

impl Capacity {
    /// For work that would hold other requests up on an async thread.
    pub async fn compute<T: Send + 'static>(
        &self,
        token: Uuid,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let share = self.threads.take(token, 1).await?;
        // The thread keeps the share, since it goes on when its request is dropped.
        let (done, _) = tokio::task::spawn_blocking(move || (work(), share))
            .await
            .map_err(Error::internal)?;
        done
    }

    /// For parsing this much stored JSON. All who read large rows take their turns as if they were
    /// one token.
    pub async fn parse<T: Send + 'static>(
        &self,
        bytes: usize,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if bytes <= SMALL_BYTES {
            return work();
        }
        let _share = self.sending.take_now(Uuid::nil(), bytes)?;
        self.compute(Uuid::nil(), work).await
    }
}

/// No token gets all of one, so that there is always room for another's requests.
pub struct Pool {
    whole: Arc<Semaphore>,
    most_a_token: u32,
    of_tokens: Mutex<HashMap<Uuid, Arc<Semaphore>>>,
}

/// Dropping it gives it back.
pub struct Share {
    _permits: [OwnedSemaphorePermit; 2],
}

impl Pool {
    fn new(size: usize, most_a_token: u32) -> Self {
        Self {
            whole: Arc::new(Semaphore::new(size)),
            most_a_token,
            of_tokens: Mutex::default(),
        }
    }

    /// More than a token may have counts as all that it may have.
    pub async fn take(&self, token: Uuid, amount: usize) -> Result<Share> {
        let (own, amount) = self.part(token, amount);
        let both = async {
            let own = own.acquire_many_owned(amount).await.ok()?;
            Some(Share {
                _permits: [
                    own,
                    self.whole.clone().acquire_many_owned(amount).await.ok()?,
                ],
            })
        };
        timeout(TIMEOUT, both)
            .await
            .ok()
            .flatten()
            .ok_or_else(overloaded)
    }

    /// For what is in memory already, where waiting would save nothing.
    pub fn take_now(&self, token: Uuid, amount: usize) -> Result<Share> {
        let (own, amount) = self.part(token, amount);
        let take = |pool: Arc<Semaphore>| {
            pool.try_acquire_many_owned(amount)
                .map_err(|_| overloaded())
        };
        Ok(Share {
            _permits: [take(own)?, take(self.whole.clone())?],
        })
    }

    fn part(&self, token: Uuid, amount: usize) -> (Arc<Semaphore>, u32) {
        let unused = || Arc::new(Semaphore::new(self.most_a_token as usize));
        let own = lock(&self.of_tokens)
            .entry(token)
            .or_insert_with(unused)
            .clone();
        (
            own,
            u32::try_from(amount)
                .unwrap_or(u32::MAX)
                .min(self.most_a_token),
        )
    }
}

fn overloaded() -> Error {
    Error::unavailable(
        "overloaded",
        "too many large requests are under way: try again shortly, and send fewer at once",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_leaves_room_for_another_and_all_share_one_bound() {
        let (pool, [ann, bo]) = (Pool::new(6, 4), [1, 2].map(Uuid::from_u128));
        let all_of_anns = pool.take_now(ann, 100).unwrap();
        assert!(pool.take_now(ann, 1).is_err() && pool.take_now(bo, 3).is_err());
        assert!(pool.take_now(bo, 2).is_ok());
        drop(all_of_anns);
        assert!(pool.take_now(bo, 4).is_ok());
    }
}
