//! A private Redis that keeps nothing, since it holds nothing that matters.

use std::path::Path;

use sha2::{Digest, Sha256};

use crate::{Service, Signal, find_program, free_port, os, with_retries, write_private};

const WORKER_RULE: &str = "~tapfleet:jobs:* &tapfleet:wake -@all +lpop +subscribe +ping";

pub struct Redis {
    pub service: Service,
    pub url: String,
    /// Its user can only take jobs, and hear of new ones.
    pub worker_url: String,
    pub port: u16,
}

impl Redis {
    /// `port` is a free one unless it is given.
    pub async fn start(folder: &Path, password: &str, port: Option<u16>) -> anyhow::Result<Self> {
        let homebrew = ["/opt/homebrew/bin".into(), "/usr/local/bin".into()];
        let program = find_program(
            "redis-server",
            &homebrew,
            "`sudo apt install redis-server`, or `brew install redis`",
        )?;
        let worker_password = hex::encode(Sha256::digest(password));
        with_retries(|| async {
            let port = port.map_or_else(free_port, Ok)?;
            // In a file, because anyone can read a command line.
            write_private(
                &folder.join("redis.conf"),
                format!("bind 127.0.0.1\nport {port}\nrequirepass {password}\nsave \"\"\nuser worker on >{worker_password} {WORKER_RULE}\n"),
            )?;
            let mut command = os::bare_command(&program);
            command.arg("redis.conf").current_dir(folder);
            let mut service = Service::start(folder, "redis", command, Signal::TERM).await?;
            service.line(|line| line.contains("Ready to accept connections")).await?;
            let url = |user: &str, password: &str| format!("redis://{user}:{password}@127.0.0.1:{port}");
            Ok(Self { service, port, url: url("", password), worker_url: url("worker", &worker_password) })
        })
        .await
    }
}
