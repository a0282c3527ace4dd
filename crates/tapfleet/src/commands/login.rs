//! `tapfleet login` and `tapfleet logout`.
//!
//! The code is pasted, so the browser may be on another machine.

use anyhow::Context;
use tapfleet_protocol::{LoginProof, wire_name};

use crate::{logins, output, settings::Settings};

#[derive(clap::Args)]
#[group(id = "login")]
pub struct Args {
    /// Which of your teams to sign in to [default: the first by name]
    #[arg(long)]
    team: Option<String>,
}

pub async fn login(Args { team }: Args, settings: &Settings) -> anyhow::Result<()> {
    let (client, folder) = (settings.client_with("")?, settings.common.data_dir()?);
    let pending = client.begin_login().await?;
    output::note(format!(
        "Sign in on this page, and paste here the code that it then shows:\n{}",
        pending.url
    ));
    let code = super::input_lines()
        .recv()
        .await
        .context("no code was given")?;

    let proof = LoginProof {
        code,
        verifier: pending.verifier,
        team,
    };
    let login = client.finish_login(&proof).await?;
    let mut said = format!(
        "signed in as {}, {} of the team {}, until {}",
        output::one_line(&login.name),
        wire_name(&login.role),
        login.team,
        login.expires_at.format("%F %R UTC")
    );
    if login.teams.len() > 1 {
        said += &format!("\n--team chooses among {}", login.teams.join(", "));
    }
    logins::set(&folder, client.url(), Some(login))?;
    output::print(said);
    if settings.common.token.is_some() {
        output::note("TAPFLEET_TOKEN is set, and commands use that first: unset it");
    }
    Ok(())
}

pub async fn logout(settings: &Settings) -> anyhow::Result<()> {
    let (fleet, folder) = (settings.client_with("")?, settings.common.data_dir()?);
    if let Ok(Some(token)) = logins::token(&folder, fleet.url()) {
        match settings.client_with(&token)?.sign_out().await {
            Err(error) if error.code() != Some("unauthorized") => return Err(error.into()),
            _ => {}
        }
    }
    logins::set(&folder, fleet.url(), None)?;
    output::print("signed out");
    Ok(())
}
