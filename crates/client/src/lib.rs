//! A typed client of Tapfleet's REST API.

mod apps;
mod batches;
mod devices;
mod error;
mod experience;
mod mcp;
mod recordings;
mod secrets;
mod store;
mod tasks;
mod teams;
mod tokens;
mod worker;

use std::time::Duration;

pub use devices::Screenshot;
pub use error::Error;
use eventsource_stream::Eventsource;
use futures::{Stream, StreamExt};
use reqwest::{Method, RequestBuilder, Response};
use serde::de::DeserializeOwned;
pub use store::StoreClient;
use tapfleet_protocol::{Page, is_loopback, is_plain_over_network};
use url::Url;
pub use worker::WorkerClient;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
/// Streams carry a keep-alive every few seconds, so one that is silent for this long is dead.
const STREAM_SILENCE: Duration = Duration::from_secs(20);

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    base: Url,
    token: String,
}

/// How an API on another host is reached.
#[derive(Clone, Debug, Default)]
pub struct Transport {
    /// In PEM, the private authority that has signed the API's certificate.
    pub authority: Vec<u8>,
    /// Lets the token cross a network unencrypted.
    pub allows_plain_http: bool,
}

impl Client {
    /// An `http://` URL must be on loopback.
    pub fn new(url: &str, token: &str) -> Result<Self> {
        Self::trusting(url, token, &[])
    }

    /// For an API whose certificate is signed by a private authority, which is given in PEM.
    pub fn trusting(url: &str, token: &str, authority: &[u8]) -> Result<Self> {
        Self::over(
            url,
            token,
            &Transport {
                authority: authority.to_vec(),
                allows_plain_http: false,
            },
        )
    }

    pub fn over(url: &str, token: &str, transport: &Transport) -> Result<Self> {
        let trusted = reqwest::Certificate::from_pem_bundle(&transport.authority);
        let trusted = trusted
            .map_err(|_| Error::Setup("the authority's certificate is not in PEM".to_owned()))?;
        let base = Url::parse(url)
            .ok()
            .filter(|base| matches!(base.scheme(), "http" | "https"));
        let base = base.ok_or_else(|| {
            Error::Setup(format!(
                "{url:?} is not a URL such as http://127.0.0.1:60008"
            ))
        })?;
        if is_plain_over_network(&base) && !transport.allows_plain_http {
            return Err(Error::Setup(format!(
                "{} would get the token unencrypted: use https://, or set allow_plain_http on a network that you trust",
                base.origin().ascii_serialization()
            )));
        }
        if !token.trim().bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::Setup(
                "the token has characters that no token has: copy it again".to_owned(),
            ));
        }
        let mut http = reqwest::Client::builder()
            .connect_timeout(Duration::from_secs(5))
            .redirect(reqwest::redirect::Policy::none());
        if base.scheme() == "http" || !trusted.is_empty() {
            // Loading the system's certificates takes longer than most requests.
            http = http.tls_certs_only(trusted);
        }
        if is_loopback(&base) {
            http = http.no_proxy();
        }
        Ok(Self {
            http: http
                .build()
                .map_err(|error| Error::Setup(error.to_string()))?,
            base,
            token: token.trim().to_owned(),
        })
    }

    pub fn url(&self) -> &str {
        self.base.as_str().trim_end_matches('/')
    }

    fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        self.unbounded_request(method, path)
            .timeout(REQUEST_TIMEOUT)
    }

    fn unbounded_request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        self.http.request(method, url).bearer_auth(&self.token)
    }
}

/// The items of every page of a list. `page` is given each cursor in turn.
pub async fn all_pages<T>(
    mut page: impl AsyncFnMut(Option<String>) -> Result<Page<T>>,
) -> Result<Vec<T>> {
    let mut all = page(None).await?;
    while all.next_cursor.is_some() {
        let next = page(all.next_cursor).await?;
        all.items.extend(next.items);
        all.next_cursor = next.next_cursor;
    }
    Ok(all.items)
}

async fn send(request: RequestBuilder) -> Result<Response> {
    let response = request.send().await.map_err(Error::unreachable)?;
    if response.status().is_success() {
        Ok(response)
    } else {
        Err(Error::from_response(response).await)
    }
}

async fn bytes_of(response: Response) -> Result<bytes::Bytes> {
    response.bytes().await.map_err(Error::unreachable)
}

async fn fetch<T: DeserializeOwned>(request: RequestBuilder) -> Result<T> {
    let body = bytes_of(send(request).await?).await?;
    serde_json::from_slice(&body).map_err(|error| Error::Unreadable(error.to_string()))
}

async fn fetch_text(request: RequestBuilder) -> Result<String> {
    Ok(String::from_utf8_lossy(&bytes_of(send(request).await?).await?).into_owned())
}

fn keyed(request: RequestBuilder, idempotency_key: Option<&str>) -> RequestBuilder {
    idempotency_key.into_iter().fold(request, |request, key| {
        request.header("idempotency-key", key)
    })
}

/// The data of each server-sent event, until the stream ends, breaks or falls silent.
async fn listen(
    request: RequestBuilder,
) -> Result<impl Stream<Item = String> + Send + Unpin + use<>> {
    let silent = |_| Error::Unreachable("the API did not open the stream".to_owned());
    let chunks = tokio::time::timeout(STREAM_SILENCE, send(request))
        .await
        .map_err(silent)??
        .bytes_stream();
    let chunks = futures::stream::unfold(Box::pin(chunks), |mut chunks| async {
        Some((
            tokio::time::timeout(STREAM_SILENCE, chunks.next())
                .await
                .ok()??,
            chunks,
        ))
    });
    Ok(Box::pin(chunks.eventsource().scan((), |(), event| {
        std::future::ready(event.ok().map(|event| event.data))
    })))
}
