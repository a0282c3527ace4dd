//! Reads Maestro's flows and workspaces. Nothing here does I/O.

mod command;
mod files;
mod problem;
mod selector;
mod text;
pub mod values;

pub use self::{
    command::{
        Argument, Body, Command, Condition, Env, Flow, FlowPlatform, Kind, Launch, Permissions,
        Random, ScrollUntilVisible, Swipe, SwipePath, Switch, Tap,
    },
    files::{Files, picture_file, reference_paths, stem},
    problem::Problem,
    selector::{Relation, Selector},
    text::{Piece, Text},
};
