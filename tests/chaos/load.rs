//! The fleet's users. They submit, cancel and wait, and try again whatever fails.

use std::{collections::BTreeMap, time::Duration};

use futures::StreamExt;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::{sync::watch, time::sleep};
use uuid::Uuid;

use crate::{
    waiting::in_time,
    world::{SCREEN, World},
};

const AT_ONCE: usize = 45;

/// Gives the tasks that were accepted and whether each was cancelled, once all have ended.
pub async fn run(
    world: &World,
    seed: u64,
    count: usize,
    ended: &watch::Sender<usize>,
) -> BTreeMap<Uuid, bool> {
    let mut random = ChaCha8Rng::seed_from_u64(!seed);
    let jobs: Vec<_> = (0..count)
        .map(|number| {
            (
                number,
                request(number, &mut random),
                random.random_ratio(1, 20),
            )
        })
        .collect();
    let see_through = async |(number, request, is_cancelled): (usize, Value, bool)| {
        let id = submit(world, &number.to_string(), &request).await;
        if is_cancelled {
            insist(|| {
                world.request(
                    Method::GET,
                    &format!("/v1/tasks/{id}?wait_s=2&until=running"),
                )
            })
            .await;
            insist(|| world.request(Method::POST, &format!("/v1/tasks/{id}/cancel"))).await;
        }
        ending(world, id).await;
        ended.send_modify(|ended| *ended += 1);
        (id, is_cancelled)
    };
    futures::stream::iter(jobs)
        .map(see_through)
        .buffer_unordered(AT_ONCE)
        .collect()
        .await
}

/// Its link and its point are its own, so a phone's record tells whose input it got.
fn request(number: usize, random: &mut ChaCha8Rng) -> Value {
    let (url, width) = (format!("canvas://{number}"), SCREEN.0 as usize);
    let (open, target) = (
        json!({"action": "open_url", "url": url}),
        json!({"x": number % width, "y": number / width}),
    );
    let mut request = match random.random_range(0..10) {
        0 => json!({"goal": format!("Open {url} once")}),
        1 | 2 => {
            json!({"steps": [open, {"action": "long_press", "target": target, "duration_ms": 600}]})
        }
        _ => json!({"steps": [open, {"action": "tap", "target": target}]}),
    };
    request["humanize"] = json!({"enabled": false});
    request["max_attempts"] = json!(random.random_range(1..=2));
    if random.random_ratio(1, 4) {
        request["labels"] = json!({"platform": "ios"});
    }
    request
}

pub async fn submit(world: &World, key: &str, request: &Value) -> Uuid {
    let task = insist(|| {
        world
            .request(Method::POST, "/v1/tasks")
            .header("idempotency-key", key)
            .json(request)
    })
    .await;
    task["id"].as_str().unwrap().parse().unwrap()
}

pub async fn ending(world: &World, id: Uuid) {
    let wait = || world.request(Method::GET, &format!("/v1/tasks/{id}?wait_s=4"));
    let waiting = async { while insist(wait).await["finished_at"].is_null() {} };
    // Faults that queue up for one victim can keep a task waiting for long.
    tokio::time::timeout(Duration::from_secs(300), waiting)
        .await
        .unwrap_or_else(|_| panic!("task {id} does not end"));
}

/// Silence and 503 are all that a fault may bring.
pub async fn insist(request: impl Fn() -> RequestBuilder) -> Value {
    let trying = async {
        loop {
            let reply = request().timeout(Duration::from_secs(8)).send().await;
            if let Ok(reply) = reply
                && let (status, Ok(body)) = (reply.status(), reply.json::<Value>().await)
                && status != 503
            {
                assert!(status.is_success(), "{body}");
                return body;
            }
            sleep(Duration::from_millis(200)).await;
        }
    };
    in_time("the API", trying).await
}
