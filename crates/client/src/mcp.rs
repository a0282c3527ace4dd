//! `/mcp`, for a program that passes another's messages on.

use eventsource_stream::Eventsource;
use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use reqwest::{Method, header};
use serde_json::Value;
use tapfleet_protocol::HOLDER_HEADER;

use crate::{Client, Error, Result, bytes_of};

#[doc(hidden)]
impl Client {
    /// Posts one JSON-RPC message, and gives those that come back.
    #[doc(hidden)]
    pub async fn relay_mcp(
        &self,
        message: &Value,
        holder: &str,
        revision: Option<&str>,
    ) -> Result<BoxStream<'static, Result<Value>>> {
        let params = &message["params"];
        let headers = [
            (
                "mcp-protocol-version",
                params["_meta"]["io.modelcontextprotocol/protocolVersion"]
                    .as_str()
                    .or(revision),
            ),
            ("mcp-method", message["method"].as_str()),
            (
                "mcp-name",
                params["name"]
                    .as_str()
                    .or(params["uri"].as_str())
                    .filter(|name| name.is_ascii()),
            ),
            (HOLDER_HEADER, Some(holder)),
            ("accept", Some("application/json, text/event-stream")),
        ];
        let given = headers
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)));
        let request = given.fold(
            self.unbounded_request(Method::POST, &["mcp"]),
            |request, (name, value)| request.header(name, value),
        );
        let response = request
            .json(message)
            .send()
            .await
            .map_err(Error::unreachable)?;
        let parse = |json: &[u8]| {
            serde_json::from_slice(json).map_err(|error| Error::Unreadable(error.to_string()))
        };
        let kind = response
            .headers()
            .get(header::CONTENT_TYPE)
            .and_then(|kind| kind.to_str().ok())
            .unwrap_or_default();
        if kind.starts_with("text/event-stream") {
            let events = response
                .bytes_stream()
                .eventsource()
                .map_err(|error| Error::Unreachable(error.to_string()));
            let messages = events.try_filter(|event| std::future::ready(!event.data.is_empty()));
            return Ok(messages
                .and_then(move |event| std::future::ready(parse(event.data.as_bytes())))
                .boxed());
        }
        match response.status().is_success() {
            _ if kind.starts_with("application/json") => {
                Ok(futures::stream::iter([parse(&bytes_of(response).await?)]).boxed())
            }
            true => Ok(futures::stream::empty().boxed()),
            false => Err(Error::from_response(response).await),
        }
    }
}
