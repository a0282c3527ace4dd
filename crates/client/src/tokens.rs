//! `/v1/tokens`.

use reqwest::Method;
use tapfleet_protocol::{CreatedToken, NewToken, Page, PageQuery, Token};
use uuid::Uuid;

use crate::{Client, Result, fetch, send};

impl Client {
    pub async fn tokens(&self, query: &PageQuery) -> Result<Page<Token>> {
        fetch(self.request(Method::GET, &["v1", "tokens"]).query(query)).await
    }

    pub async fn create_token(&self, token: &NewToken) -> Result<CreatedToken> {
        fetch(self.request(Method::POST, &["v1", "tokens"]).json(token)).await
    }

    pub async fn revoke_token(&self, id: Uuid) -> Result<()> {
        send(self.request(Method::DELETE, &["v1", "tokens", &id.to_string()])).await.map(drop)
    }
}
