//! Runs the JavaScript of Maestro flows as Maestro's engine does, within limits on time and
//! memory, with no files, and with no network but the hosts that a worker allows.

mod engine;
mod error;
mod faker;
mod hosts;
mod http;
mod interpreter;
mod limits;
mod meter;
mod precheck;
mod tokens;

pub use engine::{Engine, Options, Script};
pub use error::ScriptError;
pub use interpreter::Evaluated;
pub use limits::Limits;
pub use precheck::{Unsupported, syntax_error, unsupported};
