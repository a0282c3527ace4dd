//! What is on a screen, and how to find things in it. Nothing here does I/O.

mod frame;
mod matching;
mod picture;
mod tree;

use std::sync::Arc;

pub use frame::{BadFrame, Frame};
pub use matching::{Miss, Purpose};
pub use picture::{Encoding, Picture, PictureError};
pub use tree::{Node, Tree};

/// One look at a device.
#[derive(Clone, Debug)]
pub struct Observation {
    pub frame: Arc<Frame>,
    /// The elements, or why the device could not list them.
    pub tree: Result<Arc<Tree>, String>,
}
