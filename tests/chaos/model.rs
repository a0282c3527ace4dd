//! A stand-in for a hosted model that opens its goal's link, unless it is in a mood.

use axum::{Json, Router, extract::State, http::StatusCode, response::IntoResponse};
use serde_json::{Value, json};
use tokio::sync::{Mutex, watch};

use crate::waiting::serve;

#[derive(Clone, Copy, Debug)]
pub enum Mood {
    Throttling,
    Failing,
    Babbling,
}

pub struct Model {
    pub url: String,
    mood: watch::Sender<Option<Mood>>,
    turn: Mutex<()>,
}

impl Model {
    pub async fn start() -> Self {
        let mood = watch::Sender::new(None);
        Self {
            url: serve(Router::new().fallback(answer).with_state(mood.clone())).await,
            mood,
            turn: Mutex::default(),
        }
    }

    pub async fn fall_into(&self, mood: Mood, lasting: impl Future) {
        let _turn = self.turn.lock().await;
        self.mood.send_replace(Some(mood));
        lasting.await;
        self.mood.send_replace(None);
    }
}

async fn answer(
    mood: State<watch::Sender<Option<Mood>>>,
    Json(request): Json<Value>,
) -> impl IntoResponse {
    let prompt = request["messages"].to_string();
    let url = prompt
        .split("Goal: Open ")
        .nth(1)
        .and_then(|rest| rest.split(' ').next())
        .unwrap_or_default();
    let is_open = prompt
        .split("\\n")
        .any(|line| line.contains(url) && !line.contains("Goal:") && !line.contains("failed"));
    let screen = prompt
        .split(", which shows now")
        .next()
        .and_then(|before| before.rsplit(' ').next());
    let part = json!({"asked": "it", "change": false, "evidence": "it shows", "quote": "", "screen": screen, "verdict": "met"});
    let (name, mut arguments) = match request["tools"][0]["function"]["name"].as_str() {
        Some("verdict") => ("verdict", json!({"parts": [part]})),
        Some("review") => (
            "review",
            json!({"effect": "it opens a link", "verdict": "harmless"}),
        ),
        _ if is_open => ("done", json!({"success": true})),
        _ => ("open_url", json!({"url": url})),
    };
    (arguments["purpose"], arguments["expected_outcome"]) = (json!("to get on"), json!("progress"));
    let call = json!({"id": "1", "type": "function", "function": {"name": name, "arguments": arguments.to_string()}});
    let reply = json!({"choices": [{"finish_reason": "tool_calls", "message": {"content": null, "tool_calls": [call]}}]});
    let error = json!({"error": {"message": "not now"}}).to_string();
    match *mood.borrow() {
        None => (StatusCode::OK, reply.to_string()),
        Some(Mood::Throttling) => (StatusCode::TOO_MANY_REQUESTS, error),
        Some(Mood::Failing) => (StatusCode::INTERNAL_SERVER_ERROR, error),
        Some(Mood::Babbling) => (StatusCode::OK, reply.to_string().chars().rev().collect()),
    }
}
