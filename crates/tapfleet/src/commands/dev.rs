//! `tapfleet dev`: a whole fleet in one process, with its servers as children.

use std::{
    net::{Ipv4Addr, SocketAddr},
    path::PathBuf,
};

use anyhow::{anyhow, ensure};
use tapfleet_api::{Api, generate_secret};
use tapfleet_client::Client;
use tapfleet_local::{Adb, Desktop, Postgres, Redis, private_folder};
use tapfleet_platforms::{AdbServer, App};
use tapfleet_protocol::Role;
use tapfleet_sim::{Platform, Sim};
use tokio_util::sync::CancellationToken;

use super::{api, service, sim, worker};
use crate::{
    dev_folder::{Addresses, DevFolder},
    output,
    settings::{Bindings, Settings},
};

const DESKTOP: &str = "desktop";
/// What the private desktop offers, where it is installed.
const DESKTOP_APPS: [(&str, &str); 2] = [("calculator", "galculator"), ("editor", "mousepad")];

#[derive(clap::Args)]
pub struct Args {
    /// Where to keep the database and the screenshots [default: the user's data folder]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    #[command(flatten)]
    api: api::Args,
    /// Add a private Xvfb desktop, as the device `desktop`
    #[arg(long)]
    desktop: bool,
    /// Add simulated phones, as the devices `sim-android-1` and so on
    #[arg(long = "sim", value_name = "android|ios[:N]")]
    sims: Vec<sim::Phones>,
    /// Leave the phones that adb sees alone
    #[arg(long)]
    no_discover: bool,
    #[command(flatten)]
    worker: worker::Args,
}

pub async fn execute(args: Args, settings: &Settings) -> anyhow::Result<()> {
    let stop = service::begin(settings)?;
    let (lease, limits, models, agent) = (settings.lease()?, settings.limits()?, settings.models()?, settings.agent()?);
    let mut bindings = args.worker.bindings(settings)?;
    let (care, discovery) = (settings.care()?, Some(settings.discovery(&bindings)?).filter(|_| !args.no_discover));
    let folder = DevFolder::take(&args.data_dir.map_or_else(|| settings.data_dir(), Ok)?)?;
    let listener = args.api.bind(settings).await?;
    let mut credentials = folder.credentials()?;
    credentials.token = settings.admin_token()?.unwrap_or(credentials.token);

    let (mut postgres, mut redis, mut desktop) = tokio::try_join!(
        Postgres::start(&folder.path, &credentials.postgres_password, None),
        Redis::start(&folder.path, &credentials.redis_password, None),
        async { if args.desktop { start_desktop(&folder, &mut bindings).await.map(Some) } else { Ok(None) } },
    )?;
    let sims = sim::start(&args.sims, None).await?;
    let mut adb = bind_sims(&folder, &sims, &mut bindings).await?;
    let api = Api::open(tapfleet_api::Config {
        database_url: postgres.url.clone(),
        redis_url: redis.url.clone(),
        artifacts_dir: api::artifacts_dir(settings, || Ok(folder.path.clone()))?,
        lease,
        limits,
        secret_keys: [settings.secret_keys()?, vec![folder.secret_key()?]].concat(),
    });
    let api = api.await?;
    for (role, secret) in [(Role::Admin, &mut credentials.token), (Role::Worker, &mut credentials.worker_token)] {
        while !api.install_token(role, secret).await? {
            *secret = generate_secret();
        }
    }
    folder.keep(&credentials)?;
    let addresses = Addresses {
        url: url_of(listener.local_addr()?),
        token: credentials.token,
        worker_token: credentials.worker_token,
        database_url: postgres.url.clone(),
        redis_url: redis.url.clone(),
    };
    let client = Client::new(&addresses.url, &addresses.worker_token)?;
    let worker = tapfleet_worker::Config {
        client,
        redis_url: Some(redis.url.clone()),
        devices: worker::resolve(bindings)?,
        discovery,
        models,
        agent,
        care,
    };
    let welcome = welcome(&addresses, &folder, &worker);

    // The API outlives the worker, which needs it to hand its tasks back.
    let (stop_api, mut announced) = (CancellationToken::new(), Ok(()));
    let serving = tokio::spawn(api.serve(listener, stop_api.clone()));
    let working = tapfleet_worker::run(worker, stop.clone(), || {
        announced = folder.announce(&addresses).map(|()| output::print(welcome)).inspect_err(|_| stop.cancel());
    });
    // Of the children, only Postgres is one that the fleet cannot do without.
    let worked = tokio::select! {
        worked = working => worked,
        ended = postgres.service.ended() => Err(ended),
        never = mourn(desktop.as_mut()) => never,
    };
    stop_api.cancel();
    let served = serving.await?;

    let desktop_services = desktop.iter_mut().flat_map(|desktop| &mut desktop.services);
    for service in desktop_services
        .chain(adb.as_mut().map(|adb| &mut adb.service))
        .chain([&mut redis.service, &mut postgres.service])
    {
        service.stop().await;
    }
    worked.and(announced).and(served)
}

