//! The hosts that scripts may send requests to.

use reqwest::Url;

#[derive(Clone)]
pub(crate) struct AllowedHosts(Vec<String>);

impl AllowedHosts {
    pub(crate) fn new(entries: &[String]) -> Self {
        Self(
            entries
                .iter()
                .map(|entry| entry.trim().to_ascii_lowercase())
                .collect(),
        )
    }

    pub(crate) fn check(&self, url: &Url) -> Result<(), String> {
        let ("http" | "https", Some(host), Some(port)) =
            (url.scheme(), url.host_str(), url.port_or_known_default())
        else {
            return Err(format!(
                "scripts can only use http and https, and not {}:",
                url.scheme()
            ));
        };
        let with_port = format!("{host}:{port}");
        let allows = |entry: &String| {
            [host, &with_port]
                .into_iter()
                .any(|name| match entry.strip_prefix('*') {
                    Some(suffix) => {
                        suffix.starts_with('.') && url.domain().is_some() && name.ends_with(suffix)
                    }
                    None => name == entry,
                })
        };
        if self.0.iter().any(allows) {
            return Ok(());
        }
        let name = if url.port().is_some() {
            &with_port
        } else {
            host
        };
        Err(format!(
            "scripts may not send requests to {name}: add it to the worker's `script_hosts` setting"
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_allows_only_what_it_names() {
        for (entry, url, expected) in [
            ("API.example.com", "https://api.example.com:8443/a", true),
            ("example.com:443", "https://example.com", true),
            ("example.com:443", "http://example.com", false),
            ("example.com", "https://api.example.com", false),
            ("example.com", "https://example.com@example.org", false),
            ("example.com", "ftp://example.com", false),
            ("*.example.com", "https://a.b.example.com", true),
            ("*.example.com:81", "http://a.example.com:81", true),
            ("*.example.com", "https://example.com", false),
            ("*.example.com", "https://notexample.com", false),
            ("*", "https://example.com", false),
            ("*.0.1", "http://127.0.0.1", false),
            ("[::1]:81", "http://[::1]:81", true),
        ] {
            let hosts = AllowedHosts::new(&[entry.to_owned()]);
            assert_eq!(
                hosts.check(&url.parse().unwrap()).is_ok(),
                expected,
                "{entry} {url}"
            );
        }
    }
}
