//! Why a call failed, and whether to try it again.

use reqwest::Response;
use tapfleet_batcher::Unanswered;
use tapfleet_protocol::Problem;

#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The API answered with a problem.
    #[error("{}", .0.detail)]
    Refused(Problem),
    #[error("{0}")]
    Unreachable(String),
    #[error(
        "the API's reply cannot be read ({0}): check that the URL is a Tapfleet's, and not a newer one's"
    )]
    Unreadable(String),
    #[error("{0}")]
    Setup(String),
}

impl From<Unanswered> for Error {
    fn from(_: Unanswered) -> Self {
        Self::Unreadable("it has fewer answers than there were calls".to_owned())
    }
}

impl Error {
    /// Whether the same call may succeed a little later.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Refused(problem) => matches!(problem.status, 408 | 429 | 500..),
            Self::Unreachable(_) => true,
            Self::Unreadable(_) | Self::Setup(_) => false,
        }
    }

    /// The `code` of the API's problem.
    pub fn code(&self) -> Option<&str> {
        if let Self::Refused(problem) = self {
            Some(&problem.code)
        } else {
            None
        }
    }

    /// A proxy in front of the API answers in its own way.
    pub(crate) async fn from_response(response: Response) -> Self {
        let (status, url) = (response.status(), response.url().clone());
        Self::Refused(response.json().await.unwrap_or_else(|_| Problem {
            title: status.to_string(),
            status: status.as_u16(),
            detail: format!("{url} answered {status}, and not as Tapfleet does"),
            code: "unexpected_reply".to_owned(),
            field: None,
        }))
    }

    /// Not a `From`, which would make the version of reqwest a part of this crate's interface.
    pub(crate) fn unreachable(error: reqwest::Error) -> Self {
        let origin = error
            .url()
            .map(|url| format!(" at {}", url.origin().ascii_serialization()))
            .unwrap_or_default();
        let cause = std::iter::successors(Some(&error as &dyn std::error::Error), |&error| {
            error.source()
        })
        .last();
        Self::Unreachable(format!(
            "the API{origin} cannot be reached: {}",
            cause.map(ToString::to_string).unwrap_or_default()
        ))
    }
}
