//! `wayland://SOCKET?dbus=ADDRESS`. Without a socket, it is the compositor of the worker's own session.

use std::str::FromStr;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Address {
    /// A path, or a name in `XDG_RUNTIME_DIR`.
    pub socket: Option<String>,
    /// The compositor's session bus, if it is not the worker's own.
    pub session_bus: Option<String>,
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (socket, query) = text.split_once('?').unwrap_or((text, ""));
        let mut address = Self {
            socket: Some(socket.to_owned()).filter(|it| !matches!(it.as_str(), "" | "/")),
            session_bus: None,
        };
        for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
            match name.as_ref() {
                "dbus" => address.session_bus = Some(value.into_owned()),
                other => return Err(format!("a wayland URL takes dbus, not {other:?}")),
            }
        }
        Ok(address)
    }
}
