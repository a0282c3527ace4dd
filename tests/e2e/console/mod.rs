//! The console, as a person uses it in Chromium.

mod authoring;
mod control;
mod fleet;
mod mishaps;
mod recordings;
mod settings;
mod signing_in;
mod tasks;
