//! `vnc://HOST:PORT`, with where its password is and what its certificate is checked against.

use std::{fmt, path::PathBuf, str::FromStr};

use tapfleet_protocol::Platform;
use url::Url;

use super::password::Source;

const USUAL_PORT: u16 = 5900;
const PARAMETERS: &str = "platform, password_file, password_env, user, ca_file and unencrypted";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub host: String,
    pub port: u16,
    /// A server does not say which system it shows.
    pub platform: Platform,
    pub password: Option<Source>,
    pub user: Option<String>,
    pub ca_file: Option<PathBuf>,
    /// Whether keys and screens may cross a network without TLS.
    pub allows_unencrypted: bool,
}

impl FromStr for Address {
    type Err = String;

    /// No error quotes the text, which may hold a password.
    fn from_str(text: &str) -> Result<Self, String> {
        let malformed = || "a vnc URL is written as vnc://HOST:5900".to_owned();
        if text
            .split('?')
            .next()
            .is_some_and(|start| start.contains('@'))
        {
            return Err(no_password_here());
        }
        let url = Url::parse(&format!("vnc://{text}")).map_err(|_| malformed())?;
        let host = url.host_str().filter(|_| matches!(url.path(), "" | "/"));
        let mut address = Self {
            host: host.ok_or_else(malformed)?.to_lowercase(),
            port: url.port().unwrap_or(USUAL_PORT),
            platform: Platform::Linux,
            password: None,
            user: None,
            ca_file: None,
            allows_unencrypted: false,
        };
        // Viewers take `host:1` for a display.
        if address.port < 100 {
            let (host, port) = (&address.host, USUAL_PORT + address.port);
            return Err(format!(
                "a vnc URL has a port, and not a display's number: write vnc://{host}:{port}"
            ));
        }

        for (name, value) in url.query_pairs() {
            address.set(&name, value.into_owned())?;
        }
        Ok(address)
    }
}

impl Address {
    fn set(&mut self, name: &str, value: String) -> Result<(), String> {
        match (name, value.to_lowercase().as_str()) {
            ("platform", "linux") => self.platform = Platform::Linux,
            ("platform", "windows") => self.platform = Platform::Windows,
            ("platform", "macos") => self.platform = Platform::Macos,
            ("platform", _) => return Err("a vnc URL's platform is linux, windows or macos".into()),
            ("password_file" | "password_env", _) if self.password.is_some() => {
                return Err("a vnc URL takes one password_file or password_env".into());
            }
            ("password_file", _) => self.password = Some(Source::File(value.into())),
            ("password_env", _) => self.password = Some(Source::Variable(value)),
            ("password", _) => return Err(no_password_here()),
            ("user", _) => self.user = Some(value),
            ("ca_file", _) => self.ca_file = Some(value.into()),
            ("unencrypted", "true") => self.allows_unencrypted = true,
            ("unencrypted", "false") => self.allows_unencrypted = false,
            ("unencrypted", _) => return Err("a vnc URL's unencrypted is true or false".into()),
            _ => return Err(format!("a vnc URL takes {PARAMETERS}, not {name:?}")),
        }
        Ok(())
    }

    /// Without the brackets of an IPv6 address.
    pub fn bare_host(&self) -> &str {
        self.host.trim_matches(['[', ']'])
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

fn no_password_here() -> String {
    "a vnc URL must not hold a password or a user before its host: add ?password_file=FILE or ?password_env=NAME, and &user=NAME"
        .to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_read_with_its_parameters() {
        let plain: Address = "VM-7".parse().unwrap();
        assert_eq!(
            (plain.to_string(), plain.platform),
            ("vm-7:5900".into(), Platform::Linux)
        );
        let full: Address = "[::1]:5901/?platform=Windows&password_env=PW&user=a@b"
            .parse()
            .unwrap();
        assert_eq!(
            (full.bare_host(), full.port, full.platform),
            ("::1", 5901, Platform::Windows)
        );
        assert_eq!(full.password, Some(Source::Variable("PW".into())));
        assert_eq!(full.user.unwrap(), "a@b");
    }

    #[test]
    fn a_mistake_gets_its_remedy_and_no_password_is_quoted() {
        for (text, remedy) in [
            ("", "vnc://HOST:5900"),
            ("vm:1", "vnc://vm:5901"),
            ("vm::5901", "vnc://HOST:5900"),
            (":hunter2@vm", "password_file"),
            ("ann:hunter2/#@vm", "password_file"),
            ("vm?password=hunter2", "password_file"),
            ("vm?pasword=hunter2", "takes platform"),
            ("vm?platform=android", "linux, windows or macos"),
            ("vm?password_env=A&password_file=b", "takes one"),
        ] {
            let error = text.parse::<Address>().unwrap_err();
            assert!(
                error.contains(remedy) && !error.contains("hunter2"),
                "{text}: {error}"
            );
        }
    }
}
