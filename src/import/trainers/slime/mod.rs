//! slime, and Miles, which is built on it.

mod metrics;
mod miles;
mod terminal;

use crate::import::formats::Format;
use crate::import::trainer::{JoinRules, Trainer};

pub const TRAINER: Trainer = Trainer {
    name: "slime and Miles",
    formats: &[
        Format::new("Miles trajectories", miles::detect_trajectories),
        Format::new("Miles dashboard metrics", miles::detect_metrics),
    ],
    terminal: Some(terminal::DIALECT),
    metrics: metrics::NAMES,
    joining: JoinRules::OWN_NAMES,
    ..Trainer::DEFAULT
};