/// Says so if the private desktop dies. It never returns.
async fn mourn<T>(desktop: Option<&mut Desktop>) -> T {
    if let Some(x_server) = desktop.and_then(|desktop| desktop.services.last_mut()) {
        let ended = x_server.ended().await;
        tracing::error!("restart `tapfleet dev` to get its desktop back: {ended}");
    }
    std::future::pending().await
}

async fn start_desktop(folder: &DevFolder, bindings: &mut Bindings) -> anyhow::Result<Desktop> {
    ensure!(
        !bindings.devices.contains_key(DESKTOP),
        "--desktop takes the device name {DESKTOP}: give the other device another"
    );
    private_folder(&folder.path.join(DESKTOP))?;
    let desktop = Desktop::start(&folder.path.join(DESKTOP)).await?;
    let installed = |(name, program): (&str, &str)| {
        Some((name.to_owned(), App { path: which::which(program).ok()?, ..App::default() }))
    };
    let mut own = Bindings {
        apps: DESKTOP_APPS.into_iter().filter_map(installed).chain(bindings.apps.clone()).collect(),
        ..Bindings::default()
    };
    for app in own.apps.values_mut() {
        app.env = desktop.environment.clone().into_iter().chain(app.env.clone()).collect();
    }
    bindings.devices.insert(DESKTOP.to_owned(), (desktop.url().parse().map_err(|why: String| anyhow!(why))?, own));
    Ok(desktop)
}

/// They are reached by the real drivers. The Android ones get an adb server of their own.
async fn bind_sims(folder: &DevFolder, sims: &[(String, Sim)], bindings: &mut Bindings) -> anyhow::Result<Option<Adb>> {
    let mut adb = None;
    for (name, sim) in sims {
        let spec = sim.phone().spec.clone();
        let url = match (spec.platform, &mut adb) {
            (Platform::Ios, _) => format!("wda://{}", sim.address).parse().map_err(|why: String| anyhow!(why))?,
            (Platform::Android, adb) => {
                let port = match adb {
                    Some(Adb { port, .. }) => *port,
                    None => adb.insert(Adb::start(&folder.path).await?).port,
                };
                AdbServer::on_loopback(port).connect(&sim.address.to_string()).await?
            }
        };
        let aliases = spec.apps().map(|(name, id)| (name.to_owned(), id.to_owned())).collect();
        let taken = bindings.devices.insert(name.clone(), (url, Bindings { aliases, ..Bindings::default() }));
        ensure!(taken.is_none(), "--sim takes the device name {name}: give the other device another");
    }
    Ok(adb)
}

fn url_of(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    format!("http://{address}")
}

fn welcome(addresses: &Addresses, folder: &DevFolder, worker: &tapfleet_worker::Config) -> String {
    let named = worker.devices.iter().map(|device| device.name.as_str());
    let devices = match named.chain(worker.discovery.as_ref().map(|_| "every phone that adb sees")).collect::<Vec<_>>()
    {
        names if names.is_empty() => "none: add --desktop, --sim android or --device NAME=URL".to_owned(),
        names => names.join(", "),
    };
    let model = worker
        .models
        .planner
        .as_ref()
        .map_or("none, so scripts only: set ANTHROPIC_API_KEY or OPENAI_API_KEY for goals", |model| &model.name);
    format!(
        "Tapfleet is ready. Ctrl-C stops it.\n  API      {url}\n  docs     {url}/docs\n  token    in {}\n  devices  {devices}\n  model    {model}",
        folder.path.join("dev.json").display(),
        url = addresses.url,
    )
}
