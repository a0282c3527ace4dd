//! The console, as a person uses it in Chromium.

mod accessibility;
mod authoring;
mod control;
mod drafts;
mod editor;
mod failures;
mod fleet;
mod identity_provider;
mod mishaps;
mod recordings;
mod reserving;
mod settings;
mod signing_in;
mod suites;
mod tasks;
mod teams;
