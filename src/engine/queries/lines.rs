//! What each chart draws, at full detail.

use super::plot::{Diagnostic, Line, MAX_EQUAL_LINES, Measure, Stroke, Subject, Unit};
use crate::analysis::checks::Basis;
use crate::analysis::curves::{self, LengthUnit, StepStats};
use crate::analysis::diagnostics::{self, StepDiagnostics};
use crate::engine::opened::Opened;
use crate::engine::{Context, Failure};
use crate::run::{Point, Split, Step, ValueKind};

fn points_of(points: impl IntoIterator<Item = Point>) -> Vec<(Step, Option<f64>)> {
    points.into_iter().map(|point| (point.step, Some(point.value))).collect()
}

pub fn of_verdict(opened: &Opened) -> Vec<Line> {
    let analysis = opened.analysis();
    let mut lines =
        vec![Line::of_split(Split::Train, measured(opened, Split::Train, &analysis.curves.train, Measure::Mean))];
    let sets = (0..).zip(analysis.sets.iter().take(MAX_EQUAL_LINES - 1));
    lines.extend(sets.map(|(nth, set)| {
        Line::new(&set.name, Stroke::Nth(nth + 1), Some(Split::Eval), points_of(set.verdict.curve.clone()))
    }));
    lines.push(Line::of_split(Split::Eval, validation_curve(opened)));
    lines
}

pub fn of_subject(context: &Context, opened: &Opened, subject: &Subject) -> Result<(Vec<Line>, Unit), Failure> {
    let (run, analysis) = (&opened.run, opened.analysis());
    let both = |points: &dyn Fn(Split) -> Vec<(Step, Option<f64>)>| {
        Vec::from(Split::BOTH.map(|split| Line::of_split(split, points(split))))
    };
    Ok(match subject {
        Subject::Verdict => (of_verdict(opened), Unit::Reward),
        &Subject::Curve { measure, ref component, solve_threshold } => {
            let curve = |split| opened.curve(split, component.as_deref(), solve_threshold);
            let mut lines = both(&|split| measured(opened, split, &curve(split), measure));
            if measure == Measure::Mean && component.is_none() {
                lines[1].points = validation_curve(opened);
            }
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
            let line = |(nth, slice): (u8, crate::analysis::slices::Slice)| {
                let points = points_of(if *split == Split::Train { slice.training } else { slice.validation });
                Line::new(slice.value.as_deref().unwrap_or("(no value)"), Stroke::Nth(nth), Some(*split), points)
            };
            let slices = crate::analysis::slices::by_tag(run, analysis, tag).list;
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
