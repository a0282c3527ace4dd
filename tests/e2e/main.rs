//! End-to-end tests. Each starts its own Postgres, Redis, API, workers and devices, on loopback and free ports.

// Clippy's allowance for tests does not reach their helpers.
#![allow(clippy::unwrap_used, clippy::print_stderr)]

mod access;
mod agent_tokens;
mod android;
mod apps;
mod audit;
mod batches;
mod claims;
mod cli;
mod console;
mod contract;
mod control;
mod crashes;
mod desktop;
mod desktop_agent;
mod discovery;
mod displays;
mod faults;
mod generated;
mod goals;
mod guard;
mod leases;
mod matching;
mod mcp;
mod operations;
mod outages;
mod phones;
mod plain_http;
mod questions;
mod reach;
mod recovery;
mod released;
mod replay;
mod rest;
mod restores;
mod schedules;
mod scripts;
mod secrets;
mod sessions;
mod stats;
mod support;
mod typing;
mod vision;
mod webhooks;
