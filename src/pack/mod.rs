//! Runs for a static host: a packed folder of compressed pieces, and an index that lists several runs.
//!
//! `docs/packing.md` defines both formats.

mod about;
mod block;
mod front;
mod index;
mod manifest;
mod peek;
mod pieces;
mod read;
#[cfg(test)]
pub mod tests;
#[cfg(not(target_arch = "wasm32"))]
mod write;

pub use self::front::{Found, open};
pub use self::index::{Entry, resolve};
#[cfg(not(target_arch = "wasm32"))]
pub use self::manifest::{MANIFEST_FILE, PIECES_FOLDER, is_manifest};
pub use self::pieces::Pieces;
#[cfg(not(target_arch = "wasm32"))]
pub use self::pieces::{MAX_STORED_BYTES, is_intact};
#[cfg(not(target_arch = "wasm32"))]
pub use self::write::{Shelf, write};

/// What the list of files read calls a pack.
pub const FORMAT_NAME: &str = "Rollscope pack";
