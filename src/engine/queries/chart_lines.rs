//! The lines of each kind of chart, at full detail.

use super::chart::{Diagnostic, Line, MAX_EQUAL_LINES, MAX_SETS_DRAWN, Measure, Stroke, Subject, Unit};
use super::compare::side;
use crate::analysis::compare::LoggedCurves;
use crate::analysis::curves::{self, LengthUnit, StepStats};
use crate::analysis::diagnostics::{self, StepDiagnostics};
use crate::analysis::metric::Source;
use crate::analysis::sets::worst_first;
use crate::analysis::verdict::Verdict;
use crate::analysis::{episodes, slices, what_if};
use crate::engine::context::Context;
use crate::engine::failure::Failure;
use crate::engine::open_run::OpenRun;
use crate::report;
use crate::run::{Point, Split, Step, ValueKind, episode};
use crate::select::Selection;
use crate::select::filter::NumericField;

/// `None` is a gap.
type Points = Vec<(Step, Option<f64>)>;

pub async fn of_subject(open: &OpenRun, subject: &Subject, context: &Context) -> Result<(Vec<Line>, Unit), Failure> {
    Ok(match subject {
        Subject::Verdict { set } => (verdict_lines(open, set), Unit::Reward),
        Subject::Curve { measure, component, solve_threshold } => {
            curve_lines(open, *measure, component.as_deref(), *solve_threshold)
        }
        Subject::PassAtK { component, solve_threshold } => {
            (pass_at_k_lines(open, component.as_deref(), *solve_threshold), Unit::Share)
        }
        Subject::Diagnostic(diagnostic) => (diagnostic_lines(open, *diagnostic), Unit::Share),
        Subject::Metric(name) => (metric_lines(open, name)?, Unit::Plain),
        Subject::Episodes(measure) => {
            let column = open.selector.read_column(NumericField::Episode(*measure), &Selection::default()).await?;
            let line = |split| Line::of_split(split, points_of(episodes::curve(&open.run, open.order(split), &column)));
            (
                Split::BOTH.map(line).into(),
                if *measure == episode::Measure::Unanswered { Unit::Share } else { Unit::Plain },
            )
        }
        Subject::WhatIf { formula, split } => (what_if_lines(open, formula, *split).await?, Unit::Reward),
        Subject::Scalar { mode, name } => {
            let points = points_of(open.run.scalars.series(mode, name));
            let line = match Split::named(mode) {
                Some(split) => Line::of_split(split, points),
                None => Line::new(mode, Stroke::Main, None, points),
            };
            (vec![line], Unit::Plain)
        }
        Subject::Slices { tag, split } => (slice_lines(open, tag, *split), Unit::Reward),
        Subject::Against(other) => (comparison_lines(open, &*context.run(*other)?), Unit::Reward),
    })
}

/// Training is drawn where it is on the same scale, and beside the whole run's validation, its weakest sets.
fn verdict_lines(open: &OpenRun, set: &str) -> Vec<Line> {
    let analysis = open.analysis();
    let mut lines = Vec::new();
    let training = match analysis.metric.source {
        Source::Reward => Some(open.curve(Split::Train, None, 0.0)),
        Source::Component { .. } => Some(open.curve(Split::Train, Some(&analysis.metric.name), 0.0)),
        Source::Curve => None,
    };
    if let Some(training) = training {
        lines.push(Line::of_split(Split::Train, measured(open, Split::Train, &training, Measure::Mean)));
    }
    if let Some(set) = analysis.set(set) {
        lines.push(Line::new(&set.name, Stroke::Main, Some(Split::Eval), judged_curve(&set.verdict)));
        return lines;
    }
    for (nth, set) in (1..).zip(worst_first(&analysis.sets)).take(MAX_SETS_DRAWN) {
        lines.push(Line::new(&set.name, Stroke::Nth(nth), Some(Split::Eval), judged_curve(&set.verdict)));
    }
    lines.push(Line::of_split(Split::Eval, judged_curve(&analysis.verdict)));
    lines
}

/// A check with no score at all is a gap.
fn judged_curve(verdict: &Verdict) -> Points {
    let mut points = points_of(verdict.curve.iter().copied());
    points.extend(verdict.left_out.iter().map(|check| (check.step, check.mean)));
    points.sort_by_key(|&(step, _)| step);
    points
}

fn curve_lines(open: &OpenRun, measure: Measure, component: Option<&str>, solve_threshold: f64) -> (Vec<Line>, Unit) {
    let curve = |split| open.curve(split, component, solve_threshold);
    let line = |split| Line::of_split(split, measured(open, split, &curve(split), measure));
    let [training, mut validation] = Split::BOTH.map(line);
    match measure {
        Measure::Max => (vec![training, validation], Unit::Reward),
        Measure::SolveRate => (vec![training, validation], Unit::Share),
        Measure::Length => {
            let [train_unit, eval_unit] = Split::BOTH.map(|split| LengthUnit::of(&open.run, open.order(split)));
            if !training.has_values() {
                (vec![validation], Unit::Length(eval_unit))
            } else if train_unit == eval_unit {
                (vec![training, validation], Unit::Length(train_unit))
            } else {
                // Tokens and characters cannot share an axis.
                (vec![training], Unit::Length(train_unit))
            }
        }
        Measure::Mean => {
            if component.is_none() {
                validation.points = validation_curve(open);
            }
            let mut lines = vec![training, validation];
            for (split, name) in [(Split::Train, "training rollouts"), (Split::Eval, "validation rollouts")] {
                let recomputed = curves::points(&curve(split), |stats| stats.recomputed_mean);
                lines.push(Line::new(name, Stroke::Recomputed, Some(split), points_of(recomputed)));
            }
            (lines, Unit::Reward)
        }
    }
}

