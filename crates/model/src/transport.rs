//! Sends a request to a model's server, and says whether a failure may pass.

use std::{error::Error, time::Duration};

use chrono::{DateTime, Utc};
use reqwest::{Client, RequestBuilder, Response, header::HeaderMap, redirect};
use serde_json::Value;

use crate::{ModelConfig, remedy};

const MAX_REPLY_BYTES: usize = 8 << 20;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ModelError {
    pub(crate) message: String,
    /// Present if asking again may help.
    pub(crate) retry: Option<Retry>,
    /// The status, if the server refused for a reason that has no known remedy.
    pub(crate) unexplained: Option<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Retry {
    pub asked_wait: Option<Duration>,
    pub was_ever_reached: bool,
}

impl ModelError {
    pub(crate) fn lasting(message: String) -> Self {
        Self {
            message,
            retry: None,
            unexplained: None,
        }
    }

    /// Whether the server gave no answer at all.
    pub(crate) fn is_unreached(&self) -> bool {
        self.retry.is_some_and(|retry| !retry.was_ever_reached)
    }
}

pub fn client(config: &ModelConfig) -> Result<Client, ModelError> {
    let is_local = config.is_local() && config.base_url.starts_with("http:");
    // Loading the system's certificates takes longer than a local model's answer.
    let builder = if is_local {
        Client::builder().no_proxy().tls_certs_only([])
    } else {
        Client::builder()
    };
    builder
        .connect_timeout(Duration::from_secs(5))
        .timeout(config.timeout)
        // A redirect would carry the key's header to wherever it points.
        .redirect(redirect::Policy::none())
        .build()
        .map_err(|error| {
            ModelError::lasting(format!(
                "the model's HTTP client could not be set up: {}",
                causes(&error)
            ))
        })
}

pub async fn send(request: RequestBuilder) -> Result<Value, ModelError> {
    let unreachable = |error: reqwest::Error| match error.is_builder() {
        true => ModelError::lasting(
            "the model's key or base URL cannot be sent over HTTP: check them".to_owned(),
        ),
        false => ModelError {
            message: format!(
                "the model's server did not answer: {}",
                causes(&error.without_url())
            ),
            retry: Some(Retry {
                asked_wait: None,
                was_ever_reached: false,
            }),
            unexplained: None,
        },
    };
    let mut response = request.send().await.map_err(unreachable)?;
    let body = read_bounded(&mut response).await.map_err(unreachable)?;
    judge(response.status().as_u16(), response.headers(), &body)
}

async fn read_bounded(response: &mut Response) -> reqwest::Result<Vec<u8>> {
    let mut body = Vec::new();
    while body.len() < MAX_REPLY_BYTES
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

pub fn judge(status: u16, headers: &HeaderMap, body: &[u8]) -> Result<Value, ModelError> {
    let json: Value = serde_json::from_slice(body).unwrap_or_default();
    // Gemini wraps its errors in a list, and some gateways send theirs with the status 200.
    let error = if json.is_array() {
        &json[0]["error"]
    } else {
        &json["error"]
    };
    let status = match status {
        200..300 if json.is_object() && error.is_null() => return Ok(json),
        200..300 => error["code"]
            .as_u64()
            .and_then(|code| u16::try_from(code).ok())
            .unwrap_or(502),
        failed => failed,
    };
    let said = error["message"]
        .as_str()
        .or(error.as_str())
        .map_or_else(|| String::from_utf8_lossy(body), Into::into);
    let said: String = said.trim().chars().take(500).collect();
    let out_of_credit =
        error["code"] == "insufficient_quota" || error["type"] == "insufficient_quota";
    let mending = remedy::for_words(&said);
    let remedy = mending.or(remedy::for_status(status, &said));
    let transient = match header(headers, "x-should-retry") {
        Some(advice) => advice == "true",
        None => matches!(status, 408 | 409 | 429 | 500..) && !out_of_credit && mending.is_none(),
    };
    let advice = remedy
        .map(|remedy| format!(" ({remedy})"))
        .unwrap_or_default();
    let message = format!("the model's server answered {status}: {said}{advice}");
    let asked_wait = asked_wait(headers, Utc::now()).or_else(|| retry_delay(error));
    Err(ModelError {
        message,
        retry: transient.then_some(Retry {
            asked_wait,
            was_ever_reached: true,
        }),
        unexplained: remedy.is_none().then_some(status),
    })
}

/// Google gives its wait in the error, as in `"retryDelay": "37s"`.
fn retry_delay(error: &Value) -> Option<Duration> {
    let delay = error["details"]
        .as_array()?
        .iter()
        .find_map(|detail| detail["retryDelay"].as_str())?;
    Duration::try_from_secs_f64(delay.strip_suffix('s')?.parse().ok()?).ok()
}

fn asked_wait(headers: &HeaderMap, now: DateTime<Utc>) -> Option<Duration> {
    let seconds = |name: &str, unit: f64| {
        Duration::try_from_secs_f64(header(headers, name)?.parse::<f64>().ok()? * unit).ok()
    };
    let until_date = || {
        (DateTime::parse_from_rfc2822(header(headers, "retry-after")?)
            .ok()?
            .to_utc()
            - now)
            .to_std()
            .ok()
    };
    seconds("retry-after-ms", 0.001)
        .or_else(|| seconds("retry-after", 1.0))
        .or_else(until_date)
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn causes(error: &dyn Error) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(pairs: &[(&'static str, &str)]) -> HeaderMap {
        pairs
            .iter()
            .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
            .collect()
    }

    #[test]
    fn only_what_may_pass_is_tried_again() {
        for (status, body, transient, shown) in [
            (
                429,
                r#"{"error": {"message": "slow down"}}"#,
                true,
                "429: slow down",
            ),
            (
                429,
                r#"{"error": {"message": "no credit", "code": "insufficient_quota"}}"#,
                false,
                "no credit",
            ),
            (
                429,
                r#"[{"error": {"message": "wrapped"}}]"#,
                true,
                "429: wrapped",
            ),
            (502, "<html>Bad gateway</html>", true, "<html>Bad gateway"),
            (
                500,
                r#"{"error": {"message": "image input is not supported"}}"#,
                false,
                "its images to 0",
            ),
            (
                400,
                r#"{"error": {"message": "At most 1 image(s)"}}"#,
                false,
                "At most 1 image(s) (set its images to",
            ),
            (400, r#"{"error": "too long"}"#, false, "400: too long"),
            (
                200,
                r#"{"error": {"code": 402, "message": "pay"}}"#,
                false,
                "402: pay",
            ),
            (200, "garbage", true, "garbage"),
        ] {
            let Err(failure) = judge(status, &HeaderMap::new(), body.as_bytes()) else {
                panic!("{body} passed")
            };
            assert_eq!(failure.retry.is_some(), transient, "{body}");
            assert!(failure.message.contains(shown), "{}", failure.message);
        }
        assert!(
            judge(500, &headers(&[("x-should-retry", "false")]), b"")
                .is_err_and(|failure| failure.retry.is_none())
        );
    }

    #[test]
    fn every_spelling_of_a_wait_is_read() {
        let now = "2027-01-01T00:00:00Z".parse().unwrap();
        let wait = |pairs: &[(&'static str, &str)]| {
            asked_wait(&headers(pairs), now).map(|wait| wait.as_millis())
        };
        assert_eq!(
            wait(&[("retry-after-ms", "250"), ("retry-after", "9")]),
            Some(250)
        );
        assert_eq!(wait(&[("retry-after", "1.5")]), Some(1_500));
        assert_eq!(
            wait(&[("retry-after", "Fri, 01 Jan 2027 00:00:07 GMT")]),
            Some(7_000)
        );
        assert_eq!(wait(&[("retry-after", "-1")]), None);

        let googles = br#"[{"error": {"code": 429, "details": [{"violations": []}, {"retryDelay": "37.5s"}]}}]"#;
        let retry = judge(429, &HeaderMap::new(), googles)
            .unwrap_err()
            .retry
            .unwrap();
        assert_eq!(retry.asked_wait, Some(Duration::from_millis(37_500)));
    }
}
