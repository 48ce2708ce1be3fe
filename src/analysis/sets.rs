//! Which numbers stand for validation: overall, and for each of several validation sets.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::checks::{Basis, Checks};
use super::curves::Scale;
use super::estimate::Moments;
use super::grid::{Grid, Question};
use super::verdict::{Context, Verdict};
use crate::run::{Point, Prompt, Run, Split, Step, logged};

/// Rollouts whose mean is further than this from the logged one, as a share of the scale, are a sample.
const SAME_MEAN: f64 = 0.005;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SetVerdict {
    pub name: String,
    pub verdict: Verdict,
}

/// The validation set that a question belongs to.
pub fn set_of(prompt: &Prompt) -> Option<&str> {
    prompt.tag("validation_set").or_else(|| prompt.tag("data_source"))
}

pub fn overall_checks(grid: &Grid, Context { run, scale, .. }: Context) -> Checks {
    let questions: Vec<&Question> = grid.questions.iter().collect();
    let logged = logged_means(run, Split::Eval.key());
    let checks = choose(&questions, &grid.steps, &logged, scale);
    let sets: Vec<Vec<Point>> = logged_sets(run).map(|(_, points)| points).collect();
    let of_sets = mean_of_sets(&sets);
    if checks.list.len() >= 2 || of_sets.len() <= checks.list.len() {
        return checks;
    }
    Checks::logged(if sets.len() == 1 { Basis::Logged } else { Basis::MeanOfSets }, &of_sets, scale)
}

pub fn verdicts(grid: &Grid, context: Context) -> Vec<SetVerdict> {
    let mut sets: BTreeMap<&str, (Vec<&Question>, Vec<Point>)> = BTreeMap::new();
    for question in &grid.questions {
        if let Some(name) = set_of(&context.run.prompts[question.prompt]) {
            sets.entry(name).or_default().0.push(question);
        }
    }
    for (name, points) in logged_sets(context.run) {
        sets.entry(name).or_default().1 = points;
    }
    // A tag that differs for every question names its source, not a set.
    sets.retain(|_, (questions, logged)| questions.len() > 1 || !logged.is_empty());
    if sets.len() < 2 {
        return Vec::new();
    }
    let verdicts = sets.into_iter().map(|(name, (questions, logged))| SetVerdict {
        name: name.into(),
        verdict: Verdict::of(&choose(&questions, &grid.steps, &logged, context.scale), context),
    });
    verdicts.collect()
}

/// The answers, unless the logged curve covers checks or answers that they do not.
fn choose(questions: &[&Question], steps: &[Step], logged: &[Point], scale: Scale) -> Checks {
    let answered = Checks::of_questions(questions, steps, scale);
    if answered.list.is_empty() {
        return Checks::logged(Basis::Logged, logged, scale);
    }
    let [first, .., last] = logged else { return answered };
    let mut totals = vec![(0.0, 0.0); logged.len()];
    for score in questions.iter().flat_map(|question| question.scores(steps)) {
        if let Ok(at) = logged.binary_search_by_key(&score.step, |point| point.step) {
            totals[at].0 += score.mean * f64::from(score.answers);
            totals[at].1 += f64::from(score.answers);
        }
    }
    let differs = |(point, (sum, count)): (&Point, &(f64, f64))| {
        *count > 0.0 && scale.share((sum / count - point.value).abs()) > SAME_MEAN
    };
    let starts_late = answered.list.iter().all(|check| check.step > first.step);
    let ends_early = answered.list.iter().all(|check| check.step < last.step);
    if starts_late || ends_early || logged.iter().zip(&totals).any(differs) {
        Checks::logged(Basis::LoggedBesideSample, logged, scale)
    } else {
        answered
    }
}

fn logged_means(run: &Run, mode: &str) -> Vec<Point> {
    run.scalars.series(mode, logged::MEAN_REWARD).collect()
}

fn logged_sets(run: &Run) -> impl Iterator<Item = (&str, Vec<Point>)> {
    let named = |mode| Some((str::strip_prefix(mode, logged::SET_MODE_PREFIX)?, logged_means(run, mode)));
    run.scalars.modes().filter_map(named).filter(|(_, points)| !points.is_empty())
}

/// Only at the steps that every set has: a set that comes or goes would move the mean by itself.
fn mean_of_sets(sets: &[Vec<Point>]) -> Vec<Point> {
    let mut by_step: BTreeMap<Step, Moments> = BTreeMap::new();
    for point in sets.iter().flatten() {
        by_step.entry(point.step).or_default().add(point.value);
    }
    let complete = by_step.into_iter().filter(|(_, values)| values.count == sets.len());
    complete.map(|(step, values)| Point { step, value: values.mean }).collect()
}
