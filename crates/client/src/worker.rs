//! `/worker/v1`, which only Tapfleet's own workers use.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use futures::{Stream, StreamExt};
use reqwest::{Method, RequestBuilder};
use tapfleet_batcher::Batcher;
use tapfleet_protocol::grouped::{Call, ClaimCall, Next, RecordCall, SuccessCall};
use tapfleet_protocol::privacy::{Hidden, HiddenUpdate};
use tapfleet_protocol::worker::{
    Assignment, Attach, Awaited, Budget, Claim, Command, Entries, Fence, Heartbeat, HeartbeatReply,
    Inspection, InspectionReply, Instruction, Lesson, LessonSearch, PROCESS_HEADER, Release, Wipe,
};
use uuid::Uuid;

use crate::{Client, Error, Result, fetch, listen, send};

/// Short, because every call is safe to repeat and a lease does not wait.
const CALL_TIMEOUT: Duration = Duration::from_secs(10);
/// Shorter still, since a goal can do without them.
const LESSONS_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct WorkerClient {
    routes: Routes,
    claims: Group<ClaimCall>,
    records: Group<RecordCall>,
    successes: Group<SuccessCall>,
}

#[derive(Clone)]
struct Routes {
    client: Client,
    process: Uuid,
}

/// Sends the calls of one kind that devices make together in one request.
#[derive(Clone)]
struct Group<C: Call>(Arc<Batcher<C, Option<C::Reply>, Error>>);

impl WorkerClient {
    /// `process` is new for each start of a worker. It needs a Tokio runtime.
    pub fn new(client: Client, process: Uuid) -> Self {
        let routes = Routes { client, process };
        Self {
            claims: Group::start(routes.clone()),
            records: Group::start(routes.clone()),
            successes: Group::start(routes.clone()),
            routes,
        }
    }

    pub async fn heartbeat(
        &self,
        heartbeat: &Heartbeat,
        timeout: Duration,
    ) -> Result<HeartbeatReply> {
        fetch(
            self.request(Method::POST, &["heartbeat"])
                .json(heartbeat)
                .timeout(timeout),
        )
        .await
    }

    /// The devices of this process take no further task. Says whether one still has a lease.
    pub async fn drain(&self) -> Result<bool> {
        fetch(self.request(Method::POST, &["drain"])).await
    }

    /// Gives up every device of this process.
    pub async fn leave(&self) -> Result<()> {
        send(self.request(Method::POST, &["leave"])).await.map(drop)
    }

    /// Gives what earlier workers have hidden on the device.
    pub async fn attach(&self, device: &str, attach: &Attach) -> Result<Hidden> {
        fetch(self.request(Method::PUT, &["devices", device]).json(attach)).await
    }

    pub async fn detach(&self, device: &str) -> Result<()> {
        send(self.request(Method::DELETE, &["devices", device]))
            .await
            .map(drop)
    }

    /// An uploaded app of the task that holds the fence.
    pub async fn app(
        &self,
        fence: Fence,
        digest: &str,
    ) -> Result<impl Stream<Item = Result<Bytes>> + Send + Unpin + use<>> {
        let response = send(
            self.routes
                .unbounded_request(Method::GET, &["leases", &fence.to_string(), "apps", digest]),
        )
        .await?;
        Ok(response
            .bytes_stream()
            .map(|chunk| chunk.map_err(Error::unreachable)))
    }

    pub async fn claim(&self, device: &str, fence: Fence, claim: Claim) -> Result<Assignment> {
        let call = ClaimCall {
            device: device.to_owned(),
            fence,
            claim,
        };
        if let Some(assignment) = self.claims.offer(call).await? {
            return Ok(assignment);
        }
        let path = ["devices", device, "claims", &fence.to_string()];
        fetch(self.request(Method::POST, &path).json(&claim)).await
    }

    pub async fn report_wipe(&self, fence: Fence, wipe: &Wipe) -> Result<()> {
        let request = self.request(Method::POST, &["leases", &fence.to_string(), "wipe"]);
        send(request.json(wipe)).await.map(drop)
    }

    /// After a model's reply, gives the team's budget.
    pub async fn record(&self, fence: Fence, entries: &Entries) -> Result<Option<Budget>> {
        let call = RecordCall {
            fence,
            entries: entries.iter().cloned().collect(),
        };
        if self.records.offer(call).await?.is_some() {
            return Ok(None);
        }
        let request = self.request(Method::POST, &["leases", &fence.to_string(), "events"]);
        fetch(request.json(entries)).await
    }

