//! Rollscope, a viewer for reinforcement fine-tuning runs of language models.
//!
//! `bytes → import → run → analysis → engine ⇄ (worker) ⇄ ui → embed`
//!
//! The crate's interfaces are its element, its files and its command line. The Rust items that are
//! public exist for its own binaries.

#![cfg_attr(
    not(target_arch = "wasm32"),
    allow(dead_code, unused_imports, reason = "much of the core serves only the page, and is checked for that target")
)]

mod analysis;
#[cfg(target_arch = "wasm32")]
mod browser;
mod castform;
#[cfg(not(target_arch = "wasm32"))]
mod cli;
mod dataset;
#[cfg(target_arch = "wasm32")]
mod embed;
#[cfg(any(target_arch = "wasm32", test, fuzzing))]
mod engine;
mod explain;
mod export;
#[cfg_attr(target_arch = "wasm32", allow(dead_code, unused_imports, reason = "its functions run in `bin/extras.rs`"))]
mod extras;
mod figures;
#[cfg(any(fuzzing, test))]
#[doc(hidden)]
pub mod fuzzing;
mod import;
mod json;
mod later;
mod limits;
mod pack;
mod report;
mod run;
mod sorting;
mod store;
#[cfg(test)]
mod testing;
#[cfg(target_arch = "wasm32")]
mod ui;
#[cfg(any(target_arch = "wasm32", test, fuzzing))]
mod view;

#[cfg(not(target_arch = "wasm32"))]
#[doc(hidden)]
pub use cli::main as cli_main;
