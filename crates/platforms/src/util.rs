//! Small helpers that every driver uses.

use tapfleet_driver::DriverError;

pub type Result<T> = std::result::Result<T, DriverError>;

pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// What a phone or a server said, on one line. The cause may stand at either end, so a long middle is left out.
pub fn excerpt(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match (
        line.floor_char_boundary(200),
        line.floor_char_boundary(line.len().saturating_sub(300)),
    ) {
        (start_ends, end_starts) if start_ends < end_starts => {
            format!("{} … {}", &line[..start_ends], &line[end_starts..])
        }
        _ => line,
    }
}

/// For work that blocks or takes long, so that it delays no other device.
pub async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|error| DriverError::Lost(format!("the driver broke down: {error}")))?
}
