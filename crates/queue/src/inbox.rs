//! The worker's end: a mailbox for each device, fed by its Redis list and by heartbeats.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};

use tapfleet_protocol::worker::Job;
use tokio::sync::Notify;

use crate::{Heard, Redis, WAKE_CHANNEL, list_of};

/// All mailboxes of a process. They share two connections, however many there are.
pub struct Inboxes {
    redis: Option<Redis>,
    mailboxes: Mutex<HashMap<String, Weak<Mailbox>>>,
}

pub struct Mailbox {
    redis: Option<Redis>,
    list: String,
    woken: Notify,
    /// A device has one lease at most, so a newer offer replaces an older one.
    offered: Mutex<Option<Job>>,
    has_offer: Notify,
}

impl Inboxes {
    /// Without Redis, jobs come by [`Inboxes::offer`] alone.
    pub fn new(redis: Option<Redis>) -> Self {
        Self {
            redis,
            mailboxes: Mutex::default(),
        }
    }

    pub fn open(&self, device: &str) -> Arc<Mailbox> {
        let mailbox = Mailbox {
            redis: self.redis.clone(),
            list: list_of(device),
            woken: Notify::new(),
            offered: Mutex::default(),
            has_offer: Notify::new(),
        };
        let mailbox = Arc::new(mailbox);
        lock(&self.mailboxes).insert(device.to_owned(), Arc::downgrade(&mailbox));
        mailbox
    }

    /// Delivers a job that did not come through Redis.
    pub fn offer(&self, device: &str, job: Job) {
        if let Some(mailbox) = self.of(device) {
            // A heartbeat's reply may be older than a release's.
            let mut offered = lock(&mailbox.offered);
            *offered = offered.filter(|it| it.fence > job.fence).or(Some(job));
            mailbox.has_offer.notify_one();
        }
    }

    /// Wakes mailboxes as jobs are pushed. It never returns.
    pub async fn listen(&self) {
        let Some(redis) = &self.redis else {
            return std::future::pending().await;
        };
        let wake = |mailbox: Arc<Mailbox>| mailbox.woken.notify_one();
        let hear = |heard: Heard<'_>| match heard {
            Heard::Subscribed => lock(&self.mailboxes)
                .values()
                .filter_map(Weak::upgrade)
                .for_each(wake),
            Heard::Message(payload) => self
                .of(&String::from_utf8_lossy(payload))
                .into_iter()
                .for_each(wake),
        };
        redis.listen(&[WAKE_CHANNEL.to_owned()], hear).await;
    }

    fn of(&self, device: &str) -> Option<Arc<Mailbox>> {
        lock(&self.mailboxes).get(device)?.upgrade()
    }
}

impl Mailbox {
    /// An offer must not wait for a Redis that has frozen, or its lease runs out. A job that is lost by that comes again.
    pub(crate) async fn next(&self) -> Job {
        tokio::select! {
            biased;
            job = self.next_offered() => job,
            job = self.next_pushed() => job,
        }
    }

    async fn next_offered(&self) -> Job {
        loop {
            if let Some(job) = lock(&self.offered).take() {
                return job;
            }
            self.has_offer.notified().await;
        }
    }

    async fn next_pushed(&self) -> Job {
        loop {
            match self
                .pop()
                .await
                .map(|payload| serde_json::from_slice(&payload))
            {
                Some(Ok(job)) => return job,
                Some(Err(error)) => {
                    tracing::warn!("{} held something that is not a job: {error}", self.list)
                }
                None => self.woken.notified().await,
            }
        }
    }

    async fn pop(&self) -> Option<Vec<u8>> {
        let mut pop = redis::pipe();
        pop.lpop(&self.list, None);
        let (popped,) = self.redis.as_ref()?.run(&pop).await?;
        popped
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[tokio::test]
    async fn an_offer_overtakes_a_pop_that_gets_no_answer() {
        let frozen = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let inboxes = Inboxes::new(
            Redis::open(&format!("redis://{}", frozen.local_addr().unwrap()), None).ok(),
        );
        let (mailbox, job) = (
            inboxes.open("phone"),
            Job {
                task: Default::default(),
                fence: 7,
            },
        );
        let mut next = std::pin::pin!(mailbox.next());
        assert!(mailbox.redis.is_some() && (&mut next).now_or_never().is_none());
        inboxes.offer("phone", job);
        assert_eq!(next.now_or_never(), Some(job));
    }
}
