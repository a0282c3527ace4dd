//! How long one team's task waits for a shared device that another team has flooded.

use serde_json::json;

use crate::{
    dummy,
    figures::{Times, show},
    queue::{count, one_step, open_fleet},
    support::{Team, until},
};

const QUEUED: usize = 100_000;
const TRIES: usize = 50;

/// The device's last task and this one's start are timed by the same clock, that of Postgres.
pub async fn behind_a_flood() {
    let fleet = open_fleet().await;
    let second = Team::create(&fleet, "second").await;
    let _worker = dummy::start(&fleet, 1, false).await;
    fleet
        .update_device(&dummy::name(0), json!({"shared": true}))
        .await;

    let flood = json!({"steps": [{"action": "wait", "duration_ms": 200}], "priority": 100});
    for _ in 0..2 {
        fleet.submit(flood.clone()).await;
    }
    // Copied in the database, as for `matching`. Each copy needs its first event to run.
    let kept = "token_id, request, queue_state, selector_id, priority, eligible_at";
    fleet
        .sql(&format!(
            "with copies as (
                 insert into tasks (id, {kept}) select gen_random_uuid(), {kept}
                 from (select * from tasks where queue_state = 'ready' limit 1) original, generate_series(1, {QUEUED} + 1000) returning id
             )
             insert into events (task_id, seq, attempt, actor, body) select id, 1, 1, 'admin', '{{\"type\": \"task.queued\", \"data\": {{}}}}' from copies"
        ))
        .await;
    let is_published = async || count(&fleet, "select count(*) from audit_outbox").await < 100;
    until("the audit log", async || is_published().await.then_some(())).await;

    for _ in 0..TRIES {
        let id = second.submit(one_step(json!({}))).await;
        assert_eq!(second.ended(id).await["status"], "succeeded");
    }

    let waits = "select (extract(epoch from started_at - min(freed.at)) * 1000)::float8 from tasks t,
                     (select finished_at as at from tasks where team = 'default' and finished_at is not null) freed
                 where team = 'second' and freed.at > created_at - interval '1 ms' and freed.at < started_at group by t.id";
    let waits: Vec<f64> = sqlx::query_scalar(waits)
        .fetch_all(&mut fleet.database().await)
        .await
        .unwrap();
    Times::from_iter(waits).show("from the device coming free to the start");
    show(
        "  the first team's queue at the end",
        count(&fleet, "select count(*) from tasks where status = 'queued'").await,
    );
}
