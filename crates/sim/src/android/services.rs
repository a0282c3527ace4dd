//! What a stream can be opened to: a shell, with or without framing, or the instrumentation's port.

use std::{io, net::SocketAddr, pin::Pin};

use tokio::{io::DuplexStream, net::TcpStream};

use super::{process::Process, shell};
use crate::Shared;

type Service = Pin<Box<dyn Future<Output = io::Result<()>> + Send>>;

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
            let is_framed = options.any(|option| option == "v2");
            let mut process = Process::start(phone.clone(), stream, is_framed);
            let line = rest.to_owned();
            Some(Box::pin(async move {
                let code = shell::run(&mut process, &line).await;
                process.exit(code).await
            }))
        }
        _ => None,
    }
}
