//! Extractors that enforce the limits and refuse bad input with a problem that names the field.

use std::sync::Arc;

use axum::{
    extract::{FromRequest, FromRequestParts, Request},
    http::{HeaderMap, request::Parts},
};
use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tapfleet_protocol::{Invalid, Reading, decode};
use utoipa::{IntoParams, ToSchema};

use super::{
    account::Account,
    body::{parse, read_at_most, too_large},
    json_body::{self, Kind},
};
use crate::{
    Api,
    error::{Error, Result},
};

/// Room for a PNG of a large screen.
const WORKER_BODY_BYTES: usize = 64 << 20;
const OPEN_BODY_BYTES: usize = 16 << 10;

pub type State = axum::extract::State<Arc<Api>>;
/// A user's JSON body, checked against its schema.
pub struct Body<T>(pub T);
/// The same for a batch, which may be larger.
pub struct LargeBody<T>(pub T);
/// The same for a route that needs no token, and so has nobody to charge.
pub struct OpenBody<T>(pub T);
/// A worker's JSON body.
pub struct WorkerBody<T>(pub T);
/// A worker's upload.
pub struct Upload(pub Bytes);
pub struct Query<T>(pub T);
pub struct Path<T>(pub T);

impl<T: ToSchema + DeserializeOwned + Send + 'static> FromRequest<Arc<Api>> for Body<T> {
    type Rejection = Error;

    async fn from_request(request: Request, api: &Arc<Api>) -> Result<Self> {
        decoded(request, api, Kind::Ordinary).await.map(Self)
    }
}

impl<T: ToSchema + DeserializeOwned + Send + 'static> FromRequest<Arc<Api>> for LargeBody<T> {
    type Rejection = Error;

    async fn from_request(request: Request, api: &Arc<Api>) -> Result<Self> {
        decoded(request, api, Kind::Batch).await.map(Self)
    }
}

async fn decoded<T: ToSchema + DeserializeOwned + Send + 'static>(
    request: Request,
    api: &Api,
    kind: Kind,
) -> Result<T> {
    let account = Account::of(request.extensions())?;
    json_body::read(api, &account, request.into_body(), kind, |json| {
        Ok(decode(json, Reading::Strict)?)
    })
    .await
}

impl<T: ToSchema + DeserializeOwned> FromRequest<Arc<Api>> for OpenBody<T> {
    type Rejection = Error;

    async fn from_request(request: Request, _: &Arc<Api>) -> Result<Self> {
        let over = || {
            too_large(Invalid::new(
                "",
                format!("must be at most {OPEN_BODY_BYTES} bytes"),
            ))
        };
        let body = read_at_most(request.into_body(), OPEN_BODY_BYTES).await?;
        Ok(Self(decode(
            parse(&body.ok_or_else(over)?)?,
            Reading::Strict,
        )?))
    }
}

impl<T: DeserializeOwned> FromRequest<Arc<Api>> for WorkerBody<T> {
    type Rejection = Error;

    async fn from_request(request: Request, api: &Arc<Api>) -> Result<Self> {
        let value = without_nul(parse(&Upload::from_request(request, api).await?.0)?);
        Ok(Self(
            serde_json::from_value(value).map_err(|error| Invalid::new("", error.to_string()))?,
        ))
    }
}

impl FromRequest<Arc<Api>> for Upload {
    type Rejection = Error;

    async fn from_request(request: Request, _: &Arc<Api>) -> Result<Self> {
        let over = || {
            too_large(Invalid::new(
                "",
                format!("a worker may send at most {WORKER_BODY_BYTES} bytes at once"),
            ))
        };
        read_at_most(request.into_body(), WORKER_BODY_BYTES)
            .await?
            .ok_or_else(over)
            .map(Self)
    }
}

impl<T: IntoParams + DeserializeOwned> FromRequestParts<Arc<Api>> for Query<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &Arc<Api>) -> Result<Self> {
        let query = parts.uri.query().unwrap_or_default();
        let pairs: Vec<(String, String)> = serde_urlencoded::from_str(query).unwrap_or_default();
        pairs
            .iter()
            .try_for_each(|(name, value)| check_parameter::<T>(name, value))?;
        let parsed = serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(
            form_urlencoded::parse(query.as_bytes()),
        ));
        Ok(Self(parsed.map_err(|error| {
            Invalid::new(
                error.path().to_string().trim_matches('.'),
                error.inner().to_string(),
            )
        })?))
    }
}

