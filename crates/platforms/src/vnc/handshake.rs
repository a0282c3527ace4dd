//! Opens a connection: the version, TLS, the login, and the size of the screen.

use anyhow::{Context, bail, ensure};
use tapfleet_protocol::{Secret, Size};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use super::{
    Address, password,
    refusals::Attempt,
    security::{self, Login, Security, VENCRYPT},
    tls,
    wire::{self, Stream},
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Version {
    V3,
    V7,
    V8,
}

pub async fn open(address: &Address) -> anyhow::Result<(Stream, Size)> {
    let password = match &address.password {
        Some(source) => source.read().await.map_err(anyhow::Error::msg)?,
        None => Secret(String::new()),
    };
    let attempt = Attempt::new(address, &password).await;
    attempt.check()?;

    let socket = TcpStream::connect((address.bare_host(), address.port)).await;
    let socket = socket
        .map_err(|error| anyhow::anyhow!("{error}: check that it runs, and on which port"))?;
    socket.set_nodelay(true)?;
    let mut stream: Stream = Box::new(socket);
    let version = agree_on_version(&mut stream).await?;
    let begun = begin(stream, version, address, &password).await;
    begun.inspect_err(|error| attempt.note_failure(error))
}

async fn begin(
    mut stream: Stream,
    version: Version,
    address: &Address,
    password: &Secret,
) -> anyhow::Result<(Stream, Size)> {
    let security = agree_on_security(&mut stream, version, address).await?;
    if security.has_tls {
        ensure!(
            stream.read_u8().await? == 1,
            "it could not start TLS: check its certificate and key"
        );
        stream = tls::start(stream, address).await?;
    }

    if let Some(reason) = log_in(&mut stream, version, security, address, password).await? {
        ensure!(
            security.login != Login::Open,
            "it refused the connection{reason}"
        );
        bail!("it refused the password{reason}: check the URL's password_file or password_env");
    }

    // Shared, so that whoever watches stays connected.
    send(&mut stream, &[1]).await?;
    let size = wire::read_size(&mut stream).await?;
    wire::skip(&mut stream, 16).await?;
    wire::read_text(&mut stream).await?;
    send(&mut stream, &wire::preferences()).await?;
    Ok((stream, size))
}

async fn agree_on_version(stream: &mut Stream) -> anyhow::Result<Version> {
    let mut greeting = [0; 12];
    stream.read_exact(&mut greeting).await?;
    let theirs = greeting
        .strip_prefix(b"RFB ")
        .context("it does not speak VNC: check the port")?;
    let (version, ours) = match theirs {
        b"003.007\n" => (Version::V7, b"RFB 003.007\n"),
        newer if newer >= &b"003.008\n"[..] => (Version::V8, b"RFB 003.008\n"),
        _ => (Version::V3, b"RFB 003.003\n"),
    };
    send(stream, ours).await?;
    Ok(version)
}

async fn agree_on_security(
    stream: &mut Stream,
    version: Version,
    address: &Address,
) -> anyhow::Result<Security> {
    let choose = |offered: &[u32]| security::choose(offered, address).map_err(anyhow::Error::msg);
    let mut offered = Vec::new();
    if version == Version::V3 {
        offered.extend(Some(stream.read_u32().await?).filter(|code| *code != 0));
    } else {
        for _ in 0..stream.read_u8().await? {
            offered.push(stream.read_u8().await?.into());
        }
    }
    if offered.is_empty() {
        bail!(
            "it refused the connection: {}",
            wire::read_text(stream).await?
        );
    }

    if offered.contains(&VENCRYPT) {
        send(stream, &[VENCRYPT as u8]).await?;
        let security = choose(&offered_by_vencrypt(stream).await?)?;
        send(stream, &security.code.to_be_bytes()).await?;
        return Ok(security);
    }
    let security = choose(&offered)?;
    if version != Version::V3 {
        send(stream, &[security.code as u8]).await?;
    }
    Ok(security)
}

/// A server that takes a connection without TLS too lists that here again.
async fn offered_by_vencrypt(stream: &mut Stream) -> anyhow::Result<Vec<u32>> {
    stream.read_u16().await?;
    send(stream, &[0, 2]).await?;
    ensure!(
        stream.read_u8().await? == 0,
        "it does not speak VeNCrypt 0.2: update it"
    );
    let mut offered = Vec::new();
    for _ in 0..stream.read_u8().await? {
        offered.push(stream.read_u32().await?);
    }
    Ok(offered)
}

/// If the server refuses, this gives its reason in brackets, or nothing where its version has none.
async fn log_in(
    stream: &mut Stream,
    version: Version,
    security: Security,
    address: &Address,
    password: &Secret,
) -> anyhow::Result<Option<String>> {
    match security.login {
        Login::Open if version != Version::V8 && !security.has_tls => return Ok(None),
        Login::Open => {}
        Login::Challenge => {
            let mut challenge = [0; 16];
            stream.read_exact(&mut challenge).await?;
            send(stream, &password::answer(password, challenge)).await?;
        }
        Login::UserAndPassword => {
            let both = [address.user.as_deref().unwrap_or_default(), &password.0];
            let lengths = both.map(|it| (it.len() as u32).to_be_bytes());
            send(
                stream,
                &[lengths.as_flattened(), both.concat().as_bytes()].concat(),
            )
            .await?;
        }
    }

    Ok(match stream.read_u32().await? {
        0 => None,
        _ if version == Version::V8 => Some(
            wire::read_text(stream)
                .await
                .map(|it| format!(" ({it})"))
                .unwrap_or_default(),
        ),
        _ => Some(String::new()),
    })
}

async fn send(stream: &mut Stream, bytes: &[u8]) -> std::io::Result<()> {
    stream.write_all(bytes).await?;
    stream.flush().await
}
