//! The real worker, in a process of its own, with devices that do next to nothing.

use std::{
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicU8, Ordering},
    },
    time::{Duration, SystemTime},
};

use tapfleet::driver::{
    Capability, DeviceFacts, Display, Driver, DriverError, Frame, Input, Performed, Platform, Size,
    Tree, async_trait,
};
use tapfleet_driver::Alertness;
use tapfleet_local::Service;
use tapfleet_protocol::worker::Models;
use tapfleet_worker::{Config, DeviceConfig, Source};
use tokio::process::Command;

use crate::support::Fleet;

pub const ROLE: &str = "dummy-worker";
const SCREEN: Size = Size {
    width: 64,
    height: 64,
};
const ANNOUNCES: &str = "BENCH_ANNOUNCES";

/// Its screen changes with each input.
struct Dummy {
    name: String,
    shade: AtomicU8,
    announces: bool,
}

#[async_trait]
impl Driver for Dummy {
    async fn check(&self) -> Result<DeviceFacts, DriverError> {
        Ok(DeviceFacts {
            hardware_id: self.name.clone(),
            displays: vec![Display::sole(SCREEN, 1.0)],
            capabilities: vec![
                Capability::Screenshot,
                Capability::Elements,
                Capability::Pointer,
                Capability::Hover,
            ],
            can_be_wiped: true,
            ..DeviceFacts::new(Platform::Linux)
        })
    }

    async fn capture(&self, _: u32) -> Result<Frame, DriverError> {
        let shade = self.shade.load(Ordering::Relaxed) | 0x80;
        Ok(Frame::from_bgrx(
            SCREEN,
            SCREEN,
            vec![shade; Frame::byte_length(SCREEN)?],
        )?)
    }

    async fn elements(&self, _: u32) -> Result<Tree, DriverError> {
        Ok(Tree::new(Vec::new(), SCREEN))
    }

    async fn perform(&self, _: u32, _: &Input) -> Result<Performed, DriverError> {
        self.shade.fetch_add(1, Ordering::Relaxed);
        Ok(Performed::default())
    }

    async fn clean(&self) -> Result<(), DriverError> {
        Ok(())
    }

    async fn wipe(&self, _: &[String]) -> Result<(), DriverError> {
        Ok(())
    }

    /// The first thing that a worker does with a claim that the API has committed.
    async fn begin(&self) -> Result<Alertness, DriverError> {
        if self.announces {
            println!("began {}", now().as_micros());
        }
        Ok(Alertness::Awake)
    }
}

pub fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap()
}

pub fn name(index: usize) -> String {
    format!("dummy-{index:05}")
}

/// If it `announces`, [`beginnings`] tells when each task began.
pub async fn start(fleet: &Fleet, devices: usize, announces: bool) -> Service {
    start_numbered(fleet, 0..devices, announces).await
}

pub async fn start_numbered(fleet: &Fleet, devices: Range<usize>, announces: bool) -> Service {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command
        .args([ROLE, &devices.start.to_string(), &devices.end.to_string()])
        .env_clear()
        .env("TMPDIR", fleet.home.path());
    command
        .env("URL", &fleet.url)
        .env("TOKEN", &fleet.worker_token)
        .env("REDIS_URL", &fleet.redis.worker_url);
    command.envs(announces.then_some((ANNOUNCES, "1")));
    fleet.start_worker(command).await
}

pub fn beginnings(worker: &Service) -> Vec<Duration> {
    let micros = |line: &str| line.strip_prefix("began ")?.parse().ok();
    worker
        .output()
        .lines()
        .filter_map(micros)
        .map(Duration::from_micros)
        .collect()
}

pub async fn work(devices: Range<usize>) {
    let setting = |name: &str| std::env::var(name).unwrap();
    let device = |name: String| {
        let driver = Dummy {
            name: name.clone(),
            shade: 0.into(),
            announces: std::env::var(ANNOUNCES).is_ok(),
        };
        DeviceConfig::new(name, Source::Driver(Platform::Linux, Arc::new(driver)))
    };
    let config = Config {
        client: tapfleet::Client::new(&setting("URL"), &setting("TOKEN")).unwrap(),
        redis_url: Some(setting("REDIS_URL")),
        authority: None,
        data_dir: std::env::temp_dir(),
        drain: Default::default(),
        devices: devices.map(name).map(device).collect(),
        discovery: None,
        models: Models::default(),
        allows_plain_http: false,
        agent: Default::default(),
        device_options: Default::default(),
    };
    tapfleet_worker::run(config, Default::default(), || println!("dummies ready"))
        .await
        .unwrap();
}
