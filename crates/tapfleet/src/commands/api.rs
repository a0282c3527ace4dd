//! `tapfleet api`.

use std::{net::SocketAddr, path::PathBuf};

use anyhow::Context;
use tapfleet_api::{Api, Config};
use tapfleet_protocol::Role;
use tokio::net::TcpListener;

use super::service;
use crate::settings::Settings;

#[derive(clap::Args)]
#[group(id = "api")]
pub struct Args {
    /// Where to serve the API; port 0 picks a free one [default: 127.0.0.1:60008]
    #[arg(long, value_name = "ADDR", value_parser = Settings::parse_listen)]
    listen: Option<SocketAddr>,
}

pub async fn execute(args: Args, settings: &Settings) -> anyhow::Result<()> {
    let stop = service::begin(settings)?;
    let config = Config {
        database_url: settings
            .text("database_url")?
            .context("set DATABASE_URL, or use `tapfleet dev`, which brings its own")?,
        redis_url: settings.text("redis_url")?.context("set REDIS_URL, or use `tapfleet dev`, which brings its own")?,
        artifacts_dir: artifacts_dir(settings, || settings.data_dir())?,
        lease: settings.lease()?,
        limits: settings.limits()?,
        secret_keys: settings.secret_keys()?,
    };
    let (admin_token, listener) = (settings.admin_token()?, args.bind(settings).await?);
    let api = Api::open(config).await?;
    if let Some(token) = admin_token
        && !api.install_token(Role::Admin, &token).await?
    {
        tracing::warn!("TAPFLEET_ADMIN_TOKEN has been revoked, and stays so: set a new value, or none");
    }
    tracing::info!("listening on http://{}", listener.local_addr()?);
    api.serve(listener, stop).await
}

impl Args {
    pub async fn bind(&self, settings: &Settings) -> anyhow::Result<TcpListener> {
        let address = self.listen.map_or_else(|| settings.listen(), Ok)?;
        TcpListener::bind(address)
            .await
            .with_context(|| format!("{address} cannot be listened on: choose another with --listen"))
    }
}

pub fn artifacts_dir(
    settings: &Settings,
    data_dir: impl FnOnce() -> anyhow::Result<PathBuf>,
) -> anyhow::Result<PathBuf> {
    settings.text("artifacts_dir")?.map_or_else(|| Ok(data_dir()?.join("artifacts")), |path| Ok(path.into()))
}
