//! `/v1/secrets`.

use reqwest::Method;
use tapfleet_protocol::{NewSecret, Page, PageQuery, SecretInfo};

use crate::{Client, Result, fetch, send};

#[doc(hidden)]
impl Client {
    pub async fn secrets(&self, query: &PageQuery) -> Result<Page<SecretInfo>> {
        fetch(self.request(Method::GET, &["v1", "secrets"]).query(query)).await
    }

    pub async fn store_secret(&self, name: &str, secret: &NewSecret) -> Result<()> {
        send(
            self.request(Method::PUT, &["v1", "secrets", name])
                .json(secret),
        )
        .await
        .map(drop)
    }

    pub async fn delete_secret(&self, name: &str) -> Result<()> {
        send(self.request(Method::DELETE, &["v1", "secrets", name]))
            .await
            .map(drop)
    }
}
