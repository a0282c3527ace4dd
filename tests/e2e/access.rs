//! Tokens and roles.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Fleet, Puppet, Reply, until};

#[tokio::test]
async fn every_route_in_the_document_holds_to_its_role() {
    let fleet = Fleet::start().await;
    let mut tokens = Vec::new();
    for role in ["viewer", "operator", "admin", "worker"] {
        tokens.push((role, fleet.token(&format!("a-{role}"), role).await));
    }
    let rank = |role: &str| {
        ["viewer", "operator", "admin"]
            .iter()
            .position(|known| *known == role)
    };
    let (document, mut open) = (fleet.get("/openapi.json").await.json, Vec::new());
    for (template, operations) in document["paths"].as_object().unwrap() {
        let path = template
            .replace("{id}", &uuid::Uuid::nil().to_string())
            .replace("{name}", "none");
        for (method, operation) in operations.as_object().unwrap() {
            let request = || fleet.anonymous(method.to_uppercase().parse().unwrap(), &path);
            let Some(needed) = operation["security"][0]["token"][0].as_str() else {
                let status = Reply::to(request()).await.status;
                assert!(!matches!(status, 401 | 403), "{path}");
                open.push(template.as_str());
                continue;
            };
            assert_eq!(
                Reply::to(request()).await.problem(),
                (401, "unauthorized"),
                "{method} {path}"
            );
            assert_eq!(
                Reply::to(request().bearer_auth("wrong")).await.status,
                401,
                "{method} {path}"
            );
            for (role, token) in &tokens {
                let status = request()
                    .bearer_auth(token)
                    .send()
                    .await
                    .unwrap()
                    .status()
                    .as_u16();
                assert_eq!(
                    matches!(status, 401 | 403),
                    rank(role) < rank(needed),
                    "{role}: {method} {path}: {status}"
                );
            }
        }
    }
    assert_eq!(
        open,
        [
            "/healthz",
            "/readyz",
            "/v1/login",
            "/v1/login",
            "/v1/login/finish"
        ]
    );
    assert_eq!(
        fleet
            .post("/worker/v1/heartbeat", json!({"fences": []}))
            .await
            .problem(),
        (403, "forbidden")
    );
    assert_eq!(
        fleet
            .as_token(&tokens[3].1, Method::POST, "/mcp", json!({}))
            .await
            .problem(),
        (403, "forbidden")
    );
}

#[tokio::test]
async fn a_token_is_stored_hashed_named_in_the_record_and_dead_once_revoked() {
    let fleet = Fleet::start().await;
    let created = fleet
        .post("/v1/tokens", json!({"name": "ci", "role": "operator"}))
        .await
        .json;
    let secret = created["token"].as_str().unwrap();
    let submit = || {
        Reply::to(
            fleet
                .anonymous(Method::POST, "/v1/tasks")
                .bearer_auth(secret)
                .json(&json!({"goal": "x"})),
        )
    };
    let id = submit().await.json["id"].as_str().unwrap().parse().unwrap();
    fleet.cancel(id).await;
    let actors: Vec<Value> = fleet
        .events(id)
        .await
        .iter()
        .map(|event| event["actor"].clone())
        .collect();
    assert_eq!(actors, ["ci", "admin"]);
    assert_eq!(
        fleet
            .post("/v1/tokens", json!({"name": "ci", "role": "admin"}))
            .await
            .problem(),
        (409, "name_taken")
    );

    let revoke = fleet.request(
        Method::DELETE,
        &format!("/v1/tokens/{}", created["id"].as_str().unwrap()),
    );
    assert_eq!(Reply::to(revoke).await.status, 204);
    assert_eq!(submit().await.problem(), (401, "unauthorized"));

    let mut db = fleet.database().await;
    let stored = sqlx::query_scalar(
        "select t::text || encode(hash, 'escape') from tokens t where name = 'ci'",
    );
    let stored: String = stored.fetch_one(&mut db).await.unwrap();
    assert!(!stored.contains(secret));
    fleet.get("/v1/audit").await;
    let audit = sqlx::query_scalar(
        "select actor || ' ' || type from audit where subject = 'ci' order by seq",
    );
    let audit: Vec<String> = audit.fetch_all(&mut db).await.unwrap();
    assert_eq!(audit, ["admin token.created", "admin token.revoked"]);
    assert!(
        sqlx::query("update events set actor = 'nobody'")
            .execute(&mut db)
            .await
            .is_err()
    );
}

#[tokio::test]
async fn a_token_over_its_rate_is_told_to_wait_and_others_are_not() {
    let fleet = Fleet::with(&[("TAPFLEET_LIMITS_REQUESTS_PER_S", "3")]).await;
    let greedy = fleet.token("greedy", "viewer").await;
    let list = async || {
        Reply::to(
            fleet
                .anonymous(Method::GET, "/v1/tasks")
                .bearer_auth(&greedy),
        )
        .await
    };
    let refused = until("a refusal", async || {
        Some(list().await).filter(|reply| reply.status != 200)
    })
    .await;
    assert_eq!(refused.problem(), (429, "rate_limited"));
    assert_eq!(refused.headers["retry-after"], "1");
    assert_eq!(fleet.get("/v1/tasks").await.status, 200);
}

#[tokio::test]
async fn a_device_has_one_owner_and_one_name() {
    let fleet = Fleet::start().await;
    let (owner, sibling) = (Puppet::new(&fleet), Puppet::new(&fleet));
    let stranger = Puppet::with_token(&fleet, &fleet.token("strangers", "worker").await);
    let attach = async |puppet: &Puppet, name: &str| {
        let attached = puppet
            .attach_hardware(name, json!({}), json!({"hardware_id": "one"}))
            .await;
        attached.map_err(|error| error.code().unwrap().to_owned())
    };
    assert_eq!(attach(&owner, "desk").await, Ok(()));
    assert_eq!(attach(&sibling, "desk").await.unwrap_err(), "device_in_use");
    assert_eq!(
        attach(&sibling, "alias").await.unwrap_err(),
        "device_in_use"
    );
    assert_eq!(fleet.get("/v1/devices/alias").await.status, 404);

    fleet.submit_idle(json!({})).await;
    let fence = owner.take("desk").await.fence;
    for other in [&sibling, &stranger] {
        assert_eq!(
            other.intend(fence, 1).await.unwrap_err().code(),
            Some("stale_fence")
        );
        assert_eq!(
            other.release(fence, "succeeded").await.unwrap_err().code(),
            Some("stale_fence")
        );
    }

    owner.api.leave().await.unwrap();
    assert_eq!(attach(&stranger, "desk").await.unwrap_err(), "name_taken");
    // A worker that only sees the phone as offline must not keep it from one that can use it.
    owner
        .report_unreached("desk", "it is offline")
        .await
        .unwrap();
    assert_eq!(attach(&sibling, "desk").await, Ok(()));
    assert_eq!(
        owner
            .report_unreached("desk", "it is offline")
            .await
            .unwrap_err()
            .code(),
        Some("device_in_use")
    );
}
