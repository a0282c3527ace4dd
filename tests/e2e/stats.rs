//! `/v1/stats`.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::Fleet;

#[tokio::test]
async fn buckets_hold_the_queues_peak_and_what_ended_in_them() {
    let fleet = Fleet::start().await;
    // Hours before the start of today's bucket: when it was submitted, started and ended; then how, and its cost.
    let history = [
        ("200", "199", "198", "succeeded", 9.0),
        ("100", "60", "59", "succeeded", 0.25),
        ("70", "69", "30", "failed", 0.5),
        ("66", "65", "29", "succeeded", 1.0),
        ("64", "null", "10", "cancelled", 0.0),
    ];
    for (created, started, finished, status, cost) in history {
        let id = fleet.submit(json!({"goal": "x"})).await;
        let [created, started, finished] = [created, started, finished]
            .map(|hours| format!("date_trunc('day', now(), 'UTC') - interval '1 hour' * {hours}"));
        let error = if status == "failed" { r#"'{"code": "stuck", "message": ""}'"# } else { "null" };
        fleet
            .sql(&format!(
                "update tasks set created_at = {created}, started_at = {started}, finished_at = {finished}, status = '{status}',
                 error = {error}, cost_usd = {cost}, queue_state = null, selector_id = null where id = '{id}'"
            ))
            .await;
    }
    let team =
        fleet.post("/v1/tokens", json!({"name": "team", "role": "operator", "labels": {"team": "a"}})).await.json;
    let team = team["token"].as_str().unwrap();
    fleet.as_token(team, Method::POST, "/v1/tasks", json!({"goal": "x"})).await;

    let column = |stats: &Value, name: &str| -> Value {
        stats["buckets"].as_array().unwrap().iter().map(|it| it[name].clone()).collect()
    };
    let path = "/v1/stats?bucket_s=86400&buckets=5";
    let stats = fleet.get(path).await.json;
    assert_eq!(column(&stats, "queued"), json!([1, 2, 1, 1, 1]));
    assert_eq!(column(&stats, "succeeded"), json!([0, 1, 1, 0, 0]));
    assert_eq!(column(&stats, "failed"), json!([0, 0, 1, 0, 0]));
    assert_eq!(column(&stats, "cancelled"), json!([0, 0, 0, 1, 0]));
    assert_eq!(column(&stats, "cost_usd"), json!([0.0, 0.25, 1.5, 0.0, 0.0]));
    let own = fleet.as_token(team, Method::GET, path, json!({})).await.json;
    assert_eq!((column(&own, "queued"), column(&own, "succeeded")), (json!([0, 0, 0, 0, 1]), json!([0, 0, 0, 0, 0])));
    assert_eq!(
        column(&fleet.get("/v1/stats?bucket_s=604800&buckets=1000").await.json, "at").as_array().unwrap().len(),
        1000
    );
}
