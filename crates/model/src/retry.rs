//! How long to wait before a model's server is asked again.

use std::time::Duration;

use crate::ModelError;

const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const PATIENCE: Duration = Duration::from_secs(15 * 60);
/// A server that has never been reached more likely has a wrong address than an outage.
const PATIENCE_WITH_A_STRANGER: Duration = Duration::from_secs(30);

/// The retries of one call.
#[derive(Default)]
pub struct Backoff {
    retries: u32,
}

impl Backoff {
    /// The wait after a failure that came `elapsed` after the first try, unless it is time to give up.
    pub fn next_wait(
        &mut self,
        error: &ModelError,
        elapsed: Duration,
        time_left: Duration,
    ) -> Option<Duration> {
        let retry = error.retry?;
        let doubled = FIRST_WAIT
            .saturating_mul(2u32.saturating_pow(self.retries))
            .min(LONGEST_WAIT);
        // The workers of a fleet meet a rate limit together, and must not come back together.
        let wait = doubled
            .mul_f64(rand::random_range(0.75..=1.0))
            .max(retry.asked_wait.unwrap_or_default());
        self.retries += 1;

        let limit = if retry.was_ever_reached {
            PATIENCE
        } else {
            PATIENCE_WITH_A_STRANGER
        };
        (wait < time_left && elapsed.saturating_add(wait) <= limit).then_some(wait)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transport::Retry;

    /// The waits until it gives up, in seconds.
    fn waits(asked_s: Option<u64>, was_ever_reached: bool, timeout_s: u64) -> Vec<f64> {
        let retry = Some(Retry {
            asked_wait: asked_s.map(Duration::from_secs),
            was_ever_reached,
        });
        let (error, mut backoff) = (
            ModelError {
                message: String::new(),
                retry,
                unexplained: None,
            },
            Backoff::default(),
        );
        let (timeout, mut elapsed) = (Duration::from_secs(timeout_s), Duration::ZERO);
        let next = || {
            backoff
                .next_wait(&error, elapsed, timeout - elapsed)
                .inspect(|wait| elapsed += *wait)
        };
        std::iter::from_fn(next)
            .map(|wait| wait.as_secs_f64())
            .collect()
    }

    #[test]
    fn an_outage_is_waited_out_for_minutes_within_the_tasks_time() {
        let total = |waits: Vec<f64>| waits.iter().sum::<f64>();
        assert!((870.0..=900.0).contains(&total(waits(None, true, 3_600))));
        assert!((90.0..120.0).contains(&total(waits(None, true, 120))));
        assert!((10.0..=30.0).contains(&total(waits(None, false, 3_600))));
    }

    #[test]
    fn a_server_is_never_asked_sooner_than_it_says() {
        assert_eq!(waits(Some(37), true, 100), [37.0, 37.0]);
        assert_eq!(waits(Some(300), true, 3_600), [300.0; 3]);
        assert_eq!(waits(Some(u64::MAX), true, 3_600), [0.0; 0]);
    }
}
