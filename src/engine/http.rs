//! Request policy: which origin gets a token or the host's `fetcher`, which conditions may be sent, and what
//! each kind of failure means. Every request that the engine makes goes through [`Http::get_if`].

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::failure::{Failure, Remedy};
use super::platform::{CacheMode, HttpRequest, Platform, ResolvedUrl, Response, Route, SendError};
use crate::run::{collapse_space, excerpt};

const CANNOT_FETCH: &str = "Cannot fetch ";
const STATUS_START: &str = " (HTTP ";

/// Where the page is, and the credentials that it has. The page keeps this and sends it with every query, so
/// that it outlives a restart of the engine.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Access {
    /// What a relative URL is relative to.
    pub base_url: String,
    pub page_origin: String,
    pub has_fetcher: bool,
    /// The origins of the URLs that the host itself named. One from a file or from the user is not among them.
    pub trusted_origins: BTreeSet<String>,
    /// Bearer tokens that the user typed, by origin.
    pub tokens: BTreeMap<String, String>,
}

/// A URL as it was given, for messages and events, and what it resolved to at the time.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Address {
    pub given: String,
    resolved: ResolvedUrl,
}

impl Address {
    /// Without the query and the fragment, which may hold a signature.
    pub fn display_name(&self) -> &str {
        without_query(&self.given)
    }

    pub fn has_query(&self) -> bool {
        self.given.contains('?')
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.resolved == other.resolved
    }

    /// This address without its query and any final slash, and then `suffix`.
    pub fn with_suffix(&self, suffix: &str) -> Self {
        let extended = |url: &str| format!("{}{suffix}", without_query(url).trim_end_matches('/'));
        let resolved = ResolvedUrl { href: extended(&self.resolved.href), origin: self.resolved.origin.clone() };
        Self { given: extended(&self.given), resolved }
    }
}

fn without_query(url: &str) -> &str {
    url.split(['?', '#']).next().unwrap_or(url)
}

/// What a poll knows of the copy that it has.
#[derive(Debug, Clone, Default)]
pub struct Conditions {
    pub etag: Option<String>,
    pub last_modified: Option<String>,
    /// Ask only for the bytes from here on.
    pub from_byte: Option<u64>,
    /// And only up to and including this one.
    pub last_byte: Option<u64>,
    pub bypasses_cache: bool,
}

pub struct Http {
    pub platform: Rc<dyn Platform>,
    access: RefCell<Access>,
}

impl Http {
    pub fn new(platform: Rc<dyn Platform>) -> Self {
        Self { platform, access: RefCell::default() }
    }

    pub fn set_access(&self, access: Access) {
        self.access.replace(access);
    }

    /// A URL from the host or from the user.
    pub fn address(&self, url: &str) -> Result<Address, Failure> {
        let resolved = self.resolve(url, &self.access.borrow().base_url)?;
        Ok(Address { given: url.into(), resolved })
    }

    /// A URL that stands in the file at `file`. Where that was given as a relative URL, so is this, if it can be.
    pub fn address_in(&self, file: &Address, url: &str) -> Result<Address, Failure> {
        let resolved = self.resolve(url, &file.resolved.href)?;
        let implied_prefix = file.resolved.href.strip_suffix(&file.given).unwrap_or_default();
        if let Some(relative) = resolved.href.strip_prefix(implied_prefix)
            && let Ok(address) = self.address(relative)
            && address.resolved == resolved
        {
            return Ok(address);
        }
        Ok(Address { given: resolved.href.clone(), resolved })
    }

    /// Where a redirect led, if there was one.
    pub fn redirect_of(&self, response: &Response) -> Option<Address> {
        self.address(response.redirected_to.as_ref()?).ok()
    }

    fn resolve(&self, url: &str, base: &str) -> Result<ResolvedUrl, Failure> {
        let invalid = || format!("Cannot fetch {:?}: it is not a valid address.", without_query(url)).into();
        self.platform.resolve_url(url, base).ok_or_else(invalid)
    }

    pub async fn get(&self, address: &Address) -> Result<Response, Failure> {
        self.get_if(address, &Conditions::default()).await
    }

