//! A private adb server, which sees only the phones that it is told to connect to.

use std::{net::Ipv4Addr, path::Path, time::Duration};

use tokio::net::TcpStream;

use crate::{Service, Signal, find_program, free_port, os, with_retries};

pub struct Adb {
    pub service: Service,
    pub port: u16,
}

impl Adb {
    pub async fn start(folder: &Path) -> anyhow::Result<Self> {
        with_retries(|| async { Self::start_on(folder, free_port()?).await }).await
    }

    pub async fn start_on(folder: &Path, port: u16) -> anyhow::Result<Self> {
        let program = find_program(
            "adb",
            &[],
            "`sudo apt install adb`, or `brew install android-platform-tools`",
        )?;
        let mut command = os::bare_command(&program);
        command
            .args(["-L", &format!("tcp:{port}"), "server", "nodaemon"])
            .env("HOME", std::path::absolute(folder)?);
        command.envs([("ADB_USB", "0"), ("ADB_EMU", "0"), ("ADB_MDNS", "0")]);
        let mut service = Service::start(folder, "adb", command, Signal::TERM).await?;
        // It says nothing when it is ready.
        while TcpStream::connect((Ipv4Addr::LOCALHOST, port))
            .await
            .is_err()
        {
            if let Ok(ended) =
                tokio::time::timeout(Duration::from_millis(10), service.ended()).await
            {
                return Err(ended);
            }
        }
        Ok(Self { service, port })
    }
}
