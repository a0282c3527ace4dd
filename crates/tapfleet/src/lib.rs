//! Runs a whole Tapfleet inside a Rust program: its API, its MCP server and a worker, with your own drivers too.
//!
//! Start at [`Fleet::builder`]. `examples/embed.rs` is a whole program.
//!
//! Later versions keep what these pages show, and may add fields and variants: build structs with `..`, and end
//! patterns with `..` and a `match` with `_`. Hidden items, and traits of crates before their version 1, may change.

#[doc(hidden)]
pub mod cli;
mod commands;
mod daily_file;
mod dev_folder;
mod fleet;
mod logins;
mod output;
mod settings;
mod suite;
mod telemetry;
mod terminal;
mod text_file;

pub use fleet::{Builder, Fleet};
pub use tapfleet_client::{Client, Error as ClientError, Transport};

/// What the REST API takes and gives, for use with [`Client`].
pub mod api {
    pub use tapfleet_protocol::{
        Action, ActionOutcome, ActionResult, Answer, Device, DeviceStatus, ErrorCode, Event,
        EventBody, EventQuery, Page, Problem, Question, QuestionKind, Step, StepIntent, StepResult,
        Target, Task, TaskError, TaskRequest, TaskStatus, Until, Usage, Verdict, WaitQuery,
    };
    pub use uuid::Uuid;
}

/// What it takes to drive a kind of device that Tapfleet does not know.
pub mod driver {
    pub use async_trait::async_trait;
    pub use tapfleet_driver::{Driver, DriverError, Input, Performed};
    pub use tapfleet_protocol::{
        Button, Capability, Chord, Direction, Display, Element, Gesture, Key, Platform, Point,
        Rect, Secret, Size, Stroke, Waypoint, worker::DeviceFacts,
    };
    pub use tapfleet_screen::{BadFrame, Frame, Node, Tree};
}
