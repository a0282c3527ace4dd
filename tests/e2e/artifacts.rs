//! Downloads of artifacts, whole and in ranges.

use reqwest::Method;
use serde_json::json;

use crate::support::{Fleet, Puppet, Reply};

#[tokio::test]
async fn a_large_artifact_comes_whole_or_in_the_range_that_is_asked_for() {
    let fleet = Fleet::start().await;
    let task = fleet.submit_idle(json!({})).await;
    let puppet = Puppet::new(&fleet);
    puppet.attach("desk", json!({})).await;
    let fence = puppet.take("desk").await.fence;

    let file: Vec<u8> = (0..250_000_u32).flat_map(u32::to_be_bytes).collect();
    for (name, bytes) in [("large.zip", file.clone()), ("empty", Vec::new())] {
        puppet.api.upload(fence, name, bytes.into()).await.unwrap();
    }
    let path = format!("/v1/tasks/{task}/artifacts/large.zip");
    let get = |range: &str| Reply::to(fleet.request(Method::GET, &path).header("range", range));

    let whole = fleet.get(&path).await;
    assert_eq!(whole.status, 200);
    assert_eq!(whole.headers["accept-ranges"], "bytes");
    assert_eq!(whole.headers["content-length"], "1000000");
    assert_eq!(whole.headers["content-type"], "application/zip");
    assert!(whole.bytes == file);

    let part = get("bytes=1001-700000").await;
    assert_eq!(part.status, 206);
    assert_eq!(part.headers["content-range"], "bytes 1001-700000/1000000");
    assert!(part.bytes == file[1_001..=700_000]);

    let past_the_end = get("bytes=1000000-").await;
    assert_eq!(past_the_end.problem(), (416, "range_not_satisfiable"));
    assert_eq!(past_the_end.headers["content-range"], "bytes */1000000");

    let empty = fleet
        .get(&format!("/v1/tasks/{task}/artifacts/empty"))
        .await;
    assert_eq!((empty.status, empty.bytes.len()), (200, 0));
}
