//! Answers HTTP requests.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use bytes::Bytes;
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimePrinter;
use tokio::net::TcpListener;
use xxhash_rust::xxh3::xxh3_64;

use super::access::Access;
use super::folder::{INDEX_FILE, Reply};
use super::reader::Reader;
use crate::cli::pack::gzip;
use crate::cli::site::Site;

const REFRESH_SECONDS: u32 = 3;
const NO_TOKEN: &str = "This address lacks the server's token. Use the whole address that `rollscope view` printed, \
    which changes each time it starts.";
const POLICY: &str =
    "default-src 'self' blob: data:; script-src 'self' 'wasm-unsafe-eval' blob:; connect-src * blob: data:";

struct Server {
    access: Access,
    site: Site,
    /// The viewer's files that have been asked for. They are a third of the size this way, which a tunnel feels.
    gzipped: Mutex<HashMap<String, Bytes>>,
    /// `None` when only the examples are shown.
    reader: Option<Reader>,
}

pub async fn serve(listener: TcpListener, access: Access, site: Site, reader: Option<Reader>) -> io::Result<()> {
    let server = Arc::new(Server { access, site, gzipped: Mutex::default(), reader });
    axum::serve(listener, Router::new().fallback(answer).with_state(server)).await
}

async fn answer(State(server): State<Arc<Server>>, method: Method, uri: Uri, headers: HeaderMap) -> Response {
    let mut response = server.answer(&method, &uri, &headers).await;
    let always = [
        // The token is in the address.
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "private, no-cache"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CONTENT_SECURITY_POLICY, POLICY),
    ];
    response.headers_mut().extend(always.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

impl Server {
    async fn answer(&self, method: &Method, uri: &Uri, headers: &HeaderMap) -> Response {
        let host = text_of(headers, header::HOST);
        if !self.access.is_own_host(host) {
            let cause = format!(
                "This server does not answer to the host {host:?}. If that is your notebook's proxy, start \
                 `rollscope view` again with --allow-host and its name."
            );
            return (StatusCode::FORBIDDEN, cause).into_response();
        }
        let Some(rest) = self.access.after_token(uri.path()) else {
            return (StatusCode::FORBIDDEN, NO_TOKEN).into_response();
        };
        if ![Method::GET, Method::HEAD].contains(method) {
            return (StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "GET, HEAD")]).into_response();
        }
        // Redirects are relative, since a proxy's own path is not known here.
        let Some(path) = rest.strip_prefix('/') else {
            return Redirect::temporary(&format!("{}/", self.access.token())).into_response();
        };
        let has_runs = self.reader.is_some();
        match path {
            "" if has_runs && uri.query().is_none() => {
                Redirect::temporary(&format!("./?run={INDEX_FILE}&refresh={REFRESH_SECONDS}&examples=none"))
                    .into_response()
            }
            "" => self.file("index.html", headers).await,
            _ => self.file(path, headers).await,
        }
    }

    async fn file(&self, path: &str, headers: &HeaderMap) -> Response {
        if let Some(bytes) = self.site.file(path) {
            let wants_gzip = text_of(headers, header::ACCEPT_ENCODING).contains("gzip") && !path.ends_with(".gz");
            let Some(gzipped) = wants_gzip.then(|| self.gzipped(path, bytes)).flatten() else {
                return unless_held(path, Bytes::from_static(bytes), headers);
            };
            let encoding = [(header::CONTENT_ENCODING, "gzip"), (header::VARY, "accept-encoding")];
            return (encoding, unless_held(path, gzipped, headers)).into_response();
        }
        let reply = match &self.reader {
            Some(reader) => reader.ask(path).await,
            None => Reply::Missing,
        };
        match reply {
            Reply::Found(bytes) => unless_held(path, bytes, headers),
            Reply::Manifest(bytes, modified_ms) => {
                let date = modified_ms.and_then(http_date).map(|date| [(header::LAST_MODIFIED, date)]);
                (date, unless_held(path, bytes, headers)).into_response()
            }
            Reply::RunIsGone => (StatusCode::GONE, "This run's files have been moved or deleted.").into_response(),
            Reply::Missing => (StatusCode::NOT_FOUND, "There is nothing at this address.").into_response(),
            Reply::NoRunYet => StatusCode::SERVICE_UNAVAILABLE.into_response(),
            Reply::Failed(cause) => (StatusCode::INTERNAL_SERVER_ERROR, cause).into_response(),
        }
    }

    fn gzipped(&self, path: &str, bytes: &[u8]) -> Option<Bytes> {
        let mut gzipped = self.gzipped.lock().ok()?;
        if !gzipped.contains_key(path) {
            gzipped.insert(path.into(), gzip(bytes).ok()?.into());
        }
        gzipped.get(path).cloned()
    }
}

/// The bytes, or a 304 for a client that has them.
fn unless_held(path: &str, bytes: Bytes, headers: &HeaderMap) -> Response {
    let tag = format!("\"{:016x}\"", xxh3_64(&bytes));
    // A proxy that compresses makes the tag a weak one.
    if text_of(headers, header::IF_NONE_MATCH).contains(&tag) {
        return (StatusCode::NOT_MODIFIED, [(header::ETAG, tag)]).into_response();
    }
    ([(header::ETAG, tag), (header::CONTENT_TYPE, media_type(path).into())], bytes).into_response()
}

fn http_date(time_ms: f64) -> Option<String> {
    DateTimePrinter::new().timestamp_to_rfc9110_string(&Timestamp::from_millisecond(time_ms as i64).ok()?).ok()
}

fn text_of(headers: &HeaderMap, name: HeaderName) -> &str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

fn media_type(path: &str) -> &'static str {
    match Path::new(path).extension().and_then(|extension| extension.to_str()) {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript",
        Some("css") => "text/css",
        Some("svg") => "image/svg+xml",
        Some("json") => "application/json",
        Some("wasm") => "application/wasm",
        _ => "application/octet-stream",
    }
}
