//! `/v1/tokens`, and signing in to the console with one.

use reqwest::Method;
use tapfleet_protocol::{CreatedToken, NewToken, Page, PageQuery, SignInLink, Token};
use uuid::Uuid;

use crate::{Client, Result, fetch, send};

#[doc(hidden)]
impl Client {
    pub async fn tokens(&self, query: &PageQuery) -> Result<Page<Token>> {
        fetch(self.request(Method::GET, &["v1", "tokens"]).query(query)).await
    }

    pub async fn create_token(&self, token: &NewToken) -> Result<CreatedToken> {
        fetch(self.request(Method::POST, &["v1", "tokens"]).json(token)).await
    }

    /// Its `path` goes after [`Client::url`].
    pub async fn create_sign_in_link(&self) -> Result<SignInLink> {
        fetch(self.request(Method::POST, &["v1", "session", "links"])).await
    }

    pub async fn revoke_token(&self, id: Uuid) -> Result<()> {
        send(self.request(Method::DELETE, &["v1", "tokens", &id.to_string()]))
            .await
            .map(drop)
    }
}