fn pass_at_k_lines(open: &OpenRun, component: Option<&str>, solve_threshold: f64) -> Vec<Line> {
    let run = &*open.run;
    let component_id = component.and_then(|name| run.values.find(ValueKind::Component, name));
    if component.is_some() && component_id.is_none() {
        return Vec::new();
    }
    let split = if open.order(Split::Eval).positions.is_empty() { Split::Train } else { Split::Eval };
    let order = open.order(split);
    let mut lines = Vec::new();
    for (nth, k) in (0..).zip(diagnostics::pass_ks(run, order)).take(MAX_EQUAL_LINES) {
        let points = points_of(diagnostics::pass_at_k(run, order, k, solve_threshold, component_id));
        lines.push(Line::new(&format!("pass@{k}"), Stroke::Nth(nth), Some(split), points));
    }
    lines
}

fn diagnostic_lines(open: &OpenRun, diagnostic: Diagnostic) -> Vec<Line> {
    let point = |at: &StepDiagnostics| {
        let value = match diagnostic {
            Diagnostic::UniformGroups => at.uniform_groups,
            Diagnostic::Truncation => at.truncation_rate,
            Diagnostic::Errors => at.error_rate,
        };
        Some(Point { step: at.step, value: value? })
    };
    let line =
        |split| Line::of_split(split, points_of(open.analysis().diagnostics.get(split).iter().filter_map(point)));
    Split::BOTH.map(line).into()
}

fn metric_lines(open: &OpenRun, name: &str) -> Result<Vec<Line>, Failure> {
    let metric = open.run.values.find(ValueKind::Metric, name).ok_or("This run has no such metric.")?;
    let line = |split| {
        let curve = curves::rollout_curve(&open.run, open.order(split), Some(metric), 0.0);
        Line::of_split(split, measured(open, split, &curve, Measure::Mean))
    };
    Ok(Split::BOTH.map(line).into())
}

/// A formula that cannot be read has none.
async fn what_if_lines(open: &OpenRun, formula: &str, split: Split) -> Result<Vec<Line>, Failure> {
    let Ok(scores) = super::what_if::scores(open, formula).await? else { return Ok(Vec::new()) };
    let [recorded, other] = what_if::curves(&open.run, open.order(split), &scores).map(points_of);
    Ok(vec![
        Line { name: "as recorded".into(), ..Line::of_split(split, recorded) },
        Line::new("what if", Stroke::Nth(1), Some(split), other),
    ])
}

fn slice_lines(open: &OpenRun, tag: &str, split: Split) -> Vec<Line> {
    let slices = slices::by_tag(&open.run, open.analysis(), tag).list;
    let curves = slices
        .into_iter()
        .map(|slice| (slice.value, if split == Split::Train { slice.training } else { slice.validation }));
    let mut lines = Vec::new();
    for (nth, (value, curve)) in (0..).zip(curves.filter(|(_, curve)| !curve.is_empty())).take(MAX_EQUAL_LINES) {
        lines.push(Line::new(
            value.as_deref().unwrap_or("(no value)"),
            Stroke::Nth(nth),
            Some(split),
            points_of(curve),
        ));
    }
    lines
}

fn comparison_lines(open: &OpenRun, other: &OpenRun) -> Vec<Line> {
    let [ours, mut theirs] = match LoggedCurves::of(side(open, None), side(other, None)) {
        Some(Ok(logged)) => logged.curves.map(points_of),
        _ => [open, other].map(validation_curve),
    };
    // A single evaluation belongs to no step of this run, so it lies across all of them.
    if let (&[(_, level)], &[(first, _), .., (last, _)]) = (theirs.as_slice(), ours.as_slice()) {
        theirs = vec![(first, level), (last, level)];
    }
    let [our_name, their_name] = report::compare::names([&open.run, &other.run]);
    vec![
        Line::new(&their_name, Stroke::Nth(1), None, theirs),
        Line::new(&our_name, Stroke::Main, Some(Split::Eval), ours),
    ]
}

fn points_of(points: impl IntoIterator<Item = Point>) -> Points {
    points.into_iter().map(|point| (point.step, Some(point.value))).collect()
}

/// Of the total reward, whatever the metric.
fn validation_curve(open: &OpenRun) -> Points {
    let analysis = open.analysis();
    judged_curve(analysis.reward_verdict.as_ref().unwrap_or(&analysis.verdict))
}

/// A step whose rollouts have no value is a gap. One at which only some other scalar was logged is left out.
fn measured(open: &OpenRun, split: Split, curve: &[StepStats], measure: Measure) -> Points {
    let mut points = Vec::new();
    for stats in curve {
        let value = match measure {
            Measure::Mean => stats.mean_reward,
            Measure::Max => stats.max_reward,
            Measure::SolveRate => stats.solve_rate,
            Measure::Length => stats.response_length,
        };
        if value.is_some() || !open.order(split).at(&open.run, stats.step).positions.is_empty() {
            points.push((stats.step, value));
        }
    }
    points
}
