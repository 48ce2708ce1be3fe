//! AReaL.

mod dump;
mod metrics;
mod terminal;

use crate::import::formats::Format;
use crate::import::trainer::{JoinRules, Trainer};

pub const TRAINER: Trainer = Trainer {
    name: "AReaL",
    formats: &[Format::new("AReaL dump", dump::detect)],
    terminal: Some(terminal::DIALECT),
    metrics: metrics::NAMES,
    joining: JoinRules::OWN_NAMES,
    ..Trainer::DEFAULT
};
