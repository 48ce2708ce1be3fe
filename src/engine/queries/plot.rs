//! The lines of one chart, thinned to what a screen can show.

use serde::{Deserialize, Serialize};

use crate::analysis::checks::Basis;
use crate::analysis::curves::{self, LengthUnit, StepStats};
use crate::analysis::diagnostics::{self, StepDiagnostics};
use crate::analysis::smoothing::ema;
use crate::engine::opened::Opened;
use crate::engine::thinning::thin;
use crate::engine::{Context, Failure, Query};
use crate::run::{Point, Split, Step, ValueKind};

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

    fn of_split(split: Split, points: Vec<(Step, Option<f64>)>) -> Self {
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
        let (mut lines, unit) = lines_of(context, &opened, &self.subject)?;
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

pub(super) fn points_of(points: impl IntoIterator<Item = Point>) -> Vec<(Step, Option<f64>)> {
    points.into_iter().map(|point| (point.step, Some(point.value))).collect()
}

fn lines_of(context: &Context, opened: &Opened, subject: &Subject) -> Result<(Vec<Line>, Unit), Failure> {
    let (run, analysis) = (&opened.run, opened.analysis());
    let both = |points: &dyn Fn(Split) -> Vec<(Step, Option<f64>)>| {
        Vec::from(Split::BOTH.map(|split| Line::of_split(split, points(split))))
    };
    Ok(match subject {
        Subject::Verdict => {
            let mut lines = vec![Line::of_split(
                Split::Train,
                measured(opened, Split::Train, &analysis.curves.train, Measure::Mean),
            )];
            let sets = (0..).zip(analysis.sets.iter().take(MAX_EQUAL_LINES - 1));
            lines.extend(sets.map(|(nth, set)| {
                Line::new(&set.name, Stroke::Nth(nth + 1), Some(Split::Eval), points_of(set.verdict.curve.clone()))
            }));
            lines.push(Line::of_split(Split::Eval, validation_curve(opened)));
            (lines, Unit::Reward)
        }
        &Subject::Curve { measure, ref component, solve_threshold } => {
            let curve = |split| opened.curve(split, component.as_deref(), solve_threshold);
            let mut lines = both(&|split| measured(opened, split, &curve(split), measure));
            let [train_unit, eval_unit] = Split::BOTH.map(|split| LengthUnit::of(run, opened.order(split)));
            let has_training = lines[0].points.iter().any(|(_, value)| value.is_some());
            let unit = match measure {
                Measure::Mean | Measure::Max => Unit::Reward,
                Measure::SolveRate => Unit::Share,
                Measure::Length => Unit::Length(if has_training { train_unit } else { eval_unit }),
            };
            if measure == Measure::Length && has_training && train_unit != eval_unit {
                lines.pop();
            }
            for split in Split::BOTH.into_iter().filter(|_| measure == Measure::Mean) {
                let points =
                    curve(split).iter().filter_map(|stats| Some((stats.step, Some(stats.recomputed_mean?)))).collect();
                let name = if split == Split::Train { "training rollouts" } else { "validation rollouts" };
                lines.push(Line::new(name, Stroke::Recomputed, Some(split), points));
            }
            (lines, unit)
        }
        Subject::PassAtK { component, solve_threshold } => {
            let split = if analysis.eval.positions.is_empty() { Split::Train } else { Split::Eval };
            let (order, name) =
                (opened.order(split), component.as_ref().and_then(|name| run.values.find(ValueKind::Component, name)));
            let ks = diagnostics::pass_ks(run, order).into_iter().filter(|_| name.is_some() == component.is_some());
            let line = |(nth, k)| {
                let points = points_of(diagnostics::pass_at_k(run, order, k, *solve_threshold, name));
                Line::new(&format!("pass@{k}"), Stroke::Nth(nth), Some(split), points)
            };
            ((0..).zip(ks.take(MAX_EQUAL_LINES)).map(line).collect(), Unit::Share)
        }
        Subject::Diagnostic(diagnostic) => {
            let value = |at: &StepDiagnostics| match diagnostic {
                Diagnostic::UniformGroups => at.uniform_groups,
                Diagnostic::Truncation => at.truncation_rate,
                Diagnostic::Errors => at.error_rate,
            };
            (
                both(&|split| {
                    analysis.diagnostics.get(split).iter().filter_map(|at| Some((at.step, Some(value(at)?)))).collect()
                }),
                Unit::Share,
            )
        }
        Subject::Metric(name) => {
            let id = run.values.find(ValueKind::Metric, name).ok_or("This run has no such metric.")?;
            (
                both(&|split| {
                    measured(
                        opened,
                        split,
                        &curves::rollout_curve(run, opened.order(split), Some(id), 0.0),
                        Measure::Mean,
                    )
                }),
                Unit::Plain,
            )
        }
        Subject::Scalar { mode, name } => (
            vec![Line::new(mode, Stroke::Main, Split::named(mode), points_of(run.scalars.series(mode, name)))],
            Unit::Plain,
        ),
        Subject::Slices { tag, split } => {
            let line = |(nth, slice): (u8, crate::explain::slices::Slice)| {
                let points = points_of(if *split == Split::Train { slice.training } else { slice.validation });
                Line::new(slice.value.as_deref().unwrap_or("(no value)"), Stroke::Nth(nth), Some(*split), points)
            };
            let slices = crate::explain::slices::by_tag(run, analysis, tag).list;
            ((0..).zip(slices).take(MAX_EQUAL_LINES).map(line).collect(), Unit::Reward)
        }
        Subject::Against(name) => {
            let (rival, own) = (context.side(Some(name))?, validation_curve(opened));
            let points = match (&validation_curve(&rival)[..], &own[..]) {
                // A single evaluation belongs to no step of this run, so it lies across all of them.
                (&[(_, level)], [(first, _), .., (last, _)]) => vec![(*first, level), (*last, level)],
                (points, _) => points.into(),
            };
            (
                vec![
                    Line::new(name, Stroke::Nth(1), None, points),
                    Line::new(&run.name(), Stroke::Main, Some(Split::Eval), own),
                ],
                Unit::Reward,
            )
        }
    })
}

fn validation_curve(opened: &Opened) -> Vec<(Step, Option<f64>)> {
    let analysis = opened.analysis();
    match analysis.verdict.basis {
        Basis::MeanOfSets => points_of(analysis.verdict.curve.clone()),
        _ => measured(opened, Split::Eval, &analysis.curves.eval, Measure::Mean),
    }
}

/// A step whose rollouts have no value is a gap. One that only some other scalar was logged at is no step of this line.
fn measured(opened: &Opened, split: Split, curve: &[StepStats], measure: Measure) -> Vec<(Step, Option<f64>)> {
    let value = |stats: &StepStats| match measure {
        Measure::Mean => stats.mean_reward,
        Measure::Max => stats.max_reward,
        Measure::SolveRate => stats.solve_rate,
        Measure::Length => stats.response_length,
    };
    let has_rollouts = |step| !opened.order(split).at(&opened.run, step).positions.is_empty();
    curve
        .iter()
        .map(|stats| (stats.step, value(stats)))
        .filter(|&(step, value)| value.is_some() || has_rollouts(step))
        .collect()
}
