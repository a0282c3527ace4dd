//! Reads Maestro's flows and workspaces. Nothing here does I/O.

mod command;
mod config;
mod files;
mod glob;
mod loader;
mod parse;
mod plan;
mod problem;
mod recognize;
mod selector;
mod suite;
mod support;
#[cfg(test)]
mod tests;
mod text;
pub mod values;

pub use self::{
    command::{
        Argument, Body, Command, Condition, Env, Flow, FlowPlatform, Kind, Launch, Permissions,
        Random, ScrollUntilVisible, Swipe, SwipePath, Switch, Tap,
    },
    config::Config,
    files::{Files, picture_file, reference_paths, stem},
    plan::{Plan, PlannedFlow, plan},
    problem::Problem,
    recognize::{is_config, is_flow, is_settings},
    selector::{Relation, Selector},
    suite::Suite,
    text::{Piece, Text},
};
