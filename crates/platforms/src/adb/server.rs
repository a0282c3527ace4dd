//! The socket protocol of the stock adb server, which looks after USB, keys and pairing.

use std::{fmt, io, process::Stdio, str::FromStr};

use tapfleet_driver::DriverError;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::{Result, android::is_unique_serial, excerpt, host_name, is_loopback, processes};

const USUAL_PORT: u16 = 5037;
const REMEDIES: [(&str, &str); 5] = [
    (
        "unauthorized",
        "it is unauthorized: unlock it, and accept the prompt that allows USB debugging",
    ),
    (
        "authorizing",
        "it is unauthorized: unlock it, and accept the prompt that allows USB debugging",
    ),
    (
        "offline",
        "adb says that it is offline: plug it in again, or run `adb reconnect`",
    ),
    (
        "permissions",
        "this user may not open its USB port: add a udev rule for it, and join the group plugdev",
    ),
    (
        "not found",
        "adb does not see it: plug it in, and turn USB debugging on",
    ),
];

/// The address of an adb server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AdbServer {
    host: String,
    port: u16,
}

impl Default for AdbServer {
    fn default() -> Self {
        Self::on_loopback(USUAL_PORT)
    }
}

/// `HOST:PORT`, or either alone.
impl FromStr for AdbServer {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let (host, port) = match text.rsplit_once(':') {
            Some(both) => both,
            None if text.bytes().all(|byte| byte.is_ascii_digit()) && !text.is_empty() => {
                ("", text)
            }
            None => (text, "5037"),
        };
        let port = port.parse().map_err(|_| {
            format!("must be an adb server's address, like 127.0.0.1:5037, not {text:?}")
        })?;
        Ok(Self {
            host: if host.is_empty() {
                Self::default().host
            } else {
                host.to_owned()
            },
            port,
        })
    }
}

impl fmt::Display for AdbServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

impl AdbServer {
    pub fn on_loopback(port: u16) -> Self {
        Self {
            host: "127.0.0.1".to_owned(),
            port,
        }
    }

    /// The phone's own serial where that is unique, which is the same over USB and Wi-Fi. Otherwise, where it is.
    pub(crate) fn identity(&self, serial: &str, own_serial: &str) -> String {
        let unique = [own_serial, serial]
            .into_iter()
            .find(|serial| is_unique_serial(serial));
        unique.map_or_else(|| format!("{}-{serial}", self.place()), str::to_owned)
    }

    /// What tells this server from those of other hosts.
    fn place(&self) -> String {
        let host = host_name(&self.host);
        if self.port == USUAL_PORT {
            host
        } else {
            format!("{host}-{}", self.port)
        }
    }

    /// Starts the server as any `adb` command would, if it is this machine's and is not running.
    pub(crate) async fn start(&self) {
        if is_loopback(&self.host) && self.request("host:version").await.is_err() {
            let mut adb = tokio::process::Command::new("adb");
            processes::detach(adb.args(["-P", &self.port.to_string(), "start-server"]));
            adb.stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            // If it fails, the next request says that no server answers.
            let _ = adb.status().await;
        }
    }

    /// A connection on which the server has agreed to the request.
    pub(crate) async fn request(&self, request: &str) -> Result<TcpStream> {
        let down = |error: io::Error| {
            DriverError::Lost(format!(
                "no adb server answers at {self} ({error}): install adb, and run `adb start-server`"
            ))
        };
        let mut stream = TcpStream::connect(self.to_string()).await.map_err(down)?;
        stream.set_nodelay(true).map_err(down)?;
        send(&mut stream, request).await?;
        Ok(stream)
    }

    /// A connection to a service on a phone.
    pub(super) async fn open(&self, serial: &str, service: &str) -> Result<TcpStream> {
        let mut stream = self.request(&format!("host:transport:{serial}")).await?;
        send(&mut stream, service).await?;
        Ok(stream)
    }
}

async fn send(stream: &mut TcpStream, request: &str) -> Result<()> {
    let length = u16::try_from(request.len())
        .map_err(|_| DriverError::Failed("the command is too long for adb".into()))?;
    stream
        .write_all(format!("{length:04x}{request}").as_bytes())
        .await
        .map_err(broken)?;
    if stream.read_u32().await.map_err(broken)?.to_be_bytes() == *b"OKAY" {
        return Ok(());
    }
    let said = block(stream).await?;
    let remedy = REMEDIES
        .iter()
        .find(|(words, _)| said.contains(words))
        .map(|(_, remedy)| (*remedy).to_owned());
    Err(DriverError::Lost(remedy.unwrap_or_else(|| {
        format!(
            "adb says {:?}: the phone must run Android 8 or later, and be booted",
            excerpt(&said)
        )
    })))
}

/// Four hexadecimal digits, and that many bytes.
pub async fn block(stream: &mut TcpStream) -> Result<String> {
    let digits = stream.read_u32().await.map_err(broken)?.to_be_bytes();
    let length = str::from_utf8(&digits)
        .ok()
        .and_then(|digits| usize::from_str_radix(digits, 16).ok());
    let mut bytes = vec![
        0;
        length.ok_or_else(|| DriverError::Lost(
            "this is not an adb server: check its address".into()
        ))?
    ];
    stream.read_exact(&mut bytes).await.map_err(broken)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub fn broken(error: io::Error) -> DriverError {
    DriverError::Lost(format!(
        "the connection to the phone broke ({error}): check its cable or its network"
    ))
}
