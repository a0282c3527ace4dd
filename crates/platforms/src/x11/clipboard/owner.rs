//! Owns the clipboard and answers requests for it, on a thread of its own.

use std::sync::{
    Arc, Mutex, MutexGuard, PoisonError,
    mpsc::{self, Receiver, SyncSender},
};

use tapfleet_driver::DriverError;
use tokio::sync::watch;
use x11rb::{
    COPY_DEPTH_FROM_PARENT, COPY_FROM_PARENT, CURRENT_TIME, NONE,
    connection::Connection,
    protocol::{
        Event,
        xproto::{
            AtomEnum, ConnectionExt, CreateWindowAux, EventMask, PropMode, SELECTION_NOTIFY_EVENT,
            SelectionNotifyEvent, SelectionRequestEvent, Window, WindowClass,
        },
    },
    rust_connection::RustConnection,
    wrapper::ConnectionExt as _,
};

use super::content::Content;
use crate::x11::server::{Atoms, X, XResult};

/// Ends the thread when it is dropped.
pub struct Owner(Arc<Selection>);

pub struct Selection {
    connection: Arc<RustConnection>,
    root: Window,
    atoms: Atoms,
    pub window: Window,
    /// The events that answer this side's own requests.
    pub answers: Mutex<Receiver<Event>>,
    content: Mutex<Content>,
    fetches: watch::Sender<()>,
    owns_saved_copy: bool,
}

impl Owner {
    pub fn start(x: &X, owns_saved_copy: bool) -> XResult<Self> {
        let window = x.connection.generate_id()?;
        let watched = CreateWindowAux::new()
            .override_redirect(1)
            .event_mask(EventMask::PROPERTY_CHANGE | EventMask::STRUCTURE_NOTIFY);
        x.connection
            .create_window(
                COPY_DEPTH_FROM_PARENT,
                window,
                x.root,
                0,
                0,
                1,
                1,
                0,
                WindowClass::INPUT_ONLY,
                COPY_FROM_PARENT,
                &watched,
            )?
            .check()?;
        let (answered, answers) = mpsc::sync_channel(64);
        let selection = Arc::new(Selection {
            connection: x.connection.clone(),
            root: x.root,
            atoms: x.atoms,
            window,
            answers: Mutex::new(answers),
            content: Mutex::default(),
            fetches: watch::Sender::new(()),
            owns_saved_copy,
        });
        let serving = selection.clone();
        let thread = std::thread::Builder::new()
            .name("x11-clipboard".to_owned())
            .spawn(move || serving.serve(&answered).is_ok());
        thread.map_err(|error| {
            DriverError::Failed(format!("the clipboard's thread cannot start: {error}"))
        })?;
        Ok(Self(selection))
    }

    pub fn selection(&self) -> Arc<Selection> {
        self.0.clone()
    }

    /// Changes each time that an application fetches the content.
    pub fn fetches(&self) -> watch::Receiver<()> {
        self.0.fetches.subscribe()
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        // If this fails the connection is gone, and that ends the thread too.
        let _ = self
            .0
            .connection
            .destroy_window(self.0.window)
            .and_then(|_| self.0.connection.flush());
    }
}

impl Selection {
    /// Takes the clipboard, or gives it up if there is nothing to offer.
    pub fn offer(&self, content: Content) -> XResult<()> {
        let mut held = self.content();
        let owner = if content.0.is_empty() {
            NONE
        } else {
            self.window
        };
        *held = content;
        Ok(self
            .connection
            .set_selection_owner(owner, self.atoms.CLIPBOARD, CURRENT_TIME)?
            .check()?)
    }

    pub fn is_held(&self) -> XResult<bool> {
        Ok(self
            .connection
            .get_selection_owner(self.atoms.CLIPBOARD)?
            .reply()?
            .owner
            == self.window)
    }

    pub fn is_held_by_another(&self) -> XResult<bool> {
        Ok(![NONE, self.window].contains(
            &self
                .connection
                .get_selection_owner(self.atoms.CLIPBOARD)?
                .reply()?
                .owner,
        ))
    }

    fn content(&self) -> MutexGuard<'_, Content> {
        self.content.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn serve(&self, answered: &SyncSender<Event>) -> XResult<()> {
        loop {
            match self.connection.wait_for_event()? {
                Event::SelectionRequest(request) => self.answer(&request)?,
                Event::SelectionClear(_) => self.forget()?,
                event @ (Event::SelectionNotify(_) | Event::PropertyNotify(_)) => {
                    drop(answered.try_send(event))
                }
                Event::DestroyNotify(_) => return Ok(()),
                _ => {}
            }
        }
    }

    /// Once an application has copied something, the saved content must never come back.
    fn forget(&self) -> XResult<()> {
        let mut held = self.content();
        if self.owns_saved_copy && self.is_held_by_another()? {
            *held = Content::default();
            self.connection
                .delete_property(self.root, self.atoms._TAPFLEET_CLIPBOARD)?
                .check()?;
        }
        Ok(())
    }

    fn answer(&self, request: &SelectionRequestEvent) -> XResult<()> {
        let SelectionRequestEvent {
            requestor,
            selection,
            target,
            time,
            ..
        } = *request;
        let mut property = if request.property == NONE {
            target
        } else {
            request.property
        };
        let held = self.content();
        if target == self.atoms.TARGETS {
            let targets: Vec<_> = held
                .0
                .iter()
                .map(|format| format.target)
                .chain([target])
                .collect();
            self.connection.change_property32(
                PropMode::REPLACE,
                requestor,
                property,
                AtomEnum::ATOM,
                &targets,
            )?;
        } else if let Some(format) = held.0.iter().find(|format| format.target == target) {
            let items = (format.data.len() / usize::from(format.bits / 8)) as u32;
            self.connection.change_property(
                PropMode::REPLACE,
                requestor,
                property,
                format.kind,
                format.bits,
                items,
                &format.data,
            )?;
            self.fetches.send_replace(());
        } else {
            property = NONE;
        }
        let done = SelectionNotifyEvent {
            response_type: SELECTION_NOTIFY_EVENT,
            sequence: 0,
            time,
            requestor,
            selection,
            target,
            property,
        };
        self.connection
            .send_event(false, requestor, EventMask::NO_EVENT, done)?;
        Ok(self.connection.flush()?)
    }
}
