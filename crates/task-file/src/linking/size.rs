//! How much other files may add to a task. Files that include each other twice double it at each level.

use serde::Serialize;
use serde_json::Value;
use tapfleet_protocol::{Action, Step};

const MOST_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, Default)]
pub struct Size {
    steps: usize,
    /// Counted by themselves, since one takes far more memory than its text.
    rows: usize,
    bytes: usize,
}

impl Size {
    pub fn of_steps(steps: &[Step]) -> Self {
        let rows = |step: &Step| match &step.action {
            Action::ForEach { items, .. } => items.as_ref().map_or(0, Vec::len),
            _ => 0,
        };
        Self {
            steps: Step::all_in(steps).count(),
            rows: Step::all_in(steps).map(rows).sum(),
            bytes: json_bytes(steps),
        }
    }

    pub fn of_rows(rows: &[Value]) -> Self {
        Self {
            steps: 0,
            rows: rows.len(),
            bytes: json_bytes(rows),
        }
    }

    pub fn of_text(text: &str) -> Self {
        Self {
            bytes: text.len(),
            ..Self::default()
        }
    }

    pub fn add(&mut self, more: Self) {
        self.steps = self.steps.saturating_add(more.steps);
        self.rows = self.rows.saturating_add(more.rows);
        self.bytes = self.bytes.saturating_add(more.bytes);
    }

    /// As in "over 100 steps". Rows have the same limit as steps.
    pub fn excess(self, most_steps: usize) -> Option<String> {
        if self.steps > most_steps {
            Some(format!("over {most_steps} steps"))
        } else if self.rows > most_steps {
            Some(format!("over {most_steps} rows"))
        } else {
            (self.bytes > MOST_BYTES).then(|| format!("over {} MB", MOST_BYTES >> 20))
        }
    }
}

fn json_bytes(value: &(impl Serialize + ?Sized)) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}
