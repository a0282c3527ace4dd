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

    /// Gives the digest for a task's `files`.
    pub async fn upload_file(
        &self,
        file: tokio::fs::File,
    ) -> Result<tapfleet_protocol::UploadedFile> {
        fetch(
            self.unbounded_request(Method::POST, &["v1", "files"])
                .body(file),
        )
        .await
    }
}
