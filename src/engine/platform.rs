//! What the engine needs from the browser.

use futures::future::LocalBoxFuture;

use crate::store::{Chunks, Host};

pub trait Platform: Host {
    /// Makes a request through the page, so that the host's `fetcher` applies. `Err` is a network failure.
    fn fetch(&self, url: &str, headers: &[(&str, String)]) -> LocalBoxFuture<'static, Result<Response, String>>;

    fn now_ms(&self) -> f64;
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
