//! `/v1/teams`.

use reqwest::Method;
use tapfleet_protocol::{NewTeam, Page, PageQuery, Team, TeamPatch};

use crate::{Client, Result, fetch, send};

#[doc(hidden)]
impl Client {
    pub async fn teams(&self, query: &PageQuery) -> Result<Page<Team>> {
        fetch(self.request(Method::GET, &["v1", "teams"]).query(query)).await
    }

    pub async fn team(&self, name: &str) -> Result<Team> {
        fetch(self.request(Method::GET, &["v1", "teams", name])).await
    }

    pub async fn create_team(&self, team: &NewTeam) -> Result<Team> {
        fetch(self.request(Method::POST, &["v1", "teams"]).json(team)).await
    }

    pub async fn update_team(&self, name: &str, patch: &TeamPatch) -> Result<Team> {
        fetch(
            self.request(Method::PATCH, &["v1", "teams", name])
                .json(patch),
        )
        .await
    }

    pub async fn delete_team(&self, name: &str) -> Result<()> {
        send(self.request(Method::DELETE, &["v1", "teams", name]))
            .await
            .map(drop)
    }
}
