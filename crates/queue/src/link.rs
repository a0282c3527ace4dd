//! Connections to Redis that come back by themselves.

use std::time::Duration;

use futures::StreamExt;
use redis::{
    Client, RedisResult, TlsCertificates,
    aio::{ConnectionManager, ConnectionManagerConfig},
};

const TIMEOUT: Duration = Duration::from_secs(2);
const RECONNECT_PAUSE: Duration = Duration::from_millis(250);
/// A subscription that is silent for this long is tested, since a dead link is silent too.
const SILENCE: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Redis {
    client: Client,
    pub(crate) commands: ConnectionManager,
}

pub enum Heard<'a> {
    /// The subscription has begun, or begun again. Whatever was published before is lost.
    Subscribed,
    Message(&'a [u8]),
}

impl Redis {
    /// Fails only for a malformed URL: the server may be down for now.
    pub fn open(url: &str, authority: Option<&[u8]>) -> RedisResult<Self> {
        let client = match authority.filter(|_| url.starts_with("rediss:")) {
            Some(pem) => Client::build_with_tls(
                url,
                TlsCertificates {
                    client_tls: None,
                    root_cert: Some(pem.into()),
                },
            )?,
            None => Client::open(url)?,
        };
        let config = ConnectionManagerConfig::new()
            .set_number_of_retries(0)
            .set_connection_timeout(Some(TIMEOUT))
            .set_response_timeout(Some(TIMEOUT));
        Ok(Self {
            commands: ConnectionManager::new_lazy_with_config(client.clone(), config)?,
            client,
        })
    }

    /// Hears the channels until the future is dropped.
    pub async fn listen(&self, channels: &[String], mut hear: impl FnMut(Heard<'_>)) {
        let mut was_up = true;
        loop {
            let mut is_up = false;
            let ended = self.listen_once(channels, |heard| {
                is_up = true;
                hear(heard);
            });
            let why = ended.await.map_or_else(
                |error| error.to_string(),
                |()| "the connection closed".to_owned(),
            );
            if was_up || is_up {
                tracing::warn!("Redis cannot be reached ({why}); work goes on, only later");
            }
            was_up = false;
            tokio::time::sleep(RECONNECT_PAUSE).await;
        }
    }

    async fn listen_once(
        &self,
        channels: &[String],
        mut hear: impl FnMut(Heard<'_>),
    ) -> RedisResult<()> {
        let (mut sink, mut messages) = timed(self.client.get_async_pubsub()).await?.split();
        timed(sink.subscribe(channels)).await?;
        hear(Heard::Subscribed);
        loop {
            match tokio::time::timeout(SILENCE, messages.next()).await {
                Ok(Some(message)) => hear(Heard::Message(message.get_payload_bytes())),
                Ok(None) => return Ok(()),
                Err(_) => drop(timed(sink.ping::<redis::Value>()).await?),
            }
        }
    }
}

async fn timed<T>(call: impl Future<Output = RedisResult<T>>) -> RedisResult<T> {
    tokio::time::timeout(TIMEOUT, call)
        .await
        .map_err(std::io::Error::from)?
}
