//! Whether a long queue of tasks that nothing can run slows the rest.

use serde_json::json;

use crate::{
    dummy,
    figures::{Times, ms},
    queue::{one_step, open_fleet},
    support::until,
};

const TAKEN: usize = 400;
const UNMATCHABLE_KINDS: usize = 95;

pub async fn with_a_long_queue() {
    let short = from_one_task_to_the_next(10_000).await;
    short.show("from task to task, with 10,000 queued");
    from_one_task_to_the_next(1_000_000)
        .await
        .show_against("with 1,000,000 queued", &short);
}

/// Of each 100 tasks, 95 need a label that no device has, and stand ahead of the others by their priority.
async fn from_one_task_to_the_next(queued: usize) -> Times {
    let fleet = open_fleet().await;
    for kind in 0..100 {
        let unmatchable = json!({"labels": {"rack": kind.to_string()}, "priority": 1});
        fleet
            .submit(one_step(if kind < UNMATCHABLE_KINDS {
                unmatchable
            } else {
                json!({})
            }))
            .await;
    }
    // Copied in the database, since a million POSTs would take longer than all other benchmarks.
    let kept = "token_id, request, queue_state, selector_id, priority, eligible_at";
    let copies = queued / 100 - 1;
    fleet
        .sql(&format!(
            "insert into tasks (id, {kept}) select gen_random_uuid(), {kept} from tasks, generate_series(1, {copies}); analyze"
        ))
        .await;
    fleet.sql("checkpoint").await;
    let worker = dummy::start(&fleet, 1, true).await;
    let began = until("the tasks", async || {
        Some(dummy::beginnings(&worker)).filter(|began| began.len() > TAKEN)
    })
    .await;
    began
        .windows(2)
        .take(TAKEN)
        .map(|pair| ms(pair[1] - pair[0]))
        .collect()
}
