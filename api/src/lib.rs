//! Tapfleet's control plane. Replicas keep no state of their own, so any number can run.
//!
//! Each layer imports only those below it:
//!
//! | Layer | Job |
//! |---|---|
//! | `replica`, `background` | start the server and the sweeps |
//! | `http`, `mcp` | check the caller's role, unpack a request, and call a service |
//! | `service` | what users and workers ask for |
//! | `dispatch` | match tasks to devices, and take them back from workers that are gone |
//! | `transitions` | every change of a task's status |
//! | `journal` | every write to a task's events |
//!
//! The other modules are parts that the layers share.

mod audit;
mod background;
mod bus;
mod caller;
mod capacity;
mod config;
mod credentials;
mod db;
mod destinations;
mod dispatch;
mod error;
mod http;
mod journal;
mod json_stats;
mod locks;
mod mcp;
mod metrics;
mod oidc;
mod replica;
mod restore;
mod scope;
mod service;
mod state;
mod store;
mod sync;
mod transitions;
mod vault;

pub use config::{Config, Retention};
pub use credentials::generate_secret;
pub use http::{openapi::document as openapi, serve::Tls};
pub use oidc::Oidc;
pub use restore::{Doubt, Findings, Keep, Restore};
pub use state::Api;
pub use store::Location;
