//! NeMo-RL.

mod metrics;
mod terminal;

use crate::import::trainer::Trainer;

pub const TRAINER: Trainer =
    Trainer { name: "NeMo-RL", terminal: Some(terminal::DIALECT), metrics: metrics::NAMES, ..Trainer::DEFAULT };
