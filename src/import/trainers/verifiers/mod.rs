//! The verifiers library's evaluations, and prime-rl, which trains on its environments and saves its records.

mod annotations;
mod layout;
mod metrics;
mod results;
mod traces;

use crate::import::formats::{Evidence, Format};
use crate::import::trainer::{JoinRules, Trainer};

pub const TRAINER: Trainer = Trainer {
    name: "verifiers and prime-rl",
    formats: &[
        Format::new("verifiers traces", traces::detect).on(Evidence::Signature),
        Format::new("prime-rl annotations", annotations::detect),
        Format::new("prime-rl metrics", metrics::detect),
        Format::new("verifiers results", results::detect_results),
        Format::new("verifiers metadata", results::detect_metadata),
    ],
    metrics: metrics::NAMES,
    joining: JoinRules {
        before_grouping: Some(|parts, _| {
            layout::remove_repeats(parts);
            annotations::apply(parts);
            Ok(())
        }),
        ..JoinRules::OWN_NAMES
    },
    ..Trainer::DEFAULT
};
