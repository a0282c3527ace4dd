//! `tapfleet dev`: a whole fleet in one process, with its servers as children.

use std::path::PathBuf;

use super::{api, service, worker};
use crate::{
    fleet::{Fleet, Plan, Summary, discover::Discover, sims::Phones},
    output,
    settings::Settings,
};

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
    sims: Vec<Phones>,
    #[command(flatten)]
    discover: Discover,
    #[command(flatten)]
    worker: worker::Args,
}

pub async fn execute(args: Args, settings: &Settings) -> anyhow::Result<()> {
    let service = service::begin(settings, "dev")?;
    let usual = Plan::new(
        args.data_dir
            .map_or_else(|| settings.common.data_dir(), Ok)?,
        args.worker.bindings(settings)?,
    );
    let plan = Plan {
        listen: args.api.listen,
        discover: args.discover,
        has_desktop: args.desktop,
        sims: args.sims,
        is_announced: true,
        stop: service.stop.clone(),
        ..usual
    };
    let mut fleet = Fleet::launch(plan, settings).await?;

    // Without a link it is still a fleet, and the console takes a token.
    let link = fleet
        .client()
        .create_sign_in_link()
        .await
        .map(|link| link.path)
        .unwrap_or_default();
    output::print(welcome(fleet.url(), &link, &fleet.summary, args.discover));
    (&mut fleet.running).await?
}

fn welcome(
    url: &str,
    link: &str,
    Summary {
        folder,
        devices,
        model,
    }: &Summary,
    discover: Discover,
) -> String {
    let named = devices.iter().map(String::as_str);
    let devices = match named.chain(discover.in_words()).collect::<Vec<_>>() {
        names if names.is_empty() => {
            "none: add --desktop, --sim android or --device NAME=URL".to_owned()
        }
        names => names.join(", "),
    };
    let model = model
        .as_deref()
        .unwrap_or("none, so scripts only: set ANTHROPIC_API_KEY or OPENAI_API_KEY for goals");
    format!(
        "Tapfleet is ready. Ctrl-C stops it.\n  console  {url}{link}\n           (it signs in once; `tapfleet console` prints another)\n  API      {url}\n  docs     {url}/docs\n  MCP      {url}/mcp\n  token    in {}\n  devices  {devices}\n  model    {model}",
        folder.join("dev.json").display(),
    )
}
