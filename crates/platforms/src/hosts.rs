//! The names of the machines that servers run on.

pub fn is_loopback(host: &str) -> bool {
    host == "localhost"
        || host
            .trim_matches(['[', ']'])
            .parse()
            .is_ok_and(|ip: std::net::IpAddr| ip.is_loopback())
}

/// What tells a server's host from others across the fleet, which a loopback address does not.
pub fn host_name(host: &str) -> String {
    if is_loopback(host) {
        gethostname::gethostname().to_string_lossy().into_owned()
    } else {
        host.to_owned()
    }
}
