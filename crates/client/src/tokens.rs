//! `/v1/tokens`, and signing in.

use reqwest::Method;
use tapfleet_protocol::{
    CreatedToken, Login, LoginProof, NewToken, Page, PendingLogin, SignInLink, TeamPageQuery, Token,
};
use uuid::Uuid;

use crate::{Client, Result, fetch, send};

#[doc(hidden)]
impl Client {
    pub async fn tokens(&self, query: &TeamPageQuery) -> Result<Page<Token>> {
        fetch(self.request(Method::GET, &["v1", "tokens"]).query(query)).await
    }

    pub async fn create_token(&self, token: &NewToken) -> Result<CreatedToken> {
        fetch(self.request(Method::POST, &["v1", "tokens"]).json(token)).await
    }

    /// Its `path` goes after [`Client::url`].
    pub async fn create_sign_in_link(&self) -> Result<SignInLink> {
        fetch(self.request(Method::POST, &["v1", "session", "links"])).await
    }

    pub async fn begin_login(&self) -> Result<PendingLogin> {
        fetch(self.request(Method::POST, &["v1", "login"])).await
    }

    pub async fn finish_login(&self, proof: &LoginProof) -> Result<Login> {
        fetch(
            self.request(Method::POST, &["v1", "login", "finish"])
                .json(proof),
        )
        .await
    }

    pub async fn sign_out(&self) -> Result<()> {
        send(self.request(Method::DELETE, &["v1", "session"]))
            .await
            .map(drop)
    }

    pub async fn revoke_token(&self, id: Uuid) -> Result<()> {
        send(self.request(Method::DELETE, &["v1", "tokens", &id.to_string()]))
            .await
            .map(drop)
    }
}
