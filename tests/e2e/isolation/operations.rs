//! The routes of the OpenAPI document.

use reqwest::Method;
use serde_json::Value;

use crate::support::Fleet;

/// They are the same for every team.
pub const COMMON: [&str; 6] = [
    "/healthz",
    "/readyz",
    "/metrics",
    "/v1/login",
    "/v1/models",
    "/v1/task-files/schema",
];

pub struct Operation {
    pub method: Method,
    pub path: String,
    pub spec: Value,
}

pub async fn operations(fleet: &Fleet) -> Vec<Operation> {
    let (document, mut operations) = (fleet.get("/openapi.json").await.json, Vec::new());
    for (path, methods) in document["paths"].as_object().unwrap() {
        for (method, spec) in methods.as_object().unwrap() {
            let method = method.to_uppercase().parse().unwrap();
            operations.push(Operation {
                method,
                path: path.clone(),
                spec: spec.clone(),
            });
        }
    }
    operations
}

impl Operation {
    pub fn is_list(&self) -> bool {
        self.method == Method::GET && !self.path.contains('{')
    }

    pub fn is_stream(&self) -> bool {
        self.spec["responses"]["200"]["content"]["text/event-stream"].is_object()
    }
}
