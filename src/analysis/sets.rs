//! Chooses between the validation rollouts and the logged curve, for the whole run and for each validation set.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::checks::{Basis, Checks};
use super::estimate::{Moments, PooledMean};
use super::grid::{Grid, Question};
use super::metric::Metric;
use super::verdict::{Context, Verdict};
use crate::run::{Point, Run, Split, Step, logged};

/// Rollouts whose mean is further than this from the logged one, as a share of the scale, are a sample.
const MAX_MEAN_DIFFERENCE: f64 = 0.005;
/// A mean of sets has at least this percentage of the checks of the fullest set.
const MIN_PERCENT_OF_CHECKS: usize = 80;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SetVerdict {
    pub name: String,
    pub verdict: Verdict,
}

pub fn overall_checks(grid: &Grid, metric: &Metric, context: Context) -> Checks {
    let questions: Vec<&Question> = questions_with(metric, grid).iter().collect();
    let logged = metric.logged(context.run, Split::Eval.key());
    let checks = answered_or_logged(&questions, &grid.steps, &logged, context);
    let mut sets: Vec<(&str, Vec<Point>)> = logged_sets(context.run, metric).collect();
    let basis = if sets.len() == 1 { Basis::Logged } else { Basis::MeanOfSets };
    let span = widest_span(&sets);
    sets.retain(|(_, points)| covers(points, span));
    let in_mean: BTreeSet<&str> = sets.iter().map(|&(name, _)| name).collect();
    let all_sets = context.run.scalars.modes().filter_map(|mode| mode.strip_prefix(logged::SET_MODE_PREFIX));
    let short_sets = all_sets.filter(|name| !in_mean.contains(name)).map(String::from).collect();
    let set_means = mean_of_sets(&sets.into_iter().map(|(_, points)| points).collect::<Vec<_>>());
    if checks.list.len() >= 2 || set_means.len() <= checks.list.len() {
        return checks;
    }
    let mut checks = Checks::logged(basis, &set_means, context.scale);
    checks.short_sets = short_sets;
    checks
}

/// The steps over which the sets are averaged: those of the set whose range holds the most checks, counted over all
/// the sets that cover it. So one set that stops early cuts no others short, and one that goes on alone is not the mean.
fn widest_span(sets: &[(&str, Vec<Point>)]) -> [Step; 2] {
    let mut checks_by_span = BTreeMap::new();
    for (_, points) in sets {
        if let (Some(first), Some(last)) = (points.first(), points.last()) {
            checks_by_span.insert([first.step, last.step], points.len());
        }
    }
    let most_checks = checks_by_span.values().copied().max().unwrap_or(0);
    checks_by_span.retain(|_, checks| 100 * *checks >= MIN_PERCENT_OF_CHECKS * most_checks);
    let size = |&(span, checks): &([Step; 2], usize)| {
        (checks * sets.iter().filter(|(_, points)| covers(points, span)).count(), checks)
    };
    checks_by_span.into_iter().max_by_key(size).map(|(span, _)| span).unwrap_or_default()
}

fn covers(points: &[Point], [first, last]: [Step; 2]) -> bool {
    points.first().is_some_and(|point| point.step <= first) && points.last().is_some_and(|point| point.step >= last)
}

/// None, when the grid holds the reward because the answers lack the metric.
fn questions_with<'a>(metric: &Metric, grid: &'a Grid) -> &'a [Question] {
    if metric.is_in_answers() { &grid.questions } else { &[] }
}

/// What a run holds of one validation set.
#[derive(Default)]
struct Set<'a> {
    questions: Vec<&'a Question>,
    logged: Vec<Point>,
}

/// Empty unless the run has several sets.
pub fn verdicts(grid: &Grid, metric: &Metric, context: Context) -> Vec<SetVerdict> {
    let mut sets: BTreeMap<&str, Set> = BTreeMap::new();
    for question in questions_with(metric, grid) {
        if let Some(name) = context.run.prompts[question.prompt].validation_set() {
            sets.entry(name).or_default().questions.push(question);
        }
    }
    for (name, points) in logged_sets(context.run, metric) {
        sets.entry(name).or_default().logged = points;
    }
    // A tag that differs for every question names its source, not a set.
    sets.retain(|_, set| set.questions.len() > 1 || !set.logged.is_empty());
    if sets.len() < 2 {
        return Vec::new();
    }
    let mut verdicts = Vec::new();
    for (name, set) in sets {
        let checks = answered_or_logged(&set.questions, &grid.steps, &set.logged, context);
        verdicts.push(SetVerdict { name: name.into(), verdict: Verdict::of(&checks, context) });
    }
    verdicts
}

/// The set that lost the most, or gained the least, comes first.
pub fn worst_first(sets: &[SetVerdict]) -> Vec<&SetVerdict> {
    let change = |set: &SetVerdict| set.verdict.estimate().map_or(f64::MAX, |estimate| estimate.value);
    let mut sorted: Vec<&SetVerdict> = sets.iter().collect();
    sorted.sort_by(|a, b| change(a).total_cmp(&change(b)));
    sorted
}

/// The answers, unless the logged curve covers checks or answers that they do not.
fn answered_or_logged(questions: &[&Question], steps: &[Step], logged: &[Point], context: Context) -> Checks {
    let scale = context.scale;
    let answered = Checks::of_questions(questions, steps, scale, context.run.details.is_live());
    if answered.basis == Basis::None {
        return Checks::logged(Basis::Logged, logged, scale);
    }
    if logged.len() < 2 {
        return answered;
    }
    let mut answer_means = vec![PooledMean::default(); logged.len()];
    let mut answered_steps = [Step::MAX, Step::MIN];
    for score in questions.iter().flat_map(|question| question.scores(steps)) {
        answered_steps = [answered_steps[0].min(score.step), answered_steps[1].max(score.step)];
        if let Ok(at) = logged.binary_search_by_key(&score.step, |point| point.step) {
            answer_means[at].add(score.mean, score.answers);
        }
    }
    let means_differ = logged.iter().zip(answer_means).any(|(point, answers)| {
        answers.mean().is_some_and(|mean| scale.share((mean - point.value).abs()) > MAX_MEAN_DIFFERENCE)
    });
    let covers_more = logged.iter().any(|point| !(answered_steps[0]..=answered_steps[1]).contains(&point.step));
    if covers_more || means_differ {
        Checks::logged(Basis::LoggedBesideSample, logged, scale).without_unscored(&answered)
    } else {
        answered
    }
}

pub(super) fn logged_sets<'a>(run: &'a Run, metric: &'a Metric) -> impl Iterator<Item = (&'a str, Vec<Point>)> {
    run.scalars.modes().filter_map(move |mode| {
        let name = mode.strip_prefix(logged::SET_MODE_PREFIX)?;
        let points = metric.logged(run, mode);
        if points.is_empty() { None } else { Some((name, points)) }
    })
}

/// Only at the steps that every set has: a set that comes or goes would move the mean by itself.
pub(super) fn mean_of_sets(sets: &[Vec<Point>]) -> Vec<Point> {
    let mut by_step: BTreeMap<Step, Moments> = BTreeMap::new();
    for point in sets.iter().flatten() {
        by_step.entry(point.step).or_default().add(point.value);
    }
    let complete = by_step.into_iter().filter(|(_, values)| values.count == sets.len());
    complete.map(|(step, values)| Point { step, value: values.mean }).collect()
}
