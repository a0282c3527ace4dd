//! Accepts connections, over TLS if there is a certificate.

use std::{path::Path, sync::Arc};

use anyhow::Context;
use axum::{
    Router,
    serve::{Listener, ListenerExt},
};
use tls_listener::{
    TlsListener,
    rustls::{
        TlsAcceptor,
        rustls::{
            ServerConfig,
            crypto::aws_lc_rs,
            pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
        },
    },
};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;

#[derive(Clone)]
pub struct Tls(TlsAcceptor);

impl Tls {
    pub fn from_files(chain: &Path, key: &Path) -> anyhow::Result<Self> {
        let chain = CertificateDer::pem_file_iter(chain).and_then(Iterator::collect);
        let chain = chain.context("tls_cert must be a PEM file of certificates")?;
        let key = PrivateKeyDer::from_pem_file(key)
            .context("tls_key must be a PEM file with a private key")?;
        let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, key);
        Ok(Self(
            Arc::new(
                config.context("tls_key must be the key of the first certificate in tls_cert")?,
            )
            .into(),
        ))
    }
}

/// After `stop`, it lets the requests under way finish.
pub async fn serve(
    router: Router,
    listener: TcpListener,
    tls: Option<Tls>,
    stop: CancellationToken,
) -> std::io::Result<()> {
    match tls {
        Some(Tls(acceptor)) => {
            run(
                router,
                TlsListener::new(acceptor, listener)
                    .tap_io(|stream| disable_nagle(stream.get_ref().0)),
                stop,
            )
            .await
        }
        None => {
            run(
                router,
                listener.tap_io(|stream| disable_nagle(stream)),
                stop,
            )
            .await
        }
    }
}

async fn run(
    router: Router,
    listener: impl Listener<Addr: std::fmt::Debug>,
    stop: CancellationToken,
) -> std::io::Result<()> {
    axum::serve(listener, router)
        .with_graceful_shutdown(stop.cancelled_owned())
        .await
}

/// Nagle's algorithm would hold each small event back for an acknowledgement.
fn disable_nagle(stream: &TcpStream) {
    let _ = stream.set_nodelay(true);
}
