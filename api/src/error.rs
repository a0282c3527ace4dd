//! What a request can fail with, and the problem document that it becomes.

use axum::{
    Json,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use tapfleet_batcher::Unanswered;
use tapfleet_protocol::{
    Invalid, Problem,
    worker::{STALE_FENCE, TASK_STOPPING},
};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug)]
pub struct Error {
    status: StatusCode,
    code: &'static str,
    detail: String,
    field: Option<String>,
}

impl Error {
    pub fn new(status: StatusCode, code: &'static str, detail: impl Into<String>) -> Self {
        Self {
            status,
            code,
            detail: detail.into(),
            field: None,
        }
    }

    pub fn not_found(what: impl std::fmt::Display) -> Self {
        Self::new(
            StatusCode::NOT_FOUND,
            "not_found",
            format!("there is no {what}"),
        )
    }

    pub fn conflict(code: &'static str, detail: impl Into<String>) -> Self {
        Self::new(StatusCode::CONFLICT, code, detail)
    }

    pub fn unauthorized(detail: &str) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, "unauthorized", detail)
    }

    pub fn forbidden(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, "forbidden", detail)
    }

    pub fn name_taken(name: &str) -> Self {
        Self::conflict(
            "name_taken",
            format!("the name {name} is in use: choose another"),
        )
    }

    pub fn unavailable(code: &'static str, detail: impl Into<String>) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, code, detail)
    }

    pub fn too_many(code: &'static str, detail: impl Into<String>) -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, code, detail)
    }

    pub fn key_reused(first: String) -> Self {
        let detail =
            format!("this Idempotency-Key made {first} from a different request: use a new key");
        Self::new(
            StatusCode::UNPROCESSABLE_ENTITY,
            "idempotency_key_reused",
            detail,
        )
    }

    pub fn code(&self) -> &'static str {
        self.code
    }

    /// Whether Postgres or the store is down, so that nothing else would work now either.
    pub fn is_outage(&self) -> bool {
        self.code == "unavailable"
    }

    pub fn stale_fence() -> Self {
        Self::conflict(STALE_FENCE, "this fence no longer holds its device")
    }

    pub fn task_stopping() -> Self {
        Self::conflict(TASK_STOPPING, "the task has ended or is being cancelled")
    }

    /// The cause goes to the log, and not to the caller.
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        tracing::error!("{cause}");
        Self::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "internal",
            "the API failed; its log has the cause",
        )
    }

    /// The same for a part of a larger request.
    #[must_use]
    pub fn under(self, path: &str) -> Self {
        let field = self
            .field
            .as_ref()
            .map_or(path.to_owned(), |field| format!("{path}.{field}"));
        let detail = format!(
            "{path}{}{}",
            if self.field.is_some() { "." } else { ": " },
            self.detail
        );
        Self {
            field: Some(field),
            detail,
            ..self
        }
    }

    #[must_use]
    pub fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.detail)
    }
}

impl From<Unanswered> for Error {
    fn from(_: Unanswered) -> Self {
        Self::internal("a batch ended without an answer")
    }
}

impl From<Invalid> for Error {
    fn from(invalid: Invalid) -> Self {
        let code = if invalid.over_limit {
            "limit_exceeded"
        } else {
            "invalid_request"
        };
        let error = Self::new(StatusCode::UNPROCESSABLE_ENTITY, code, invalid.to_string());
        Self {
            field: Some(invalid.field).filter(|field| !field.is_empty()),
            ..error
        }
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        let is_passing = match &error {
            sqlx::Error::Io(_)
            | sqlx::Error::Tls(_)
            | sqlx::Error::PoolTimedOut
            | sqlx::Error::PoolClosed => true,
            // The classes for a broken connection, a demoted primary, a transaction that stood
            // still, a deadlock, a lack of resources, a lock that took too long and a shutdown.
            sqlx::Error::Database(refusal) => refusal.code().is_some_and(|code| {
                ["08", "25006", "25P03", "40", "53", "55P03", "57"]
                    .iter()
                    .any(|class| code.starts_with(class))
            }),
            _ => false,
        };
        if let Some(advice) = crate::db::pooler_advice(&error) {
            return Self::internal(format!("{error}: {advice}"));
        }
        if !is_passing {
            return Self::internal(error);
        }
        tracing::warn!("Postgres is unavailable: {error}");
        Self::unavailable(
            "unavailable",
            "the database is unavailable: try again shortly",
        )
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::internal(format!("stored data cannot be read: {error}"))
    }
}

impl From<object_store::Error> for Error {
    fn from(error: object_store::Error) -> Self {
        tracing::error!("the object store failed: {error}");
        Self::unavailable(
            "unavailable",
            "the object store failed; the API's log has the cause",
        )
    }
}

impl Error {
    pub fn problem(&self) -> Problem {
        Problem {
            title: self
                .status
                .canonical_reason()
                .unwrap_or_default()
                .to_owned(),
            status: self.status.as_u16(),
            detail: self.detail.clone(),
            code: self.code.to_owned(),
            field: self.field.clone(),
        }
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let mut response = (
            self.status,
            [(header::CONTENT_TYPE, "application/problem+json")],
            Json(self.problem()),
        )
            .into_response();
        let advice = match self.status {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
                Some((header::RETRY_AFTER, "1"))
            }
            _ => None,
        };
        response
            .headers_mut()
            .extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        // Behind a load balancer, the next connection may reach a replica that is better off.
        if self.is_outage() {
            response
                .headers_mut()
                .insert(header::CONNECTION, HeaderValue::from_static("close"));
        }
        response
    }
}
