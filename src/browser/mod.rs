//! The browser's side of things: the engine's platform, and the page's line to the engine.
//! The JavaScript that they call is in `js/`.

mod bridge;
mod client;
mod server;
pub mod time;

pub use bridge::{Bridge, Picked};
pub use client::Client;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;

use crate::later;

/// The message of a thrown value.
pub fn describe(error: &JsValue) -> String {
    let message = || Some(String::from(error.dyn_ref::<js_sys::Error>()?.message()));
    error.as_string().or_else(message).unwrap_or_else(|| "an unknown error".into())
}

/// `load` adds the second file of code to this instance: see [`later`].
pub fn load_later_code_with(load: impl Fn() -> js_sys::Promise + 'static) {
    later::load_with(Box::new(move || {
        let loading = JsFuture::from(load());
        Box::pin(async move { loading.await.map(drop).map_err(|error| describe(&error)) })
    }));
}