impl<T: DeserializeOwned + Send> FromRequestParts<Arc<Api>> for Path<T> {
    type Rejection = Error;

    /// Nothing has a malformed id, or a name with NUL in it.
    async fn from_request_parts(parts: &mut Parts, api: &Arc<Api>) -> Result<Self> {
        let path = axum::extract::Path::from_request_parts(parts, api)
            .await
            .ok()
            .filter(|_| !parts.uri.path().contains("%00"));
        path.map(|path| Self(path.0)).ok_or_else(|| {
            Error::not_found(format!("{}: check the id or the name", parts.uri.path()))
        })
    }
}

/// Chooses the error for a bad body: what is out of scope gets 404, whatever was sent to it. With a
/// good body `in_scope` does not run, since the service checks.
pub async fn not_found_first<T>(
    in_scope: impl Future<Output = Result<()>>,
    body: Result<T>,
) -> Result<T> {
    if body.is_err() {
        in_scope.await?;
    }
    body
}

/// The standard puts the key in quotes, and most clients do not.
pub fn idempotency_key(headers: &HeaderMap) -> Result<Option<&str>> {
    let Some(key) = headers.get("idempotency-key") else {
        return Ok(None);
    };
    let key = key
        .to_str()
        .ok()
        .map(|key| key.trim_matches('"'))
        .filter(|key| (1..=255).contains(&key.len()));
    Ok(Some(key.ok_or_else(|| {
        Invalid::new("Idempotency-Key", "must be 1 to 255 ASCII characters")
    })?))
}

/// Holds a parameter to the range that the OpenAPI document gives it.
fn check_parameter<T: IntoParams>(name: &str, value: &str) -> std::result::Result<(), Invalid> {
    if value.contains('\0') {
        return Err(Invalid::new(name, "must not contain the NUL character"));
    }
    let schema = json!(
        T::into_params(|| None)
            .into_iter()
            .find(|parameter| parameter.name == name)
            .map(|found| found.schema)
    );
    if schema["format"] == "date-time" && chrono::DateTime::parse_from_rfc3339(value).is_err() {
        return Err(Invalid::new(
            name,
            "must be a time such as 2030-01-31T09:00:00Z",
        ));
    }
    let number = value.parse::<f64>().ok();
    match (
        number,
        schema["minimum"].as_f64(),
        schema["maximum"].as_f64(),
    ) {
        (Some(number), Some(least), _) if number < least => {
            Err(Invalid::new(name, format!("must be at least {least}")))
        }
        (Some(number), _, Some(most)) if number > most => {
            Err(Invalid::new(name, format!("must be at most {most}")))
        }
        _ => Ok(()),
    }
}

/// Screens and models can produce NUL, which Postgres cannot store. A worker's event must not be
/// lost for it.
fn without_nul(value: Value) -> Value {
    let mend = |text: String| {
        if text.contains('\0') {
            text.replace('\0', "\u{fffd}")
        } else {
            text
        }
    };
    match value {
        Value::String(text) => mend(text).into(),
        Value::Array(items) => items.into_iter().map(without_nul).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .map(|(key, value)| (mend(key), without_nul(value)))
            .collect(),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_reads_as_a_number_has_no_range() {
        use tapfleet_protocol::AuditQuery;

        for text in ["1234e567", "-1e999", "inf", "Infinity", "nan"] {
            assert_eq!(check_parameter::<AuditQuery>("subject", text), Ok(()));
        }
        assert!(check_parameter::<AuditQuery>("limit", "0").is_err());
    }

    #[test]
    fn nul_is_replaced_wherever_it_stands() {
        assert_eq!(
            without_nul(json!({"\0": ["a\0", 1]})),
            json!({"\u{fffd}": ["a\u{fffd}", 1]})
        );
    }
}
