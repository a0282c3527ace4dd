//! Reads a user's JSON within the limits. A large body waits for room, and is parsed off the async
//! threads.

use std::time::Duration;

use axum::{
    body::{Body, HttpBody},
    http::StatusCode,
};
use futures::StreamExt;
use serde_json::Value;
use tapfleet_protocol::{Limits, loose_name};

use super::{
    account::Account,
    body::{chunks, parse, too_large},
};
use crate::{
    Api,
    capacity::{SMALL_BYTES, Share},
    error::{Error, Result},
    json_stats::JsonStats,
};

/// A sender that stalls must not keep its share for good.
const MOST_TIME: Duration = Duration::from_secs(120);
/// A request is in memory as JSON, as its type, and once more on its way to Postgres. The first
/// goes as the second comes.
const COPIES: usize = 2;
/// The fields that lead from a task, an action or an MCP call to a target, without their
/// separators.
const WAYS_TO_TARGETS: [&str; 13] = [
    "params",
    "arguments",
    "action",
    "setup",
    "steps",
    "teardown",
    "target",
    "from",
    "to",
    "until",
    "within",
    "rightof",
    "below",
];

#[derive(Clone, Copy)]
pub enum Kind {
    Ordinary,
    Batch,
}

pub async fn read<T: Send + 'static>(
    api: &Api,
    account: &Account,
    body: Body,
    kind: Kind,
    decode: fn(Value) -> Result<T>,
) -> Result<T> {
    let late = |_| {
        let detail = format!(
            "the body did not arrive within {} s: send it again",
            MOST_TIME.as_secs()
        );
        Error::new(StatusCode::REQUEST_TIMEOUT, "request_timeout", detail)
    };
    let (bytes, receiving) = tokio::time::timeout(MOST_TIME, receive(api, account, body))
        .await
        .map_err(late)??;
    let (limits, is_long) = (api.limits, receiving.is_some());
    let measure = move || {
        kind.check_size(&bytes, &limits)
            .map(|memory| (bytes, memory))
    };
    let (bytes, memory) = if is_long {
        api.capacity.compute(account.token, measure).await
    } else {
        measure()
    }?;

    let build = move || decode(kind.build(&bytes, &limits)?);
    if memory <= SMALL_BYTES {
        return build();
    }
    account.keep(
        api.capacity
            .holding
            .take(account.token, COPIES * memory)
            .await?,
    );
    api.capacity.compute(account.token, build).await
}

async fn receive(api: &Api, account: &Account, body: Body) -> Result<(Vec<u8>, Option<Share>)> {
    let most = api.limits.large_body_bytes.max(api.limits.body_bytes);
    let expected = body
        .size_hint()
        .upper()
        .map_or(most, |announced| announced.min(most as u64) as usize);
    let (mut chunks, mut bytes, mut share) = (chunks(body), Vec::new(), None);
    while let Some(chunk) = chunks.next().await {
        bytes.extend_from_slice(&chunk?);
        if bytes.len() > most {
            return Err(too_large(Limits::exceeded(
                "",
                "large_body_bytes",
                most,
                "bytes",
            )));
        }
        if bytes.len() > SMALL_BYTES && share.is_none() {
            share = Some(api.capacity.receiving.take(account.token, expected).await?);
        }
    }
    Ok((bytes, share))
}

impl Kind {
    /// Gives the memory that the JSON will take.
    fn check_size(self, json: &[u8], limits: &Limits) -> Result<usize> {
        let stats = JsonStats::of(json);
        if stats.depth > limits.json_depth {
            return Err(
                Limits::exceeded("", "json_depth", limits.json_depth, "levels of JSON").into(),
            );
        }
        match self {
            Self::Batch if stats.longest_outer_list > limits.batch_tasks => {
                return Err(Limits::exceeded(
                    "",
                    "batch_tasks",
                    limits.batch_tasks,
                    "tasks in a batch",
                )
                .into());
            }
            Self::Batch => stats.check(
                "large_body_bytes",
                limits.large_body_bytes.max(limits.body_bytes),
            ),
            Self::Ordinary => stats.check("body_bytes", limits.body_bytes),
        }
        .map_err(too_large)?;
        Ok(json.len() + stats.parsed_bytes)
    }

    fn build(self, json: &[u8], limits: &Limits) -> Result<Value> {
        let value = parse(json);
        if matches!(self, Self::Ordinary)
            && json.len() > limits.body_bytes + value.as_ref().map_or(0, image_bytes)
        {
            return Err(too_large(Limits::exceeded(
                "",
                "body_bytes",
                limits.body_bytes,
                "bytes",
            )));
        }
        value
    }
}

/// Of the pictures that are looked for on a screen. A variable or a key of `metadata` may be named
/// `image` too.
fn image_bytes(value: &Value) -> usize {
    let of_field = |(name, value): (&String, &Value)| match loose_name(name).as_str() {
        "image" => value.as_str().map_or(0, str::len),
        name if WAYS_TO_TARGETS.contains(&name) => image_bytes(value),
        _ => 0,
    };
    match value {
        Value::Array(items) => items.iter().map(image_bytes).sum(),
        Value::Object(fields) => fields.iter().map(of_field).sum(),
        _ => 0,
    }
}
