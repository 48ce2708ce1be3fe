//! The browser's side of things: the engine's platform, and the page's line to the engine.
//! The JavaScript that they call is in `js/`.

mod bridge;
mod client;
mod server;
pub mod time;

pub use bridge::{Bridge, Picked};
pub use client::Client;
use wasm_bindgen::{JsCast, JsValue};

/// The message of a thrown value.
pub fn describe(error: &JsValue) -> String {
    let message = || Some(String::from(error.dyn_ref::<js_sys::Error>()?.message()));
    error.as_string().or_else(message).unwrap_or_else(|| "an unknown error".into())
}
