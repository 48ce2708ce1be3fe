//! What a chart can show, and the lines that it is given to draw.

use serde::{Deserialize, Serialize};

use crate::analysis::curves::LengthUnit;
use crate::engine::runs::RunId;
use crate::run::{Split, Step, episode};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Measure {
    Mean,
    Max,
    SolveRate,
    Length,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Diagnostic {
    UniformGroups,
    Truncation,
    Errors,
}

/// What a chart shows. `component: None` is the total reward.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Subject {
    /// The curve that the verdict judges: that of one validation set, or with none named, of the whole run.
    Verdict {
        set: String,
    },
    Curve {
        measure: Measure,
        component: Option<String>,
        solve_threshold: f64,
    },
    PassAtK {
        component: Option<String>,
        solve_threshold: f64,
    },
    Diagnostic(Diagnostic),
    Metric(String),
    Episodes(episode::Measure),
    /// The recorded reward, and that of a formula.
    WhatIf {
        formula: String,
        split: Split,
    },
    Scalar {
        mode: String,
        name: String,
    },
    /// This run's validation reward and another's.
    Against(RunId),
    /// The largest slices by a tag.
    Slices {
        tag: String,
        split: Split,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Lines {
    pub lines: Vec<Line>,
    /// The steps that the axis covers.
    pub steps: (Step, Step),
    pub unit: Unit,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    Reward,
    Share,
    Length(LengthUnit),
    #[default]
    Plain,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub name: String,
    pub stroke: Stroke,
    /// Whose rollouts a click on it lists.
    pub split: Option<Split>,
    /// `None` is a gap.
    pub points: Vec<(Step, Option<f64>)>,
    pub smoothed: Vec<(Step, Option<f64>)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stroke {
    /// Validation, or a line of no split.
    Main,
    Training,
    /// A mean of the rollouts, beside the one that the trainer logged.
    Recomputed,
    /// One of several equals.
    Nth(u8),
}

/// More lines than this cannot be told apart.
pub const MAX_EQUAL_LINES: usize = 7;
/// Their mean takes one line.
pub const MAX_SETS_DRAWN: usize = MAX_EQUAL_LINES - 1;

impl Line {
    pub(super) fn new(name: &str, stroke: Stroke, split: Option<Split>, points: Vec<(Step, Option<f64>)>) -> Self {
        Self { name: name.into(), stroke, split, points, smoothed: Vec::new() }
    }

    pub(super) fn has_values(&self) -> bool {
        self.points.iter().any(|(_, value)| value.is_some())
    }

    pub(super) fn of_split(split: Split, points: Vec<(Step, Option<f64>)>) -> Self {
        match split {
            Split::Train => Self::new("training", Stroke::Training, Some(split), points),
            Split::Eval => Self::new("validation", Stroke::Main, Some(split), points),
        }
    }
}
