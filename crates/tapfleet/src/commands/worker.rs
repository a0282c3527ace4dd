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
    let common = &settings.common;
    let bindings = args.bindings(settings)?;
    let discovery = settings.discovery(&bindings)?;
    let devs_redis_url = common.running_dev().map(|dev| dev.redis_url);

    let config = Config {
        models: settings.models()?,
        agent: settings.agent()?,
        device_options: settings.device_options()?,
        discovery: bindings.devices.is_empty().then_some(discovery),
        devices: bindings.resolve()?,
        client: settings.client_as(|dev| dev.worker_token)?,
        redis_url: common.redis_url.clone().or(devs_redis_url),
        authority: settings.authority()?,
        drain: Drain {
            signal: service.stop.clone(),
            time: settings.drain_time()?,
        },
        data_dir: common.data_dir()?,
        allows_plain_http: common.allows_plain_http(),
    };
    tapfleet_worker::run(config, service.hurry.clone(), || tracing::info!("ready")).await
}

impl Args {
    /// Those of the settings file, with the flags over them.
    pub fn bindings(self, settings: &Settings) -> anyhow::Result<Bindings> {
        let mut bindings = settings.bindings.clone();
        bindings.labels.extend(self.labels);
        for (name, path) in self.apps {
            let app = App {
                path: path.into(),
                ..App::default()
            };
            bindings.apps.insert(name, app);
        }
        bindings.with_devices(self.devices)
    }
}
