//! Where the API listens, and whether it speaks TLS there.

use std::{
    net::{Ipv4Addr, SocketAddr, ToSocketAddrs},
    path::PathBuf,
};

use anyhow::{bail, ensure};
use serde::Deserialize;
use tapfleet_api::Tls;

use super::{common::USUAL_PORT, layers::Settings, names::keys_of};

pub fn keys() -> Vec<String> {
    [keys_of::<Listening>(), keys_of::<TlsFiles>()].concat()
}

/// Apart from the others, so that it is not read where a flag takes its place.
#[derive(Deserialize)]
struct Listening {
    listen: Option<Address>,
}

#[derive(Deserialize)]
struct TlsFiles {
    tls_cert: Option<PathBuf>,
    tls_key: Option<PathBuf>,
}

impl Settings {
    pub fn listen(&self) -> anyhow::Result<SocketAddr> {
        let usual = (Ipv4Addr::LOCALHOST, USUAL_PORT).into();
        Ok(self.chosen_listen()?.unwrap_or(usual))
    }

    pub fn chosen_listen(&self) -> anyhow::Result<Option<SocketAddr>> {
        Ok(self.read::<Listening>()?.listen.map(|address| address.0))
    }

    /// Refuses an address at which tokens would arrive unencrypted from other hosts.
    pub fn check_listen(&self, address: SocketAddr) -> anyhow::Result<()> {
        ensure!(
            address.ip().to_canonical().is_loopback()
                || self.read::<TlsFiles>()?.tls_cert.is_some()
                || self.common.allows_plain_http(),
            "{address} is beyond loopback, and tokens would reach it unencrypted: set tls_cert and tls_key for `tapfleet api`, \
             or set allow_plain_http on a network that you trust"
        );
        Ok(())
    }

    pub fn tls(&self) -> anyhow::Result<Option<Tls>> {
        let files: TlsFiles = self.read()?;
        match (files.tls_cert, files.tls_key) {
            (Some(chain), Some(key)) => Tls::from_files(&chain, &key).map(Some),
            (None, None) => Ok(None),
            _ => bail!("tls_cert and tls_key go together: set both, or neither"),
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Address(SocketAddr);

impl TryFrom<String> for Address {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        parse_listen(&text).map(Self)
    }
}

/// Reads `HOST:PORT`, or a bare port on loopback.
pub fn parse_listen(text: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = text.parse::<u16>() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let address = text.to_socket_addrs().ok().and_then(|mut all| all.next());
    address.ok_or_else(|| format!("must be like 127.0.0.1:{USUAL_PORT}, not {text:?}"))
}
