//! `tapfleet worker`.

use tapfleet_platforms::{App, DeviceUrl};
use tapfleet_worker::{Config, Drain};

use super::{pair, service};
use crate::settings::{Bindings, Settings};

#[derive(Clone, clap::Args)]
#[group(id = "worker")]
pub struct Args {
    /// A device, as in desk=x11://:0 or phone=wda://127.0.0.1:8100
    #[arg(long = "device", value_name = "NAME=URL", value_parser = device)]
    devices: Vec<(String, DeviceUrl)>,
    /// Give every device this label
    #[arg(long = "label", value_name = "KEY=VALUE", value_parser = pair)]
    labels: Vec<(String, String)>,
    /// Let tasks launch this program on every desktop
    #[arg(long = "allow-app", value_name = "NAME=PATH", value_parser = pair)]
    apps: Vec<(String, String)>,
}

fn device(text: &str) -> Result<(String, DeviceUrl), String> {
    let (name, url) = pair(text).map_err(|_| "write it as NAME=URL, such as desk=x11://:0")?;
    Ok((name, url.parse()?))
}

pub async fn execute(args: Args, settings: &Settings) -> anyhow::Result<()> {
    let service = service::begin(settings, "worker")?;
    let (bindings, models, agent, device_options) = (
        args.bindings(settings)?,
        settings.models()?,
        settings.agent()?,
        settings.device_options()?,
    );
    let discovery = Some(settings.discovery(&bindings)?).filter(|_| bindings.devices.is_empty());
    let (devices, client) = (
        bindings.resolve()?,
        settings.client_as(|dev| dev.worker_token)?,
    );
    let redis_url = settings
        .text("redis_url")?
        .or(settings.running_dev()?.map(|dev| dev.redis_url));
    let (authority, drain) = (
        settings.authority()?,
        Drain {
            signal: service.stop.clone(),
            time: settings.drain_time()?,
        },
    );
    let (data_dir, allows_plain_http) = (settings.data_dir()?, settings.allows_plain_http()?);
    let config = Config {
        client,
        redis_url,
        authority,
        data_dir,
        drain,
        devices,
        discovery,
        models,
        allows_plain_http,
        agent,
        device_options,
    };
    tapfleet_worker::run(config, service.hurry.clone(), || tracing::info!("ready")).await
}

impl Args {
    /// Those of the settings file, with the flags over them.
    pub fn bindings(self, settings: &Settings) -> anyhow::Result<Bindings> {
        let mut bindings = settings.bindings().clone();
        bindings.labels.extend(self.labels);
        bindings
            .apps
            .extend(self.apps.into_iter().map(|(name, path)| {
                (
                    name,
                    App {
                        path: path.into(),
                        ..App::default()
                    },
                )
            }));
        bindings.with_devices(self.devices)
    }
}
