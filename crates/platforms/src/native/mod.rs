//! The driver for macOS and Windows. All that it decides is here, and runs anywhere; a [`System`] only translates.

#[cfg(any(target_os = "macos", windows))]
pub(crate) mod host;
mod loan;
mod monitor;
mod permission;
mod system;
mod typing;

use std::sync::Arc;

use async_trait::async_trait;
pub use monitor::Monitor;
pub use permission::Permission;
pub use system::{Clip, Clipboard, Controls, Screen, System};
use tapfleet_driver::{Driver, DriverError, Finding, Front, Input, Level, Performed, Subject};
use tapfleet_protocol::{Gesture, Platform, Point, Secret, worker::DeviceFacts};
use tapfleet_screen::{Frame, Node, Tree};
use tokio::sync::Mutex;

use self::loan::Lender;
pub use crate::desktop::{AppWindow, PointerEvent};
use crate::{
    Apps, Result,
    desktop::{self, Launcher, WindowManager, playback, visibility},
    off_thread,
    typed::Text,
};

pub struct NativeDriver {
    platform: Platform,
    screen: Arc<dyn Screen>,
    controls: Arc<Mutex<Box<dyn Controls>>>,
    lender: Arc<Mutex<Lender>>,
    launcher: Launcher,
}

impl NativeDriver {
    pub fn new(system: System, apps: &Apps) -> Self {
        Self {
            platform: system.platform,
            screen: system.screen.into(),
            controls: Arc::new(Mutex::new(system.controls)),
            lender: Arc::new(Mutex::new(Lender {
                clipboard: system.clipboard,
                backup: system.clipboard_backup,
            })),
            launcher: Launcher::new(&system.hardware_id, apps, Vec::new()),
        }
    }

    async fn look<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn Screen) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let screen = self.screen.clone();
        off_thread(move || work(&*screen)).await
    }

    /// The lock travels with the work, so that input which was abandoned still ends before the next begins.
    async fn control<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut dyn Controls) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (screen, mut controls) = (
            self.screen.clone(),
            self.controls.clone().lock_owned().await,
        );
        off_thread(move || {
            Permission::Accessibility
                .require(&*screen)
                .and_then(|()| work(&mut **controls))
        })
        .await
    }

    async fn borrow(
        &self,
        work: impl FnOnce(&mut Lender) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let mut lender = self.lender.clone().lock_owned().await;
        off_thread(move || work(&mut lender)).await
    }

    async fn monitor(&self, display: u32) -> Result<Monitor> {
        self.look(move |screen| Monitor::find(screen, display))
            .await
    }

    async fn visible_nodes(&self) -> Result<Vec<Node>> {
        self.look(|screen| {
            Permission::Accessibility.require(screen)?;
            let mut stack = screen.windows()?;
            stack.retain(|window| window.shown);
            Ok(visibility::uncovered(screen.elements(&stack)?, &stack))
        })
        .await
    }

    async fn play(&self, display: u32, gesture: &Gesture) -> Result<()> {
        let monitor = self.monitor(display).await?;
        let send = |events: Vec<PointerEvent>| {
            self.control(move |controls| {
                events
                    .into_iter()
                    .try_for_each(|event| controls.point(event))
            })
        };
        playback::play(&gesture.mapped(|pixel| monitor.to_system(pixel)), send).await
    }
}

#[async_trait]
impl Driver for NativeDriver {
    async fn check(&self) -> Result<DeviceFacts> {
        let monitors = self.look(Monitor::list).await?;
        let displays = monitors
            .iter()
            .zip(0..)
            .map(|(monitor, index)| monitor.display(index))
            .collect();
        let needed = Permission::needed_on(self.platform).iter();
        let granted = |screen: &dyn Screen| {
            Ok(needed
                .map(|it| (it.name().to_owned(), screen.grants(*it)))
                .collect())
        };
        let permissions = self.look(granted).await?;
        Ok(DeviceFacts {
            permissions,
            ..desktop::facts(self.platform, displays, &self.launcher)
        })
    }

