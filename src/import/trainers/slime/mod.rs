//! slime.

mod metrics;
mod terminal;

use crate::import::trainer::Trainer;

pub const TRAINER: Trainer =
    Trainer { name: "slime", terminal: Some(terminal::DIALECT), metrics: metrics::NAMES, ..Trainer::DEFAULT };
