//! What the engine needs from the browser. It decides nothing: request policy is in `http`.

use futures::future::LocalBoxFuture;

use crate::store::{Chunks, Host};

pub trait Platform: Host {
    /// `url` as a link on a page at `base` would read it; `None` when it is no URL.
    fn resolve_url(&self, url: &str, base: &str) -> Option<ResolvedUrl>;

    fn send(&self, request: HttpRequest) -> LocalBoxFuture<'static, Result<Response, SendError>>;

    /// From any start. It never goes back.
    fn now_ms(&self) -> f64;

    /// The time of day, in milliseconds since 1970.
    fn date_ms(&self) -> f64;

    /// An HTTP or ISO 8601 date, on the scale of [`Self::date_ms`].
    fn parse_date(&self, text: &str) -> Option<f64>;

    fn sleep(&self, duration_ms: f64) -> LocalBoxFuture<'static, ()>;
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
    /// The final URL, if there was a redirect.
    pub redirected_to: Option<String>,
    /// With names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Box<dyn Chunks>,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}
