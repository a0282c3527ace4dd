//! A desktop that is made afresh for every task, in a sandbox. Cleaning it is replacing it.

mod instance;

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
};

use async_trait::async_trait;
use chrono::{DateTime, FixedOffset};
use tapfleet_driver::{
    Alertness, Crashed, Damage, Driver, DriverError, Finding, Front, Input, Performed, Rows,
};
use tapfleet_local::{Sandbox, View};
use tapfleet_protocol::{Element, Point, Size, worker::DeviceFacts};
use tapfleet_screen::{Frame, Table, Tree};

use self::instance::Instance;
use crate::{Apps, Options, Result, host_name, lock, off_thread, private_address::Address};

/// Where a service's settings usually are, with its token.
const USUAL_SETTINGS: [&str; 4] = [
    "/etc/tapfleet",
    "/etc/systemd",
    "/etc/default",
    "/etc/sysconfig",
];
/// Their programs make sandboxes of their own, through a service of the host.
const PACKAGED: [&str; 2] = ["/snap", "/var/lib/flatpak"];

pub struct Private {
    hardware_id: String,
    size: Size,
    view: View,
    apps: Apps,
    current: Mutex<Arc<Instance>>,
    is_used: AtomicBool,
}

impl Private {
    pub async fn open(address: &Address, options: &Options) -> Result<Self> {
        let view = view(address, options)?;
        Sandbox::remove_abandoned().await;
        let first = Instance::start(address.size, view.clone(), &options.apps).await?;
        Ok(Self {
            hardware_id: format!("private:{}:{}", host_name("localhost"), options.name),
            size: address.size,
            view,
            apps: options.apps.clone(),
            current: Mutex::new(Arc::new(first)),
            is_used: AtomicBool::new(false),
        })
    }

    fn current(&self) -> Arc<Instance> {
        lock(&self.current).clone()
    }

    fn in_use(&self) -> Arc<Instance> {
        self.is_used.store(true, Ordering::SeqCst);
        self.current()
    }
}

fn view(address: &Address, options: &Options) -> Result<View> {
    if let Some(absent) = address.shared.iter().find(|path| !path.exists()) {
        let why = format!(
            "{} cannot be shared, since it does not exist",
            absent.display()
        );
        return Err(DriverError::Failed(why));
    }
    let own = [options.data_dir.clone(), options.settings_file.clone()];
    let mut view = View {
        shared: address.shared.clone(),
        hidden: own
            .into_iter()
            .flatten()
            .chain(USUAL_SETTINGS.map(PathBuf::from))
            .collect(),
    };
    for (name, app) in &options.apps {
        if PACKAGED.iter().any(|folder| app.path.starts_with(folder)) {
            return Err(DriverError::Failed(format!(
                "{name} is a Snap or a Flatpak, which does not start on a private desktop: install it as a plain package"
            )));
        }
        let paths = [
            app.path.clone(),
            app.path.canonicalize().unwrap_or_else(|_| app.path.clone()),
        ];
        view.shared
            .extend(paths.iter().filter_map(|path| package_in_opt(path)));
        if let Some(unseen) = paths.iter().find(|path| !view.shows(path)) {
            return Err(DriverError::Failed(format!(
                "a private desktop does not see the application {name}: add share={} to its URL",
                unseen.parent().unwrap_or(unseen).display()
            )));
        }
    }
    Ok(view)
}

/// Such as `/opt/google` for Chrome.
fn package_in_opt(program: &Path) -> Option<PathBuf> {
    let package = program.strip_prefix("/opt").ok()?.components().next()?;
    Some(Path::new("/opt").join(package))
}

#[async_trait]
impl Driver for Private {
    async fn check(&self) -> Result<DeviceFacts> {
        Ok(DeviceFacts {
            hardware_id: self.hardware_id.clone(),
            can_be_wiped: true,
            ..self.current().driver.check().await?
        })
    }

    async fn perform(&self, display: u32, input: &Input) -> Result<Performed> {
        let instance = self.in_use();
        match input {
            Input::GiveFile(file) => {
                let copy = Input::GiveFile(instance.take_in(file).await?);
                instance.driver.perform(display, &copy).await
            }
            input => instance.driver.perform(display, input).await,
        }
    }

    async fn download_to(&self, folder: &Path) -> Result<()> {
        let instance = self.in_use();
        instance.let_write(folder);
        instance.driver.download_to(folder).await
    }

    /// The next one comes first, so that a live view always has a screen.
    async fn clean(&self) -> Result<()> {
        if !self.is_used.load(Ordering::SeqCst) {
            return Ok(());
        }
        let next = Instance::start(self.size, self.view.clone(), &self.apps).await?;
        let used = std::mem::replace(&mut *lock(&self.current), Arc::new(next));
        self.is_used.store(false, Ordering::SeqCst);
        off_thread(move || {
            drop(used);
            Ok(())
        })
        .await
    }

    async fn wipe(&self, _kept: &[String]) -> Result<()> {
        self.clean().await
    }

    fn is_blank_when_clean(&self) -> bool {
        true
    }

    async fn let_go(&self) -> Result<()> {
        self.current().driver.let_go().await
    }

    async fn capture(&self, display: u32) -> Result<Frame> {
        self.current().driver.capture(display).await
    }

    async fn await_damage(&self, display: u32) -> Result<Damage> {
        self.current().driver.await_damage(display).await
    }

    async fn elements(&self, display: u32) -> Result<Tree> {
        self.current().driver.elements(display).await
    }

    async fn element_at(&self, display: u32, point: Point) -> Result<Option<Element>> {
        self.current().driver.element_at(display, point).await
    }

    async fn rows(&self, display: u32, of: &Element, which: Rows) -> Result<Option<Table>> {
        self.current().driver.rows(display, of, which).await
    }

    async fn pointer(&self) -> Result<Point> {
        self.current().driver.pointer().await
    }

    async fn time(&self) -> Result<Option<DateTime<FixedOffset>>> {
        self.current().driver.time().await
    }

    async fn front(&self) -> Result<Option<Front>> {
        self.current().driver.front().await
    }

    async fn begin(&self) -> Result<Alertness> {
        self.current().driver.begin().await
    }

    async fn crash(&self) -> Result<Option<Crashed>> {
        self.current().driver.crash().await
    }

    async fn diagnose(&self) -> Vec<Finding> {
        self.current().driver.diagnose().await
    }
}
