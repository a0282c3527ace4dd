//! A TCP proxy on loopback that can be cut. With several servers behind it, it is their load balancer.

use std::{
    io,
    net::Ipv4Addr,
    sync::{
        Arc,
        atomic::{AtomicU16, Ordering},
    },
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{
        TcpListener, TcpStream,
        tcp::{ReadHalf, WriteHalf},
    },
    sync::{Mutex, watch},
};

/// A server that is started again has a new one.
pub type Port = Arc<AtomicU16>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    Reset,
    /// Nothing gets through and nobody is told. What was sent meanwhile arrives late.
    Silence,
}

pub struct Link {
    pub port: u16,
    state: watch::Sender<Option<Cut>>,
    turn: Mutex<()>,
}

impl Link {
    pub async fn to(servers: Vec<Port>) -> Self {
        let (listener, state) = (
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap(),
            watch::Sender::new(None),
        );
        let (port, shared) = (listener.local_addr().unwrap().port(), state.clone());
        tokio::spawn(async move {
            let mut servers = servers;
            while let Ok((client, _)) = listener.accept().await {
                servers.rotate_left(1);
                tokio::spawn(carry(client, servers.clone(), shared.clone()));
            }
        });
        Self {
            port,
            state,
            turn: Mutex::default(),
        }
    }

    pub async fn cut(&self, cut: Cut, lasting: impl Future) {
        let _turn = self.turn.lock().await;
        self.state.send_replace(Some(cut));
        lasting.await;
        self.state.send_replace(None);
    }
}

async fn carry(
    mut client: TcpStream,
    servers: Vec<Port>,
    state: watch::Sender<Option<Cut>>,
) -> io::Result<()> {
    let mut resets = state.subscribe();
    let carrying = async {
        for port in servers
            .iter()
            .map(|port| port.load(Ordering::Relaxed))
            .filter(|port| *port != 0)
        {
            let Ok(mut server) = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await else {
                continue;
            };
            client.set_nodelay(true).and(server.set_nodelay(true))?;
            let ((from_client, to_client), (from_server, to_server)) =
                (client.split(), server.split());
            return tokio::try_join!(
                pump(from_client, to_server, &state),
                pump(from_server, to_client, &state)
            )
            .map(drop);
        }
        Ok(())
    };
    tokio::select! {
        biased;
        _ = resets.wait_for(|cut| *cut == Some(Cut::Reset)) => Ok(()),
        carried = carrying => carried,
    }
}

async fn pump(
    mut from: ReadHalf<'_>,
    mut to: WriteHalf<'_>,
    state: &watch::Sender<Option<Cut>>,
) -> io::Result<()> {
    let (mut buffer, mut state) = (vec![0; 16 << 10], state.subscribe());
    loop {
        let length = from.read(&mut buffer).await?;
        drop(state.wait_for(Option::is_none).await);
        match length {
            0 => return to.shutdown().await,
            _ => to.write_all(&buffer[..length]).await?,
        }
    }
}
