//! Compares two runs on the questions that they share, or else by their curves. Only validation is ever compared.

pub mod agents;
mod judged;
mod logged;
mod matching;
mod settings;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use self::judged::InJudgedMetric;
pub use self::logged::{LoggedCurves, Mismatch};
use self::matching::Matching;
pub use self::settings::{Setting, flat_settings};
use super::Analysis;
use super::estimate::{Estimate, Moments};
use super::grid::{Cell, Grid};
use super::verdict::Outcome;
use crate::base::numbers::{difference, mean};
use crate::run::{Run, Step};

#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub run: &'a Run,
    pub analysis: &'a Analysis,
    /// `None` for the last complete check.
    pub step: Option<Step>,
}

/// Every pair holds this run's value, then the other's; a difference is this run minus the other.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// Set where a side has checks but no answers, so that curves are compared and no questions.
    pub logged: Option<Result<LoggedCurves, Mismatch>>,
    /// `None` for a side with no check to compare.
    pub steps: [Option<Step>; 2],
    /// The checks that could be chosen.
    pub step_choices: [Vec<Step>; 2],
    /// Over the matched questions, or as logged.
    pub means: Option<[f64; 2]>,
    /// `None` with fewer than two matched questions, or with one logged check each.
    pub difference: Option<Estimate>,
    /// Only where questions are compared.
    pub in_judged_metric: Option<InJudgedMetric>,
    pub outcome: Outcome,
    pub wins: usize,
    pub ties: usize,
    pub losses: usize,
    /// The largest win first.
    pub rows: Vec<Row>,
    /// Questions of each run that have no partner scored at the chosen steps.
    pub unmatched: [usize; 2],
    /// Ids that both runs use, for different texts.
    pub id_conflicts: usize,
    /// Matched questions whose prompts are not the same throughout.
    pub differing_prompts: usize,
    /// This run's best check, where it beats the other side and the final check does not.
    pub best_only: Option<BestOnly>,
    pub settings: Vec<Setting>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// An index into each run's prompts.
    pub prompts: [u32; 2],
    pub means: [f64; 2],
    pub difference: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct BestOnly {
    pub best_step: Step,
    pub best: Estimate,
    pub final_step: Step,
    pub at_final: Estimate,
}

impl Side<'_> {
    /// The checks that have a scored answer.
    fn answered_steps(&self) -> impl DoubleEndedIterator<Item = Step> + Clone {
        let grid = self.analysis.reward_grid();
        grid.steps.iter().zip(&grid.means).filter(|(_, mean)| mean.is_some()).map(|(&step, _)| step)
    }

    fn final_step(&self) -> Option<Step> {
        self.analysis.verdict.last_complete(self.answered_steps())
    }

    /// Whether it is a run of training, which had a seed, and not just a model's evaluation.
    pub fn was_trained(&self) -> bool {
        !self.analysis.curves.train.is_empty() || self.analysis.verdict.curve.len() > 1
    }
}

/// A chosen step at which a side has no check gives way to the default.
pub fn compare(ours: Side, theirs: Side) -> Comparison {
    let by_questions = by_questions(ours, theirs);
    match LoggedCurves::of(ours, theirs) {
        None => by_questions,
        Some(Err(mismatch)) => Comparison { logged: Some(Err(mismatch)), unmatched: [0, 0], ..by_questions },
        Some(Ok(logged)) => {
            let checks = logged.checks([ours.step, theirs.step]);
            let difference = logged.difference(checks);
            Comparison {
                steps: checks.map(|check| Some(check.step)),
                step_choices: logged.curves.each_ref().map(|curve| curve.iter().map(|check| check.step).collect()),
                means: Some(checks.map(|check| check.value)),
                difference,
                in_judged_metric: None,
                outcome: Outcome::of(difference),
                unmatched: [0, 0],
                logged: Some(Ok(logged)),
                ..by_questions
            }
        }
    }
}

