//! Rollscope, a viewer for reinforcement fine-tuning runs of language models.
//!
//! `docs/architecture.md` lists the folders in order. Each may use only those before it.
//!
//! The crate's interfaces are its element, its files and its command line. The Rust items that are
//! public exist for its own binaries.

mod analysis;
mod base;
#[cfg(not(target_arch = "wasm32"))]
mod cli;
mod dataset;
#[cfg_attr(
    not(target_arch = "wasm32"),
    allow(dead_code, unused_imports, reason = "only the page calls it, so it is linted for WebAssembly")
)]
mod engine;
mod export;
#[cfg(any(fuzzing, test))]
#[doc(hidden)]
pub mod fuzzing;
mod import;
mod report;
mod run;
mod select;
mod store;
#[cfg(test)]
mod testing;
#[cfg(any(target_arch = "wasm32", test, fuzzing))]
#[cfg_attr(
    not(target_arch = "wasm32"),
    allow(dead_code, reason = "natively, only its pure parts are built, and only for their tests")
)]
mod web;

#[cfg(not(target_arch = "wasm32"))]
#[doc(hidden)]
pub use cli::{main as cli_main, main_with_site as cli_main_with_site};
