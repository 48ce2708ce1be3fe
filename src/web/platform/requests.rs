//! Sends the requests that `engine::http` has decided on: with gloo-net, or through the host's `fetcher`.

use gloo_net::http;
use js_sys::TypeError;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortController, AbortSignal, Headers, RequestCache, Url};

use super::worker_bridge::WorkerBridge;
use super::{describe, readers};
use crate::engine::{CacheMode, HttpRequest, ResolvedUrl, Response, Route, SendError};

pub fn resolve_url(url: &str, base: &str) -> Option<ResolvedUrl> {
    let url = Url::new_with_base(url, base).ok()?;
    Some(ResolvedUrl { href: url.href(), origin: url.origin() })
}

pub async fn send(bridge: WorkerBridge, request: HttpRequest) -> Result<Response, SendError> {
    // Not gloo-net's own, which throw past Rust at a value that is not allowed.
    let headers = Headers::new().map_err(other_error)?;
    for (name, value) in &request.headers {
        headers.set(name, value).map_err(other_error)?;
    }
    let cache = match request.cache {
        CacheMode::Revalidate => RequestCache::NoCache,
        CacheMode::Bypass => RequestCache::NoStore,
    };
    let controller = AbortController::new().map_err(other_error)?;
    let signal = controller.signal();
    let mut pending = AbortOnDrop(Some(controller));
    let response = match request.route {
        Route::Direct => send_directly(&request, headers, cache, &signal).await?,
        Route::HostFetcher => send_through_host(&bridge, &request.url, &headers, cache, &signal).await?,
    };
    // From here on, dropping the body is what cancels.
    pending.0 = None;
    Ok(Response {
        status: response.status(),
        redirected_to: response.redirected().then(|| response.url()),
        headers: response.headers().entries().collect(),
        body: readers::response_body(&bridge, response.body()),
    })
}

async fn send_directly(
    HttpRequest { url, referrer, .. }: &HttpRequest,
    headers: Headers,
    cache: RequestCache,
    signal: &AbortSignal,
) -> Result<http::Response, SendError> {
    let mut request =
        http::Request::get(url).headers(http::Headers::from_raw(headers)).cache(cache).abort_signal(Some(signal));
    if let Some(referrer) = referrer {
        request = request.referrer(referrer);
    }
    request.send().await.map_err(|error| match error {
        gloo_net::Error::JsError(error) if error.name == "TypeError" => SendError::Unreachable,
        other => SendError::Other(other.to_string()),
    })
}

async fn send_through_host(
    bridge: &WorkerBridge,
    url: &str,
    headers: &Headers,
    cache: RequestCache,
    signal: &AbortSignal,
) -> Result<http::Response, SendError> {
    match JsFuture::from(bridge.host_fetch(url, headers, cache, signal)).await {
        Ok(response) => Ok(response.unchecked_into::<web_sys::Response>().into()),
        Err(error) if error.is_instance_of::<TypeError>() => Err(SendError::Unreachable),
        Err(error) => Err(other_error(error)),
    }
}

fn other_error(error: JsValue) -> SendError {
    SendError::Other(describe(&error))
}

/// Cancels a request whose query is dropped before the response begins.
struct AbortOnDrop(Option<AbortController>);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        if let Some(controller) = &self.0 {
            controller.abort();
        }
    }
}
