//! The browser's APIs, for both ends of the line between the page and the engine. The JavaScript that they call is
//! in `js/`.

mod bridge;
mod client;
mod host;
mod readers;
mod requests;
mod server;
pub mod time;
mod worker_bridge;

pub use bridge::{Bridge, Picked};
pub use client::Client;
use wasm_bindgen::{JsCast, JsValue};

/// The message of a thrown value.
pub fn describe(error: &JsValue) -> String {
    match error.dyn_ref::<js_sys::Error>() {
        Some(error) => error.message().into(),
        None => error.as_string().unwrap_or_else(|| "an unknown error".into()),
    }
}
