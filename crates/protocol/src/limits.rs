//! The sizes past which a request is refused.

use crate::Invalid;

/// Each field is the setting `limits.<field>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub body_bytes: usize,
    /// With its `image` fields, or of a batch.
    pub large_body_bytes: usize,
    pub app_bytes: usize,
    pub goal_chars: usize,
    pub steps: usize,
    pub batch_tasks: usize,
    /// Of all of a batch's tasks, each with its row.
    pub batch_bytes: usize,
    pub labels: usize,
    pub json_depth: usize,
    /// For each token.
    pub queued_tasks: usize,
    /// For each token, on each API replica.
    pub requests_per_s: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            body_bytes: 1 << 20,
            large_body_bytes: 16 << 20,
            app_bytes: 1 << 30,
            goal_chars: 16_000,
            steps: 1_000,
            batch_tasks: 10_000,
            batch_bytes: 64 << 20,
            labels: 64,
            json_depth: 64,
            queued_tasks: 100_000,
            requests_per_s: 1_000,
        }
    }
}

impl Limits {
    /// The refusal for going past `limits.<setting>`, whose value is `most`.
    pub fn exceeded(field: &str, setting: &str, most: usize, unit: &str) -> Invalid {
        let message = format!(
            "over the limit of {most} {unit}: send less, or raise the API's limits.{setting}"
        );
        Invalid {
            over_limit: true,
            ..Invalid::new(field, message)
        }
    }
}
