//! The date and the time on the device, which tell a model what "tomorrow" is there.

use chrono::{DateTime, FixedOffset};
use tokio::time::Instant;

use crate::context::Context;

/// The device is asked once a task, and the worker's clock carries its answer on.
pub async fn in_words(cx: &Context<'_>) -> Option<String> {
    let ask = async || {
        let time = cx.env.device.time().await;
        let time = time.inspect_err(|error| tracing::debug!("the device tells no time: {error}"));
        Some((time.ok()??, Instant::now()))
    };
    let (time, asked) = (*cx.device_time.get_or_init(ask).await)?;
    Some(words(time + asked.elapsed()))
}

fn words(time: DateTime<FixedOffset>) -> String {
    time.format("%A %Y-%m-%d %H:%M (UTC%:z)").to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_day_is_that_of_the_devices_zone() {
        let time = "2027-01-01T00:35:59+01:00".parse().unwrap();
        assert_eq!(words(time), "Friday 2027-01-01 00:35 (UTC+01:00)");
    }
}
