//! A mailbox as an apalis backend.
//!
//! `apalis-redis` is not used: it acknowledges and redelivers by itself, which would fight the leases in Postgres,
//! and any Redis error ends its worker along with the running job.

use std::{
    convert::Infallible,
    sync::Arc,
    task::{Context, Poll},
};

use apalis::prelude::{
    Backend, BoxDynError, Identity, RandomId, Task, TaskBuilder, TaskId, WorkerBuilder,
    WorkerBuilderExt, WorkerContext, WorkerError,
};
use apalis_core::backend::{BackendConfig, finalize::Ephemeral};
use futures::{FutureExt, StreamExt, future::BoxFuture, stream::BoxStream};
use tapfleet_protocol::worker::Job;
use tokio_util::sync::CancellationToken;

use crate::Mailbox;

struct Jobs(BoxStream<'static, Task<Job>>);

impl Mailbox {
    /// Runs an apalis worker that handles this mailbox's jobs one at a time. After `stop`, it ends with its job.
    pub fn work<Handling>(
        self: Arc<Self>,
        name: &str,
        stop: CancellationToken,
        handle: impl Fn(Job) -> Handling + Clone + Send + Sync + 'static,
    ) -> BoxFuture<'static, Result<(), WorkerError>>
    where
        Handling: Future<Output = ()> + Send + 'static,
    {
        let jobs = futures::stream::unfold(self, |mailbox| async {
            let job = mailbox.next().await;
            Some((
                TaskBuilder::new(job)
                    .task_id(TaskId::from_int(job.fence.unsigned_abs()))
                    .build(),
                mailbox,
            ))
        });
        let worker = WorkerBuilder::new(name)
            .backend(Jobs(jobs.boxed()))
            .concurrency(1)
            .build(move |job: Job| {
                let handling = handle(job);
                async {
                    handling.await;
                    Ok::<(), BoxDynError>(())
                }
            });
        let stopped = async {
            stop.cancelled_owned().await;
            Ok::<(), WorkerError>(())
        };
        worker.run_until(stopped).boxed()
    }
}

impl Backend for Jobs {
    type Task = Task<Job>;
    type Error = Infallible;

    fn poll_ready(
        &mut self,
        _: &mut Context<'_>,
        _: &WorkerContext,
    ) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn poll_next(
        &mut self,
        cx: &mut Context<'_>,
        _: &WorkerContext,
    ) -> Poll<Option<Result<Task<Job>, Infallible>>> {
        self.0.poll_next_unpin(cx).map(|job| job.map(Ok))
    }

    fn poll_close(
        &mut self,
        _: &mut Context<'_>,
        _: &WorkerContext,
    ) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }
}

impl BackendConfig for Jobs {
    type Args = Job;
    type Id = RandomId;
    type Kind = Ephemeral;
    type Config = ();
    type Layer = Identity;

    fn config(&self) -> &() {
        &()
    }

    fn middleware(&mut self, _: &mut WorkerContext) -> Identity {
        Identity::new()
    }
}
