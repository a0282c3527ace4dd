//! Serves a restored clipboard after the worker has ended, from a process of its own, as `xclip` does.

use std::{path::PathBuf, process::Stdio, sync::OnceLock, time::Duration};

use tapfleet_driver::DriverError;
use tokio::{process::Command, time::sleep};

use super::{content::Content, owner::Owner};
use crate::{
    processes,
    x11::{Address, server::Server},
};

const POLL: Duration = Duration::from_millis(20);
const IDLE_POLL: Duration = Duration::from_secs(1);

static COMMAND: OnceLock<(PathBuf, &str)> = OnceLock::new();

/// Names the program that calls [`keep_clipboard`], and its argument. Without one, a clipboard waits for the next worker.
pub fn leave_clipboards_to(program: PathBuf, argument: &'static str) {
    COMMAND.get_or_init(|| (program, argument));
}

/// Serves the saved clipboard of a display, until something else is copied.
pub async fn keep_clipboard(display: String) -> Result<(), DriverError> {
    let server = Server::connect(&Address {
        display,
        xauthority: None,
        session_bus: None,
    })
    .await?;
    // The next worker may take the clipboard only to borrow it, so its saved copy is not this process's to delete.
    let owner = server.run(|x| Owner::start(x, false)).await?;
    let selection = owner.selection();
    let saved = server
        .run(|x| x.property(x.root, x.atoms._TAPFLEET_CLIPBOARD))
        .await?;
    server
        .run(move |_| selection.offer(Content::from_bytes(&saved.value)))
        .await?;
    while is_held(&server, &owner).await? {
        sleep(IDLE_POLL).await;
    }
    Ok(())
}

/// Starts the process if `owner` holds the clipboard, and returns once that has taken it.
pub(super) async fn start(
    server: &Server,
    owner: &Owner,
    address: &Address,
) -> Result<(), DriverError> {
    let Some((program, argument)) = COMMAND.get() else {
        return Ok(());
    };
    if !is_held(server, owner).await? {
        return Ok(());
    }

    let inherited =
        std::env::vars_os().filter(|(name, _)| processes::is_inherited(&name.to_string_lossy()));
    let mut command = Command::new(program);
    command
        .args([*argument, address.display.as_str()])
        .env_clear()
        .envs(inherited)
        .envs(address.environment())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    processes::detach(&mut command);
    let mut child = command
        .spawn()
        .map_err(|error| DriverError::Failed(error.to_string()))?;

    while matches!(child.try_wait(), Ok(None)) && is_held(server, owner).await? {
        sleep(POLL).await;
    }
    Ok(())
}

async fn is_held(server: &Server, owner: &Owner) -> Result<bool, DriverError> {
    let selection = owner.selection();
    server.run(move |_| selection.is_held()).await
}
