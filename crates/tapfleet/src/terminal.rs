//! What differs between systems in a terminal: its signals, and hiding what is typed.

use std::io::{self, IsTerminal};

#[cfg(unix)]
use rustix::termios::{LocalModes, OptionalActions, Termios, tcgetattr, tcsetattr};
#[cfg(unix)]
use tokio::signal::unix::{SignalKind, signal};
#[cfg(windows)]
use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
use tokio::sync::mpsc;

/// A message for each Ctrl-C and each request to end, from now on. A service also hears of its terminal's closing.
pub fn stop_requests(is_service: bool) -> io::Result<mpsc::UnboundedReceiver<()>> {
    let (sender, requests) = mpsc::unbounded_channel();
    // Each of Windows's signals has a type of its own.
    macro_rules! pass_on {
        ($on_unix:ident, $on_windows:ident) => {{
            #[cfg(unix)]
            let mut signals = signal(SignalKind::$on_unix())?;
            #[cfg(windows)]
            let mut signals = $on_windows()?;
            let sender = sender.clone();
            tokio::spawn(async move {
                while signals.recv().await.is_some() && sender.send(()).is_ok() {}
            });
        }};
    }
    pass_on!(interrupt, ctrl_c);
    pass_on!(terminate, ctrl_break);
    // Under nohup none is a terminal, and listening would undo it.
    if is_service
        && (io::stdin().is_terminal() || io::stdout().is_terminal() || io::stderr().is_terminal())
    {
        pass_on!(hangup, ctrl_close);
    }
    Ok(requests)
}

/// While it lasts, the terminal does not show what is typed.
#[cfg(unix)]
pub struct Unseen(Option<Termios>);

#[cfg(unix)]
impl Unseen {
    pub fn begin() -> Self {
        Self(tcgetattr(io::stdin()).ok().inspect(|usual| {
            let mut quiet = usual.clone();
            quiet.local_modes.remove(LocalModes::ECHO);
            tcsetattr(io::stdin(), OptionalActions::Now, &quiet).ok();
        }))
    }
}

#[cfg(unix)]
impl Drop for Unseen {
    fn drop(&mut self) {
        self.0
            .as_ref()
            .and_then(|usual| tcsetattr(io::stdin(), OptionalActions::Now, usual).ok());
    }
}

#[cfg(windows)]
pub struct Unseen;

#[cfg(windows)]
impl Unseen {
    pub fn begin() -> Self {
        crate::output::note("this terminal shows what you type");
        Self
    }
}
