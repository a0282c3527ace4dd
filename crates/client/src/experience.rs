//! `/v1/experience`.

use reqwest::Method;
use tapfleet_protocol::{Experience, ExperienceQuery, Page};
use uuid::Uuid;

use crate::{Client, Result, fetch, send};

#[doc(hidden)]
impl Client {
    pub async fn experience(&self, query: &ExperienceQuery) -> Result<Page<Experience>> {
        let request = self.request(Method::GET, &["v1", "experience"]);
        fetch(request.query(query)).await
    }

    pub async fn delete_experience(&self, id: Uuid) -> Result<()> {
        send(self.request(Method::DELETE, &["v1", "experience", &id.to_string()]))
            .await
            .map(drop)
    }
}
