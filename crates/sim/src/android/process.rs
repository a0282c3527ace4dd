//! One run of the shell: its streams and its clock.

use std::{io, time::Duration};

use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};

use crate::{Shared, touch::Clock};

const STDIN: u8 = 0;
const STDOUT: u8 = 1;
const STDERR: u8 = 2;
const EXIT: u8 = 3;
const CLOSE_STDIN: u8 = 4;

pub struct Process {
    pub phone: Shared,
    pub clock: Clock,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    stream: DuplexStream,
    is_framed: bool,
}

impl Process {
    pub fn start(phone: Shared, stream: DuplexStream, is_framed: bool) -> Self {
        Self {
            phone,
            clock: Clock::start(),
            stdout: Vec::new(),
            stderr: Vec::new(),
            stream,
            is_framed,
        }
    }

    /// Only a framed stream can carry the code.
    pub async fn exit(mut self, code: u8) -> io::Result<()> {
        self.flush().await?;
        if self.is_framed {
            self.emit(EXIT, &[code]).await?;
        }
        Ok(())
    }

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
