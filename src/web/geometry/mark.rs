//! The annotations that a chart can carry beside its lines.

use crate::run::Step;

#[derive(Debug, Clone, PartialEq)]
pub enum Mark {
    /// A horizontal dashed line.
    Level { value: f64, label: String },
    /// A shaded range of steps. `tone` is its CSS class.
    Band { steps: (Step, Step), label: String, tone: &'static str },
    /// A ring around the main line's point at a step.
    Ring(Step),
    /// A vertical dashed line.
    Rule { step: Step, label: String },
}
