//! What a stream can be opened to: a shell, with or without framing, or the instrumentation's port.

use std::{io, net::SocketAddr, pin::Pin, time::Duration};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, DuplexStream},
    net::TcpStream,
};

use super::shell;
use crate::{Shared, touch::Clock};

const STDIN: u8 = 0;
const STDOUT: u8 = 1;
const STDERR: u8 = 2;
const EXIT: u8 = 3;
const CLOSE_STDIN: u8 = 4;

type Service = Pin<Box<dyn Future<Output = io::Result<()>> + Send>>;

/// One run of the shell.
pub struct Process {
    pub phone: Shared,
    pub clock: Clock,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    stream: DuplexStream,
    is_framed: bool,
}

pub fn open(
    phone: &Shared,
    name: &str,
    mut stream: DuplexStream,
    instrumentation: SocketAddr,
) -> Option<Service> {
    let (kind, rest) = name.split_once(':')?;
    let mut options = kind.split(',');
    match options.next()? {
        "tcp" if rest == "6790" && phone.lock().system.is_instrumented() => {
            Some(Box::pin(async move {
                let mut server = TcpStream::connect(instrumentation).await?;
                server.set_nodelay(true)?;
                tokio::io::copy_bidirectional(&mut stream, &mut server)
                    .await
                    .map(drop)
            }))
        }
        "shell" | "exec" => {
            phone.lock().count_request(rest.split(' ').next());
            phone.lock().system.note_command(rest.to_owned());
            let (is_framed, line) = (options.any(|option| option == "v2"), rest.to_owned());
            let (stdout, stderr) = (Vec::new(), Vec::new());
            let mut process = Process {
                phone: phone.clone(),
                clock: Clock::start(),
                stdout,
                stderr,
                stream,
                is_framed,
            };
            Some(Box::pin(async move {
                let code = shell::run(&mut process, &line).await;
                process.flush().await?;
                if is_framed {
                    process.emit(EXIT, &[code]).await
                } else {
                    Ok(())
                }
            }))
        }
        _ => None,
    }
}

impl Process {
    pub fn print(&mut self, line: impl AsRef<str>) -> u8 {
        self.stdout.extend(line.as_ref().bytes().chain(*b"\n"));
        0
    }

    pub fn fail(&mut self, code: u8, line: impl AsRef<str>) -> u8 {
        self.stderr.extend(line.as_ref().bytes().chain(*b"\n"));
        code
    }

    pub async fn pass(&mut self, milliseconds: f64) {
        self.clock
            .pass(Duration::try_from_secs_f64(milliseconds / 1_000.0).unwrap_or_default())
            .await;
    }

    /// Standard input, up to its end or to `most` bytes.
    pub async fn read(&mut self, most: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if !self.is_framed {
            return (&mut self.stream)
                .take(most as u64)
                .read_to_end(&mut bytes)
                .await
                .map(|_| bytes);
        }
        while bytes.len() < most {
            let (kind, length) = (
                self.stream.read_u8().await?,
                self.stream.read_u32_le().await?,
            );
            let mut data = Vec::new();
            (&mut self.stream)
                .take(length.into())
                .read_to_end(&mut data)
                .await?;
            match kind {
                STDIN => bytes.append(&mut data),
                CLOSE_STDIN => break,
                _ => {}
            }
        }
        Ok(bytes)
    }

    pub async fn flush(&mut self) -> io::Result<()> {
        for (kind, bytes) in [
            (STDERR, std::mem::take(&mut self.stderr)),
            (STDOUT, std::mem::take(&mut self.stdout)),
        ] {
            for part in bytes.chunks(32 << 10) {
                self.emit(kind, part).await?;
            }
        }
        Ok(())
    }

    async fn emit(&mut self, kind: u8, data: &[u8]) -> io::Result<()> {
        let header = [&[kind][..], &(data.len() as u32).to_le_bytes()].concat();
        self.stream
            .write_all(&[if self.is_framed { &header[..] } else { &[] }, data].concat())
            .await
    }
}