fn by_questions(ours: Side, theirs: Side) -> Comparison {
    let matching = Matching::of(ours, theirs);
    let chosen = |side: Side| side.step.filter(|&step| side.answered_steps().any(|check| check == step));
    let steps = [ours, theirs].map(|side| chosen(side).or_else(|| side.final_step()));
    let Paired { mut rows, estimate } = Paired::at(&matching, reward_grids(ours, theirs), steps);
    rows.sort_by(|a, b| b.difference.total_cmp(&a.difference));

    let mean_of = |side: usize| mean(rows.iter().map(|row| row.means[side]));
    let count = |is_counted: fn(f64) -> bool| rows.iter().filter(|row| is_counted(row.difference)).count();
    let differs = |row: &&Row| {
        let our_hash = ours.run.prompts[row.prompts[0]].text_hash;
        let their_hash = theirs.run.prompts[row.prompts[1]].text_hash;
        our_hash.is_some() && their_hash.is_some() && our_hash != their_hash
    };
    Comparison {
        logged: None,
        steps,
        step_choices: [ours, theirs].map(|side| side.answered_steps().collect()),
        means: mean_of(0).zip(mean_of(1)).map(Into::into),
        difference: estimate,
        in_judged_metric: estimate.and_then(|_| InJudgedMetric::of(&matching, [ours, theirs], steps)),
        outcome: Outcome::of(estimate),
        wins: count(|difference| difference > 0.0),
        ties: count(|difference| difference == 0.0),
        losses: count(|difference| difference < 0.0),
        unmatched: [ours, theirs].map(|side| side.analysis.reward_grid().questions.len() - rows.len()),
        id_conflicts: matching.id_conflicts,
        differing_prompts: rows.iter().filter(differs).count(),
        best_only: best_only(&matching, ours, theirs, steps[1]),
        settings: settings::differing(&ours.run.details, &theirs.run.details),
        rows,
    }
}

/// The questions that two runs share, as an index into the prompts of each.
pub fn matched_prompts(ours: Side, theirs: Side) -> Vec<[u32; 2]> {
    Matching::of(ours, theirs).pairs.iter().map(|pair| pair.map(|question| question.prompt)).collect()
}

fn reward_grids<'a>(ours: Side<'a>, theirs: Side<'a>) -> [&'a Grid; 2] {
    [ours.analysis.reward_grid(), theirs.analysis.reward_grid()]
}

fn best_only(matching: &Matching, ours: Side, theirs: Side, their_step: Option<Step>) -> Option<BestOnly> {
    let difference_at =
        |our_step| Paired::at(matching, reward_grids(ours, theirs), [Some(our_step), their_step]).estimate;
    let best_step = ours.analysis.verdict.best?.step;
    let final_step = ours.final_step()?;
    let best = difference_at(best_step)?;
    let at_final = difference_at(final_step)?;
    (best.low > 0.0 && at_final.low <= 0.0).then_some(BestOnly { best_step, best, final_step, at_final })
}

/// The matched questions that are scored at one step of each run, and their mean difference.
struct Paired {
    rows: Vec<Row>,
    estimate: Option<Estimate>,
}

impl Paired {
    fn at(matching: &Matching, [ours, theirs]: [&Grid; 2], [our_step, their_step]: [Option<Step>; 2]) -> Self {
        let mut rows = Vec::new();
        let mut answer_variance = 0.0;
        for &[our_question, their_question] in &matching.pairs {
            let Some(our_cell) = cell_at(ours, our_question.prompt, our_step) else { continue };
            let Some(their_cell) = cell_at(theirs, their_question.prompt, their_step) else { continue };
            let (Some(our_mean), Some(their_mean)) = (our_cell.mean, their_cell.mean) else { continue };
            answer_variance += our_cell.mean_variance() + their_cell.mean_variance();
            rows.push(Row {
                prompts: [our_question.prompt, their_question.prompt],
                means: [our_mean, their_mean],
                difference: difference(their_mean, our_mean),
            });
        }
        let differences: Moments = rows.iter().map(|row| row.difference).collect();
        let estimate = Estimate::paired(differences, answer_variance.sqrt() / differences.count as f64);
        Self { rows, estimate }
    }
}

fn cell_at(grid: &Grid, prompt: u32, step: Option<Step>) -> Option<&Cell> {
    grid.question(prompt)?.cell(grid.steps.binary_search(&step?).ok()?)
}
