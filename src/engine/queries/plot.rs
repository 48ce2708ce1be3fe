//! The lines of one chart, thinned to what a screen can show.

use serde::{Deserialize, Serialize};

use super::lines;
use crate::analysis::curves::LengthUnit;
use crate::analysis::smoothing::ema;
use crate::engine::thinning::thin;
use crate::engine::{Context, Failure, Query};
use crate::run::{Split, Step};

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
    /// Validation reward against training reward, with each validation set.
    Verdict,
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
    Scalar {
        mode: String,
        name: String,
    },
    /// This run's validation reward and a rival's.
    Against(String),
    /// The largest slices by a tag.
    Slices {
        tag: String,
        split: Split,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plot {
    pub subject: Subject,
    pub zoom: Option<(Step, Step)>,
    /// From 0, for none, to just under 1.
    pub smoothing: f64,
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
    Main,
    /// Context for the main line.
    Quiet,
    /// A mean of the rollouts, beside the one that the trainer logged.
    Recomputed,
    /// One of several equals.
    Nth(u8),
}

/// More lines than this cannot be told apart.
pub const MAX_EQUAL_LINES: usize = 7;

impl Line {
    pub(super) fn new(name: &str, stroke: Stroke, split: Option<Split>, points: Vec<(Step, Option<f64>)>) -> Self {
        Self { name: name.into(), stroke, split, points, smoothed: Vec::new() }
    }

    pub(super) fn of_split(split: Split, points: Vec<(Step, Option<f64>)>) -> Self {
        match split {
            Split::Train => Self::new("training", Stroke::Quiet, Some(split), points),
            Split::Eval => Self::new("validation", Stroke::Main, Some(split), points),
        }
    }
}

impl Query for Plot {
    type Answer = Lines;

    async fn answer(self, context: &Context) -> Result<Lines, Failure> {
        let opened = context.shown()?;
        let (mut lines, unit) = lines::of_subject(context, &opened, &self.subject)?;
        lines.retain(|line| line.points.iter().any(|(_, value)| value.is_some()));
        if let [only @ Line { stroke: Stroke::Quiet, .. }]
        | [only @ Line { stroke: Stroke::Quiet, .. }, Line { stroke: Stroke::Recomputed, .. }] = &mut lines[..]
        {
            only.stroke = Stroke::Main;
        }
        // The same axis on every chart of the run, so that one crosshair means one step.
        let curves = &opened.analysis().curves;
        let run_ends = [&curves.train, &curves.eval]
            .into_iter()
            .flat_map(|curve| curve.first().into_iter().chain(curve.last()))
            .map(|stats| stats.step);
        let line_ends = lines
            .iter()
            .flat_map(|line| line.points.first().into_iter().chain(line.points.last()))
            .map(|&(step, _)| step);
        let (first, last) =
            run_ends.chain(line_ends).fold((Step::MAX, 0), |(first, last), step| (step.min(first), step.max(last)));
        let steps = self.zoom.filter(|(from, to)| from < to).unwrap_or((first.min(last), last));
        for line in &mut lines {
            // Checks are too few, and matter too much, to be smoothed.
            if self.smoothing > 0.0 && line.split != Some(Split::Eval) && line.stroke != Stroke::Recomputed {
                let values = ema(line.points.iter().map(|&(_, value)| value), self.smoothing.min(0.999));
                line.smoothed = thin(&line.points.iter().map(|&(step, _)| step).zip(values).collect::<Vec<_>>(), steps);
            }
            line.points = thin(&line.points, steps);
        }
        Ok(Lines { lines, steps, unit })
    }
}
