//! What a trainer printed to a terminal.

use crate::import::trainer::{JoinRules, Trainer};

pub const TRAINER: Trainer = Trainer { name: "terminal logs", joining: JoinRules::CURVES, ..Trainer::DEFAULT };

pub struct DialectEntry;
