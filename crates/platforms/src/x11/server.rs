//! One connection to an X server. Its calls block, so they run off the async threads, one after another.

use std::{fs::File, sync::Arc, time::Duration};

use tapfleet_driver::DriverError;
use tapfleet_protocol::{Point, Size};
use tokio::sync::Mutex;
use x11rb::{
    CURRENT_TIME,
    connection::{Connection, RequestConnection},
    errors::{ConnectionError, ReplyError, ReplyOrIdError},
    protocol::{
        shm,
        xproto::{Atom, AtomEnum, ConnectionExt, GetPropertyReply, PropMode, Window},
        xtest,
    },
    rust_connection::RustConnection,
    wrapper::ConnectionExt as _,
};

use super::Address;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

x11rb::atom_manager! {
    pub Atoms: AtomsCookie {
        AT_SPI_BUS,
        CLIPBOARD,
        DELETE,
        INCR,
        MULTIPLE,
        SAVE_TARGETS,
        TARGETS,
        TEXT_PLAIN: b"text/plain;charset=utf-8",
        TIMESTAMP,
        UTF8_STRING,
        WM_PROTOCOLS,
        _NET_ACTIVE_WINDOW,
        _NET_CLIENT_LIST_STACKING,
        _NET_FRAME_EXTENTS,
        _NET_WM_NAME,
        _NET_WM_PID,
        _NET_WM_PING,
        _NET_WM_WINDOW_TYPE,
        _NET_WM_WINDOW_TYPE_DROPDOWN_MENU,
        _NET_WM_WINDOW_TYPE_POPUP_MENU,
        _NET_WM_WINDOW_TYPE_TOOLTIP,
        _TAPFLEET_CLIPBOARD,
        _TAPFLEET_ID,
        _TAPFLEET_KEYS,
    }
}

/// A driver's error, which X errors turn into with `?`.
pub struct XError(pub DriverError);
pub type XResult<T> = Result<T, XError>;

impl From<DriverError> for XError {
    fn from(error: DriverError) -> Self {
        Self(error)
    }
}

impl From<ReplyOrIdError> for XError {
    fn from(error: ReplyOrIdError) -> Self {
        Self(match error {
            ReplyOrIdError::X11Error(refusal) => DriverError::Failed(format!(
                "the X server refused {}: {:?}",
                refusal.request_name.unwrap_or("a request"),
                refusal.error_kind
            )),
            other => DriverError::Lost(format!("the connection to the X server broke: {other}")),
        })
    }
}

impl From<ReplyError> for XError {
    fn from(error: ReplyError) -> Self {
        ReplyOrIdError::from(error).into()
    }
}

impl From<ConnectionError> for XError {
    fn from(error: ConnectionError) -> Self {
        ReplyOrIdError::from(error).into()
    }
}

pub struct Server(Arc<Mutex<X>>);

pub struct X {
    pub connection: Arc<RustConnection>,
    pub root: Window,
    pub atoms: Atoms,
    pub segment: Segment,
}

/// Memory that the server writes captures into.
pub enum Segment {
    Untried,
    /// As on a display across a network.
    Unavailable,
    #[cfg_attr(not(unix), expect(dead_code))]
    Shared {
        id: shm::Seg,
        memory: File,
        bytes: usize,
    },
}

impl Server {
    pub async fn connect(address: &Address) -> Result<Self, DriverError> {
        let hung = DriverError::Lost(format!("the X display {} does not answer", address.display));
        let address = address.clone();
        let connecting = blocking(move || {
            let (connection, root) = address.connect()?;
            if connection
                .extension_information(xtest::X11_EXTENSION_NAME)?
                .is_none()
            {
                return Err(DriverError::Unsupported(
                    "the X server lacks XTEST, which input needs".to_owned(),
                )
                .into());
            }
            let atoms = Atoms::new(&connection)?.reply()?;
            Ok(X {
                connection: Arc::new(connection),
                root,
                atoms,
                segment: Segment::Untried,
            })
        });
        let x = tokio::time::timeout(CONNECT_TIMEOUT, connecting)
            .await
            .map_err(|_| hung)??;
        Ok(Self(Arc::new(Mutex::new(x))))
    }

    /// The lock travels with the work, so that work which was abandoned still ends before the next begins.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut X) -> XResult<T> + Send + 'static,
    ) -> Result<T, DriverError> {
        let mut x = self.0.clone().lock_owned().await;
        blocking(move || work(&mut x)).await
    }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> XResult<T> + Send + 'static,
) -> Result<T, DriverError> {
    crate::off_thread(|| work().map_err(|error| error.0)).await
}

impl X {
    pub fn screen_size(&self) -> XResult<Size> {
        let geometry = self.connection.get_geometry(self.root)?.reply()?;
        Ok(Size {
            width: geometry.width.into(),
            height: geometry.height.into(),
        })
    }

    /// An id that is stored in the server itself, and so is the same over every route to it.
    pub fn identity(&self) -> XResult<String> {
        self.connection.grab_server()?;
        let mut id = self.text_property(self.root, self.atoms._TAPFLEET_ID)?;
        if id.is_empty() {
            id = uuid::Uuid::now_v7().to_string();
            self.connection.change_property8(
                PropMode::REPLACE,
                self.root,
                self.atoms._TAPFLEET_ID,
                AtomEnum::STRING,
                id.as_bytes(),
            )?;
        }
        self.connection.ungrab_server()?.check()?;
        Ok(format!("x11:{id}"))
    }

    pub fn property(&self, window: Window, name: Atom) -> XResult<GetPropertyReply> {
        Ok(self
            .connection
            .get_property(false, window, name, AtomEnum::ANY, 0, u32::MAX / 4)?
            .reply()?)
    }

    pub fn text_property(&self, window: Window, name: Atom) -> XResult<String> {
        Ok(String::from_utf8_lossy(&self.property(window, name)?.value).into_owned())
    }

    /// Queues an input event. [`X::deliver`] sends it.
    pub fn fake(&self, kind: u8, detail: u8, at: Point) -> XResult<()> {
        let narrow = |value: i32| value.clamp(0, i16::MAX.into()) as i16;
        xtest::fake_input(
            &self.connection,
            kind,
            detail,
            CURRENT_TIME,
            self.root,
            narrow(at.x),
            narrow(at.y),
            0,
        )?;
        Ok(())
    }

    /// Returns once the server has taken all queued input.
    pub fn deliver(&self) -> XResult<()> {
        self.connection.sync()?;
        // Nothing is selected on this connection, but every client is told of keymap changes, and they would pile up.
        while let Some(event) = self.connection.poll_for_event()? {
            if let x11rb::protocol::Event::Error(refusal) = event {
                return Err(ReplyError::X11Error(refusal).into());
            }
        }
        Ok(())
    }
}
