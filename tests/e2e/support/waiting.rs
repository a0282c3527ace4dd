//! Waiting for what a test has set off, and serving what it needs.

use std::time::Duration;

/// Only a bug takes this long.
const PATIENCE: Duration = Duration::from_secs(90);

pub async fn in_time<T>(what: &str, work: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, work)
        .await
        .unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}

/// Waits for a state that nothing announces.
pub async fn until<T>(what: &str, look: impl AsyncFnMut() -> Option<T>) -> T {
    poll(look)
        .await
        .unwrap_or_else(|| panic!("gave up waiting for {what}"))
}

pub async fn poll<T>(mut look: impl AsyncFnMut() -> Option<T>) -> Option<T> {
    let looking = async {
        loop {
            match look().await {
                Some(found) => return found,
                None => tokio::time::sleep(Duration::from_millis(25)).await,
            }
        }
    };
    tokio::time::timeout(PATIENCE, looking).await.ok()
}

/// Serves on a free port of loopback until the test ends, and gives the URL.
pub async fn serve(router: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, router).await });
    url
}
