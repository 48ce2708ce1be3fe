//! Picking rollouts out of a run, for the page and the command line alike: by a filter expression, by a search
//! of their text, or as a sample.

pub mod filter;
pub mod marked;
mod needle;
pub mod questions;
mod search;
mod selection;
mod selector;
#[cfg(test)]
mod tests;
pub mod text_fields;
pub mod twenty;

pub use self::needle::{contains, match_ranges};
pub use self::selection::{Selection, Sort};
pub use self::selector::{Selected, Selector};
