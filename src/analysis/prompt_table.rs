//! A line for each prompt: how often it was solved, and whether that changed over the steps.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::curves::Scale;
use super::estimate::Moments;
use super::leads::suspects::{Suspect, Suspects};
use super::reading::{self, MIN_CHECKS, Reading, Score};
use crate::base::numbers::mean;
use crate::run::{NameId, Rollout, Run, Split};
use crate::select::filter::compare;

/// The usual two-sided 95%.
const CHANGE_Z_SCORE: f64 = 1.96;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Class {
    AlwaysSolved,
    NeverSolved,
    Learned,
    Lost,
    Mixed,
}

impl Class {
    pub const ALL: [Self; 5] = [Self::AlwaysSolved, Self::NeverSolved, Self::Learned, Self::Lost, Self::Mixed];

    pub fn key(self) -> &'static str {
        match self {
            Self::AlwaysSolved => "always_solved",
            Self::NeverSolved => "never_solved",
            Self::Learned => "learned",
            Self::Lost => "lost",
            Self::Mixed => "mixed",
        }
    }
}

/// What `--only` and the page call the prompts whose reference is suspect, beside the classes' keys.
pub const SUSPECT: &str = "suspect";

/// A rollout is solved when this component, or else its reward, is above a threshold.
#[derive(Debug, Clone, Copy, Default)]
pub struct SolveRule {
    pub component: Option<NameId>,
    pub above: f64,
}

/// Its figures are `None` when no rollout is scored.
#[derive(Debug, Clone, PartialEq)]
pub struct PromptLine {
    /// An index into the run's prompts.
    pub prompt: u32,
    pub split: Split,
    pub rollouts: usize,
    pub mean_reward: Option<f64>,
    /// The share of its scored rollouts that are solved.
    pub solve_rate: Option<f64>,
    pub class: Option<Class>,
    /// The change in reward from its first step to its last, along a least-squares line. It needs two steps.
    pub trend: Option<f64>,
    /// Only after [`add_suspects`].
    pub suspect: Option<Suspect>,
}

impl PromptLine {
    /// `kind` is a class's key, or [`SUSPECT`].
    pub fn is(&self, kind: &str) -> bool {
        self.class.is_some_and(|class| class.key() == kind) || (kind == SUSPECT && self.suspect.is_some())
    }
}

