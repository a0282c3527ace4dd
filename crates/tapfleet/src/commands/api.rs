//! `tapfleet api`.

use std::net::SocketAddr;

use anyhow::Context;
use tapfleet_api::{Api, Config};
use tapfleet_protocol::Role;

use super::service;
use crate::{
    fleet::bind,
    settings::{Settings, parse_listen},
};

#[derive(clap::Args)]
#[group(id = "api")]
pub struct Args {
    /// Where to serve the API; port 0 picks a free one [default: 127.0.0.1:60008]
    #[arg(long, value_name = "ADDR", value_parser = parse_listen)]
    pub listen: Option<SocketAddr>,
}

pub async fn execute(args: Args, settings: &Settings) -> anyhow::Result<()> {
    let service = service::begin(settings, "api")?;
    let tls = settings.tls()?;
    let common = &settings.common;
    let config = Config {
        database_url: common
            .database_url
            .clone()
            .context("set DATABASE_URL, or use `tapfleet dev`, which brings its own")?,
        redis_url: common
            .redis_url
            .clone()
            .context("set REDIS_URL, or use `tapfleet dev`, which brings its own")?,
        ..settings.api(|| common.data_dir())?
    };
    let admin_token = settings.admin_token()?;
    let listener = bind(args.listen, settings).await?;

    let api = Api::open(config).await?;
    if let Some(token) = admin_token
        && !api.install_token(Role::Admin, &token).await?
    {
        tracing::warn!(
            "TAPFLEET_ADMIN_TOKEN has been revoked, and stays so: set a new value, or none"
        );
    }
    tracing::info!(
        "listening on {}://{}",
        if tls.is_some() { "https" } else { "http" },
        listener.local_addr()?
    );
    api.serve(listener, tls, service.stop.clone()).await
}
