//! `/v1/recordings`.

use reqwest::Method;
use tapfleet_protocol::{NewRecording, Page, Recording, RecordingQuery};
use uuid::Uuid;

use crate::{Client, Result, fetch, fetch_text, send};

#[doc(hidden)]
impl Client {
    pub async fn recordings(&self, query: &RecordingQuery) -> Result<Page<Recording>> {
        fetch(
            self.request(Method::GET, &["v1", "recordings"])
                .query(query),
        )
        .await
    }

    pub async fn save_recording(&self, new: &NewRecording) -> Result<Recording> {
        fetch(self.request(Method::POST, &["v1", "recordings"]).json(new)).await
    }

    /// The text of a task file.
    pub async fn export_recording(&self, id: Uuid) -> Result<String> {
        fetch_text(self.request(
            Method::GET,
            &["v1", "recordings", &id.to_string(), "export"],
        ))
        .await
    }

    pub async fn delete_recording(&self, id: Uuid) -> Result<()> {
        send(self.request(Method::DELETE, &["v1", "recordings", &id.to_string()]))
            .await
            .map(drop)
    }
}
