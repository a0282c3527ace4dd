//! A Linux desktop: pixels over MIT-SHM, input over XTEST, and elements over AT-SPI.

mod accessibility;
mod address;
mod capture;
mod clipboard;
mod displays;
mod keyboard;
mod ping;
mod pointer;
mod popups;
mod server;
#[cfg(not(any(target_os = "macos", windows)))]
mod session;
mod windows;

pub use address::Address;
use async_trait::async_trait;
pub use clipboard::successor::{keep_clipboard, leave_clipboards_to};
use tapfleet_driver::{Driver, DriverError, Front, Input, Performed};
use tapfleet_protocol::{Element, Key, Platform, Point, Secret, worker::DeviceFacts};
use tapfleet_screen::{Frame, Tree};

use self::{accessibility::Accessibility, clipboard::Clipboard, server::Server};
use crate::{
    Apps,
    desktop::{
        self, AppWindow, Launcher, WindowManager,
        typing::{self, Keyboard},
    },
    typed::Text,
};

/// A cancelled task stops typing after this many more.
const CHARS_AT_ONCE: usize = 100;

pub struct X11Driver {
    address: Address,
    server: Server,
    clipboard: Clipboard,
    accessibility: Accessibility,
    launcher: Launcher,
}

impl X11Driver {
    pub async fn open(address: &Address, apps: &Apps) -> Result<Self, DriverError> {
        let server = Server::connect(address).await?;
        let hardware_id = server.run(|x| x.identity()).await?;
        Ok(Self {
            address: address.clone(),
            clipboard: Clipboard::open(address).await?,
            accessibility: Accessibility::new(address),
            launcher: Launcher::new(&hardware_id, apps, address.environment()),
            server,
        })
    }

    async fn press(&self, keys: &[Key]) -> Result<(), DriverError> {
        let keys = keys.to_vec();
        self.server.run(move |x| keyboard::press(x, &keys)).await
    }
}

#[async_trait]
impl Keyboard for X11Driver {
    async fn paste(&self, text: &str) -> Result<Performed, DriverError> {
        self.clipboard
            .lend(text, self.press(&[Key::Control, Key::Character('v')]))
            .await?;
        Ok(Performed::default())
    }

    async fn type_text(&self, text: &str) -> Result<(), DriverError> {
        let text: Vec<char> = text.chars().collect();
        let mut rest = &text[..];
        while !rest.is_empty() {
            let part = rest[..rest.len().min(CHARS_AT_ONCE)].to_vec();
            let typed = self
                .server
                .run(move |x| keyboard::type_start(x, &part))
                .await?;
            rest = &rest[typed.characters..];
            if typed.has_borrowed_keys || !rest.is_empty() {
                ping::catch_up(&self.server).await?;
                self.server.run(|x| keyboard::return_keys(x)).await?;
            }
        }
        Ok(())
    }
}

#[async_trait]
impl Driver for X11Driver {
    async fn check(&self) -> Result<DeviceFacts, DriverError> {
        let displays = self.server.run(|x| displays::list(x)).await?;
        Ok(desktop::facts(Platform::Linux, displays, &self.launcher))
    }

    async fn capture(&self, display: u32) -> Result<Frame, DriverError> {
        self.server
            .run(move |x| capture::area(x, displays::area(x, display)?))
            .await
    }

    async fn elements(&self, display: u32) -> Result<Tree, DriverError> {
        self.accessibility.tree(&self.server, display).await
    }

    async fn element_at(&self, display: u32, point: Point) -> Result<Option<Element>, DriverError> {
        self.accessibility
            .element_at(&self.server, display, point)
            .await
    }

    async fn perform(&self, display: u32, input: &Input) -> Result<Performed, DriverError> {
        match input {
            Input::Pointer(gesture) => {
                let area = self.server.run(move |x| displays::area(x, display)).await?;
                pointer::play(
                    &self.server,
                    &gesture.mapped(|Point { x, y }| Point {
                        x: area.x + x,
                        y: area.y + y,
                    }),
                )
                .await?
            }
            Input::Wheel { direction, notches } => {
                pointer::turn_wheel(&self.server, *direction, *notches).await?
            }
            Input::Text(text) => return typing::write(self, display, text, Text::Plain).await,
            Input::Secret(Secret(text)) => {
                return typing::write(self, display, text, Text::Secret).await;
            }
            Input::ClearText => {
                self.press(&[Key::Control, Key::Character('a')]).await?;
                self.press(&[Key::Backspace]).await?;
            }
            Input::Keys(chord) => self.press(chord.keys()).await?,
            Input::Launch(name) => return self.launcher.launch(&self.server, name).await,
            Input::Terminate(name) => return self.launcher.terminate(&self.server, name).await,
            Input::Kill(name) => return self.launcher.kill(&self.server, name).await,
            Input::Open(url) => return self.launcher.open(&self.server, url).await,
            Input::Install(_) | Input::Replace(_) | Input::Uninstall(_) | Input::ClearData(_) => {
                return Err(desktop::manages_no_apps());
            }
            _ => return Err(DriverError::unknown_input()),
        }
        Ok(Performed::default())
    }

    async fn pointer(&self) -> Result<Point, DriverError> {
        self.server.run(|x| pointer::position(x)).await
    }

    async fn clean(&self) -> Result<(), DriverError> {
        self.server
            .run(|x| pointer::release_all(x).and_then(|()| keyboard::release_all(x)))
            .await?;
        self.server.run(|x| keyboard::return_keys(x)).await?;
        self.clipboard.restore().await
    }

    async fn close(&self) {
        // If this fails, the next worker serves the saved copy.
        drop(self.clipboard.hand_over(&self.address).await);
    }

    async fn front(&self) -> Result<Option<Front>, DriverError> {
        let active = self.server.run(|x| windows::active(x)).await?;
        let is_active =
            |window: &AppWindow| window.shown && active.is_none_or(|id| id == window.id);
        let Some(window) = self.server.stack().await?.into_iter().rfind(is_active) else {
            return Ok(None);
        };
        self.launcher.owner(&self.server, &window).await
    }
}
