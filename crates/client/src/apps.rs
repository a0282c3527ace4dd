//! `/v1/apps`.

use reqwest::Method;
use tapfleet_protocol::AppFile;

use crate::{Client, Result, fetch};

#[doc(hidden)]
impl Client {
    /// Streams an APK or an IPA, however long that takes.
    pub async fn upload_app(&self, name: &str, file: tokio::fs::File) -> Result<AppFile> {
        fetch(
            self.unbounded_request(Method::PUT, &["v1", "apps", name])
                .body(file),
        )
        .await
    }
}
