//! NeMo-RL.

mod data;
mod metrics;
mod terminal;

use crate::import::formats::Format;
use crate::import::trainer::{JoinRules, Trainer};

pub const TRAINER: Trainer = Trainer {
    name: "NeMo-RL",
    formats: &[Format::new("NeMo-RL data", data::detect)],
    terminal: Some(terminal::DIALECT),
    metrics: metrics::NAMES,
    joining: JoinRules::OWN_NAMES,
    ..Trainer::DEFAULT
};
