//! Starts TLS on a connection, and checks the server's certificate.

use std::{path::Path, sync::Arc};

use tokio_rustls::{
    TlsConnector,
    rustls::{
        self, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
        client::{
            WebPkiServerVerifier,
            danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        },
        crypto::{CryptoProvider, aws_lc_rs},
        pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
    },
};

use super::{Address, wire::Stream};

pub async fn start(stream: Stream, address: &Address) -> anyhow::Result<Stream> {
    let provider = Arc::new(aws_lc_rs::default_provider());
    let verifier: Arc<dyn ServerCertVerifier> = match &address.ca_file {
        Some(file) => Arc::new(Listed::read(file, provider.clone())?),
        None => Arc::new(rustls_platform_verifier::Verifier::new(provider.clone())?),
    };
    let config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(verifier)
        .with_no_client_auth();

    let name = ServerName::try_from(address.bare_host().to_owned())?;
    let started = TlsConnector::from(Arc::new(config))
        .connect(name, stream)
        .await;
    let remedy = "give its own certificate, or that of its authority, as the URL's ca_file";
    Ok(Box::new(started.map_err(|error| {
        anyhow::anyhow!("TLS failed ({error}): {remedy}")
    })?))
}

/// Trusts the certificates in a file: as authorities, and as they are, since most servers sign their own.
#[derive(Debug)]
struct Listed {
    certificates: Vec<CertificateDer<'static>>,
    by_authority: Arc<WebPkiServerVerifier>,
}

impl Listed {
    fn read(file: &Path, provider: Arc<CryptoProvider>) -> anyhow::Result<Self> {
        let read = || {
            let certificates =
                CertificateDer::pem_file_iter(file)?.collect::<Result<Vec<_>, _>>()?;
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(certificates.clone());
            let by_authority =
                WebPkiServerVerifier::builder_with_provider(roots.into(), provider).build()?;
            anyhow::Ok(Self {
                certificates,
                by_authority,
            })
        };
        read().map_err(|error| {
            anyhow::anyhow!(
                "{} must hold a certificate in PEM ({error})",
                file.display()
            )
        })
    }
}

impl ServerCertVerifier for Listed {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.certificates.iter().any(|listed| listed == own) {
            return Ok(ServerCertVerified::assertion());
        }
        self.by_authority
            .verify_server_cert(own, intermediates, name, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.by_authority
            .verify_tls12_signature(message, own, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.by_authority
            .verify_tls13_signature(message, own, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.by_authority.supported_verify_schemes()
    }
}
