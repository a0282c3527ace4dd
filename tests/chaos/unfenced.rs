//! Stands between a worker and the API, and takes fencing out: every fence still holds, and no write is refused.

use axum::{
    Router,
    body::Bytes,
    extract::State,
    http::{HeaderMap, Method, StatusCode, Uri},
};
use serde_json::{Value, json};

use crate::waiting::serve;

/// Gives the URL for the worker.
pub async fn in_front_of(api: String) -> String {
    let http = reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .build()
        .unwrap();
    serve(Router::new().fallback(pass_on).with_state((http, api))).await
}

async fn pass_on(
    State((http, api)): State<(reqwest::Client, String)>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Result<(StatusCode, String), StatusCode> {
    if uri.path().ends_with("/commands") {
        return Err(StatusCode::NOT_FOUND);
    }
    let request = http
        .request(method, format!("{api}{uri}"))
        .headers(headers)
        .body(body.clone());
    let reply = request.send().await.map_err(|_| StatusCode::BAD_GATEWAY)?;
    let (status, mut answer) = (
        reply.status(),
        reply.json::<Value>().await.unwrap_or_default(),
    );
    if status.is_success() && uri.path().ends_with("/heartbeat") {
        for fence in serde_json::from_slice::<Value>(&body).unwrap()["fences"]
            .as_array()
            .unwrap()
        {
            let job = json!({"task": uuid::Uuid::nil(), "fence": fence});
            let lease =
                json!({"device": "", "job": job, "claimed": true, "stop": false, "paused": false});
            answer["leases"].as_array_mut().unwrap().push(lease);
        }
    }
    if answer["code"] == "stale_fence" && uri.path().ends_with("/events") {
        return Ok((StatusCode::OK, Value::Null.to_string()));
    }
    Ok((status, answer.to_string()))
}
