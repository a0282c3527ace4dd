//! The client of an OpenID Connect provider: the authorization code flow, with PKCE.
//!
//! It keeps nothing between the two halves of a sign-in. The nonce is derived from the verifier, which the user's own
//! program holds, so any replica can finish what another has begun.

use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use jsonwebtoken::{DecodingKey, Validation, jwk::Jwk};
use reqwest::RequestBuilder;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use tapfleet_protocol::{PendingLogin, Secret};
use tokio::sync::Mutex;
use url::Url;

const TIMEOUT: Duration = Duration::from_secs(10);
const METADATA_LIFE: Duration = Duration::from_secs(60);

pub struct Oidc {
    pub issuer: Url,
    pub client_id: String,
    pub client_secret: Option<Secret>,
    pub scopes: Vec<String>,
    pub groups_claim: String,
    /// The console's address, to which the provider sends the browser back.
    pub redirect_uri: Url,
    pub session: Duration,
}

pub struct Provider {
    pub settings: Oidc,
    http: reqwest::Client,
    metadata: Mutex<Option<(Instant, Metadata)>>,
}

pub struct Person {
    /// The issuer and the subject, which never change.
    pub id: String,
    /// Unless the provider says that it is not theirs.
    pub email: Option<String>,
    pub groups: Vec<String>,
}

#[derive(Clone, Deserialize)]
struct Metadata {
    issuer: String,
    authorization_endpoint: String,
    token_endpoint: String,
    jwks_uri: String,
    userinfo_endpoint: Option<String>,
}

#[derive(Deserialize)]
struct Tokens {
    id_token: String,
    access_token: String,
}

type Claims = Map<String, Value>;

impl Provider {
    pub fn new(settings: Oidc, authority: Option<&[u8]>) -> anyhow::Result<Self> {
        let trusted = reqwest::Certificate::from_pem_bundle(authority.unwrap_or_default())?;
        let http = reqwest::Client::builder()
            .timeout(TIMEOUT)
            .redirect(reqwest::redirect::Policy::none())
            .tls_certs_merge(trusted);
        let http = match tapfleet_protocol::is_loopback(&settings.issuer) {
            true => http.no_proxy(),
            false => http,
        };
        Ok(Self {
            settings,
            http: http.build()?,
            metadata: Mutex::default(),
        })
    }

    pub async fn begin(&self) -> anyhow::Result<PendingLogin> {
        let mut url = Url::parse(&self.metadata().await?.authorization_endpoint)?;
        let verifier = hex::encode(rand::random::<[u8; 32]>());
        let state = derived("state", &verifier);
        url.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("client_id", &self.settings.client_id),
            ("redirect_uri", self.settings.redirect_uri.as_str()),
            ("scope", &self.settings.scopes.join(" ")),
            ("state", &state),
            ("nonce", &derived("nonce", &verifier)),
            ("code_challenge", &derived("", &verifier)),
            ("code_challenge_method", "S256"),
        ]);
        Ok(PendingLogin {
            url: url.into(),
            state,
            verifier,
        })
    }

    pub async fn finish(&self, code: &str, verifier: &str) -> anyhow::Result<Person> {
        let metadata = self.metadata().await?;
        let tokens: Tokens = fetch(self.token_request(&metadata, code, verifier)?).await?;
        let keys: Value = fetch(self.http.get(metadata.jwks_uri)).await?;
        let expected = Expected {
            issuer: &metadata.issuer,
            client: &self.settings.client_id,
            nonce: &derived("nonce", verifier),
        };
        let mut claims =
            verify(&tokens.id_token, &keys, expected).context("its ID token is not valid")?;

        // By the standard, the claims that scopes ask for may be only there.
        let groups_claim = &self.settings.groups_claim;
        let is_whole = claims.contains_key("email") && claims.contains_key(groups_claim);
        if let Some(url) = metadata.userinfo_endpoint.filter(|_| !is_whole) {
            let more: Claims = fetch(self.http.get(url).bearer_auth(tokens.access_token)).await?;
            ensure!(
                more.get("sub") == claims.get("sub"),
                "its user info is about someone else"
            );
            claims.extend(more);
        }
        person(&metadata.issuer, &claims, groups_claim)
    }

    /// Anyone can begin a sign-in, and that must not flood the provider.
    async fn metadata(&self) -> anyhow::Result<Metadata> {
        let known = tokio::time::timeout(TIMEOUT, self.metadata.lock()).await;
        let mut known = known.context("it does not answer")?;
        if let Some((read_at, metadata)) = &*known
            && read_at.elapsed() < METADATA_LIFE
        {
            return Ok(metadata.clone());
        }

        let issuer = self.settings.issuer.as_str().trim_end_matches('/');
        let metadata: Metadata = fetch(
            self.http
                .get(format!("{issuer}/.well-known/openid-configuration")),
        )
        .await?;
        let own = &metadata.issuer;
        ensure!(
            own.trim_end_matches('/') == issuer,
            "it calls itself {own}: set oidc_issuer to that"
        );
        *known = Some((Instant::now(), metadata.clone()));
        Ok(metadata)
    }

    fn token_request(
        &self,
        metadata: &Metadata,
        code: &str,
        verifier: &str,
    ) -> anyhow::Result<RequestBuilder> {
        let Oidc {
            client_id,
            client_secret,
            redirect_uri,
            ..
        } = &self.settings;
        let mut form = vec![
            ("grant_type", "authorization_code"),
            ("code", code),
            ("code_verifier", verifier),
            ("redirect_uri", redirect_uri.as_str()),
        ];
        let mut request = self.http.post(&metadata.token_endpoint);
        let encoded =
            |text: &str| String::from_iter(form_urlencoded::byte_serialize(text.as_bytes()));
        // Okta refuses a client that names itself in both places.
        match client_secret {
            Some(secret) => {
                request = request.basic_auth(encoded(client_id), Some(encoded(&secret.0)))
            }
            None => form.push(("client_id", client_id)),
        }
        Ok(request
            .header("content-type", "application/x-www-form-urlencoded")
            .body(serde_urlencoded::to_string(form)?))
    }
}

