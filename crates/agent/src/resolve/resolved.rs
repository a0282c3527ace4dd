//! What an action comes to on the screen that shows.

use serde_json::Value;
use tapfleet_driver::Input;

use super::{focus::Field, obstacle::Obstacle};

#[derive(Default)]
pub struct Resolved {
    pub inputs: Vec<Input>,
    /// The element that the target turned out to be.
    pub element: Option<String>,
    /// What the first input is to put the focus in, if that is to be checked.
    pub field: Option<Field>,
    /// What a `read` found.
    pub read: Option<Value>,
    /// If there is one, there are no inputs.
    pub obstacle: Option<Obstacle>,
}

impl From<Input> for Resolved {
    fn from(input: Input) -> Self {
        Self {
            inputs: vec![input],
            ..Self::default()
        }
    }
}

impl From<Obstacle> for Resolved {
    fn from(obstacle: Obstacle) -> Self {
        Self {
            obstacle: Some(obstacle),
            ..Self::default()
        }
    }
}
