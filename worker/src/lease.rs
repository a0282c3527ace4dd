//! The worker's own view of its leases. It is always more cautious than the API's.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
};

use async_trait::async_trait;
use tapfleet_agent::{Control, Stopped};
use tapfleet_protocol::worker::Fence;
use tokio::{sync::watch, time::Instant};
use tokio_util::sync::CancellationToken;

use crate::sync::lock;

#[derive(Default)]
pub struct Leases {
    live: Mutex<HashMap<Fence, Weak<Lease>>>,
    all_stop: CancellationToken,
}

/// It is renewed for as long as a loop holds on to it.
pub struct Lease {
    pub fence: Fence,
    /// Counted from when the last good request was sent, so it falls before the API's own expiry.
    deadline: watch::Sender<Instant>,
    pub stop: CancellationToken,
    pub is_paused: watch::Sender<bool>,
}

impl Leases {
    pub fn track(&self, fence: Fence) -> Arc<Lease> {
        let (deadline, is_paused) = (
            watch::Sender::new(Instant::now()),
            watch::Sender::new(false),
        );
        let lease = Arc::new(Lease {
            fence,
            deadline,
            stop: self.all_stop.child_token(),
            is_paused,
        });
        lock(&self.live).insert(fence, Arc::downgrade(&lease));
        lease
    }

    pub fn live(&self) -> Vec<Arc<Lease>> {
        let mut live = lock(&self.live);
        live.retain(|_, lease| lease.strong_count() > 0);
        live.values().filter_map(Weak::upgrade).collect()
    }

    pub fn is_live(&self, fence: Fence) -> bool {
        self.get(fence).is_some()
    }

    pub fn stop(&self, fence: Fence) {
        self.get(fence).inspect(|lease| lease.stop.cancel());
    }

    pub fn pause(&self, fence: Fence) {
        self.get(fence)
            .map(|lease| lease.is_paused.send_replace(true));
    }

    fn get(&self, fence: Fence) -> Option<Arc<Lease>> {
        lock(&self.live).get(&fence).and_then(Weak::upgrade)
    }

    pub fn stop_all(&self) {
        self.all_stop.cancel();
    }
}

impl Lease {
    pub fn renew(&self, until: Instant) {
        self.deadline
            .send_modify(|deadline| *deadline = until.max(*deadline));
    }
}

#[async_trait]
impl Control for Lease {
    async fn may_send(&self) -> Result<(), Stopped> {
        let mut deadline = self.deadline.subscribe();
        tokio::select! {
            biased;
            () = self.stop.cancelled() => Err(Stopped),
            held = deadline.wait_for(|deadline| Instant::now() < *deadline) => held.map(drop).map_err(|_| Stopped),
        }
    }

    async fn stopped(&self) {
        self.stop.cancelled().await;
    }

    async fn paused(&self) {
        drop(
            self.is_paused
                .subscribe()
                .wait_for(|is_paused| *is_paused)
                .await,
        );
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use futures::FutureExt;

    use super::*;

    #[tokio::test]
    async fn input_is_suspended_past_the_deadline_and_goes_on_after_a_renewal() {
        let leases = Leases::default();
        let lease = leases.track(1);
        let mut waiting = lease.may_send();
        assert_eq!((&mut waiting).now_or_never(), None);
        lease.renew(Instant::now() + Duration::from_secs(3_600));
        assert_eq!(waiting.await, Ok(()));
        leases.stop(1);
        assert_eq!(lease.may_send().await, Err(Stopped));
    }

    #[test]
    fn only_a_lease_that_a_loop_holds_is_live() {
        let leases = Leases::default();
        let (held, _) = (leases.track(1), drop(leases.track(2)));
        assert_eq!(
            leases
                .live()
                .iter()
                .map(|lease| lease.fence)
                .collect::<Vec<_>>(),
            [held.fence]
        );
    }
}
