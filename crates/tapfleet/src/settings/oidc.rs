//! The settings of signing in through an identity provider.

use std::time::Duration;

use anyhow::{Context, ensure};
use serde::Deserialize;
use tapfleet_api::Oidc;
use tapfleet_protocol::{Secret, is_plain_over_network};
use url::Url;

use super::{
    layers::Settings,
    names::keys_of,
    values::{List, Number},
};

pub fn keys() -> Vec<String> {
    keys_of::<Keys>()
}

#[derive(Deserialize)]
struct Keys {
    oidc_issuer: Option<WebAddress>,
    oidc_client_id: Option<String>,
    oidc_client_secret: Option<String>,
    oidc_scopes: List,
    oidc_groups_claim: Option<String>,
    oidc_session_hours: Number<u64, 1, 720>,
    public_url: Option<WebAddress>,
}

impl Settings {
    pub(super) fn oidc(&self) -> anyhow::Result<Option<Oidc>> {
        let set: Keys = self.read()?;
        let Some(WebAddress(issuer)) = set.oidc_issuer else {
            ensure!(
                set.oidc_client_id.is_none(),
                "oidc_client_id is set: set oidc_issuer too"
            );
            return Ok(None);
        };
        ensure!(
            !is_plain_over_network(&issuer) || self.common.allows_plain_http(),
            "oidc_issuer would get the client's secret unencrypted: use https://"
        );

        let mut scopes = ["openid", "email", "profile"].map(str::to_owned).to_vec();
        let more = set
            .oidc_scopes
            .0
            .iter()
            .flat_map(|it| it.split_whitespace());
        scopes.extend(Vec::from_iter(
            more.map(str::to_owned).filter(|it| !scopes.contains(it)),
        ));
        let WebAddress(redirect_uri) = set.public_url.context(
            "oidc_issuer is set: set public_url to the address at which people open the console",
        )?;
        Ok(Some(Oidc {
            issuer,
            client_id: set
                .oidc_client_id
                .context("oidc_issuer is set: set oidc_client_id too")?,
            client_secret: set.oidc_client_secret.map(Secret),
            scopes,
            groups_claim: set.oidc_groups_claim.unwrap_or_else(|| "groups".to_owned()),
            redirect_uri,
            session: Duration::from_secs(set.oidc_session_hours.or(12) * 3_600),
        }))
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct WebAddress(Url);

impl TryFrom<String> for WebAddress {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = Url::parse(&text)
            .ok()
            .filter(|it| matches!(it.scheme(), "http" | "https"));
        url.map(Self).ok_or("must be like https://example.com")
    }
}
