//! The element tree, from the AT-SPI bus that belongs to the display.

mod element;
mod walk;

use std::time::Duration;

use futures::future::join_all;
use tapfleet_driver::DriverError;
use tapfleet_protocol::Rect;
use tapfleet_screen::Tree;
use tokio::sync::Mutex;
use zbus::{Connection, connection::Builder};

use self::walk::{Hung, Walk};
use super::{Address, displays, server::Server, windows};
use crate::desktop::visibility;

const CALL_TIMEOUT: Duration = Duration::from_secs(4);

pub struct Accessibility {
    session_bus: Option<String>,
    /// Opened on first use, since the bus may start only with the first application.
    bus: Mutex<Option<Connection>>,
}

impl Accessibility {
    pub fn new(address: &Address) -> Self {
        Self { session_bus: address.session_bus(), bus: Mutex::default() }
    }

    pub async fn tree(&self, server: &Server, display: u32) -> Result<Tree, DriverError> {
        let bus = self.bus(server).await?;
        let walk = Walk::new(&bus);
        let applications = match walk.applications().await {
            Ok(applications) => applications,
            Err(error) => {
                *self.bus.lock().await = None;
                return Err(DriverError::Failed(format!(
                    "the accessibility bus does not list its applications: {error}"
                )));
            }
        };
        let walked = join_all(applications.iter().map(|application| walk.windows_of(application))).await;
        let (area, mut stack) = server.run(move |x| Ok((displays::area(x, display)?, windows::stack(x)?))).await?;
        stack.retain(|window| window.shown);

        let mut roots = Vec::new();
        for (application, windows) in applications.iter().zip(walked) {
            match (windows, stack.last()) {
                (Ok(windows), _) => roots.extend(windows),
                // Leaving out the application in front would make its elements seem gone. Others may hang unnoticed.
                (Err(Hung), Some(front)) if front.pid.is_some() && walk.process_of(application).await == front.pid => {
                    return Err(DriverError::Failed(format!("{:?} does not answer", front.title)));
                }
                (Err(Hung), _) => {}
            }
        }
        let to_pixels = |own: Rect| Rect { x: own.x.saturating_sub(area.x), y: own.y.saturating_sub(area.y), ..own };
        Ok(Tree::placed(visibility::uncovered(roots, &stack), area.size(), to_pixels))
    }

    async fn bus(&self, server: &Server) -> Result<Connection, DriverError> {
        let mut bus = self.bus.lock().await;
        if let Some(bus) = bus.as_ref() {
            return Ok(bus.clone());
        }
        let published = server.run(|x| x.text_property(x.root, x.atoms.AT_SPI_BUS)).await?;
        let connected = match (connect(&published).await, &self.session_bus) {
            (Err(_), Some(session_bus)) => through_session(session_bus).await,
            (connected, _) => connected,
        };
        let connected = connected.map_err(|error| {
            let remedy =
                "install at-spi2-core, and name the display's session bus in the device's URL, as ?dbus=ADDRESS";
            DriverError::Failed(format!("the display has no accessibility bus ({error}): {remedy}"))
        })?;
        Ok(bus.insert(connected).clone())
    }
}

async fn connect(address: &str) -> zbus::Result<Connection> {
    Builder::address(address)?.method_timeout(CALL_TIMEOUT).build().await
}

/// Asking the session bus for the address also starts the accessibility bus.
async fn through_session(session_bus: &str) -> zbus::Result<Connection> {
    let session = connect(session_bus).await?;
    let reply =
        session.call_method(Some("org.a11y.Bus"), "/org/a11y/bus", Some("org.a11y.Bus"), "GetAddress", &()).await?;
    connect(&reply.body().deserialize::<String>()?).await
}
