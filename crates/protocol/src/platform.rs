//! The system that a device runs.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// New values may be added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Platform {
    Android,
    Ios,
    Linux,
    Macos,
    Windows,
}
