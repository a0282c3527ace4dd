//! A worker whose every call the test makes, so that it can be late, silent or wrong on cue.

use std::time::Duration;

use serde_json::{Value, from_value, json};
use tapfleet_client::{Client, Result, WorkerClient};
use tapfleet_protocol::Platform;
use tapfleet_protocol::worker::{
    Assignment, Claim, DeviceFacts, Entries, Entry, Fence, Heartbeat, HeartbeatReply, Job,
    NEEDS_WIPE, Release, Wipe,
};
use uuid::Uuid;

use super::{Fleet, until};

pub struct Puppet {
    pub api: WorkerClient,
    process: Uuid,
}

impl Puppet {
    pub fn new(fleet: &Fleet) -> Self {
        Self::with_token(fleet, &fleet.worker_token)
    }

    pub fn with_token(fleet: &Fleet, token: &str) -> Self {
        let process = Uuid::now_v7();
        Self {
            api: WorkerClient::new(Client::new(&fleet.url, token).unwrap(), process),
            process,
        }
    }

    pub async fn attach(&self, name: &str, labels: Value) {
        self.attach_hardware(name, labels, json!({"hardware_id": name}))
            .await
            .unwrap();
    }

    pub async fn attach_hardware(&self, name: &str, labels: Value, facts: Value) -> Result<()> {
        let mut all = json!({"platform": "linux", "simulated": false, "displays": [], "capabilities": [], "apps": []});
        all.as_object_mut()
            .unwrap()
            .extend(facts.as_object().unwrap().clone());
        self.api
            .attach(
                name,
                &from_value(json!({"facts": all, "labels": labels})).unwrap(),
            )
            .await
            .map(drop)
    }

    /// One that every team may use.
    pub async fn attach_shared(&self, fleet: &Fleet, name: &str) {
        let facts = json!({"hardware_id": name, "can_be_wiped": true});
        self.attach_hardware(name, json!({}), facts).await.unwrap();
        fleet.update_device(name, json!({"shared": true})).await;
    }

    /// As a worker does that was started again on its host.
    pub async fn attach_in_place_of(&self, name: &str, dead: Option<&Self>) {
        let facts = DeviceFacts {
            hardware_id: name.to_owned(),
            ..DeviceFacts::new(Platform::Linux)
        };
        let attach =
            json!({"facts": facts, "labels": {}, "replaces": dead.map(|dead| dead.process)});
        self.api
            .attach(name, &from_value(attach).unwrap())
            .await
            .unwrap();
    }

    /// As a worker does whose device does not answer.
    pub async fn report_unreached(&self, name: &str, why: &str) -> Result<()> {
        let facts = DeviceFacts::new(Platform::Linux);
        self.api
            .attach(
                name,
                &from_value(json!({"facts": facts, "labels": {}, "fault": why})).unwrap(),
            )
            .await
            .map(drop)
    }

    pub async fn beat(&self, fences: &[Fence]) -> HeartbeatReply {
        self.api
            .heartbeat(
                &Heartbeat {
                    fences: fences.into(),
                },
                Duration::from_secs(60),
            )
            .await
            .unwrap()
    }

    /// Waits until the device has been given a task.
    pub async fn offer(&self, device: &str) -> Job {
        let look = async || {
            self.beat(&[])
                .await
                .leases
                .into_iter()
                .find(|lease| lease.device == device)
        };
        until("an assignment", look).await.job
    }

    pub async fn claim(&self, device: &str, fence: Fence) -> Result<Assignment> {
        self.api.claim(device, fence, Claim { seed: 1 }).await
    }

    pub async fn take(&self, device: &str) -> Job {
        let job = self.offer(device).await;
        if let Err(error) = self.claim(device, job.fence).await {
            assert_eq!(error.code(), Some(NEEDS_WIPE), "{error}");
            let wiped = Wipe::Done(Vec::new());
            self.api.report_wipe(job.fence, &wiped).await.unwrap();
            self.claim(device, job.fence).await.unwrap();
        }
        job
    }

    /// Journals the intent to tap.
    pub async fn intend(&self, fence: Fence, seq: i64) -> Result<()> {
        let action = json!({"action": "tap", "target": {"text": "Pay"}});
        let data = json!({"step": seq, "phase": "main", "action": action, "purpose": "pay", "sends_input": true});
        self.record(fence, seq, json!({"type": "step.intent", "data": data}))
            .await
    }

    pub async fn record(&self, fence: Fence, seq: i64, event: Value) -> Result<()> {
        let last = Entry {
            seq,
            body: from_value(event).unwrap(),
        };
        let entries = Entries {
            earlier: Vec::new(),
            last,
        };
        self.api.record(fence, &entries).await.map(drop)
    }

    pub async fn release(&self, fence: Fence, outcome: &str) -> Result<()> {
        self.end(fence, json!({"outcome": outcome})).await
    }

    pub async fn end(&self, fence: Fence, outcome: Value) -> Result<()> {
        let release: Release = from_value(json!({"outcome": outcome})).unwrap();
        self.api.release(fence, &release, None).await.map(drop)
    }

    /// Takes the device's next task, ends it well, and says which it was.
    pub async fn finish_next(&self, device: &str) -> Uuid {
        let job = self.take(device).await;
        self.release(job.fence, "succeeded").await.unwrap();
        job.task
    }
}
