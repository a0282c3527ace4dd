//! The Chrome DevTools Protocol, over a pipe that no other process can reach.

use std::time::Duration;

use serde_json::{Value, json};
use tapfleet_driver::DriverError;
use tokio::{
    io::{AsyncBufRead, AsyncBufReadExt, AsyncWrite, AsyncWriteExt},
    process::Command,
    time::timeout,
};

use crate::Result;

const CALL_TIMEOUT: Duration = Duration::from_secs(10);
const FILE_REQUEST: &str = "Page.fileChooserOpened";

trait Pipe: AsyncBufRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncBufRead + AsyncWrite + Send + Unpin> Pipe for T {}

pub struct DevTools {
    pipe: Box<dyn Pipe>,
    /// What has come of the next message. It outlasts a read that is cut short.
    partial: Vec<u8>,
    calls: u64,
    file_request: Option<Value>,
}

impl DevTools {
    /// Has the browser that `command` starts speak on its descriptors 3 and 4. It ends when this is dropped.
    #[cfg(unix)]
    pub fn attach(command: &mut Command) -> std::io::Result<Option<Self>> {
        use command_fds::{CommandFdExt, FdMapping};

        let (own, browsers) = std::os::unix::net::UnixStream::pair()?;
        let ends = [(browsers.try_clone()?, 3), (browsers, 4)];
        let ends = ends.map(|(end, child_fd)| FdMapping {
            parent_fd: end.into(),
            child_fd,
        });
        command
            .arg("--remote-debugging-pipe")
            .fd_mappings(ends.into())
            .map_err(std::io::Error::other)?;

        own.set_nonblocking(true)?;
        let pipe = Box::new(tokio::io::BufReader::new(tokio::net::UnixStream::from_std(
            own,
        )?));
        Ok(Some(Self {
            pipe,
            partial: Vec::new(),
            calls: 0,
            file_request: None,
        }))
    }

    #[cfg(not(unix))]
    pub fn attach(_: &mut Command) -> std::io::Result<Option<Self>> {
        Ok(None)
    }

    /// `session` is that of a page, for a call that is not to the browser itself.
    pub async fn call(
        &mut self,
        session: Option<&str>,
        method: &str,
        params: Value,
    ) -> Result<Value> {
        self.calls += 1;
        let mut request = json!({"id": self.calls, "method": method, "params": params});
        if let Some(session) = session {
            request["sessionId"] = session.into();
        }

        let exchange = async {
            self.pipe
                .write_all(format!("{request}\0").as_bytes())
                .await?;
            loop {
                let message = self.receive().await?;
                if message["id"] == self.calls {
                    return std::io::Result::Ok(message);
                }
            }
        };
        let failed = |why: &dyn std::fmt::Display| {
            DriverError::Failed(format!("the browser failed {method}: {why}"))
        };
        let answer = timeout(CALL_TIMEOUT, exchange)
            .await
            .map_err(|_| failed(&"it did not answer"))?;
        let mut answer = answer.map_err(|error| failed(&error))?;
        match answer["error"]["message"].as_str() {
            Some(why) => Err(failed(&why)),
            None => Ok(answer["result"].take()),
        }
    }

    /// The event by which a page asks for a file, if one has come or comes in this time.
    pub async fn file_request(&mut self, patience: Duration) -> Option<Value> {
        let waiting =
            async { while self.file_request.is_none() && self.receive().await.is_ok() {} };
        drop(timeout(patience, waiting).await);
        self.file_request.take()
    }

    async fn receive(&mut self) -> std::io::Result<Value> {
        self.pipe.read_until(0, &mut self.partial).await?;
        let mut bytes = std::mem::take(&mut self.partial);
        if bytes.pop() != Some(0) {
            return Err(std::io::Error::other("it has ended"));
        }
        // A page's title may hold half of a character, which is no JSON.
        let message: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        if message["method"] == FILE_REQUEST {
            self.file_request = Some(message.clone());
        }
        Ok(message)
    }
}
