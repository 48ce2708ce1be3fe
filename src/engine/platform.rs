//! What the engine needs from the browser. It decides nothing: request policy is in `http`.

use futures::future::LocalBoxFuture;

use crate::store::{Chunks, Host};

pub trait Platform: Host {
    /// `url` as a link on a page at `base` would read it; `None` when it is no URL.
    fn resolve_url(&self, url: &str, base: &str) -> Option<ResolvedUrl>;

    fn send(&self, request: HttpRequest) -> LocalBoxFuture<'static, Result<Response, SendError>>;

    fn now_ms(&self) -> f64;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ResolvedUrl {
    pub href: String,
    pub origin: String,
}

/// A GET request.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HttpRequest {
    /// Absolute.
    pub url: String,
    pub headers: Vec<(&'static str, String)>,
    /// What a direct request names as its referrer. A worker that was started from a blob would name none.
    pub referrer: Option<String>,
    pub cache: CacheMode,
    pub route: Route,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CacheMode {
    /// The browser may use its copy once the server has confirmed it.
    Revalidate,
    Bypass,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Direct,
    /// Through the page, to the function that the host gave the element.
    HostFetcher,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SendError {
    /// A browser does not say whether the network or CORS was the cause.
    Unreachable,
    Other(String),
}

pub struct Response {
    pub status: u16,
    /// With names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Box<dyn Chunks>,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}
