//! Repeats a call to the API through an outage. Every worker call is safe to repeat.

use std::time::Duration;

use tapfleet_client::Result;
use tokio_util::sync::CancellationToken;

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// Calls at least once, and again after each passing failure until `give_up`.
pub async fn with_retries<T, Call>(
    give_up: &CancellationToken,
    mut call: impl FnMut() -> Call,
) -> Result<T>
where
    Call: Future<Output = Result<T>>,
{
    let mut pause = FIRST_PAUSE;
    loop {
        let error = match call().await {
            Err(error) if error.is_transient() => error,
            settled => return settled,
        };
        if pause == FIRST_PAUSE {
            tracing::warn!("{error}; trying again");
        }
        give_up
            .run_until_cancelled(tokio::time::sleep(pause))
            .await
            .ok_or(error)?;
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
}
