//! Sends a task's events to the API, in order. Those that its loop need not wait for ride with the next request.

use std::{
    convert::Infallible,
    sync::{
        Mutex,
        atomic::{AtomicI64, Ordering},
    },
    time::Duration,
};

use tapfleet_agent::Refusal;
use tapfleet_protocol::{
    EventBody,
    worker::{Budget, Entries, Entry, NOT_NOW, STALE_FENCE, TASK_STOPPING},
};
use tokio::{sync::Notify, time::sleep};

use crate::{lease::Lease, retry::with_retries, state::WorkerState, sync::lock};

/// An event that no request has come for in this long is sent by itself.
const LINGER: Duration = Duration::from_millis(25);
const MOST_WAITING: usize = 32;

pub struct EntrySender<'a> {
    worker: &'a WorkerState,
    lease: &'a Lease,
    next_seq: AtomicI64,
    /// They stay until the API has answered for them. It is locked while they are sent.
    waiting: tokio::sync::Mutex<Vec<Entry>>,
    has_waiting: Notify,
    budget: Mutex<Budget>,
}

impl<'a> EntrySender<'a> {
    pub fn new(worker: &'a WorkerState, lease: &'a Lease, budget: Budget) -> Self {
        Self {
            worker,
            lease,
            next_seq: AtomicI64::new(1),
            waiting: Default::default(),
            has_waiting: Notify::new(),
            budget: Mutex::new(budget),
        }
    }

    pub fn budget(&self) -> Budget {
        *lock(&self.budget)
    }

    pub async fn send(&self, body: EventBody) -> Result<(), Refusal> {
        let mut waiting = self.waiting.lock().await;
        let entry = Entry {
            seq: self.next_seq.fetch_add(1, Ordering::Relaxed),
            body,
        };
        if is_awaited(&entry.body) || waiting.len() >= MOST_WAITING {
            return self.post(&mut waiting, entry).await;
        }
        waiting.push(entry);
        self.has_waiting.notify_one();
        Ok(())
    }

    /// Run it beside the task.
    pub async fn send_stragglers(&self) -> Infallible {
        loop {
            self.has_waiting.notified().await;
            sleep(LINGER).await;
            let mut waiting = self.waiting.lock().await;
            if let Some(last) = waiting.last().cloned()
                && self.post(&mut waiting, last).await.is_err()
            {
                self.lease.stop.cancel();
            }
        }
    }

    /// For the release to carry.
    pub async fn take_rest(&self) -> Vec<Entry> {
        std::mem::take(&mut *self.waiting.lock().await)
    }

    async fn post(&self, waiting: &mut Vec<Entry>, last: Entry) -> Result<(), Refusal> {
        let earlier = waiting
            .iter()
            .filter(|it| it.seq < last.seq)
            .cloned()
            .collect();
        let (entries, fence) = (Entries { earlier, last }, self.lease.fence);
        let answer =
            with_retries(&self.lease.stop, || self.worker.api.record(fence, &entries)).await;
        if !answer.as_ref().is_err_and(|error| error.is_transient()) {
            waiting.clear();
        }

        let budget = answer.map_err(|error| match error.code() {
            Some(NOT_NOW) => Refusal::NotNow,
            Some(STALE_FENCE | TASK_STOPPING) => Refusal::Stopped,
            _ => {
                tracing::warn!(
                    fence,
                    "an event could not be journalled, so the task stops: {error}"
                );
                Refusal::Stopped
            }
        })?;
        if let Some(budget) = budget {
            *lock(&self.budget) = budget;
        }
        Ok(())
    }
}

/// An intent comes before its input, and a question before its wait. A cost decides about the next call. A caller waits
/// for its action's result, and output must outlast the worker.
fn is_awaited(event: &EventBody) -> bool {
    match event {
        EventBody::Intent(_) | EventBody::Waiting { .. } | EventBody::ModelReplied { .. } => true,
        EventBody::Result(result) => result.action_id.is_some() || !result.output.is_empty(),
        _ => false,
    }
}
