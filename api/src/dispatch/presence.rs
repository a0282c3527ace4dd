//! What keeps a worker and the API in step: heartbeats, and the stream for what cannot wait for
//! one.

use std::sync::Arc;

use futures::Stream;
use serde_json::json;
use sqlx::PgConnection;
use tapfleet_protocol::worker::{Command, Heartbeat, HeartbeatReply, Job, LeaseState};
use uuid::Uuid;

use super::Worker;
use crate::{Api, audit, error::Result};

/// Renews the process and the leases of its live loops, even expired ones that no sweep has taken
/// yet.
pub async fn heartbeat(api: &Api, worker: &Worker, heartbeat: Heartbeat) -> Result<HeartbeatReply> {
    renew(&mut *api.db.acquire().await?, api, worker).await?;
    sqlx::query!(
        "update leases set expires_at = now() + make_interval(secs => $3) where worker_id = $1 and fence = any($2)",
        worker.id,
        &heartbeat.fences,
        api.lease.as_secs_f64()
    )
    .execute(&api.db)
    .await?;
    let attached = sqlx::query_scalar!(
        "select name from devices where worker_id = $1 and attached",
        worker.id
    );
    Ok(HeartbeatReply {
        lease_ms: api.lease.as_millis() as u64,
        leases: leases_of(api, worker.id).await?,
        attached: attached.fetch_all(&api.db).await?,
    })
}

pub async fn renew(db: &mut PgConnection, api: &Api, worker: &Worker) -> Result<()> {
    sqlx::query!(
        "insert into workers (id, expires_at) values ($1, now() + make_interval(secs => $2))
         on conflict (id) do update set expires_at = excluded.expires_at",
        worker.id,
        api.lease.as_secs_f64()
    )
    .execute(db)
    .await?;
    Ok(())
}

/// The process's devices take no further task. Says whether one still has a lease.
pub async fn drain(api: &Api, worker: &Worker) -> Result<bool> {
    sqlx::query!(
        "update devices set leaving = true where worker_id = $1 and not leaving",
        worker.id
    )
    .execute(&api.db)
    .await?;
    Ok(!leases_of(api, worker.id).await?.is_empty())
}

/// Gives up one device, or all.
pub async fn leave(api: &Api, worker: &Worker, device: Option<&str>) -> Result<()> {
    let mut tx = api.begin().await?;
    let left = sqlx::query!(
        "update devices set attached = false where worker_id = $1 and attached and name = coalesce($2, name) returning name, team",
        worker.id,
        device
    );
    for device in left.fetch_all(&mut *tx).await? {
        audit::record(
            &mut tx,
            worker.in_log_of(device.team.as_deref()),
            "device.detached",
            &device.name,
            json!({}),
        )
        .await?;
    }
    Ok(tx.commit().await?)
}

/// A stop is sent only on Postgres's word, never on that of a message from Redis.
pub fn commands(api: Arc<Api>, worker: Uuid) -> impl Stream<Item = Result<Command>> {
    let mut news = api.bus.subscribe(worker);
    async_stream::try_stream! {
        let mut message = bytes::Bytes::new();
        loop {
            if let Ok(inspection) = serde_json::from_slice(&message) {
                yield Command::Inspection(inspection);
            } else {
                for LeaseState { job: Job { fence, .. }, stop, paused, .. } in leases_of(&api, worker).await? {
                    if stop || paused {
                        yield if stop { Command::Stop { fence } } else { Command::Pause { fence } };
                    }
                }
            }
            message = news.next().await;
        }
    }
}

async fn leases_of(api: &Api, worker: Uuid) -> Result<Vec<LeaseState>> {
    let leases = sqlx::query!(
        r#"select l.device, l.task_id, l.fence, l.claimed, t.cancel_requested or t.finished_at is not null as "stop!",
               t.status = 'paused' as "paused!"
           from leases l join tasks t on t.id = l.task_id where l.worker_id = $1"#,
        worker
    );
    let leases = leases.map(|row| LeaseState {
        device: row.device,
        job: Job {
            task: row.task_id,
            fence: row.fence,
        },
        claimed: row.claimed,
        stop: row.stop,
        paused: row.paused,
    });
    Ok(leases.fetch_all(&api.db).await?)
}
