//! What a fleet is to have, beyond its settings.

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr},
    path::PathBuf,
    sync::Arc,
};

use tapfleet_driver::Driver;
use tokio_util::sync::CancellationToken;

use super::{discover::Discover, sims::Phones};
use crate::settings::Bindings;

pub struct Plan {
    pub data_dir: PathBuf,
    pub listen: Option<SocketAddr>,
    /// The URLs of a Postgres and a Redis that are running already.
    pub servers: Option<(String, String)>,
    pub bindings: Bindings,
    pub drivers: Vec<(String, Arc<dyn Driver>)>,
    pub discover: Discover,
    pub has_desktop: bool,
    pub sims: Vec<Phones>,
    /// Whether client commands find it without being told its folder.
    pub is_announced: bool,
    pub stop: CancellationToken,
}

impl Plan {
    pub const ANY_PORT: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

    pub fn new(data_dir: PathBuf, bindings: Bindings) -> Self {
        Self {
            data_dir,
            listen: None,
            servers: None,
            bindings,
            drivers: Vec::new(),
            discover: Discover::default(),
            has_desktop: false,
            sims: Vec::new(),
            is_announced: false,
            stop: CancellationToken::new(),
        }
    }
}
