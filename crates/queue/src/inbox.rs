//! The worker's end: a mailbox for each device, fed by its Redis list and by heartbeats.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};

use redis::AsyncCommands;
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
}

impl Inboxes {
    /// Without Redis, jobs come by [`Inboxes::offer`] alone.
    pub fn new(redis: Option<Redis>) -> Self {
        Self { redis, mailboxes: Mutex::default() }
    }

    pub fn open(&self, device: &str) -> Arc<Mailbox> {
        let mailbox = Mailbox {
            redis: self.redis.clone(),
            list: list_of(device),
            woken: Notify::new(),
            offered: Mutex::default(),
        };
        let mailbox = Arc::new(mailbox);
        lock(&self.mailboxes).insert(device.to_owned(), Arc::downgrade(&mailbox));
        mailbox
    }

    /// Delivers a job that did not come through Redis.
    pub fn offer(&self, device: &str, job: Job) {
        if let Some(mailbox) = self.of(device) {
            *lock(&mailbox.offered) = Some(job);
            mailbox.woken.notify_one();
        }
    }

    /// Wakes mailboxes as jobs are pushed. It never returns.
    pub async fn listen(&self) {
        let Some(redis) = &self.redis else { return std::future::pending().await };
        let wake = |mailbox: Arc<Mailbox>| mailbox.woken.notify_one();
        let hear = |heard: Heard<'_>| match heard {
            Heard::Subscribed => lock(&self.mailboxes).values().filter_map(Weak::upgrade).for_each(wake),
            Heard::Message { payload, .. } => self.of(&String::from_utf8_lossy(payload)).into_iter().for_each(wake),
        };
        redis.listen(&[WAKE_CHANNEL.to_owned()], hear).await;
    }

    fn of(&self, device: &str) -> Option<Arc<Mailbox>> {
        lock(&self.mailboxes).get(device)?.upgrade()
    }
}

impl Mailbox {
    pub(crate) async fn next(&self) -> Job {
        loop {
            let offered = lock(&self.offered).take();
            if let Some(job) = offered {
                return job;
            }
            match self.pop().await.map(|payload| serde_json::from_slice(&payload)) {
                Some(Ok(job)) => return job,
                Some(Err(error)) => tracing::warn!("{} held something that is not a job: {error}", self.list),
                None => self.woken.notified().await,
            }
        }
    }

    async fn pop(&self) -> Option<Vec<u8>> {
        let mut commands = self.redis.as_ref()?.commands.clone();
        // A broken link shows only when it is used, and is mended by that use.
        match commands.lpop(&self.list, None).await {
            Ok(popped) => popped,
            Err(_) => commands.lpop(&self.list, None).await.ok()?,
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
