//! OpenRLHF, which saves no rollouts: its terminal log, and its names in any logger's files.

mod metrics;
mod terminal;

use crate::import::trainer::Trainer;

pub const TRAINER: Trainer =
    Trainer { name: "OpenRLHF", terminal: Some(terminal::DIALECT), metrics: metrics::NAMES, ..Trainer::DEFAULT };
