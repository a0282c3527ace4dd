//! Puts a worker's artifacts straight into the object store, by URLs that the API has signed.

use std::{sync::OnceLock, time::Duration};

use bytes::Bytes;
use tapfleet_protocol::{is_loopback, is_plain_over_network};
use url::Url;

use crate::{Client, Error, Result, Transport};

#[doc(hidden)]
pub struct StoreClient {
    transport: Transport,
    is_beside_api: bool,
    /// Made on first use, since loading the system's certificates takes a while.
    http: OnceLock<Result<reqwest::Client>>,
}

impl StoreClient {
    pub fn new(api: &Client, transport: Transport) -> Self {
        Self {
            transport,
            is_beside_api: is_loopback(&api.base),
            http: OnceLock::new(),
        }
    }

    pub async fn put(&self, url: &str, bytes: Bytes) -> Result<()> {
        let refuse = |why: &str| Err(Error::Setup(why.to_owned()));
        let url = Url::parse(url).map_err(|error| Error::Unreadable(error.to_string()))?;
        if is_loopback(&url) && !self.is_beside_api {
            return refuse("the store is on the API's own machine");
        }
        if is_plain_over_network(&url) && !self.transport.allows_plain_http {
            return refuse("the store has no TLS");
        }

        let http = self
            .http
            .get_or_init(|| self.connect(&url))
            .as_ref()
            .map_err(Clone::clone)?;
        let reply = http.put(url).body(bytes).send().await;
        let stored = reply.and_then(reqwest::Response::error_for_status);
        // The URL is a credential.
        stored
            .map(drop)
            .map_err(|error| Error::Unreachable(error.without_url().to_string()))
    }

    fn connect(&self, store: &Url) -> Result<reqwest::Client> {
        let setup = |error: reqwest::Error| Error::Setup(error.to_string());
        let trusted = reqwest::Certificate::from_pem_bundle(&self.transport.authority);
        let http = reqwest::Client::builder()
            .connect_timeout(Duration::from_secs(2))
            .timeout(Duration::from_secs(10))
            .redirect(reqwest::redirect::Policy::none())
            .tls_certs_merge(trusted.map_err(setup)?);
        let http = if is_loopback(store) {
            http.no_proxy()
        } else {
            http
        };
        http.build().map_err(setup)
    }
}
