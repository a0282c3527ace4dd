//! `x11://DISPLAY?xauthority=FILE&dbus=ADDRESS`, and connecting to it.

use std::{error::Error, ffi::OsString, path::PathBuf, str::FromStr};

use tapfleet_driver::DriverError;
use x11rb::{
    connection::Connection,
    protocol::xproto::Window,
    reexports::x11rb_protocol::parse_display::parse_display,
    rust_connection::{DefaultStream, RustConnection},
};

const COOKIE_KIND: &[u8] = b"MIT-MAGIC-COOKIE-1";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub display: String,
    /// The file with the display's cookie, if it is not the one that `XAUTHORITY` names.
    pub xauthority: Option<PathBuf>,
    /// The display's session bus, if it is not the worker's own.
    pub session_bus: Option<String>,
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (display, query) = text.split_once('?').unwrap_or((text, ""));
        if !display.contains(':') || parse_display(Some(display)).is_err() {
            return Err(format!(
                "{display:?} is not an X display: write it as in x11://:0"
            ));
        }
        let mut address = Self {
            display: display.to_owned(),
            xauthority: None,
            session_bus: None,
        };
        for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
            match name.as_ref() {
                "xauthority" => address.xauthority = Some(value.as_ref().into()),
                "dbus" => address.session_bus = Some(value.into_owned()),
                other => {
                    return Err(format!(
                        "an x11 URL takes xauthority and dbus, not {other:?}"
                    ));
                }
            }
        }
        Ok(address)
    }
}

impl Address {
    /// A connection, and the root window of its screen. This blocks.
    pub fn connect(&self) -> Result<(RustConnection, Window), DriverError> {
        let (connection, screen) = self.try_connect().map_err(|error| {
            let remedy =
                "check that it runs, and that XAUTHORITY or the URL's xauthority names its cookie";
            DriverError::Lost(format!(
                "the X display {} cannot be opened ({}): {remedy}",
                self.display,
                error.to_string().trim()
            ))
        })?;
        let root = connection.setup().roots[screen].root;
        Ok((connection, root))
    }

    fn try_connect(&self) -> Result<(RustConnection, usize), Box<dyn Error>> {
        let Some(file) = &self.xauthority else {
            return Ok(RustConnection::connect(Some(&self.display))?);
        };
        let display = parse_display(Some(&self.display))?;
        let cookie = find_cookie(&std::fs::read(file)?, display.display)
            .ok_or("the xauthority file has no cookie for it")?;
        let route = display
            .connect_instruction()
            .next()
            .ok_or("there is no route to it")?;
        let (stream, screen) = (DefaultStream::connect(&route)?.0, display.screen.into());
        Ok((
            RustConnection::connect_to_stream_with_auth_info(
                stream,
                screen,
                COOKIE_KIND.to_vec(),
                cookie,
            )?,
            screen,
        ))
    }

    /// The session bus of this display. The worker's own is not, if the worker runs on another display.
    pub fn session_bus(&self) -> Option<String> {
        let is_own =
            std::env::var("DISPLAY").map_or(true, |own| own.is_empty() || self.is_display(&own));
        self.session_bus.clone().or_else(|| {
            std::env::var("DBUS_SESSION_BUS_ADDRESS")
                .ok()
                .filter(|_| is_own)
        })
    }

    /// What an application needs to run on this display.
    pub fn environment(&self) -> Vec<(&'static str, OsString)> {
        let always = [
            ("DISPLAY", self.display.as_str()),
            ("GDK_BACKEND", "x11"),
            ("XDG_SESSION_TYPE", "x11"),
        ];
        let cookie = self
            .xauthority
            .clone()
            .map(|file| ("XAUTHORITY", file.into()));
        let bus = self
            .session_bus()
            .map(|bus| ("DBUS_SESSION_BUS_ADDRESS", bus.into()));
        always
            .into_iter()
            .chain(crate::atspi::APP_ENVIRONMENT)
            .map(|(name, value)| (name, value.into()))
            .chain(cookie)
            .chain(bus)
            .collect()
    }

    fn is_display(&self, other: &str) -> bool {
        let server = |display: &str| {
            parse_display(Some(display))
                .ok()
                .map(|parsed| (parsed.host, parsed.display))
        };
        server(&self.display) == server(other)
    }
}

/// An Xauthority file is records of a two-byte family and four counted strings: host, display, kind and cookie.
fn find_cookie(mut file: &[u8], display: u16) -> Option<Vec<u8>> {
    loop {
        file = file.get(2..)?;
        let mut counted = || {
            let (length, rest) = file.split_first_chunk()?;
            let (field, rest) = rest.split_at_checked(u16::from_be_bytes(*length).into())?;
            file = rest;
            Some(field)
        };
        let (_host, number, kind, cookie) = (counted()?, counted()?, counted()?, counted()?);
        if kind == COOKIE_KIND && (number.is_empty() || number == display.to_string().as_bytes()) {
            return Some(cookie.to_vec());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_are_read_or_explained() {
        let address: Address = ":7?xauthority=%2Fa+b&dbus=unix:path=/bus".parse().unwrap();
        assert_eq!(address.xauthority.unwrap(), PathBuf::from("/a b"));
        assert_eq!(address.session_bus.unwrap(), "unix:path=/bus");
        assert!("7".parse::<Address>().unwrap_err().contains("x11://:0"));
        assert!(
            ":7?auth=x"
                .parse::<Address>()
                .unwrap_err()
                .contains("\"auth\"")
        );
    }

    #[test]
    fn the_cookie_of_the_right_display_is_found() {
        let record = |number: &[u8], cookie: &[u8]| {
            let counted = |field: &[u8]| [&(field.len() as u16).to_be_bytes(), field].concat();
            [
                vec![1, 0],
                counted(b"host"),
                counted(number),
                counted(COOKIE_KIND),
                counted(cookie),
            ]
            .concat()
        };
        let file = [record(b"1", b"one"), record(b"12", b"twelve")].concat();
        assert_eq!(find_cookie(&file, 12).unwrap(), b"twelve");
        assert_eq!(find_cookie(&file, 2), None);
        assert_eq!(find_cookie(&file[..file.len() - 1], 12), None);
    }
}
