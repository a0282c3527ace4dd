//! The console's cookie, and the rules that keep other sites from using it.
//!
//! `SameSite` is not enough: to a browser, another port of this host and a sibling domain are the
//! same site.

use std::time::Duration;

use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header, uri::Authority};
use uuid::Uuid;

use crate::error::{Error, Result};

/// Another site's page can add a header only after a preflight, which the API never grants.
const CONSOLE_HEADER: &str = "tapfleet-console";

pub fn session(request: &HeaderMap) -> Option<&str> {
    let name = name(request);
    let lines = request
        .get_all(header::COOKIE)
        .into_iter()
        .flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
    lines
        .filter_map(|pair| str::from_utf8(pair).ok()?.trim().split_once('='))
        .find(|(own, _)| *own == name)
        .map(|(_, value)| value)
}

/// The value of `Set-Cookie`. The origin tells whether the browser has TLS, also where a proxy ends
/// it.
pub fn set(request: &HeaderMap, session: &str, life: Duration) -> String {
    let has_tls = request
        .get(header::ORIGIN)
        .is_some_and(|origin| origin.as_bytes().starts_with(b"https://"));
    let secure = if has_tls { "; Secure" } else { "" };
    format!(
        "{}={session}; Max-Age={}; Path=/; HttpOnly; SameSite=Strict{secure}",
        name(request),
        life.as_secs()
    )
}

/// Browsers say where a request comes from only over TLS and on loopback, so a write must also have
/// our header.
pub fn refuse_other_sites(method: &Method, request: &HeaderMap) -> Result<()> {
    let is_foreign = request
        .get("sec-fetch-site")
        .is_some_and(|site| site != "same-origin" && site != "none");
    if is_foreign || !(method.is_safe() || is_from_console(request)) {
        let detail = "the console's cookie is good only for the console's own requests: send a token instead";
        return Err(Error::new(StatusCode::FORBIDDEN, "cross_site", detail));
    }
    Ok(())
}

pub fn is_from_console(request: &HeaderMap) -> bool {
    request.contains_key(CONSOLE_HEADER)
}

/// All tabs share the cookie, so a page names the token that it shows, and must not act as another.
pub fn refuse_other_token(request: &HeaderMap, token: Uuid) -> Result<()> {
    let shown = request
        .get(CONSOLE_HEADER)
        .and_then(|id| Uuid::try_parse_ascii(id.as_bytes()).ok());
    if shown.is_some_and(|shown| shown != token) {
        return Err(Error::conflict(
            "other_session",
            "this browser has signed in with another token, so nothing was done",
        ));
    }
    Ok(())
}

/// From other sites' pictures and frames, and from shared caches, which go by `Authorization`
/// alone.
pub fn keep_private(response: &mut HeaderMap) {
    response.insert(
        "cross-origin-resource-policy",
        HeaderValue::from_static("same-origin"),
    );
    response.insert(header::X_FRAME_OPTIONS, HeaderValue::from_static("DENY"));
    response.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
}

/// Cookies know no ports, so two fleets on one host would sign each other out.
fn name(request: &HeaderMap) -> String {
    let port = request
        .get(header::HOST)
        .and_then(|host| Authority::try_from(host.as_bytes()).ok()?.port_u16());
    port.map_or_else(|| "tapfleet".to_owned(), |port| format!("tapfleet_{port}"))
}
