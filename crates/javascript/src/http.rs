//! The requests of a script's `http` object.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::error::Error;

use reqwest::{Client, Method, RequestBuilder, Url, redirect};
use serde::Deserialize;
use serde_json::json;
use tokio::runtime::{self, Runtime};

use crate::hosts::AllowedHosts;
use crate::limits::{Limits, MB, Stop};
use crate::meter::Meter;

const MAX_REDIRECTS: usize = 20;

#[derive(Deserialize)]
struct Request {
    method: String,
    url: String,
    headers: Vec<(String, String)>,
    body: Option<String>,
}

pub(crate) struct Http {
    hosts: AllowedHosts,
    limits: Limits,
    /// Made at the first request, since most flows send none.
    transport: OnceCell<Result<(Client, Runtime), String>>,
}

impl Http {
    pub(crate) fn new(allowed_hosts: &[String], limits: Limits) -> Self {
        Self {
            hosts: AllowedHosts::new(allowed_hosts),
            limits,
            transport: OnceCell::new(),
        }
    }

    /// Takes a request and gives its reply, both as JSON. Errors leave out the URL's path and
    /// query, which often hold a key.
    pub(crate) fn send(&self, request: &str, meter: &Meter) -> Result<String, String> {
        if let Some(stop) = meter.stop() {
            return Err(stop.message(&self.limits));
        }
        let request: Request = serde_json::from_str(request).map_err(|error| error.to_string())?;
        let url = Url::parse(&request.url).map_err(|error| {
            format!("the request's URL is not valid ({error}): give a whole http or https URL")
        })?;
        self.hosts.check(&url)?;
        let method = Method::from_bytes(request.method.as_bytes())
            .map_err(|_| format!("{:?} is not an HTTP method", request.method))?;
        let host = url.host_str().unwrap_or_default().to_owned();

        meter
            .during_request(|| {
                let (client, runtime) = self.transport.get_or_init(|| self.connect()).as_ref()?;
                let mut builder = client.request(method, url);
                for (name, value) in request.headers {
                    builder = builder.header(name, value);
                }
                if let Some(body) = request.body {
                    self.check_size(body.len(), "its body")?;
                    builder = builder.body(body);
                }
                runtime
                    .block_on(meter.cancel.run_until_cancelled(self.exchange(builder)))
                    .ok_or_else(|| Stop::Cancelled.message(&self.limits))?
            })
            .map_err(|cause| format!("the request to {host} failed: {cause}"))
    }

    fn connect(&self) -> Result<(Client, Runtime), String> {
        let hosts = self.hosts.clone();
        let redirects = redirect::Policy::custom(move |attempt| match hosts.check(attempt.url()) {
            Err(refusal) => attempt.error(refusal),
            Ok(()) if attempt.previous().len() > MAX_REDIRECTS => {
                attempt.error("too many redirects")
            }
            Ok(()) => attempt.follow(),
        });
        let client = Client::builder()
            .no_proxy()
            .redirect(redirects)
            .referer(false)
            .user_agent("tapfleet")
            .timeout(self.limits.request)
            // Nothing drives a connection between requests, so its closing would go unnoticed.
            .pool_max_idle_per_host(0)
            .build()
            .map_err(|error| self.cause(error))?;
        let runtime = runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|error| error.to_string())?;
        Ok((client, runtime))
    }

    async fn exchange(&self, request: RequestBuilder) -> Result<String, String> {
        let mut reply = request.send().await.map_err(|error| self.cause(error))?;
        let mut body = Vec::new();
        while let Some(chunk) = reply.chunk().await.map_err(|error| self.cause(error))? {
            self.check_size(body.len() + chunk.len(), "the reply")?;
            body.extend_from_slice(&chunk);
        }

        let mut headers = BTreeMap::<&str, String>::new();
        for (name, value) in reply.headers() {
            let value = String::from_utf8_lossy(value.as_bytes());
            headers
                .entry(name.as_str())
                .and_modify(|values| values.extend([",", &value]))
                .or_insert_with(|| value.into_owned());
        }
        let body = String::from_utf8_lossy(&body);
        let reply = json!({
            "ok": reply.status().is_success(),
            "status": reply.status().as_u16(),
            "body": body.trim_start_matches('\u{feff}'),
            "headers": headers,
        });
        Ok(reply.to_string())
    }

    fn check_size(&self, bytes: usize, what: &str) -> Result<(), String> {
        if bytes > self.limits.body_bytes {
            return Err(format!(
                "{what} is longer than the limit of {} MB",
                self.limits.body_bytes / MB
            ));
        }
        Ok(())
    }

    fn cause(&self, error: reqwest::Error) -> String {
        if error.is_timeout() {
            return format!(
                "no whole reply came within {} s",
                self.limits.request.as_secs_f32()
            );
        }
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
        causes
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(": ")
    }
}
