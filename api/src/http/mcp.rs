//! `/mcp`: the token and the limits, in front of rmcp's Streamable HTTP.
//!
//! Clients of older revisions cancel a call with a request of its own, which may reach another
//! replica. They are given a session id for that alone: with the call's id it names a topic, on
//! which the cancel is passed on. A holder's name does as well, which is how `tapfleet mcp`
//! cancels.

use std::sync::Arc;

use axum::{
    body::Body,
    extract::{Request, State},
    http::{HeaderValue, header, request::Parts},
    response::{IntoResponse, Response},
    routing::{MethodRouter, post},
};
use bytes::Bytes;
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};
use serde_json::Value;
use tapfleet_protocol::{HOLDER_HEADER, Role, check_name, loose_name};
use uuid::Uuid;

use super::{
    account::Account,
    auth,
    json_body::{self, Kind},
};
use crate::{
    Api,
    error::Result,
    mcp::{Sender, Server},
    service::holds::Holder,
};

const SESSION_HEADER: &str = "mcp-session-id";

type Service = StreamableHttpService<Server, NeverSessionManager>;

pub fn route(api: &Arc<Api>) -> MethodRouter<Arc<Api>> {
    // Any host name is served: a page that rebinds one has no token, and its origin is refused
    // besides.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_allowed_origins(api.mcp_origins.clone())
        .enforce_origin_validation()
        .with_legacy_session_mode(false)
        .with_max_request_body_bytes(usize::MAX)
        .with_cancellation_token(api.stopping.clone());
    let served = api.clone();
    let service = Arc::new(Service::new(
        move || Ok(Server(served.clone())),
        Arc::default(),
        config,
    ));
    post(async move |api: State<Arc<Api>>, request: Request| {
        handle(&api, &service, request).await.into_response()
    })
}

async fn handle(api: &Api, service: &Service, request: Request) -> Result<Response> {
    let (mut parts, body) = request.into_parts();
    let caller = auth::authorize(&mut parts, api, Role::Viewer)?;
    let message = json_body::read(
        api,
        &Account::of(&parts.extensions)?,
        body,
        Kind::Ordinary,
        Ok,
    )
    .await?;
    let session = parts
        .headers
        .remove(SESSION_HEADER)
        .or_else(|| parts.headers.get(HOLDER_HEADER).cloned());
    let topic_of = |id: &Value| {
        let Some(session) = &session else {
            return Uuid::now_v7();
        };
        crate::bus::private_topic(
            caller.token_id,
            &[session.as_bytes(), id.to_string().as_bytes()].concat(),
        )
    };
    if message["method"] == "notifications/cancelled" && !is_timeout(&message["params"]["reason"]) {
        api.bus.send(
            topic_of(&message["params"]["requestId"]),
            Bytes::from_static(b"cancel"),
        );
    }
    let sender = Sender {
        cancel_topic: topic_of(&message["id"]),
        holder: Holder {
            client: client(&parts)?,
            caller,
        },
    };
    parts.extensions.insert(sender);
    parts.headers.remove(header::CONTENT_LENGTH);
    let mut response = service
        .handle(Request::from_parts(parts, Body::from(message.to_string())))
        .await;
    if message["method"] == "initialize"
        && let Ok(session) = HeaderValue::try_from(hex::encode(rand::random::<[u8; 16]>()))
    {
        response.headers_mut().insert(SESSION_HEADER, session);
    }
    Ok(response.into_response())
}

/// A client that has waited too long sends the same notification as one whose user has said stop.
/// Only its words differ.
fn is_timeout(reason: &Value) -> bool {
    let reason = loose_name(reason.as_str().unwrap_or_default());
    ["timeout", "timedout", "deadline"]
        .iter()
        .any(|word| reason.contains(word))
}

fn client(parts: &Parts) -> Result<String> {
    let Some(name) = parts.headers.get(HOLDER_HEADER) else {
        return Ok(String::new());
    };
    let name = name.to_str().unwrap_or_default();
    check_name(name).map_err(|fault| fault.under(HOLDER_HEADER))?;
    Ok(name.to_owned())
}
