//! Reads a task's journal.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use bytes::Bytes;
use futures::Stream;
use tapfleet_protocol::{Event, EventQuery, Page};
use uuid::Uuid;

use super::{paging::Limit, tasks};
use crate::{Api, error::Result, scope::Scope, sync::lock};

/// A page ends with the event that takes it past this.
const PAGE_BYTES: i64 = 4 << 20;
/// The same for what a stream holds for its reader.
const STREAM_BYTES: i64 = 128 << 10;

pub async fn page(
    api: &Api,
    scope: &Scope,
    task_id: Uuid,
    query: EventQuery,
) -> Result<Page<Event>> {
    scope.check_task(&api.db, task_id).await?;

    let page = read(api, task_id, query, PAGE_BYTES, |event| event).await?;
    if page.items.is_empty() {
        tasks::status(api, task_id).await?;
    }
    Ok(page)
}

/// Whether the task has ended, with no event later than `after`.
pub async fn is_exhausted(api: &Api, scope: &Scope, task_id: Uuid, after: i64) -> Result<bool> {
    scope.check_task(&api.db, task_id).await?;
    has_ended_by(api, task_id, after).await
}

async fn has_ended_by(api: &Api, task_id: Uuid, after: i64) -> Result<bool> {
    let later = sqlx::query!(
        "select from events where task_id = $1 and seq > $2 limit 1",
        task_id,
        after
    );
    Ok(tasks::status(api, task_id).await?.has_ended()
        && later.fetch_optional(&api.db).await?.is_none())
}

/// The events after `after`, as they happen, up to the ending. It holds one page at most, however
/// slow its reader is. For a large event, `render` runs off the async threads.
pub fn follow<T: Send + 'static>(
    api: Arc<Api>,
    scope: Scope,
    task_id: Uuid,
    mut after: i64,
    render: fn(Event) -> T,
) -> impl Stream<Item = Result<T>> {
    let render = move |event: Event| (event.seq, event.body.is_ending(), render(event));
    let mut news = api.bus.subscribe(task_id);
    async_stream::try_stream! {
        scope.check_task(&api.db, task_id).await?;
        loop {
            let page = read(&api, task_id, EventQuery { after: Some(after), limit: None }, STREAM_BYTES, render).await?;
            if page.items.is_empty() && has_ended_by(&api, task_id, after).await? {
                return;
            }
            for (seq, is_last, event) in page.items {
                after = seq;
                yield event;
                if is_last {
                    return;
                }
            }
            if page.next_cursor.is_none() {
                news.woken_without_timeout().await;
            }
        }
    }
}

/// Wakes the listeners of each task whose journal has grown since `known`. So idle streams cost one
/// query between them.
pub async fn repeat_lost_wake_ups(api: &Api, known: &Mutex<HashMap<Uuid, i64>>) -> Result<()> {
    let topics = api.bus.topics();
    let newest = sqlx::query!(
        r#"select id as "id!", (select coalesce(max(seq), 0) from events where task_id = id) as "seq!"
           from unnest($1::uuid[]) topics (id)"#,
        &topics
    );
    let newest: HashMap<_, _> = newest
        .map(|row| (row.id, row.seq))
        .fetch_all(&api.db)
        .await?
        .into_iter()
        .collect();
    let mut known = lock(known);
    for (task, _) in newest
        .iter()
        .filter(|(task, seq)| known.get(task).unwrap_or(&0) != *seq)
    {
        api.bus.deliver(*task, Bytes::new());
    }
    *known = newest;
    Ok(())
}

/// It goes from one event to the next, so that Postgres too reads no more than the page.
async fn read<T: Send + 'static>(
    api: &Api,
    task_id: Uuid,
    query: EventQuery,
    most_bytes: i64,
    render: impl Fn(Event) -> T + Send + 'static,
) -> Result<Page<T>> {
    let rows = sqlx::query!(
        r#"with recursive page (seq, count, bytes) as (
               select $2::bigint, 0::bigint, 0::bigint
               union all
               select next.seq, count + 1, bytes + next.length from page, lateral (
                   select seq, octet_length(body::text) as length from events
                   where task_id = $1 and seq > page.seq order by seq limit 1
               ) next where count < $3 and bytes < $4
           )
           select seq, at, attempt, actor, body::text as "body!",
               seq < (select max(seq) from events where task_id = $1) as "has_next!"
           from events where task_id = $1 and seq > $2 and seq <= (select max(seq) from page) order by seq"#,
        task_id,
        query.after.unwrap_or(0),
        Limit::new(query.limit).rows() - 1,
        most_bytes
    );
    let rows = rows.fetch_all(&api.db).await?;
    let next_cursor = rows
        .last()
        .filter(|last| last.has_next)
        .map(|last| last.seq.to_string());
    let bytes = rows.iter().map(|row| row.body.len()).sum();
    let events = rows.into_iter().map(move |row| {
        let body = serde_json::from_str(&row.body)?;
        Ok(render(Event {
            seq: row.seq,
            at: row.at,
            task_id,
            attempt: row.attempt,
            actor: row.actor,
            body,
        }))
    });
    Ok(Page {
        items: api.capacity.parse(bytes, || events.collect()).await?,
        next_cursor,
    })
}
