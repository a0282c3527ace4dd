//! Notices that the database is not the one that the fleet last used.
//!
//! A dump shows in the database itself. A copy of its files does not, so the number of the newest
//! audit entry is also kept outside: in each replica's memory, and in the object store.

use std::{sync::Mutex, time::Duration};

use object_store::{ObjectStore, ObjectStoreExt, path::Path};
use sqlx::{PgConnection, PgPool};
use tapfleet_protocol::{from_wire_name, wire_name};
use tokio::time::{sleep, timeout};
use uuid::Uuid;

use super::{Doubt, STANDING_STILL};
use crate::{db::with_timeout, error::Result, sync::lock};

const INTERVAL: Duration = Duration::from_millis(500);
/// Each write to a bucket is paid for.
const STORING_INTERVAL: Duration = Duration::from_secs(1);
const STORE_TIMEOUT: Duration = Duration::from_secs(3);

/// What this replica knows of the database from before now.
#[derive(Default)]
pub struct RestoreDetector(Mutex<Seen>);

#[derive(Clone, Copy, Default)]
struct Seen {
    id: Uuid,
    seq: i64,
    /// The one that the database was on when this replica last had no doubt of it.
    timeline: Option<i32>,
    /// What the object store holds, once that has been read.
    stored_seq: Option<i64>,
}

/// What the database says of itself.
struct Origin {
    id: Uuid,
    seq: i64,
    is_copy: bool,
    timeline: i32,
    timeline_now: i32,
    doubt: Option<String>,
    version: String,
}

impl RestoreDetector {
    /// Compares the database with what is known of it, and writes down any doubt.
    pub async fn check(&self, db: &mut PgConnection) -> sqlx::Result<Option<Doubt>> {
        loop {
            // Before the database is read, or a newer number could overtake that reading.
            let seen = *lock(&self.0);
            let origin = sqlx::query_as!(
                Origin,
                r#"select id, seq, written_by <> o.xmin or cluster <> (pg_control_system()).system_identifier as "is_copy!",
                       timeline, current_timeline() as "timeline_now!", doubt, o.xmin::text as "version!"
                   from database_origin o, audit_head"#
            );
            let origin = origin.fetch_one(&mut *db).await?;
            let doubt = judge(
                &origin,
                Some(seen)
                    .filter(|seen| seen.id == origin.id)
                    .unwrap_or_default(),
            );
            if write_down(db, &origin, doubt).await? {
                self.note(&origin, doubt);
                return Ok(doubt);
            }
        }
    }

    pub async fn doubt(&self, db: &PgPool) -> Result<Option<Doubt>> {
        Ok(with_timeout(async { self.check(&mut *db.acquire().await?).await }).await?)
    }

    /// Does the work that `duties` makes for as long as the database is not in doubt.
    pub async fn unless_in_doubt<Duties: Future<Output = ()>>(
        &self,
        db: &PgPool,
        duties: impl Fn() -> Duties,
    ) {
        loop {
            if let Ok(Some(doubt)) = self.doubt(db).await {
                tracing::error!("{STANDING_STILL} ({doubt})");
                self.until(db, |doubt| doubt.is_none()).await;
                tracing::info!("the database is confirmed, and the fleet goes on");
            }
            tokio::select! {
                () = duties() => return,
                () = self.until(db, |doubt| doubt.is_some()) => {}
            }
        }
    }

    async fn until(&self, db: &PgPool, is_reached: impl Fn(Option<Doubt>) -> bool) {
        loop {
            sleep(INTERVAL).await;
            if self.doubt(db).await.is_ok_and(&is_reached) {
                return;
            }
        }
    }

    pub async fn keep_storing(&self, store: &dyn ObjectStore) {
        loop {
            sleep(STORING_INTERVAL).await;
            if let Err(error) = self.exchange(store).await {
                tracing::debug!("the database's progress was not stored: {error:#}");
            }
        }
    }

    /// Learns what the object store knows of the database, if that is still to do, and tells it of
    /// anything newer.
    pub async fn exchange(&self, store: &dyn ObjectStore) -> anyhow::Result<()> {
        let seen = *lock(&self.0);
        let path = Path::from(format!("database/{}", seen.id));
        let exchanged = async {
            let stored = match seen.stored_seq {
                Some(stored) => stored,
                None => match store.get(&path).await {
                    // A crash of its host can leave the file empty.
                    Ok(object) => String::from_utf8_lossy(&object.bytes().await?)
                        .parse()
                        .unwrap_or(0),
                    Err(object_store::Error::NotFound { .. }) => 0,
                    Err(error) => return Err(error),
                },
            };
            if stored < seen.seq {
                store.put(&path, seen.seq.to_string().into()).await?;
            }
            Ok(stored.max(seen.seq))
        };
        let stored = timeout(STORE_TIMEOUT, exchanged).await??;
        let mut now = lock(&self.0);
        if now.id == seen.id {
            (now.seq, now.stored_seq) = (now.seq.max(stored), Some(stored));
        }
        Ok(())
    }

    fn note(&self, origin: &Origin, doubt: Option<Doubt>) {
        let mut seen = lock(&self.0);
        if seen.id != origin.id {
            *seen = Seen {
                id: origin.id,
                ..Seen::default()
            };
        }
        if doubt.is_none() {
            (seen.seq, seen.timeline) = (seen.seq.max(origin.seq), Some(origin.timeline_now));
        }
    }
}

/// A new timeline is a failover if a replica has watched it come, and nothing is missing. Else it
/// may be any point in time.
fn judge(origin: &Origin, seen: Seen) -> Option<Doubt> {
    match origin
        .doubt
        .as_deref()
        .and_then(|doubt| from_wire_name(doubt).ok())
    {
        lasting @ Some(Doubt::Copied | Doubt::Behind) => lasting,
        _ if origin.is_copy => Some(Doubt::Copied),
        _ if origin.seq < seen.seq => Some(Doubt::Behind),
        _ if origin.timeline == origin.timeline_now || seen.timeline == Some(origin.timeline) => {
            None
        }
        _ => Some(Doubt::Recovered),
    }
}

/// False if the row has changed since it was read.
async fn write_down(
    db: &mut PgConnection,
    origin: &Origin,
    doubt: Option<Doubt>,
) -> sqlx::Result<bool> {
    let (timeline, doubt) = (
        doubt.map_or(origin.timeline_now, |_| origin.timeline),
        doubt.as_ref().map(wire_name),
    );
    if (timeline, &doubt) == (origin.timeline, &origin.doubt) {
        return Ok(true);
    }
    let written = sqlx::query!(
        "update database_origin set doubt = $1, timeline = $2, written_by = pg_current_xact_id()::xid where xmin::text = $3",
        doubt,
        timeline,
        origin.version
    );
    Ok(written.execute(db).await?.rows_affected() == 1)
}
