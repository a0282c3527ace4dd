//! The settings as each part of the product takes them.

use std::{
    net::{Ipv4Addr, SocketAddr, ToSocketAddrs},
    path::PathBuf,
    time::Duration,
};

use anyhow::Context;
use tapfleet_client::{Client, Transport};
use tapfleet_protocol::{Humanize, Limits, Secret};
use tapfleet_worker::{DeviceOptions, Discovery};

use super::{Bindings, Settings};
use crate::dev_folder::{self, Addresses};

const USUAL_PORT: u16 = 60_008;

impl Settings {
    pub fn data_dir(&self) -> anyhow::Result<PathBuf> {
        self.text("data_dir")?
            .map_or_else(dev_folder::usual_data_dir, |path| Ok(path.into()))
    }

    /// Reads `HOST:PORT`, or a bare port on loopback.
    pub fn parse_listen(text: &str) -> Result<SocketAddr, String> {
        let bare_port = text
            .parse::<u16>()
            .ok()
            .map(|port| (Ipv4Addr::LOCALHOST, port).into());
        bare_port
            .or_else(|| text.to_socket_addrs().ok()?.next())
            .ok_or_else(|| format!("must be like 127.0.0.1:{USUAL_PORT}, not {text:?}"))
    }

    pub fn listen(&self) -> anyhow::Result<SocketAddr> {
        Ok(self
            .chosen_listen()?
            .unwrap_or((Ipv4Addr::LOCALHOST, USUAL_PORT).into()))
    }

    pub fn chosen_listen(&self) -> anyhow::Result<Option<SocketAddr>> {
        self.get("listen", Self::parse_listen)
    }

    /// All but the addresses of Postgres and Redis.
    pub fn api(
        &self,
        data_dir: impl FnOnce() -> anyhow::Result<PathBuf>,
    ) -> anyhow::Result<tapfleet_api::Config> {
        Ok(tapfleet_api::Config {
            database_url: String::new(),
            redis_url: String::new(),
            authority: self.authority()?,
            artifacts: self.artifacts(data_dir)?,
            retention: self.retention()?,
            webhook_networks: self.webhook_networks()?,
            quarantine_after: self.number("quarantine_after", 0..=1_000)?.unwrap_or(5),
            lease: Duration::from_secs(self.number("lease_s", 1..=3_600)?.unwrap_or(15)),
            manual_idle: Duration::from_secs(
                self.number("manual_idle_s", 1..=86_400)?.unwrap_or(60),
            ),
            mcp_origins: self.list("mcp_origins")?,
            allows_plain_http: self.allows_plain_http()?,
            limits: self.limits()?,
            secret_keys: self.secret_keys()?,
        })
    }

    pub fn admin_token(&self) -> anyhow::Result<Option<String>> {
        self.get("admin_token", |token| match token.len() >= 8 && token.bytes().all(|byte| byte.is_ascii_graphic()) {
            true => Ok(token.to_owned()),
            false => Err("must be at least 8 ASCII characters without spaces; `openssl rand -hex 24` makes a good one"
                .to_owned()),
        })
    }

    /// The newest first.
    pub fn secret_keys(&self) -> anyhow::Result<Vec<Secret>> {
        let keys = self.list("secret_key")?;
        self.get("secret_key", |_| match keys.iter().all(|key| key.len() >= 16) {
            true => Ok(()),
            false => {
                Err("must be keys of at least 16 characters, with commas between; `openssl rand -hex 32` makes one"
                    .to_owned())
            }
        })?;
        Ok(keys.into_iter().map(Secret).collect())
    }

    pub fn limits(&self) -> anyhow::Result<Limits> {
        let usual = Limits::default();
        Ok(Limits {
            body_bytes: self
                .number("limits.body_bytes", 1_024..=16 << 20)?
                .unwrap_or(usual.body_bytes),
            large_body_bytes: self
                .number("limits.large_body_bytes", 1_024..=48 << 20)?
                .unwrap_or(usual.large_body_bytes),
            app_bytes: self
                .number("limits.app_bytes", 1..=usize::MAX)?
                .unwrap_or(usual.app_bytes),
            goal_chars: self
                .number("limits.goal_chars", 1..=1_000_000)?
                .unwrap_or(usual.goal_chars),
            steps: self
                .number("limits.steps", 1..=100_000)?
                .unwrap_or(usual.steps),
            batch_tasks: self
                .number("limits.batch_tasks", 1..=1_000_000)?
                .unwrap_or(usual.batch_tasks),
            batch_bytes: self
                .number("limits.batch_bytes", 1_024..=usize::MAX)?
                .unwrap_or(usual.batch_bytes),
            labels: self
                .number("limits.labels", 1..=1_000)?
                .unwrap_or(usual.labels),
            json_depth: self
                .number("limits.json_depth", 8..=100)?
                .unwrap_or(usual.json_depth),
            queued_tasks: self
                .number("limits.queued_tasks", 1..=1_000_000_000)?
                .unwrap_or(usual.queued_tasks),
            requests_per_s: self
                .number("limits.requests_per_s", 1..=1_000_000)?
                .unwrap_or(usual.requests_per_s),
        })
    }

