//! Where a webhook may lead: to public addresses, and to the private networks that the settings
//! allow.
//!
//! The rule sits in the resolver, so the addresses that pass it are the very ones that are
//! connected to.

use std::{
    net::{IpAddr, SocketAddr},
    sync::{Arc, LazyLock},
};

use ipnet::IpNet;
use reqwest::{
    Certificate, RequestBuilder,
    dns::{Addrs, Name, Resolve, Resolving},
};
use url::{Host, Url};

/// IANA's special-purpose ranges that are not reachable globally, and all of IPv6 outside 2000::/3.
static PRIVATE: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 \
     192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3 \
     ::/3 4000::/2 8000::/1 2001::/23 2001:db8::/32 2002::/16 3fff::/20"
        .split(' ')
        .flat_map(str::parse)
        .collect()
});

pub struct Destinations {
    rule: Rule,
    http: reqwest::Client,
}

#[derive(Clone)]
struct Rule {
    allowed: Arc<[IpNet]>,
}

impl Destinations {
    pub fn new(allowed: &[IpNet], authority: Option<&[u8]>) -> reqwest::Result<Self> {
        let rule = Rule {
            allowed: allowed.into(),
        };
        let http = reqwest::Client::builder()
            .user_agent(concat!("tapfleet/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            // A proxy would resolve the name itself.
            .no_proxy()
            .dns_resolver(rule.clone())
            .tls_certs_merge(Certificate::from_pem_bundle(authority.unwrap_or_default())?);
        Ok(Self {
            rule,
            http: http.build()?,
        })
    }

    /// As far as the URL alone tells. An address in it never reaches the resolver.
    pub fn check(&self, url: &str) -> Result<Url, String> {
        let url = Url::parse(url)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("must be like https://hooks.example.com/tapfleet")?;
        match url.host() {
            Some(Host::Ipv4(address)) => self.rule.filter(vec![address.into()]).map(|_| url),
            Some(Host::Ipv6(address)) => self.rule.filter(vec![address.into()]).map(|_| url),
            _ => Ok(url),
        }
    }

    pub fn post(&self, url: &str) -> Result<RequestBuilder, String> {
        Ok(self.http.post(self.check(url)?))
    }
}

impl Rule {
    fn filter(&self, answers: Vec<IpAddr>) -> Result<Vec<IpAddr>, String> {
        let is_in = |networks: &[IpNet], address: &IpAddr| {
            networks
                .iter()
                .any(|net| net.contains(&address.to_canonical()))
        };
        let (passed, refused): (Vec<_>, Vec<_>) = answers
            .into_iter()
            .partition(|address| !is_in(&PRIVATE, address) || is_in(&self.allowed, address));
        match refused.first().filter(|_| passed.is_empty()) {
            Some(address) => Err(format!(
                "leads to the private address {address}: allow it in the API's webhook_networks"
            )),
            None => Ok(passed),
        }
    }
}

impl Resolve for Rule {
    fn resolve(&self, name: Name) -> Resolving {
        let rule = self.clone();
        Box::pin(async move {
            let answers = tokio::net::lookup_host((name.as_str(), 0))
                .await?
                .map(|answer| answer.ip())
                .collect();
            Ok(Box::new(
                rule.filter(answers)?
                    .into_iter()
                    .map(|address| SocketAddr::new(address, 0)),
            ) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filtered(allowed: &[&str], answers: &str) -> Result<String, String> {
        let rule = Rule {
            allowed: allowed
                .iter()
                .map(|network| network.parse().unwrap())
                .collect(),
        };
        let passed = rule.filter(
            answers
                .split(' ')
                .map(|answer| answer.parse().unwrap())
                .collect(),
        )?;
        Ok(passed
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(" "))
    }

    #[test]
    fn only_public_answers_and_allowed_networks_pass() {
        assert_eq!(PRIVATE.len(), 21);
        let private = "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.1.1 172.31.0.1 192.168.1.1 224.0.0.1 255.255.255.255 \
                       :: ::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: fd00::1 fe80::1 ff02::1";
        assert!(
            filtered(&[], private)
                .unwrap_err()
                .contains("webhook_networks")
        );
        assert_eq!(
            filtered(&[], &format!("{private} 172.32.0.1 2600::1")).unwrap(),
            "172.32.0.1 2600::1"
        );
        assert_eq!(filtered(&["10.1.0.0/16"], private).unwrap(), "10.1.2.3");
    }

    #[test]
    fn an_address_in_the_url_is_held_to_the_rule_however_it_is_written() {
        let destinations = Destinations::new(&[], None).unwrap();
        for url in [
            "http://127.1/",
            "http://2130706433/",
            "http://0x7f.0.0.1/",
            "http://[::ffff:7f00:1]/",
            "file:///a",
        ] {
            assert!(destinations.check(url).is_err(), "{url}");
        }
        assert!(destinations.check("https://hooks.example.com/a").is_ok());
    }
}
