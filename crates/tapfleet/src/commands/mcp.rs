//! `tapfleet mcp`: MCP over standard input and output, passed on to a fleet's `/mcp`.

use std::{collections::HashMap, sync::Mutex, time::Duration};

use futures::{StreamExt, TryStreamExt, stream::FuturesUnordered};
use serde_json::{Value, json};
use tapfleet_client::{Client, Error};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::{input_lines, service, worker};
use crate::{
    dev_folder::FolderInUse,
    fleet::{Fleet, Plan, discover::Discover},
    output,
    settings::Settings,
};

const RIVAL_PATIENCE: Duration = Duration::from_secs(60);
const RIVAL_INTERVAL: Duration = Duration::from_millis(500);
const CANCELLED: &str = "notifications/cancelled";
const PARSE_ERROR: i32 = -32_700;
const INTERNAL_ERROR: i32 = -32_603;

#[derive(clap::Args)]
#[command(
    after_help = "With no fleet configured or running, it starts one. To give that this machine's screen, add --device desktop=desktop://"
)]
pub struct Args {
    #[command(flatten)]
    discover: Discover,
    #[command(flatten)]
    worker: worker::Args,
}

struct Bridge<'a> {
    args: Args,
    settings: &'a Settings,
    /// This process is one holder, whatever token it shares with others.
    holder: String,
    /// What the handshake of an older revision agreed on.
    revision: Mutex<Option<String>>,
    link: tokio::sync::Mutex<Link>,
}

#[derive(Default)]
struct Link {
    client: Option<Client>,
    own_fleet: Option<Fleet>,
}

pub async fn execute(args: Args, settings: &Settings) -> anyhow::Result<()> {
    let service = service::begin(settings, "mcp")?;
    let stop = &service.stop;
    let (holder, (revision, link)) = (Uuid::now_v7().to_string(), Default::default());
    let bridge = Bridge {
        args,
        settings,
        holder,
        revision,
        link,
    };
    bridge.client().await?;
    stop.run_until_cancelled(bridge.serve()).await;
    bridge.close().await
}

impl Bridge<'_> {
    async fn serve(&self) {
        let (mut lines, mut calls, mut under_way) =
            (input_lines(), FuturesUnordered::new(), HashMap::new());
        loop {
            let line = tokio::select! {
                line = lines.recv() => line,
                Some(id) = calls.next() => {
                    under_way.remove(&id);
                    continue;
                }
            };
            match line
                .as_deref()
                .map(str::trim)
                .map(|line| (line, serde_json::from_str::<Value>(line)))
            {
                None => return,
                Some(("", _)) => {}
                Some((_, Err(error))) => refuse(&Value::Null, PARSE_ERROR, error.to_string()),
                Some((_, Ok(message))) => {
                    // Closing the call's stream does not cancel its task, so the fleet hears of this too.
                    if message["method"] == CANCELLED {
                        let cancelled = under_way.get(&message["params"]["requestId"].to_string());
                        cancelled.inspect(|call| CancellationToken::cancel(call));
                    }
                    let (id, call) = (message["id"].to_string(), CancellationToken::new());
                    under_way.insert(id.clone(), call.clone());
                    calls.push(async move {
                        call.run_until_cancelled(self.answer(&message)).await;
                        id
                    });
                }
            }
        }
    }

    /// Every request gets a response, also when the fleet gives none.
    async fn answer(&self, message: &Value) {
        let mut is_answered = message["id"].is_null() || message["method"].is_null();
        let relayed = self.relay(message, |reply| {
            is_answered |= reply["id"] == message["id"] && reply["method"].is_null();
            if message["method"] != CANCELLED {
                output::json_line(reply);
            }
        });
        let why = relayed
            .await
            .err()
            .map_or("the fleet closed the call".to_owned(), |error| {
                format!("{error:#}")
            });
        if !is_answered {
            refuse(&message["id"], INTERNAL_ERROR, why);
        }
    }

    async fn relay(&self, message: &Value, mut hear: impl FnMut(&Value)) -> anyhow::Result<()> {
        let revision = self
            .revision
            .lock()
            .ok()
            .and_then(|revision| revision.clone());
        let replies = self
            .client()
            .await?
            .relay_mcp(message, &self.holder, revision.as_deref())
            .await;
        // The `dev` that another bridge started ends with that bridge, so the next call looks for a fleet anew.
        if let Err(Error::Unreachable(_)) = replies {
            self.link.lock().await.client = None;
        }
        let mut replies = replies?;
        while let Some(reply) = replies.try_next().await? {
            if let (Some(agreed), Ok(mut revision)) = (
                reply["result"]["protocolVersion"].as_str(),
                self.revision.lock(),
            ) {
                *revision = Some(agreed.to_owned());
            }
            hear(&reply);
        }
        Ok(())
    }

    async fn client(&self) -> anyhow::Result<Client> {
        let mut link = self.link.lock().await;
        if let Some(client) = &link.client {
            return Ok(client.clone());
        }
        let common = &self.settings.common;
        let is_configured = common.url.is_some() || common.token.is_some();
        let deadline = Instant::now() + RIVAL_PATIENCE;
        while !is_configured && link.own_fleet.is_none() && common.running_dev().is_none() {
            match Box::pin(self.start_fleet()).await {
                // Another bridge is starting one just now.
                Err(error) if error.is::<FolderInUse>() && Instant::now() < deadline => {
                    sleep(RIVAL_INTERVAL).await
                }
                started => link.own_fleet = Some(started?),
            }
        }
        Ok(link.client.insert(self.settings.client()?).clone())
    }

    async fn start_fleet(&self) -> anyhow::Result<Fleet> {
        let mut plan = Plan::new(
            self.settings.common.data_dir()?,
            self.args.worker.clone().bindings(self.settings)?,
        );
        plan.discover = self.args.discover;
        plan.is_announced = true;
        // Clients find it through its folder, so any port will do unless one is set.
        plan.listen = Some(self.settings.chosen_listen()?.unwrap_or(Plan::ANY_PORT));
        Fleet::launch(plan, self.settings).await
    }

    /// Others need not wait for this process's holds to fall idle.
    async fn close(self) -> anyhow::Result<()> {
        let Link { client, own_fleet } = self.link.into_inner();
        if let Some(client) = client {
            let release = json!({"jsonrpc": "2.0", "id": 0, "method": "tools/call", "params": {"name": "gui_release_device"}});
            let released = async {
                client
                    .relay_mcp(&release, &self.holder, None)
                    .await?
                    .try_collect::<Vec<_>>()
                    .await
            };
            drop(tokio::time::timeout(Duration::from_secs(2), released).await);
        }
        match own_fleet {
            Some(fleet) => fleet.stop().await,
            None => Ok(()),
        }
    }
}

fn refuse(id: &Value, code: i32, message: String) {
    output::json_line(
        &json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}),
    );
}
