//! A sweep: which setting scores best, beyond the luck of a seed. `docs/sweeps.md` gives each rule.

pub mod axis;
pub mod bands;
mod config;
pub mod grouping;
mod labels;
pub mod names;
pub mod progress;
pub mod questions;
pub mod ranking;
pub mod scores;
mod shared_point;
mod shared_questions;
#[cfg(test)]
pub mod tests;

use std::collections::BTreeMap;

use self::axis::Axis;
use self::grouping::Grouping;
use self::progress::Progress;
use self::ranking::{Ranking, Replicate, Sample};
use self::scores::{Score, Scores};
use super::Analysis;
use super::curves::Scale;
use super::estimate::Moments;
use crate::run::Run;

/// The metric of a sweep in which no run was validated.
pub const TRAINING_REWARD: &str = "training reward";

/// One run of a sweep.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    /// No two members have the same.
    pub name: &'a str,
    /// Of one of its files.
    pub path: &'a str,
    pub run: &'a Run,
    /// By the run's own default metric.
    pub analysis: &'a Analysis,
    /// By the sweep's metric, if the run has it.
    pub judged: Option<&'a Analysis>,
    /// Why it could not be read. Its run is then empty.
    pub failure: Option<&'a str>,
}

#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Choices {
    /// Empty for the default.
    pub metric: String,
    /// Config keys, or [`grouping::BY_NAME`]. Empty for a guess.
    pub group_by: Vec<String>,
    pub axis: Axis,
    /// Where on the axis to compare. `None` is the latest point that the runs share.
    pub at: Option<f64>,
}

/// Lists of runs are in the order of the members.
#[derive(Debug, Clone)]
pub struct Sweep {
    pub metric: String,
    pub axis: Axis,
    pub grouping: Grouping,
    pub progress: Vec<Progress>,
    pub scores: Scores,
    pub ranking: Ranking,
}

/// The default metric of the most runs that have checks. With none, it is the training reward.
pub fn default_metric<'a>(analyses: impl Iterator<Item = &'a Analysis>) -> String {
    let checked = analyses.filter(|analysis| !analysis.verdict.curve.is_empty());
    most_common(checked.map(|analysis| analysis.metric.name.as_str())).unwrap_or(TRAINING_REWARD).into()
}

/// Of several that are as common, the least.
fn most_common<T: Ord>(items: impl Iterator<Item = T>) -> Option<T> {
    let mut counts = BTreeMap::new();
    for item in items {
        *counts.entry(item).or_insert(0_usize) += 1;
    }
    counts.into_iter().rev().max_by_key(|&(_, count)| count).map(|(item, _)| item)
}

impl Sweep {
    /// `choices.metric` is the name of the metric that the members were judged by.
    pub fn of(members: &[Member], choices: &Choices) -> Self {
        let grouping = Grouping::of(members, &choices.group_by);
        let progress = progress::of(members);
        let scores = Scores::of(members, &progress, &grouping, choices);
        let sample = |setting: &grouping::Setting| sample(&setting.runs, &grouping, &progress, &scores, choices);
        let samples: Vec<Sample> = grouping.settings.iter().map(sample).collect();
        let ranking = Ranking::of(&samples, rounding_variance(members), possible_scores(members, choices));
        Self { metric: choices.metric.clone(), axis: choices.axis, grouping, progress, scores, ranking }
    }

    pub fn score(&self, run: usize) -> Option<Score> {
        self.scores.runs[run].score.ok()
    }
}

/// Runs that share a seed are no independent draws, so together they make one replicate.
fn sample(runs: &[usize], grouping: &Grouping, progress: &[Progress], scores: &Scores, choices: &Choices) -> Sample {
    let mut by_seed: BTreeMap<Result<&str, usize>, (Moments, bool)> = BTreeMap::new();
    let mut has_unscored_collapse = false;
    for &run in runs {
        match scores.runs[run].score {
            Ok(score) => {
                let (values, has_collapsed) = by_seed.entry(grouping.seeds[run].as_deref().ok_or(run)).or_default();
                values.add(score.value);
                *has_collapsed |= progress[run].had_collapsed_by(score.step);
                let collapses_later = progress[run].collapse.is_some() && !progress[run].had_collapsed_by(score.step);
                // Whoever chooses an earlier point asks only about the training up to it.
                has_unscored_collapse |= collapses_later && choices.at.is_none();
            }
            Err(_) => has_unscored_collapse |= progress[run].collapse.is_some(),
        }
    }
    let replicate = |(values, has_collapsed): (Moments, bool)| Replicate { score: values.mean, has_collapsed };
    Sample { replicates: by_seed.into_values().map(replicate).collect(), has_unscored_collapse }
}

/// A mean of few answers moves in steps, so seeds may agree by chance. This is the variance of half a step.
fn rounding_variance(members: &[Member]) -> f64 {
    let answered = members.iter().filter_map(|member| member.judged).filter(|judged| judged.verdict.answers > 0);
    let half_steps = answered.map(|judged| judged.metric.scale.unit() / judged.verdict.answers as f64 / 2.0);
    half_steps.reduce(f64::min).unwrap_or(0.0).powi(2)
}

/// The lowest and the highest mean that there can be, where the metric is a share and all runs agree.
fn possible_scores(members: &[Member], choices: &Choices) -> [f64; 2] {
    let mut scales = members.iter().filter_map(|member| Some(member.judged?.metric.scale));
    let is_share = choices.metric != TRAINING_REWARD && scales.all(|scale| scale == Scale::UNIT);
    if is_share { [0.0, 1.0] } else { [f64::NEG_INFINITY, f64::INFINITY] }
}
