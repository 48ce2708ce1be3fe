//! The browser: the engine's platform, the custom element, the view's state and the components.
//!
//! What needs no browser is built natively too, so that `cargo test` covers it.

#[cfg(target_arch = "wasm32")]
mod embed;
#[cfg(target_arch = "wasm32")]
mod platform;
#[cfg(target_arch = "wasm32")]
mod ui;
pub mod view;
