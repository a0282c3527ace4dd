//! Borrows the clipboard to paste text, and gives it back.
//!
//! An X clipboard holds no data: its owner is asked for it. To restore one is therefore to keep serving a copy.

mod content;
pub mod daemon;
mod owner;
mod reader;

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use tapfleet_driver::DriverError;
use tokio::time::timeout;
use x11rb::{
    protocol::xproto::{AtomEnum, PropMode},
    wrapper::ConnectionExt,
};

use self::{content::Content, owner::Owner};
use super::{Address, server::Server};

const PASTE_TIMEOUT: Duration = Duration::from_secs(3);
/// Some applications fetch the text twice for one paste.
const LAST_FETCH: Duration = Duration::from_millis(150);

pub struct Clipboard {
    server: Server,
    owner: Owner,
    /// Starts true, since a killed worker may have left it borrowed.
    borrowed: AtomicBool,
}

impl Clipboard {
    pub async fn open(address: &Address) -> Result<Self, DriverError> {
        let server = Server::connect(address).await?;
        let owner = server.run(|x| Owner::start(x, true)).await?;
        Ok(Self {
            server,
            owner,
            borrowed: AtomicBool::new(true),
        })
    }

    /// Offers `text` while `paste` makes the application fetch it.
    pub async fn paste(
        &self,
        text: &str,
        paste: impl Future<Output = Result<(), DriverError>>,
    ) -> Result<(), DriverError> {
        self.restore().await?;
        self.borrowed.store(true, Ordering::SeqCst);
        let (selection, text) = (self.owner.selection(), text.to_owned());
        self.server
            .run(move |x| {
                // The copy is kept in the X server, where it outlives this process.
                let saved = reader::copy(x, &selection)?.to_bytes();
                x.connection
                    .change_property8(
                        PropMode::REPLACE,
                        x.root,
                        x.atoms._TAPFLEET_CLIPBOARD,
                        AtomEnum::STRING,
                        &saved,
                    )?
                    .check()?;
                selection.offer(Content::text(&x.atoms, &text))
            })
            .await?;

        let mut fetches = self.owner.fetches();
        paste.await?;
        let pasted = timeout(PASTE_TIMEOUT, fetches.changed())
            .await
            .is_ok_and(|fetched| fetched.is_ok());
        while pasted
            && timeout(LAST_FETCH, fetches.changed())
                .await
                .is_ok_and(|fetched| fetched.is_ok())
        {}
        self.restore().await?;
        let ignored = "the text was offered for pasting, but nothing took it: focus a field in which Ctrl+V pastes";
        if pasted {
            Ok(())
        } else {
            Err(DriverError::Failed(ignored.to_owned()))
        }
    }

    /// Returns when the clipboard no longer needs this process.
    pub async fn hand_over(&self, address: &Address) -> Result<(), DriverError> {
        self.restore().await?;
        daemon::start(&self.server, &self.owner, address).await
    }

    /// Puts back what the clipboard held, unless an application has copied something since.
    pub async fn restore(&self) -> Result<(), DriverError> {
        if !self.borrowed.load(Ordering::SeqCst) {
            return Ok(());
        }
        let selection = self.owner.selection();
        self.server
            .run(move |x| match selection.is_held_by_another()? {
                true => Ok(()),
                false => selection.offer(Content::from_bytes(
                    &x.property(x.root, x.atoms._TAPFLEET_CLIPBOARD)?.value,
                )),
            })
            .await?;
        self.borrowed.store(false, Ordering::SeqCst);
        Ok(())
    }
}
