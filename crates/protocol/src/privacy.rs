//! What workers and the API say to each other about secrets: where one may go, and what a device may be showing.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use url::Url;
use uuid::Uuid;

use crate::{Secret, is_loopback};

/// Where a secret's owner lets a model type it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SecretUse {
    pub apps: Vec<String>,
    pub sites: Vec<String>,
    pub fields: Vec<String>,
}

/// What must be hidden on a device. The API keeps it for the device's next worker.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Hidden {
    pub values: Vec<HiddenValue>,
    pub exposure: Exposure,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HiddenValue {
    /// A value that is sent again under its id replaces the earlier one.
    pub id: Uuid,
    pub name: String,
    pub value: Secret,
}

/// What a screen may be showing when its tree does not say.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Exposure {
    /// Displays on which a secret was typed or seen, and that have not been read without one since.
    pub secret_on: BTreeSet<u32>,
    /// Displays whose last tree had a password field or a card number.
    pub private_on: BTreeSet<u32>,
    /// Apps that were ever given a secret, or showed one or a card number. The empty name stands for any app.
    pub apps: BTreeSet<String>,
}

/// What a task's worker has learned since it last said.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HiddenUpdate {
    /// The new values, and the whole exposure.
    pub hidden: Hidden,
    /// Text that the task may have had from its own request, and that was meant for a password field.
    pub passwords: Vec<Secret>,
}

/// A web site as a secret names it.
pub struct Site {
    url: Url,
    names_scheme: bool,
    has_subdomains: bool,
}

impl Site {
    /// Reads `[SCHEME://][*.]HOST[:PORT]`.
    pub fn parse(text: &str) -> Option<Self> {
        let (scheme, rest) = text
            .split_once("://")
            .map_or((None, text), |(scheme, rest)| (Some(scheme), rest));
        let host = rest.strip_prefix("*.").unwrap_or(rest);
        let url = Url::parse(&format!("{}://{host}", scheme.unwrap_or("https"))).ok()?;
        let is_origin = url.origin().is_tuple()
            && !host
                .trim_end_matches('/')
                .contains(['/', '\\', '?', '#', '@', '*']);
        is_origin.then_some(Self {
            url,
            names_scheme: scheme.is_some(),
            has_subdomains: host != rest,
        })
    }

    /// Plain HTTP counts only where it is named, or stays on the machine.
    pub fn has(&self, page: &str) -> bool {
        let Ok(page) = Url::parse(page) else {
            return false;
        };
        let (Some(own), Some(host)) = (self.url.host_str(), page.host_str()) else {
            return false;
        };
        let is_local = is_loopback(&self.url);
        (page.scheme() == self.url.scheme()
            || (page.scheme() == "http" && is_local && !self.names_scheme))
            && (host == own || (self.has_subdomains && host.ends_with(&format!(".{own}"))))
            && page.port() == self.url.port()
    }

    /// A page's scheme, host and port, if it has them.
    pub fn origin(page: &str) -> Option<String> {
        Some(Url::parse(page).ok()?.origin())
            .filter(|origin| origin.is_tuple())
            .map(|it| it.ascii_serialization())
    }

    /// Whether two pages have one origin. A file is an origin of its own, and a page without one is like no other.
    pub fn is_shared(first: &str, second: &str) -> bool {
        let (Ok(first), Ok(second)) = (Url::parse(first), Url::parse(second)) else {
            return false;
        };
        match (first.scheme(), second.scheme()) {
            ("file", "file") => first.path() == second.path(),
            _ => first.origin() == second.origin(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_has_its_own_pages_and_no_look_alikes() {
        for (site, page, expected) in [
            ("Shop.example", "https://shop.example/login?next=1", true),
            ("shop.example", "http://shop.example/", false),
            ("shop.example", "https://shop.example:8443/", false),
            ("shop.example", "https://id.shop.example/", false),
            ("*.shop.example", "https://id.shop.example/", true),
            ("*.shop.example", "https://myshop.example/", false),
            ("shop.example", "https://shop.example.evil.test/", false),
            ("shop.example", "https://shop.example@evil.test/", false),
            ("http://intranet:8080/", "http://intranet:8080/a", true),
            ("127.0.0.1:81", "http://127.0.0.1:81/", true),
            ("bücher.example", "https://xn--bcher-kva.example/", true),
        ] {
            assert_eq!(
                Site::parse(site).unwrap().has(page),
                expected,
                "{site} and {page}"
            );
        }
        assert!(
            ["", "*", "shop.example/login", "a b", "file:///etc"]
                .iter()
                .all(|text| Site::parse(text).is_none())
        );
        assert!(Site::is_shared("https://a.test/1", "https://a.test:443/2"));
        assert!(
            !Site::is_shared("about:blank", "about:blank")
                && !Site::is_shared("file:///a", "file:///b")
        );
    }
}