fn derived(purpose: &str, verifier: &str) -> String {
    URL_SAFE_NO_PAD.encode(Sha256::digest(format!("{purpose}{verifier}")))
}

async fn fetch<T: DeserializeOwned>(request: RequestBuilder) -> anyhow::Result<T> {
    let reply = request.send().await?;
    let (status, path) = (reply.status(), reply.url().path().to_owned());
    if !status.is_success() {
        let said: Value = reply.json().await.unwrap_or_default();
        bail!(
            "{path} answered {status} {:.100}",
            said["error"].as_str().unwrap_or_default()
        );
    }
    Ok(reply.json().await?)
}

#[derive(Clone, Copy)]
struct Expected<'a> {
    issuer: &'a str,
    client: &'a str,
    nonce: &'a str,
}

fn verify(id_token: &str, keys: &Value, expected: Expected<'_>) -> anyhow::Result<Claims> {
    let header = jsonwebtoken::decode_header(id_token)?;
    // A set may also hold keys of kinds that the library cannot read.
    let is_named = |key: &&Value| {
        key["use"] != "enc" && header.kid.as_ref().is_none_or(|id| key["kid"] == *id)
    };
    let key = keys["keys"].as_array().into_iter().flatten().find(is_named);
    let key = Jwk::deserialize(key.context("the provider does not list its key")?)?;

    let mut rules = Validation::new(header.alg);
    rules.set_issuer(&[expected.issuer]);
    rules.set_audience(&[expected.client]);
    rules.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
    let claims: Claims =
        jsonwebtoken::decode(id_token, &DecodingKey::from_jwk(&key)?, &rules)?.claims;
    ensure!(
        claims.get("nonce").is_some_and(|it| it == expected.nonce),
        "it is of another sign-in"
    );
    Ok(claims)
}

fn person(issuer: &str, claims: &Claims, groups_claim: &str) -> anyhow::Result<Person> {
    let text = |name: &str| claims.get(name).and_then(Value::as_str);
    let is_disowned = claims
        .get("email_verified")
        .is_some_and(|it| it == false || it == "false");
    // Entra ID does that for over 200 groups, and to take it for none would revoke the person's tokens.
    let is_elsewhere = claims
        .get("_claim_names")
        .is_some_and(|it| it.get(groups_claim).is_some());
    ensure!(
        !is_elsewhere,
        "it left the groups out, as too many: have it send only those that are assigned to this application"
    );
    let groups = match claims.get(groups_claim) {
        Some(Value::Array(groups)) => groups.as_slice(),
        Some(only) => std::slice::from_ref(only),
        None => &[],
    };
    Ok(Person {
        id: format!("{issuer} {}", text("sub").context("it names no subject")?),
        email: text("email")
            .filter(|_| !is_disowned)
            .map(str::to_lowercase),
        groups: groups
            .iter()
            .filter_map(Value::as_str)
            .map(str::to_owned)
            .collect(),
    })
}

#[cfg(test)]
mod tests {
    use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
    use serde_json::json;

    use super::*;

    fn signed(key: &Ed25519KeyPair, algorithm: &str, changes: Value) -> String {
        let mut claims = json!({"iss": "https://id.example", "aud": "fleet", "sub": "7", "nonce": "once", "exp": 99_999_999_999_u64});
        claims
            .as_object_mut()
            .unwrap()
            .extend(changes.as_object().unwrap().clone());
        let parts = [json!({"alg": algorithm, "kid": "k"}), claims];
        let text = parts
            .map(|part| URL_SAFE_NO_PAD.encode(part.to_string()))
            .join(".");
        format!(
            "{text}.{}",
            URL_SAFE_NO_PAD.encode(key.sign(text.as_bytes()))
        )
    }

    #[test]
    fn an_id_token_must_be_the_providers_for_this_client_and_this_sign_in() {
        let [own, other] =
            [1, 2].map(|seed| Ed25519KeyPair::from_seed_unchecked(&[seed; 32]).unwrap());
        let public = URL_SAFE_NO_PAD.encode(own.public_key());
        let keys = json!({"keys": [{"kty": "unheard of"}, {"kid": "k", "kty": "OKP", "crv": "Ed25519", "x": public}]});
        let expected = Expected {
            issuer: "https://id.example",
            client: "fleet",
            nonce: "once",
        };
        let passes = |token: String| verify(&token, &keys, expected).is_ok();

        assert!(passes(signed(&own, "EdDSA", json!({}))));
        assert!(!passes(signed(&other, "EdDSA", json!({}))));
        for algorithm in ["none", "HS256"] {
            assert!(!passes(signed(&own, algorithm, json!({}))), "{algorithm}");
        }
        for wrong in [
            json!({"iss": "https://other.example"}),
            json!({"aud": "other"}),
            json!({"nonce": "again"}),
            json!({"exp": 1}),
        ] {
            assert!(!passes(signed(&own, "EdDSA", wrong.clone())), "{wrong}");
        }
    }
}
