//! The console's cookie and its links, without a browser.

use reqwest::{Method, RequestBuilder};
use serde_json::json;

use crate::support::{Fleet, Listener, Reply, assert_contains};

async fn sign_in(fleet: &Fleet, secret: &str) -> Reply {
    Reply::to(
        fleet
            .anonymous(Method::POST, "/v1/session")
            .bearer_auth(secret),
    )
    .await
}

fn with_cookie(fleet: &Fleet, signed_in: &Reply, method: Method, path: &str) -> RequestBuilder {
    let cookie = signed_in.headers["set-cookie"]
        .to_str()
        .unwrap()
        .split(';')
        .next()
        .unwrap();
    fleet
        .anonymous(method, path)
        .header("cookie", format!("other=1; {cookie}"))
}

async fn link_code(fleet: &Fleet) -> String {
    let printed = fleet.home.finish(fleet.command(&["console"])).await.stdout;
    printed
        .trim()
        .strip_prefix(&format!("{}/#/sign-in/", fleet.url))
        .unwrap()
        .to_owned()
}

#[tokio::test]
async fn a_link_signs_in_once_and_is_no_token_and_no_cookie() {
    let fleet = Fleet::start().await;
    let code = link_code(&fleet).await;
    assert_eq!(
        fleet
            .as_token(&code, Method::GET, "/v1/tasks", json!({}))
            .await
            .status,
        401
    );
    let as_cookie = format!("tapfleet_{}={code}", fleet.url.rsplit(':').next().unwrap());
    assert_eq!(
        Reply::to(
            fleet
                .anonymous(Method::GET, "/v1/tasks")
                .header("cookie", as_cookie)
        )
        .await
        .status,
        401
    );
    let (first, second) = tokio::join!(sign_in(&fleet, &code), sign_in(&fleet, &code));
    assert_eq!(
        (
            first.status.min(second.status),
            first.status.max(second.status)
        ),
        (204, 401)
    );

    let signed_in = if first.status == 204 { first } else { second };
    assert_eq!(
        Reply::to(with_cookie(&fleet, &signed_in, Method::GET, "/v1/session"))
            .await
            .json["name"],
        "admin"
    );
    let another = with_cookie(&fleet, &signed_in, Method::POST, "/v1/session/links")
        .header("tapfleet-console", "1");
    assert_eq!(Reply::to(another).await.status, 401);

    let late = link_code(&fleet).await;
    fleet.sql("update sessions set expires_at = now()").await;
    assert_eq!(sign_in(&fleet, &late).await.status, 401);
    assert_eq!(
        Reply::to(with_cookie(&fleet, &signed_in, Method::GET, "/v1/session"))
            .await
            .status,
        401
    );
}

#[tokio::test]
async fn the_cookie_is_for_the_consoles_own_requests_and_its_streams_end_with_it() {
    let fleet = Fleet::start().await;
    let token = fleet.token("clerk", "operator").await;
    let over_tls = fleet
        .anonymous(Method::POST, "/v1/session")
        .bearer_auth(&token)
        .header("origin", "https://fleet.test");
    let signed_in = Reply::to(over_tls).await;
    let cookie = signed_in.headers["set-cookie"].to_str().unwrap();
    assert_contains(cookie, "HttpOnly; SameSite=Strict; Secure");
    assert!(!cookie.contains(&token));

    let submit =
        || with_cookie(&fleet, &signed_in, Method::POST, "/v1/tasks").json(&json!({"goal": "x"}));
    let list = || with_cookie(&fleet, &signed_in, Method::GET, "/v1/tasks");
    for foreign in [
        submit(),
        list().header("sec-fetch-site", "same-site"),
        list().header("sec-fetch-site", "cross-site"),
    ] {
        assert_eq!(Reply::to(foreign).await.problem(), (403, "cross_site"));
    }
    assert_eq!(
        Reply::to(list()).await.headers["cross-origin-resource-policy"],
        "same-origin"
    );
    assert_eq!(
        Reply::to(with_cookie(&fleet, &signed_in, Method::GET, "/v1/tokens"))
            .await
            .problem(),
        (403, "forbidden")
    );

    let mut stream = Listener::to(with_cookie(
        &fleet,
        &signed_in,
        Method::GET,
        "/v1/events/stream",
    ))
    .await;
    assert_eq!(
        Reply::to(submit().header("tapfleet-console", "1"))
            .await
            .status,
        201
    );
    assert_eq!(stream.next().await.unwrap()["actor"], "clerk");
    Reply::to(
        with_cookie(&fleet, &signed_in, Method::DELETE, "/v1/session")
            .header("tapfleet-console", "1"),
    )
    .await;
    assert_eq!(
        (stream.next().await, Reply::to(list()).await.status),
        (None, 401)
    );
    assert_eq!(sign_in(&fleet, &token).await.status, 204);
}

#[tokio::test]
async fn a_first_token_that_gets_a_new_secret_loses_its_sessions() {
    let mut fleet = Fleet::start().await;
    let signed_in = sign_in(&fleet, &link_code(&fleet).await).await;
    fleet
        .restart_api_with("TAPFLEET_ADMIN_TOKEN", "another-admin-token-of-some-length")
        .await;
    assert_eq!(
        Reply::to(with_cookie(&fleet, &signed_in, Method::GET, "/v1/tasks"))
            .await
            .status,
        401
    );
}
