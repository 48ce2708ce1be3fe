//! Rollscope, a viewer for reinforcement fine-tuning runs of language models.
//!
//! `bytes → import → run → analysis → engine ⇄ (worker) ⇄ ui → embed`
//!
//! The crate's interfaces are its element, its files and its command line. The Rust items that are
//! public exist for its own binaries.

// Each target leaves some of the shared core unused: the page has no terminal, and the command line no grid.
#![allow(dead_code, unused_imports)]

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
mod extras;
mod figures;
#[cfg(any(fuzzing, test))]
#[doc(hidden)]
pub mod fuzzing;
mod import;
mod json;
mod limits;
mod pack;
mod report;
mod run;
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
