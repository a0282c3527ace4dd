//! The `tapfleet` command.

use std::{path::PathBuf, process::ExitCode, time::Duration};

use clap::{Parser, Subcommand};

use crate::{
    commands::{
        api, batches, check, console, dev, devices, doctor, experience, login, mcp, recordings,
        restore, run, schedules, secrets, sim, tasks, teams, tokens, worker,
    },
    output,
    settings::Settings,
};

/// The exit status of a command that could not do its work at all.
const COULD_NOT_RUN: u8 = 2;

/// A self-hosted job queue for GUI agents.
#[derive(Parser)]
#[command(name = "tapfleet", version)]
pub struct Cli {
    /// A TOML file of settings [env: TAPFLEET_CONFIG]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a whole fleet on this machine: Postgres, Redis, the API and a worker
    Dev(dev::Args),
    /// Run one replica of the API
    Api(api::Args),
    /// Bind devices and run their tasks; with none named, every phone that adb sees
    Worker(worker::Args),
    /// Submit a task or a batch, and follow it
    Run(Box<run::Args>),
    /// Find the mistakes in task files and Maestro flows, with no fleet
    Check(check::Args),
    /// Print a link that signs a browser in to the console, once
    Console(console::Args),
    /// Sign in through your company's identity provider
    Login(login::Args),
    /// End the session that `login` began
    Logout,
    /// List, show, answer, pause, act on and cancel tasks
    Tasks(tasks::Args),
    /// List, show, cancel and rerun batches
    Batches(batches::Args),
    /// Run batches at set times
    Schedules(schedules::Args),
    /// List, export and delete what goals have learned
    Recordings(recordings::Args),
    /// List and delete what has worked in apps, which later goals are shown
    Experience(experience::Args),
    /// List devices, look at them, and reserve, share, drain or remove them
    Devices(devices::Args),
    /// List, create and limit teams
    Teams(teams::Args),
    /// List, create and revoke tokens
    Tokens(tokens::Args),
    /// List, store and delete the secrets that tasks may type
    Secrets(secrets::Args),
    /// Look at a database that was restored from a backup, and let its fleet go on
    Restore(restore::Args),
    /// Serve MCP on standard input and output, for a coding agent
    Mcp(mcp::Args),
    /// Check this machine's devices, and say how to mend what is wrong
    Doctor(doctor::Args),
    /// Serve simulated phones on loopback
    Sim(sim::Args),
    /// Print the OpenAPI document
    Openapi,
    /// Print the JSON Schema of task files, for editors
    Schema,
    /// Serve the clipboard that a worker has restored, after that worker has ended
    #[command(hide = true)]
    KeepClipboard { display: String },
}

pub fn main() -> ExitCode {
    let executed = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        // A step inside flows that nest as deep as they may needs more than the usual 2 MB in a debug build.
        .thread_stack_size(8 << 20)
        .build()
        .map_err(anyhow::Error::from)
        .and_then(|runtime| {
            let executed = runtime.block_on(execute(Cli::parse()));
            // A thread that is stuck in a call to a frozen device must not keep the process alive.
            runtime.shutdown_timeout(Duration::from_secs(1));
            executed
        });
    match executed {
        Ok(status) => status,
        Err(error) => {
            output::note(format!("error: {error:#}"));
            ExitCode::from(COULD_NOT_RUN)
        }
    }
}

async fn execute(cli: Cli) -> anyhow::Result<ExitCode> {
    let settings = Settings::load(cli.config)?;
    if let (Command::Worker(_) | Command::Dev(_) | Command::Mcp(_), Ok(program)) =
        (&cli.command, std::env::current_exe())
    {
        tapfleet_platforms::leave_clipboards_to(program, "keep-clipboard");
    }
    match cli.command {
        Command::Run(args) => return run::execute(*args, &settings).await,
        Command::Check(args) => return Ok(check::execute(&args)),
        Command::Batches(args) => return batches::execute(args, &settings).await,
        Command::Schedules(args) => schedules::execute(args, &settings).await?,
        Command::Recordings(args) => recordings::execute(args, &settings).await?,
        Command::Experience(args) => experience::execute(args, &settings).await?,
        Command::Doctor(args) => return doctor::execute(args, &settings).await,
        Command::Mcp(args) => mcp::execute(args, &settings).await?,
        Command::Sim(args) => sim::execute(args, &settings).await?,
        Command::Dev(args) => dev::execute(args, &settings).await?,
        Command::Api(args) => api::execute(args, &settings).await?,
        Command::Worker(args) => worker::execute(args, &settings).await?,
        Command::Console(args) => console::execute(args, &settings).await?,
        Command::Tasks(args) => return tasks::execute(args, &settings).await,
        Command::Devices(args) => devices::execute(args, &settings).await?,
        Command::Login(args) => login::login(args, &settings).await?,
        Command::Logout => login::logout(&settings).await?,
        Command::Teams(args) => teams::execute(args, &settings).await?,
        Command::Tokens(args) => tokens::execute(args, &settings).await?,
        Command::Secrets(args) => secrets::execute(args, &settings).await?,
        Command::Restore(args) => restore::execute(args, &settings).await?,
        Command::KeepClipboard { display } => tapfleet_platforms::keep_clipboard(display).await?,
        Command::Schema => output::json(&tapfleet_task_file::json_schema()),
        Command::Openapi => output::print(tapfleet_api::openapi().trim_end()),
    }
    Ok(ExitCode::SUCCESS)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_flags_are_consistent() {
        <super::Cli as clap::CommandFactory>::command().debug_assert();
    }
}