    /// The response is a success, a 304, or the 416 of a range that the file is too short for.
    pub async fn get_if(&self, address: &Address, conditions: &Conditions) -> Result<Response, Failure> {
        let failure = |cause: String, remedy| Failure {
            message: format!("{CANNOT_FETCH}{:?}: {cause}", address.display_name()),
            remedy,
        };
        let request = self.request(address, conditions).map_err(|cause| failure(cause, Remedy::SignIn))?;
        let response = match self.platform.send(request).await {
            Ok(response) => response,
            Err(error) => return Err(failure(self.explain(error, address), Remedy::Retry { after_seconds: None })),
        };
        let after_seconds = self.retry_after_seconds(&response);
        let (cause, remedy) = match response.status {
            200..300 | 304 => return Ok(response),
            416 if conditions.from_byte.is_some() => return Ok(response),
            404 | 410 => ("there is nothing at that address", Remedy::None),
            401 | 403 => ("the server wants credentials that this page does not have", Remedy::SignIn),
            408 | 429 => ("the server is busy", Remedy::Retry { after_seconds }),
            500.. => ("the server failed", Remedy::Retry { after_seconds }),
            _ => ("the server refused the request", Remedy::None),
        };
        let status = response.status;
        let said = reason_in(response).await.map(|reason| format!(" It says: {reason}")).unwrap_or_default();
        Err(failure(format!("{cause}{STATUS_START}{status}).{said}"), remedy))
    }

    /// `Retry-After` is a number of seconds, or a date by the server's clock.
    fn retry_after_seconds(&self, response: &Response) -> Option<f64> {
        let value = response.header("retry-after")?.trim();
        if let Ok(seconds) = value.parse::<f64>() {
            return Some(seconds).filter(|seconds| seconds.is_finite());
        }
        let platform = &self.platform;
        let sent_ms = response.header("date").and_then(|date| platform.parse_date(date));
        Some((platform.parse_date(value)? - sent_ms.unwrap_or_else(|| platform.date_ms())) / 1000.0)
    }

    fn request(&self, address: &Address, conditions: &Conditions) -> Result<HttpRequest, String> {
        let access = self.access.borrow();
        let origin = &address.resolved.origin;
        let mut headers = Vec::new();

        // Across origins a condition would need a preflight, which few hosts answer. Left out, the browser's
        // cache sends the same condition without one.
        if *origin == access.page_origin {
            // A date has whole seconds only, so it is the second choice.
            if let Some(etag) = &conditions.etag {
                headers.push(("If-None-Match", etag.clone()));
            } else if let Some(date) = &conditions.last_modified {
                headers.push(("If-Modified-Since", date.clone()));
            }
        }
        if let Some(start) = conditions.from_byte {
            let last = conditions.last_byte.map(|last| last.to_string()).unwrap_or_default();
            headers.push(("Range", format!("bytes={start}-{last}")));
        }
        // The cache would turn the 304 for a condition of ours into a 200.
        let may_use_cache = headers.is_empty() && !conditions.bypasses_cache;
        let cache = if may_use_cache { CacheMode::Revalidate } else { CacheMode::Bypass };

        if let Some(token) = access.tokens.get(origin).filter(|token| !token.is_empty()) {
            if !token.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
                return Err("the token holds a character that cannot be sent. Enter it again.".into());
            }
            headers.push(("Authorization", format!("Bearer {token}")));
        }
        let is_hosts = access.has_fetcher && access.trusted_origins.contains(origin);
        let route = if is_hosts { Route::HostFetcher } else { Route::Direct };
        let referrer = access.page_origin.starts_with("http").then(|| format!("{}/", access.page_origin));
        Ok(HttpRequest { url: address.resolved.href.clone(), headers, referrer, cache, route })
    }

    fn explain(&self, error: SendError, address: &Address) -> String {
        let page_origin = &self.access.borrow().page_origin;
        match error {
            SendError::Other(cause) => cause,
            SendError::Unreachable if address.resolved.origin == *page_origin => "the server cannot be reached.".into(),
            SendError::Unreachable => format!(
                "the server cannot be reached, or does not allow this page to read it (CORS). It must send \
                Access-Control-Allow-Origin for {page_origin}, and any Content-Security-Policy of the viewer must \
                allow it."
            ),
        }
    }
}

/// A failed request reaches the page inside the errors of whatever needed its bytes, which keep only its words.
pub fn tells_of_failed_request(message: &str) -> bool {
    message.contains(CANNOT_FETCH)
}

/// The status that a server refused a request with, likewise.
pub fn status_in(message: &str) -> Option<u16> {
    let (_, from_address) = message.split_once(CANNOT_FETCH)?;
    let (_, cause) = from_address.split_once("\": ")?;
    cause.split_once(STATUS_START)?.1.split_once(')')?.0.parse().ok()
}

/// The sentence that a server may send with a refusal. A page of HTML is not one.
async fn reason_in(mut response: Response) -> Option<String> {
    const MAX_CHARS: usize = 300;

    response.header("content-type").filter(|kind| kind.starts_with("text/plain"))?;
    let mut start = Vec::new();
    response.body.next_into(&mut start).await.ok()?;
    let text = collapse_space(&String::from_utf8_lossy(&start));
    text.ends_with('.').then(|| excerpt(&text, MAX_CHARS))
}
