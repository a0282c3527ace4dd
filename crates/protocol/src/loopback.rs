//! Which URLs stay on this machine.

use url::{Host, Url};

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        Some(Host::Domain(name)) => name == "localhost",
        None => false,
    }
}

/// Whether what is sent to it crosses a network unencrypted.
pub fn is_plain_over_network(url: &Url) -> bool {
    url.scheme() == "http" && !is_loopback(url)
}
