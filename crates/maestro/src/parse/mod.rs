//! From the text of one file to its commands.

mod commands;
mod device;
pub mod flow;
pub mod forms;
mod gestures;
pub mod reader;
mod selectors;
