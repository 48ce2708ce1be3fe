//! Castform's responses as a run document, whether they come from its API or from files that its command line saved.
//!
//! A summary gives each prompt's mean at each step. A mean is not a rollout, so rows come from heatmaps alone.

mod draft;
mod joining;
mod saved;
mod shapes;
#[cfg(test)]
mod tests;

pub use self::draft::Draft;
#[cfg_attr(not(target_arch = "wasm32"), allow(unused_imports, reason = "only the page's engine calls the API"))]
pub use self::shapes::{Example, add_transcript, items, log_entry, rows};
use crate::import::trainer::{JoinRules, Trainer};

pub(super) const TRAINER: Trainer = Trainer {
    name: "Castform",
    is_listed: false,
    formats: &[saved::FORMAT],
    joining: JoinRules { before_grouping: Some(saved::into_runs), ..JoinRules::OWN_NAMES },
    ..Trainer::DEFAULT
};
