//! The browser: the engine's platform, the custom element, the view's state and the components.
//!
//! What needs no browser is built natively too, so that `cargo test` covers it.

mod content;
#[cfg(target_arch = "wasm32")]
mod embed;
mod geometry;
mod input;
#[cfg(any(target_arch = "wasm32", test))]
mod memo;
#[cfg(target_arch = "wasm32")]
mod platform;
#[cfg(target_arch = "wasm32")]
mod ui;
pub mod view;
