//! Castform's responses as a run document, whether they come from its API or from files that its command line saved.
//!
//! A summary gives each prompt's mean at each step. A mean is not a rollout, so rows come from heatmaps alone.

mod draft;
mod joining;
pub mod saved;
mod shapes;
#[cfg(test)]
mod tests;

pub use self::draft::Draft;
pub use self::shapes::{Example, add_transcript, items, log_entry, rows};