    pub async fn save_hidden(&self, fence: Fence, update: &HiddenUpdate) -> Result<()> {
        send(
            self.request(Method::POST, &["leases", &fence.to_string(), "hidden"])
                .json(update),
        )
        .await
        .map(drop)
    }

    pub async fn lessons(&self, fence: Fence, search: &LessonSearch) -> Result<Vec<Lesson>> {
        let request = self.request(Method::POST, &["leases", &fence.to_string(), "lessons"]);
        fetch(request.json(search).timeout(LESSONS_TIMEOUT)).await
    }

    /// What a loop that stands still is to do next, if that is known within a few seconds.
    pub async fn instruction(&self, fence: Fence, awaited: Awaited) -> Result<Option<Instruction>> {
        fetch(
            self.request(Method::POST, &["leases", &fence.to_string(), "instruction"])
                .json(&awaited),
        )
        .await
    }

    pub async fn upload(&self, fence: Fence, name: &str, bytes: Bytes) -> Result<()> {
        send(
            self.request(
                Method::PUT,
                &["leases", &fence.to_string(), "artifacts", name],
            )
            .body(bytes),
        )
        .await
        .map(drop)
    }

    /// Where to put an artifact in the store, if that takes uploads from workers.
    pub async fn upload_url(&self, fence: Fence, name: &str) -> Result<Option<String>> {
        fetch(self.request(
            Method::POST,
            &["leases", &fence.to_string(), "artifacts", name, "url"],
        ))
        .await
    }

    pub async fn confirm_upload(&self, fence: Fence, name: &str) -> Result<()> {
        send(self.request(
            Method::POST,
            &["leases", &fence.to_string(), "artifacts", name, "stored"],
        ))
        .await
        .map(drop)
    }

    /// For an artifact whose lease may have ended.
    pub async fn upload_late(&self, task: Uuid, name: &str, bytes: Bytes) -> Result<()> {
        let request = self.request(
            Method::PUT,
            &["tasks", &task.to_string(), "artifacts", name],
        );
        send(request.body(bytes)).await.map(drop)
    }

    /// With a `claim`, the API may start the device's next task in the same transaction.
    pub async fn release(
        &self,
        fence: Fence,
        release: &Release,
        claim: Option<Claim>,
    ) -> Result<Next> {
        if let Some(call) = SuccessCall::of(fence, release, claim)
            && let Some(next) = self.successes.offer(call).await?
        {
            return Ok(next);
        }
        let request = self.request(Method::POST, &["leases", &fence.to_string(), "release"]);
        send(request.json(release)).await.map(|_| Next::Wait)
    }

    /// Commands, until the stream breaks.
    pub async fn commands(&self) -> Result<impl Stream<Item = Command> + Send + Unpin + use<>> {
        let stream = listen(self.routes.unbounded_request(Method::GET, &["commands"])).await?;
        Ok(stream.filter_map(|data| std::future::ready(serde_json::from_str(&data).ok())))
    }

    pub async fn answer(
        &self,
        inspection: &Inspection,
        reply: &InspectionReply,
        payload: &[u8],
    ) -> Result<()> {
        let body = [
            serde_json::json!(reply).to_string().as_bytes(),
            b"\n",
            payload,
        ]
        .concat();
        send(
            self.request(
                Method::POST,
                &[
                    "looks",
                    &inspection.replica.to_string(),
                    &inspection.id.to_string(),
                ],
            )
            .body(body),
        )
        .await
        .map(drop)
    }

    fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        self.routes.request(method, path)
    }
}

impl<C: Call> Group<C> {
    fn start(routes: Routes) -> Self {
        Self(Arc::new(Batcher::start(move |calls: Vec<C>| {
            let request = routes.request(Method::POST, &["groups", C::ROUTE]);
            fetch(request.json(&calls))
        })))
    }

    /// Gives nothing if the call is to be sent alone, which is also how to learn whose fault a refusal is.
    async fn offer(&self, call: C) -> Result<Option<C::Reply>> {
        if !call.is_plain() {
            return Ok(None);
        }
        match self.0.run(call).await {
            Err(error) if !error.is_transient() => Ok(None),
            reply => reply,
        }
    }
}

impl Routes {
    fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        self.unbounded_request(method, path).timeout(CALL_TIMEOUT)
    }

    fn unbounded_request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        self.client
            .unbounded_request(method, &[&["worker", "v1"], path].concat())
            .header(PROCESS_HEADER, self.process.to_string())
    }
}
