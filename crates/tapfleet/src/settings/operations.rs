//! The settings for running a fleet in production: TLS, storage, retention, webhooks and telemetry.

use std::{
    net::{IpAddr, SocketAddr},
    path::PathBuf,
    time::Duration,
};

use anyhow::{anyhow, bail, ensure};
use ipnet::IpNet;
use tapfleet_api::{Location, Retention, Tls};

use super::Settings;

impl Settings {
    pub fn tls(&self) -> anyhow::Result<Option<Tls>> {
        match (self.text("tls_cert")?, self.text("tls_key")?) {
            (Some(chain), Some(key)) => Tls::from_files(chain.as_ref(), key.as_ref()).map(Some),
            (None, None) => Ok(None),
            _ => bail!("tls_cert and tls_key go together: set both, or neither"),
        }
    }

    pub fn allows_plain_http(&self) -> anyhow::Result<bool> {
        Ok(self.flag("allow_plain_http")?.unwrap_or(false))
    }

    /// Refuses an address at which tokens would arrive unencrypted from other hosts.
    pub fn check_listen(&self, address: SocketAddr) -> anyhow::Result<()> {
        ensure!(
            address.ip().to_canonical().is_loopback()
                || self.text("tls_cert")?.is_some()
                || self.allows_plain_http()?,
            "{address} is beyond loopback, and tokens would reach it unencrypted: set tls_cert and tls_key for `tapfleet api`, \
             or set allow_plain_http on a network that you trust"
        );
        Ok(())
    }

    /// The certificate of a private authority, in PEM.
    pub fn authority(&self) -> anyhow::Result<Option<Vec<u8>>> {
        self.get("ca_file", |path| match std::fs::read_to_string(path) {
            Ok(pem) if pem.contains("-----BEGIN CERTIFICATE-----") => Ok(pem.into()),
            Ok(_) => Err(format!(
                "must be a PEM file of certificates, and {path} is not"
            )),
            Err(why) => Err(format!(
                "must be a PEM file of certificates, and {path} cannot be read: {why}"
            )),
        })
    }

    pub(super) fn artifacts(
        &self,
        data_dir: impl FnOnce() -> anyhow::Result<PathBuf>,
    ) -> anyhow::Result<Location> {
        let bucket = self.get("artifacts_url", |url| {
            let path = url
                .strip_prefix("s3://")
                .map(|path| path.split_once('/').unwrap_or((path, "")));
            let path = path
                .filter(|(name, _)| !name.is_empty())
                .ok_or("must be like s3://bucket/prefix")?;
            Ok((path.0.to_owned(), path.1.to_owned()))
        })?;
        Ok(match (bucket, self.text("artifacts_dir")?) {
            (Some(_), Some(_)) => bail!("artifacts_url and artifacts_dir are both set: keep one"),
            (Some((name, prefix)), None) => {
                let names = self
                    .environment
                    .keys()
                    .filter(|name| name.starts_with("AWS_"));
                let variables = names
                    .filter_map(|name| Some((name.clone(), self.variable(name)?)))
                    .collect();
                Location::Bucket {
                    name,
                    prefix,
                    variables,
                    authority: self.authority()?,
                }
            }
            (None, Some(folder)) => Location::Folder(folder.into()),
            (None, None) => Location::Folder(data_dir()?.join("artifacts")),
        })
    }

    pub(super) fn retention(&self) -> anyhow::Result<Retention> {
        let days = |key: &str| {
            anyhow::Ok(
                self.number(key, 1..=36_500)?
                    .map(|days: u64| Duration::from_secs(days * 86_400)),
            )
        };
        Ok(Retention {
            tasks: days("retention_days")?,
            artifacts: days("artifact_retention_days")?,
            audit: days("audit_retention_days")?,
        })
    }

    pub(super) fn webhook_networks(&self) -> anyhow::Result<Vec<IpNet>> {
        let network = |text: &String| {
            let network = text
                .parse()
                .or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
            network.map_err(|_| {
                anyhow!("webhook_networks must be like 10.1.0.0/16 or 127.0.0.1, not {text:?}")
            })
        };
        self.list("webhook_networks")?.iter().map(network).collect()
    }

    pub fn drain_time(&self) -> anyhow::Result<Duration> {
        Ok(Duration::from_secs(
            self.number("drain_s", 0..=604_800)?.unwrap_or(30),
        ))
    }

    pub fn logs_json(&self) -> anyhow::Result<bool> {
        let is_json = self.get("log_format", |format| {
            match format.to_lowercase().as_str() {
                known @ ("text" | "json") => Ok(known == "json"),
                _ => Err(format!("must be text or json, not {format:?}")),
            }
        });
        Ok(is_json?.unwrap_or(false))
    }

    pub fn otlp_endpoint(&self) -> anyhow::Result<Option<String>> {
        self.get("otlp_endpoint", |url| match url.split_once("://") {
            Some(("http" | "https", _)) => Ok(url.trim_end_matches('/').to_owned()),
            _ => Err(format!("must be like http://127.0.0.1:4318, not {url:?}")),
        })
    }
}
