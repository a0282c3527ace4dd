use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::Router;
use axum::extract::Path;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{AppendHeaders, Redirect};
use axum::routing::{any, get};
use tapfleet_javascript::Limits;

use crate::{engine, engine_with, error, value};

/// Gives the server's host and port, and a count of the requests to `/echo`.
async fn server() -> (String, Arc<AtomicUsize>) {
    let count = Arc::new(AtomicUsize::new(0));
    let counted = count.clone();
    let echo = move |method: Method, headers: HeaderMap, body: String| async move {
        counted.fetch_add(1, Ordering::SeqCst);
        let key = headers.get("x-key").map_or("", |key| key.to_str().unwrap());
        (
            StatusCode::CREATED,
            AppendHeaders([("X-Tag", "a"), ("X-Tag", "b")]),
            format!("{method} {key} {body}"),
        )
    };
    let routes =
        Router::new()
            .route("/echo", any(echo))
            .route(
                "/to/{host}",
                get(|Path(host): Path<String>| async move {
                    Redirect::to(&format!("http://{host}/echo"))
                }),
            )
            .route("/large", get(|| async { "x".repeat(9 << 20) }))
            .route("/never", get(std::future::pending::<()>));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let host = listener.local_addr().unwrap().to_string();
    tokio::spawn(async { axum::serve(listener, routes).await });
    (host, count)
}

#[tokio::test]
async fn requests_and_replies_have_maestros_form() {
    let (host, _) = server().await;
    let engine = engine_with(&[&host], Limits::default());
    for (call, expected) in [
        ("get(url + '/echo').body", "GET  "),
        (
            "post(url + '/echo', {body: 'é', headers: {'X-Key': 7}}).body",
            "POST 7 é",
        ),
        ("put(url + '/echo', {body: ''}).status", "201"),
        ("delete(url + '/echo').headers['x-tag']", "a,b"),
        (
            "request(url + '/echo', {method: 'PATCH', body: 'b'}).body",
            "PATCH  b",
        ),
        ("get(url + '/missing').ok", "false"),
        ("get(url + '/to/' + url.slice(7)).ok", "true"),
    ] {
        assert_eq!(
            value(
                &engine,
                &format!("const url = 'http://{host}'; http.{call}")
            )
            .await,
            expected
        );
    }
    let message = error(&engine, &format!("http.get('http://{host}/large')")).await;
    assert!(
        message.contains("the reply is longer than the limit of 8 MB"),
        "{message}"
    );
}

#[tokio::test]
async fn only_allowed_hosts_get_requests() {
    let (allowed, _) = server().await;
    let (other, requests) = server().await;
    let limited = engine_with(&[&allowed], Limits::default());
    for (engine, url) in [
        (&engine(), format!("http://{other}/echo")),
        (&limited, format!("http://{other}/echo")),
        (&limited, format!("http://{allowed}/to/{other}")),
    ] {
        let message = error(engine, &format!("http.get('{url}')")).await;
        assert!(
            message.contains(&format!("{other}: add it to the worker's `script_hosts`")),
            "{message}"
        );
    }
    assert_eq!(requests.load(Ordering::SeqCst), 0);
}

#[tokio::test]
async fn waiting_for_a_reply_is_not_computing() {
    let (host, _) = server().await;
    let limits = Limits {
        computing: Duration::from_millis(500),
        request: Duration::from_secs(1),
        ..Limits::default()
    };
    let text = format!("try {{ http.get('http://{host}/never?key=1') }} catch (e) {{ e.message }}");
    assert_eq!(
        value(&engine_with(&[&host], limits), &text).await,
        "the request to 127.0.0.1 failed: no whole reply came within 1 s"
    );
}