    async fn capture(&self, display: u32) -> Result<Frame> {
        self.look(move |screen| {
            Permission::ScreenRecording.require(screen)?;
            let monitor = Monitor::find(screen, display)?;
            let (size, mut pixels) = screen.capture(&monitor)?;
            // Points taken from such a frame would land elsewhere.
            if size != monitor.pixels {
                let listed = monitor.pixels;
                return Err(DriverError::Failed(format!(
                    "display {display} is {listed}, but its capture is {size}"
                )));
            }
            pixels
                .as_chunks_mut::<4>()
                .0
                .iter_mut()
                .for_each(|pixel| pixel.swap(0, 2));
            Ok(Frame::from_bgrx(size, monitor.logical_size(), pixels)?)
        })
        .await
    }

    async fn elements(&self, display: u32) -> Result<Tree> {
        let monitor = self.monitor(display).await?;
        Ok(Tree::placed(
            self.visible_nodes().await?,
            monitor.pixels,
            |bounds| monitor.to_pixels(bounds),
        ))
    }

    async fn perform(&self, display: u32, input: &Input) -> Result<Performed> {
        match input {
            Input::Pointer(gesture) => self.play(display, gesture).await?,
            &Input::Wheel { direction, notches } => {
                playback::turn_wheel(notches, || {
                    self.control(move |controls| controls.turn_wheel(direction))
                })
                .await?
            }
            Input::Text(text) => {
                return desktop::typing::write(self, display, text, Text::Plain).await;
            }
            Input::Secret(Secret(text)) => {
                return desktop::typing::write(self, display, text, Text::Secret).await;
            }
            Input::ClearText => self.clear_text().await?,
            Input::Keys(chord) => self.press(chord.keys()).await?,
            Input::Launch(name) => return self.launcher.launch(self, name).await,
            Input::Terminate(name) => return self.launcher.terminate(self, name).await,
            Input::Kill(name) => return self.launcher.kill(self, name).await,
            Input::Open(url) => return self.launcher.open(self, url).await,
            Input::Install(_) | Input::Replace(_) | Input::Uninstall(_) | Input::ClearData(_) => {
                return Err(desktop::manages_no_apps());
            }
            _ => return Err(DriverError::unknown_input()),
        }
        Ok(Performed::default())
    }

    async fn pointer(&self) -> Result<Point> {
        let point = self.control(|controls| controls.pointer()).await?;
        let monitors = self.look(Monitor::list).await?;
        let under = monitors.iter().find(|monitor| monitor.area.contains(point));
        Ok(under.map_or(point, |monitor| monitor.to_logical(point)))
    }

    async fn front(&self) -> Result<Option<Front>> {
        let Some(window) = self.stack().await?.into_iter().rfind(|window| window.shown) else {
            return Ok(None);
        };
        self.launcher.owner(self, &window).await
    }

    async fn clean(&self) -> Result<()> {
        // To fail for want of the permission would keep the device from being listed with its permissions.
        let released = match self
            .look(|screen| Ok(screen.grants(Permission::Accessibility)))
            .await?
        {
            true => self.control(|controls| controls.release_all()).await,
            false => Ok(()),
        };
        self.borrow(Lender::restore).await.and(released)
    }

    async fn diagnose(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for &permission in Permission::needed_on(self.platform) {
            let granted = self.look(move |screen| permission.require(screen)).await;
            let granted = granted.map(|()| format!("{} is granted", permission.name()));
            findings.push(Finding::of(permission.subject(), granted));
        }
        let tree = self.elements(0).await.map(|_| "it can be read");
        findings.push(Finding::of(Subject::Tree, tree).at_worst(Level::Warning));
        findings
    }
}

#[async_trait]
impl WindowManager for NativeDriver {
    async fn stack(&self) -> Result<Vec<AppWindow>> {
        self.look(|screen| screen.windows()).await
    }

    async fn activate(&self, window: AppWindow) -> Result<()> {
        self.look(move |screen| screen.activate(&window)).await
    }
}
