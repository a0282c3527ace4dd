//! A team of a fleet, as its admin.

use reqwest::Method;
use serde_json::{Value, json};
use uuid::Uuid;

use super::fleet::{ADMIN_TOKEN, Fleet, Reply};

pub struct Team<'a> {
    fleet: &'a Fleet,
    pub token: String,
}

impl<'a> Team<'a> {
    pub async fn create(fleet: &'a Fleet, name: &str) -> Self {
        fleet
            .post("/v1/teams", json!({"name": name}))
            .await
            .success();
        let admin = json!({"name": "admin", "role": "admin", "team": name});
        let created = fleet.post("/v1/tokens", admin).await.success();
        let token = created["token"].as_str().unwrap().to_owned();
        Self { fleet, token }
    }

    /// The team `default`.
    pub fn first(fleet: &'a Fleet) -> Self {
        let token = ADMIN_TOKEN.to_owned();
        Self { fleet, token }
    }

    pub async fn call(&self, method: Method, path: &str, body: Value) -> Reply {
        self.fleet.as_token(&self.token, method, path, body).await
    }

    pub async fn get(&self, path: &str) -> Reply {
        self.call(Method::GET, path, Value::Null).await
    }

    pub async fn submit(&self, request: Value) -> Uuid {
        let task = self.call(Method::POST, "/v1/tasks", request).await;
        task.success()["id"].as_str().unwrap().parse().unwrap()
    }

    pub async fn ended(&self, id: Uuid) -> Value {
        self.get(&format!("/v1/tasks/{id}?wait_s=3600"))
            .await
            .success()
    }
}
