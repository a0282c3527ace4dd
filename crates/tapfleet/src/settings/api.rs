//! The settings of the API.

use std::{net::IpAddr, path::PathBuf, time::Duration};

use anyhow::{anyhow, bail};
use ipnet::IpNet;
use serde::Deserialize;
use tapfleet_api::{Config, Location, Retention};
use tapfleet_protocol::{Limits, Secret};

use super::{
    layers::Settings,
    names::{keys_in, keys_of},
    values::{List, Number},
};

pub fn keys() -> Vec<String> {
    [keys_of::<Api>(), keys_in::<LimitsTable>("limits")].concat()
}

type Days = Number<u64, 1, 36_500>;

#[derive(Deserialize)]
struct Api {
    database_connections: Number<u32, 4, 1_000>,
    admin_token: Option<AdminToken>,
    secret_key: SecretKeys,
    artifacts_dir: Option<PathBuf>,
    artifacts_url: Option<Bucket>,
    retention_days: Days,
    artifact_retention_days: Days,
    audit_retention_days: Days,
    webhook_networks: List,
    quarantine_after: Number<u16, 0, 1_000>,
    lease_s: Number<u64, 1, 3_600>,
    manual_idle_s: Number<u64, 1, 86_400>,
    mcp_origins: List,
}

#[derive(Deserialize)]
struct LimitsTable {
    body_bytes: Number<usize, 1_024, { 16 << 20 }>,
    large_body_bytes: Number<usize, 1_024, { 48 << 20 }>,
    app_bytes: Number<usize, 1, { u64::MAX }>,
    goal_chars: Number<usize, 1, 1_000_000>,
    steps: Number<usize, 1, 100_000>,
    batch_tasks: Number<usize, 1, 1_000_000>,
    batch_bytes: Number<usize, 1_024, { u64::MAX }>,
    labels: Number<usize, 1, 1_000>,
    json_depth: Number<usize, 8, 100>,
    queued_tasks: Number<usize, 1, 1_000_000_000>,
    requests_per_s: Number<usize, 1, 1_000_000>,
}

impl Settings {
    /// All but the addresses of Postgres and Redis.
    pub fn api(
        &self,
        data_dir: impl FnOnce() -> anyhow::Result<PathBuf>,
    ) -> anyhow::Result<Config> {
        let api: Api = self.read()?;
        let days = |days: Days| days.get().map(|days| Duration::from_secs(days * 86_400));
        let networks = api.webhook_networks.0.iter().map(|text| network(text));
        let artifacts = match (api.artifacts_url, api.artifacts_dir) {
            (Some(_), Some(_)) => bail!("artifacts_url and artifacts_dir are both set: keep one"),
            (Some(Bucket { name, prefix }), None) => {
                let variables = self.environment().clone().into_iter();
                Location::Bucket {
                    name,
                    prefix,
                    variables: variables
                        .filter(|(name, _)| name.starts_with("AWS_"))
                        .collect(),
                    authority: self.authority()?,
                }
            }
            (None, Some(folder)) => Location::Folder(folder),
            (None, None) => Location::Folder(data_dir()?.join("artifacts")),
        };

        Ok(Config {
            database_url: String::new(),
            database_connections: api.database_connections.or(16),
            redis_url: String::new(),
            authority: self.authority()?,
            artifacts,
            retention: Retention {
                tasks: days(api.retention_days),
                artifacts: days(api.artifact_retention_days),
                audit: days(api.audit_retention_days),
            },
            webhook_networks: networks.collect::<Result<_, _>>()?,
            quarantine_after: api.quarantine_after.or(5),
            lease: Duration::from_secs(api.lease_s.or(15)),
            manual_idle: Duration::from_secs(api.manual_idle_s.or(60)),
            mcp_origins: api.mcp_origins.0,
            allows_plain_http: self.common.allows_plain_http(),
            oidc: self.oidc()?,
            limits: self.limits()?,
            secret_keys: api.secret_key.0,
        })
    }

    pub fn admin_token(&self) -> anyhow::Result<Option<String>> {
        Ok(self.read::<Api>()?.admin_token.map(|token| token.0))
    }

    fn limits(&self) -> anyhow::Result<Limits> {
        let set: LimitsTable = self.read_table("limits")?;
        let usual = Limits::default();
        Ok(Limits {
            body_bytes: set.body_bytes.or(usual.body_bytes),
            large_body_bytes: set.large_body_bytes.or(usual.large_body_bytes),
            app_bytes: set.app_bytes.or(usual.app_bytes),
            goal_chars: set.goal_chars.or(usual.goal_chars),
            steps: set.steps.or(usual.steps),
            batch_tasks: set.batch_tasks.or(usual.batch_tasks),
            batch_bytes: set.batch_bytes.or(usual.batch_bytes),
            labels: set.labels.or(usual.labels),
            json_depth: set.json_depth.or(usual.json_depth),
            queued_tasks: set.queued_tasks.or(usual.queued_tasks),
            requests_per_s: set.requests_per_s.or(usual.requests_per_s),
        })
    }
}

fn network(text: &str) -> anyhow::Result<IpNet> {
    text.parse()
        .or_else(|_| text.parse::<IpAddr>().map(IpNet::from))
        .map_err(|_| {
            anyhow!("webhook_networks must be like 10.1.0.0/16 or 127.0.0.1, not {text:?}")
        })
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct AdminToken(String);

impl TryFrom<String> for AdminToken {
    type Error = &'static str;

    fn try_from(token: String) -> Result<Self, Self::Error> {
        if token.len() < 8 || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(
                "must be at least 8 ASCII characters without spaces; `openssl rand -hex 24` makes a good one",
            );
        }
        Ok(Self(token))
    }
}

/// The newest first.
#[derive(Deserialize)]
#[serde(try_from = "List")]
struct SecretKeys(Vec<Secret>);

impl TryFrom<List> for SecretKeys {
    type Error = &'static str;

    fn try_from(List(keys): List) -> Result<Self, Self::Error> {
        if keys.iter().any(|key| key.len() < 16) {
            return Err(
                "must be keys of at least 16 characters, with commas between; `openssl rand -hex 32` makes one",
            );
        }
        Ok(Self(keys.into_iter().map(Secret).collect()))
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Bucket {
    name: String,
    prefix: String,
}

impl TryFrom<String> for Bucket {
    type Error = &'static str;

    fn try_from(url: String) -> Result<Self, Self::Error> {
        let path = url.strip_prefix("s3://").unwrap_or_default();
        let (name, prefix) = path.split_once('/').unwrap_or((path, ""));
        if name.is_empty() {
            return Err("must be like s3://bucket/prefix");
        }
        Ok(Self {
            name: name.to_owned(),
            prefix: prefix.to_owned(),
        })
    }
}
