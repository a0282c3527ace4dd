//! `tapfleet sim`, and the simulated phones of `tapfleet dev`.

use std::str::FromStr;

use anyhow::Context;
use serde_json::json;
use tapfleet_sim::{Fault, Platform, Sim, Spec};

use super::{by_wire_name, service};
use crate::{output::Format, settings::Settings};

#[derive(clap::Args)]
pub struct Args {
    /// Which phones to simulate
    #[arg(required = true, value_name = "android|ios[:N]")]
    phones: Vec<Phones>,
    /// The first phone's port; the others follow it [default: free ones]
    #[arg(long)]
    port: Option<u16>,
    /// Make this go wrong, each time that it can: dropped_character, never_idle, hung_capture and more
    #[arg(long = "fault", value_name = "NAME", value_parser = by_wire_name::<Fault>)]
    faults: Vec<Fault>,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy)]
pub struct Phones {
    platform: Platform,
    count: u16,
}

impl FromStr for Phones {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (platform, count) = text.split_once(':').unwrap_or((text, "1"));
        let platform = match platform.to_lowercase().as_str() {
            "android" => Platform::Android,
            "ios" => Platform::Ios,
            _ => return Err("write android or ios, or as in android:3"),
        };
        let count =
            count.parse().ok().filter(|count| (1..=200).contains(count)).ok_or("the number must be from 1 to 200")?;
        Ok(Self { platform, count })
    }
}

/// Each phone, with a name such as `sim-android-1`.
pub async fn start(phones: &[Phones], first_port: Option<u16>) -> anyhow::Result<Vec<(String, Sim)>> {
    let mut started = Vec::new();
    for (platform, name) in [(Platform::Android, "android"), (Platform::Ios, "ios")] {
        let count: usize =
            phones.iter().filter(|some| some.platform == platform).map(|some| usize::from(some.count)).sum();
        for number in 1..=count {
            let port = first_port.map_or(0, |first| first.saturating_add(started.len() as u16));
            let spec = match platform {
                Platform::Android => Spec::android(&format!("SIM{}", &uuid::Uuid::now_v7().simple().to_string()[22..])),
                Platform::Ios => Spec::ios(),
            };
            let sim = Sim::start(spec, port)
                .await
                .with_context(|| format!("port {port} is in use: choose another with --port"))?;
            started.push((format!("sim-{name}-{number}"), sim));
        }
    }
    Ok(started)
}

pub async fn execute(args: Args, settings: &Settings) -> anyhow::Result<()> {
    let (service, sims) = (service::begin(settings, "sim")?, start(&args.phones, args.port).await?);
    let (mut listed, mut lines) = (Vec::new(), Vec::new());
    for (name, sim) in &sims {
        let (mut phone, address) = (sim.phone(), sim.address);
        args.faults.iter().for_each(|fault| phone.inject(*fault, u32::MAX));
        listed.push(json!({"name": name, "address": address, "serial": phone.spec.serial}));
        lines.push(match phone.spec.platform {
            Platform::Android => format!("  adb connect {address}"),
            Platform::Ios => format!("  tapfleet worker --device {name}=wda://{address}"),
        });
    }
    args.format.show(&json!({"items": listed}), |_| {
        format!("The simulated phones are ready. Ctrl-C stops them.\n{}", lines.join("\n"))
    });
    service.stop.cancelled().await;
    Ok(())
}