    pub fn agent(&self) -> anyhow::Result<tapfleet_agent::Settings> {
        let mut agent = tapfleet_agent::Settings {
            humanize: Humanize {
                enabled: self.flag("humanize.enabled")?,
                tap_radius_px: self.number("humanize.tap_radius_px", 0.0..=100.0)?,
                swipe_curvature: self.number("humanize.swipe_curvature", 0.0..=1.0)?,
                swipe_waypoints: self.number("humanize.swipe_waypoints", 0..=200)?,
                duration_spread: self.number("humanize.duration_spread", 0.0..=1.0)?,
                seed: self.number("humanize.seed", 0..=(1 << 53) - 1)?,
            },
            ..tapfleet_agent::Settings::default()
        };
        agent.encoding.quality = self
            .number("jpeg_quality", 1..=100)?
            .unwrap_or(agent.encoding.quality);
        agent.display = self.number("display", 0..=63)?.unwrap_or(0);
        agent.max_goal_steps = self
            .number("max_steps", 1..=200)?
            .unwrap_or(agent.max_goal_steps);
        agent.step_delay = self
            .number("step_delay_ms", 0..=30_000)?
            .map_or(agent.step_delay, Duration::from_millis);
        agent.settle_limit = self
            .number("settle_limit_ms", 0..=60_000)?
            .map_or(agent.settle_limit, Duration::from_millis);
        agent.stuck_steps = self
            .number("stuck_steps", 1..=200)?
            .unwrap_or(agent.stuck_steps);
        agent.stuck_share = self
            .number("stuck_share", 0.0..=1.0)?
            .unwrap_or(agent.stuck_share);
        agent.irreversible_words = self.list("irreversible_words")?;
        Ok(agent)
    }

    pub fn device_options(&self) -> anyhow::Result<DeviceOptions> {
        let usual = DeviceOptions::default();
        let seconds = |key: &str, usual: Duration| {
            anyhow::Ok(
                self.number(key, 1..=3_600)?
                    .map_or(usual, Duration::from_secs),
            )
        };
        let file = |path: &str| {
            Some(PathBuf::from(path))
                .filter(|path| path.is_file())
                .ok_or_else(|| format!("must be a file, and {path} is not"))
        };
        Ok(DeviceOptions {
            device_timeout: seconds("device_timeout_s", usual.device_timeout)?,
            check_interval: seconds("check_interval_s", usual.check_interval)?,
            keyboard_apk: self.get("keyboard_apk", file)?,
        })
    }

    pub fn discovery(&self, bindings: &Bindings) -> anyhow::Result<Discovery> {
        let server = self.get("adb_server", str::parse)?.unwrap_or_default();
        Ok(Discovery {
            server,
            labels: bindings.labels.clone(),
            aliases: bindings.aliases.clone(),
            emulators_only: false,
        })
    }

    /// The `dev` on this machine, unless the settings point to another fleet.
    pub fn running_dev(&self) -> anyhow::Result<Option<Addresses>> {
        let (url, dev) = (
            self.text("url")?,
            dev_folder::find_running(self.text("data_dir")?.map(PathBuf::from)),
        );
        Ok(dev.filter(|dev| url.is_none_or(|url| url.trim_end_matches('/') == dev.url)))
    }

    pub fn client(&self) -> anyhow::Result<Client> {
        self.client_as(|dev| dev.token)
    }

    /// A client of the configured fleet, or else of the running `dev`, with the token that `dev_token` picks.
    pub fn client_as(&self, dev_token: fn(Addresses) -> String) -> anyhow::Result<Client> {
        let (dev, token) = (self.running_dev()?, self.text("token")?);
        let usual = token
            .as_ref()
            .map(|_| format!("http://127.0.0.1:{USUAL_PORT}"));
        let url = self
            .text("url")?
            .or(dev.as_ref().map(|dev| dev.url.clone()))
            .or(usual);
        let url = url.context(
            "no fleet was found: start `tapfleet dev`, or set TAPFLEET_URL and TAPFLEET_TOKEN",
        )?;
        // A `dev` is on this machine, whichever of its addresses it listens on.
        let allows_plain_http = self.allows_plain_http()? || dev.is_some();
        let token = token
            .or(dev.map(dev_token))
            .with_context(|| format!("{url} needs a token: set TAPFLEET_TOKEN"))?;
        Client::over(
            &url,
            &token,
            &Transport {
                authority: self.authority()?.unwrap_or_default(),
                allows_plain_http,
            },
        )
        .context("check TAPFLEET_URL and TAPFLEET_TOKEN")
    }
}