pub fn add_suspects(lines: &mut [PromptLine], mut suspects: Suspects) {
    for line in lines {
        line.suspect = suspects.by_prompt.remove(&(line.split, line.prompt));
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum PromptSort {
    #[default]
    FirstSeen,
    HighestMean,
    LowestMean,
    MostSolved,
    LeastSolved,
    MostGain,
    LeastGain,
}

impl PromptSort {
    pub fn apply(self, lines: &mut [PromptLine]) {
        lines.sort_by(|a, b| self.rank(a).total_cmp(&self.rank(b)));
    }

    /// The lowest comes first, and a prompt without the figure last.
    fn rank(self, line: &PromptLine) -> f64 {
        let rank = match self {
            Self::FirstSeen => None,
            Self::HighestMean => line.mean_reward.map(|mean| -mean),
            Self::LowestMean => line.mean_reward,
            Self::MostSolved => line.solve_rate.map(|rate| -rate),
            Self::LeastSolved => line.solve_rate,
            Self::MostGain => line.trend.map(|trend| -trend),
            Self::LeastGain => line.trend,
        };
        rank.unwrap_or(f64::MAX)
    }
}

/// Over the rollouts at `positions`.
pub fn of(run: &Run, positions: &[u32], rule: SolveRule) -> Vec<PromptLine> {
    let mut by_prompt: BTreeMap<(Split, u32), Vec<&Rollout>> = BTreeMap::new();
    for &position in positions {
        let rollout = &run.rollouts[position as usize];
        by_prompt.entry((rollout.split, rollout.prompt)).or_default().push(rollout);
    }
    let line = |((split, prompt), mut rollouts): ((Split, u32), Vec<&Rollout>)| {
        rollouts.sort_by_key(|rollout| rollout.step);
        let solved = |rollout: &&Rollout| {
            run.score(rollout, rule.component).map(|score| f64::from(compare(score, rule.above).is_gt()))
        };
        let at_step = |rollouts: &[&Rollout]| {
            let Moments { count, mean, sum_of_squares } = rollouts.iter().filter_map(solved).collect();
            (count > 0).then_some(Score { step: rollouts[0].step, mean, answers: count as u32, sum_of_squares })
        };
        let by_step: Vec<Score> = rollouts.chunk_by(|a, b| a.step == b.step).filter_map(at_step).collect();
        let solve_rate = mean(rollouts.iter().filter_map(solved));
        PromptLine {
            prompt,
            split,
            rollouts: rollouts.len(),
            mean_reward: mean(rollouts.iter().filter_map(|rollout| rollout.reward)),
            solve_rate,
            class: solve_rate.map(|solve_rate| class_of(&by_step, solve_rate)),
            trend: trend(&rollouts),
            suspect: None,
        }
    };
    by_prompt.into_iter().map(line).collect()
}

/// `rollouts` are in step order.
fn trend(rollouts: &[&Rollout]) -> Option<f64> {
    let points = rollouts.iter().filter_map(|rollout| Some((f64::from(rollout.step), rollout.reward?)));
    let steps: Moments = points.clone().map(|(step, _)| step).collect();
    let (first_step, first_reward) = points.clone().next()?;
    let (last_step, _) = points.clone().next_back()?;
    let covariance: f64 = points.map(|(step, reward)| (step - steps.mean) * (reward - first_reward)).sum();
    Some(covariance / steps.sum_of_squares * (last_step - first_step)).filter(|change| change.is_finite())
}

/// `by_step` has the share that was solved at each step.
fn class_of(by_step: &[Score], solve_rate: f64) -> Class {
    match by_step {
        _ if solve_rate == 1.0 => Class::AlwaysSolved,
        _ if solve_rate == 0.0 => Class::NeverSolved,
        _ if by_step.len() >= MIN_CHECKS => match reading::of(by_step, false, Scale::UNIT, false) {
            Reading::Learning => Class::Learned,
            Reading::Regressing => Class::Lost,
            _ => Class::Mixed,
        },
        // Too few steps for a line, so the two shares are compared.
        [first, last] => {
            let weight = 1.0 / f64::from(first.answers) + 1.0 / f64::from(last.answers);
            match (last.mean - first.mean) / (solve_rate * (1.0 - solve_rate) * weight).sqrt() {
                z_score if z_score >= CHANGE_Z_SCORE => Class::Learned,
                z_score if z_score <= -CHANGE_Z_SCORE => Class::Lost,
                _ => Class::Mixed,
            }
        }
        _ => Class::Mixed,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::run_of;

    /// Each word is a step, and each digit an attempt's reward in tenths. `-` is unscored.
    fn line(steps: &str, solved_above: f64) -> PromptLine {
        let attempts =
            steps.split(' ').zip(1..).flat_map(|(digits, step)| digits.chars().map(move |digit| (step, digit)));
        let row = |(step, digit): (u32, char)| json!({"step": step, "prompt": "Why?", "reward": digit.to_digit(10).map(|tenths| f64::from(tenths) / 10.0)});
        let run = run_of(attempts.map(row));
        of(&run, &Vec::from_iter(0..run.rollouts.len() as u32), SolveRule { component: None, above: solved_above })
            .remove(0)
    }

    #[test]
    fn an_unscored_rollout_is_counted_and_is_in_neither_mean() {
        let PromptLine { rollouts, mean_reward, solve_rate, .. } = line("05- 55", 0.0);
        assert_eq!((rollouts, mean_reward, solve_rate), (5, Some(0.375), Some(0.75)));
        assert_eq!(line("--", 0.0).class, None);
    }

    #[test]
    fn the_trend_is_the_change_along_a_line() {
        // Through 0, 0.6 and 0.3, the slope is 0.15 a step.
        assert!((line("0 6 3", 0.0).trend.unwrap() - 0.3).abs() < 1e-12);
        assert_eq!([line("19", 0.0).trend, line("5 5", 0.0).trend], [None, Some(0.0)]);
    }

    #[test]
    fn a_class_needs_more_than_one_lucky_attempt() {
        let cases = [
            ("99 19", Class::AlwaysSolved),
            ("00 0-", Class::NeverSolved),
            ("0000 9999", Class::Learned),
            ("9999 0000", Class::Lost),
            ("0 9", Class::Mixed),
            ("0099", Class::Mixed),
            ("0000 0009 0999 9999", Class::Learned),
            ("0000 9999 9999 9999 0000 0000", Class::Lost),
            ("09 90 09 90 09", Class::Mixed),
        ];
        for (steps, class) in cases {
            assert_eq!(line(steps, 0.0).class, Some(class), "{steps}");
        }
        assert_eq!(line("1111 9999", 0.5).class, Some(Class::Learned));
    }
}
