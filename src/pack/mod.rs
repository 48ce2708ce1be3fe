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
pub use self::manifest::{MANIFEST_FILE, PIECES_FOLDER, is_manifest};
pub use self::pieces::{MAX_STORED_BYTES, Pieces, is_intact};
#[cfg(not(target_arch = "wasm32"))]
pub use self::write::{Shelf, write};
