//! `tapfleet console`.

use serde_json::json;

use crate::{output::Format, settings::Settings};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    format: Format,
}

pub async fn execute(Args { format }: Args, settings: &Settings) -> anyhow::Result<()> {
    let client = settings.client()?;
    let link = client.create_sign_in_link().await?;
    let url = format!("{}{}", client.url(), link.path);
    format.show(&json!({"url": url, "expires_at": link.expires_at}), |_| {
        url.clone()
    });
    Ok(())
}
