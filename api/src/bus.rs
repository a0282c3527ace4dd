//! Carries news to whoever waits for it, on this replica directly and on the others through Redis.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use bytes::Bytes;
use sha2::{Digest, Sha256};
use tapfleet_protocol::worker::Job;
use tapfleet_queue::{Heard, Outbox, Redis};
use tokio::sync::broadcast;
use uuid::Uuid;

use crate::sync::lock;

const SHARED_CHANNEL: &str = "tapfleet:news";
/// How long a listener goes before it reads Postgres anyway, in case a wake-up was lost.
pub const POLL_INTERVAL: Duration = Duration::from_secs(3);
/// A listener that falls further behind loses the oldest messages, and counts as woken.
const BACKLOG: usize = 16;

type Topics = Arc<Mutex<HashMap<Uuid, broadcast::Sender<Bytes>>>>;

/// A topic is the id of a task, a worker or an inspection. An empty message only wakes: its
/// listener then reads Postgres.
pub struct Bus {
    pub replica: Uuid,
    redis: Redis,
    outbox: Outbox,
    topics: Topics,
}

pub struct Subscription {
    topic: Uuid,
    topics: Topics,
    receiver: broadcast::Receiver<Bytes>,
}

impl Bus {
    pub fn new(redis: Redis) -> Self {
        Self {
            replica: Uuid::now_v7(),
            outbox: Outbox::start(redis.clone()),
            redis,
            topics: Topics::default(),
        }
    }

    pub fn push(&self, device: &str, job: Job) {
        self.outbox.push(device, job);
    }

    /// Subscribe before reading, so that no change falls between the two.
    pub fn subscribe(&self, topic: Uuid) -> Subscription {
        let receiver = lock(&self.topics)
            .entry(topic)
            .or_insert_with(|| broadcast::Sender::new(BACKLOG))
            .subscribe();
        Subscription {
            topic,
            topics: self.topics.clone(),
            receiver,
        }
    }

    pub fn topics(&self) -> Vec<Uuid> {
        lock(&self.topics).keys().copied().collect()
    }

    pub fn wake(&self, topic: Uuid) {
        self.send(topic, Bytes::new());
    }

    pub fn send(&self, topic: Uuid, message: Bytes) {
        self.relay(SHARED_CHANNEL.to_owned(), topic, &message);
        self.deliver(topic, message);
    }

    /// For a large message, which only one replica wants.
    pub fn send_to(&self, replica: Uuid, topic: Uuid, message: Bytes) {
        if replica == self.replica {
            self.deliver(topic, message);
        } else {
            self.relay(channel_of(replica), topic, &message);
        }
    }

    /// Takes in what other replicas send. It never returns.
    pub async fn listen(&self) {
        let hear = |heard: Heard<'_>| match heard {
            Heard::Subscribed => {
                for topic in lock(&self.topics).values() {
                    let _ = topic.send(Bytes::new());
                }
            }
            Heard::Message(payload) => {
                if let Some((origin, rest)) = payload.split_first_chunk()
                    && let Some((topic, message)) = rest.split_first_chunk()
                    && origin != self.replica.as_bytes()
                {
                    self.deliver(Uuid::from_bytes(*topic), Bytes::copy_from_slice(message));
                }
            }
        };
        self.redis
            .listen(&[SHARED_CHANNEL.to_owned(), channel_of(self.replica)], hear)
            .await;
    }

    fn relay(&self, channel: String, topic: Uuid, message: &[u8]) {
        self.outbox.publish(
            channel,
            [self.replica.as_bytes(), topic.as_bytes(), message].concat(),
        );
    }

    /// To this replica's listeners alone.
    pub fn deliver(&self, topic: Uuid, message: Bytes) {
        if let Some(listeners) = lock(&self.topics).get(&topic) {
            let _ = listeners.send(message);
        }
    }
}

impl Subscription {
    /// The next message. After a silence it gives an empty one, as for a wake-up.
    pub async fn next(&mut self) -> Bytes {
        tokio::time::timeout(POLL_INTERVAL, self.receiver.recv())
            .await
            .ok()
            .and_then(Result::ok)
            .unwrap_or_default()
    }

    /// Waits for any message, and drops those behind it: one read of Postgres answers them all.
    pub async fn woken(&mut self) {
        self.next().await;
        self.receiver = self.receiver.resubscribe();
    }

    /// The same without a timeout, for the topics that `events::repeat_lost_wake_ups` looks after.
    pub async fn woken_without_timeout(&mut self) {
        let _ = self.receiver.recv().await;
        self.receiver = self.receiver.resubscribe();
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let mut topics = lock(&self.topics);
        // Leaving under the lock keeps two last listeners from each counting on the other to tidy
        // up.
        self.receiver = broadcast::channel(1).1;
        if topics
            .get(&self.topic)
            .is_some_and(|topic| topic.receiver_count() == 0)
        {
            topics.remove(&self.topic);
        }
    }
}

/// A topic that only the requests of this token or worker can name.
pub fn private_topic(owner: Uuid, name: &[u8]) -> Uuid {
    let digest = Sha256::new()
        .chain_update(owner)
        .chain_update(name)
        .finalize();
    Uuid::from_bytes(std::array::from_fn(|index| digest[index]))
}

fn channel_of(replica: Uuid) -> String {
    format!("tapfleet:replica:{replica}")
}
