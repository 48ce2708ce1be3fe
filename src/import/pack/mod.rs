//! A pack: a run as a folder of compressed pieces, for a static host. `docs/packing.md` defines the format.

pub mod about;
pub mod block;
pub mod manifest;
mod pieces;
pub(super) mod read;
#[cfg(test)]
pub mod tests;

#[cfg(not(target_arch = "wasm32"))]
pub use self::manifest::{MANIFEST_FILE, PIECES_FOLDER, is_manifest};
pub(super) use self::pieces::Folder;
pub use self::pieces::Pieces;
#[cfg(not(target_arch = "wasm32"))]
pub use self::pieces::{MAX_STORED_BYTES, is_intact};

/// What the list of files read calls a pack.
pub const FORMAT_NAME: &str = "Rollscope pack";
