//! The duties that every replica repeats for as long as it runs.

use std::time::Duration;

use crate::{
    Api, bus,
    db::with_timeout,
    dispatch::{selectors, sweep},
    error::Result,
    service::{
        actions, audit_log, callers, events, journal_partitions, retention, schedules, sessions,
        uploads, videos, webhooks,
    },
};

const TIDYING_INTERVAL: Duration = Duration::from_secs(60);

const PUBLISHING_INTERVAL: Duration = Duration::from_millis(200);

/// Without it, a connection that has gone silent would stop its duty for good. A duty that is cut
/// short goes on next time.
const MOST_TIME: Duration = Duration::from_secs(120);

/// Each duty has its own pace: a large batch takes seconds to store, and leases must not wait for
/// that.
pub async fn run(api: &Api) {
    let pause = (api.lease / 10).min(Duration::from_secs(1));
    let journals = Default::default();
    tokio::join!(
        repeat(pause, || with_timeout(sweep::tick(api))),
        repeat(pause, || watch_for_demotion(api)),
        repeat(pause, || sweep::expire(api)),
        repeat(pause, || sweep::match_queued(api)),
        repeat(pause, || callers::sweep(api)),
        repeat(pause, || schedules::fire_due(api)),
        repeat(pause, || sweep::tend_batches(api)),
        repeat(PUBLISHING_INTERVAL, || audit_log::publish(api)),
        repeat(bus::POLL_INTERVAL, || events::repeat_lost_wake_ups(
            api, &journals
        )),
        repeat(TIDYING_INTERVAL, || tidy(api)),
        repeat(TIDYING_INTERVAL, || retention::apply(api)),
        repeat(TIDYING_INTERVAL, || journal_partitions::add_next(api)),
        webhooks::delivery::forever(api),
        videos::making::forever(api),
    );
}

/// A duty is boxed, or all of them together would overflow a small stack in a debug build.
async fn repeat<Duty: Future<Output = Result<()>>>(pause: Duration, duty: impl Fn() -> Duty) {
    loop {
        match tokio::time::timeout(MOST_TIME, Box::pin(duty())).await {
            Ok(Ok(())) => {}
            Ok(Err(error)) => tracing::debug!("a sweep failed: {error}"),
            Err(_) => tracing::warn!("a sweep was cut short after {} s", MOST_TIME.as_secs()),
        }
        tokio::time::sleep(pause).await;
    }
}

async fn watch_for_demotion(api: &Api) -> Result<()> {
    Ok(with_timeout(api.demotion_detector.check(&api.db)).await?)
}

async fn tidy(api: &Api) -> Result<()> {
    api.request_rate.retain_recent();
    let unused = selectors::delete_unused(api)
        .await
        .and(uploads::delete_unused(api).await);
    unused
        .and(sessions::delete_expired(api).await)
        .and(actions::blank_expired(api).await)
}
