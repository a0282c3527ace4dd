//! Reads a task's journal.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use bytes::Bytes;
use futures::Stream;
use sqlx::types::Json;
use tapfleet_protocol::{Event, EventBody, EventQuery, Page};
use uuid::Uuid;

use super::{paging::Limit, tasks};
use crate::{Api, error::Result, lock};

pub async fn page(api: &Api, task_id: Uuid, query: EventQuery) -> Result<Page<Event>> {
    let page = read(api, task_id, query).await?;
    if page.items.is_empty() {
        tasks::status(api, task_id).await?;
    }
    Ok(page)
}

/// Whether the task has ended, with no event later than `after`.
pub async fn is_exhausted(api: &Api, task_id: Uuid, after: i64) -> Result<bool> {
    let next = EventQuery { after: Some(after), limit: Some(1) };
    Ok(tasks::status(api, task_id).await?.has_ended() && read(api, task_id, next).await?.items.is_empty())
}

/// The events after `after`, as they happen, up to the ending. It holds one page at most, however slow its reader is.
pub fn follow(api: Arc<Api>, task_id: Uuid, mut after: i64) -> impl Stream<Item = Result<Event>> {
    let mut news = api.bus.subscribe(task_id);
    async_stream::try_stream! {
        loop {
            let page = read(&api, task_id, EventQuery { after: Some(after), limit: None }).await?;
            if page.items.is_empty() && is_exhausted(&api, task_id, after).await? {
                return;
            }
            for event in page.items {
                let is_last = event.body.is_ending();
                after = event.seq;
                yield event;
                if is_last {
                    return;
                }
            }
            if page.next_cursor.is_none() {
                news.surely_woken().await;
            }
        }
    }
}

/// Wakes the listeners of each task whose journal has grown since `known`. So idle streams cost one query between them.
pub async fn repeat_lost_wake_ups(api: &Api, known: &Mutex<HashMap<Uuid, i64>>) -> Result<()> {
    let topics = api.bus.topics();
    let newest = sqlx::query!(
        r#"select id as "id!", (select coalesce(max(seq), 0) from events where task_id = id) as "seq!"
           from unnest($1::uuid[]) topics (id)"#,
        &topics
    );
    let newest: HashMap<_, _> = newest.map(|row| (row.id, row.seq)).fetch_all(&api.db).await?.into_iter().collect();
    let mut known = lock(known);
    for (task, _) in newest.iter().filter(|(task, seq)| known.get(task).unwrap_or(&0) != *seq) {
        api.bus.deliver(*task, Bytes::new());
    }
    *known = newest;
    Ok(())
}

async fn read(api: &Api, task_id: Uuid, query: EventQuery) -> Result<Page<Event>> {
    let limit = Limit::new(query.limit);
    let events = sqlx::query!(
        r#"select seq, at, attempt, actor, body as "body: Json<EventBody>" from events
           where task_id = $1 and seq > $2 order by seq limit $3"#,
        task_id,
        query.after.unwrap_or(0),
        limit.rows()
    );
    let events = events.map(|row| Event {
        seq: row.seq,
        at: row.at,
        task_id,
        attempt: row.attempt,
        actor: row.actor,
        body: row.body.0,
    });
    Ok(limit.page(events.fetch_all(&api.db).await?, |event| event.seq.to_string()))
}
