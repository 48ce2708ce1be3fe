//! Two runs on the questions that they share. Only validation is ever compared.

mod matching;
mod settings;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use self::matching::Matching;
pub use self::settings::Setting;
use super::Analysis;
use super::estimate::{Estimate, Moments};
use super::grid::{Cell, Question};
use super::verdict::Outcome;
use crate::base::numbers::difference;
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
    /// `None` for a side with no scored validation rollouts.
    pub steps: [Option<Step>; 2],
    /// Over the matched questions.
    pub means: Option<[f64; 2]>,
    /// `None` with fewer than two matched questions.
    pub difference: Option<Estimate>,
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
    /// The checks that have a scored answer: the steps that can be chosen.
    pub fn steps(&self) -> impl DoubleEndedIterator<Item = Step> {
        let grid = &self.analysis.grid;
        grid.steps.iter().zip(&grid.means).filter(|(_, mean)| mean.is_some()).map(|(&step, _)| step)
    }

    fn final_step(&self) -> Option<Step> {
        let is_complete = |step: &Step| self.analysis.verdict.partial_steps.binary_search(step).is_err();
        self.steps().rfind(is_complete).or_else(|| self.steps().next_back())
    }

    fn cell<'a>(&self, question: &'a Question, step: Option<Step>) -> Option<&'a Cell> {
        question.cell(self.analysis.grid.steps.binary_search(&step?).ok()?)
    }
}

pub fn compare(ours: Side, theirs: Side) -> Comparison {
    let matching = Matching::of(ours, theirs);
    let steps = [ours, theirs].map(|side| side.step.or_else(|| side.final_step()));
    let at = |step| paired(&matching, [ours, theirs], [step, steps[1]]);
    let (mut rows, estimate) = at(steps[0]);
    rows.sort_by(|a, b| b.difference.total_cmp(&a.difference));

    let best_only = ours.analysis.verdict.best.zip(ours.final_step()).and_then(|(best, final_step)| {
        let (best_step, best, at_final) = (best.step, at(Some(best.step)).1?, at(Some(final_step)).1?);
        (best.low > 0.0 && at_final.low <= 0.0).then_some(BestOnly { best_step, best, final_step, at_final })
    });
    let mean_of = |side: usize| crate::base::numbers::mean(rows.iter().map(|row| row.means[side]));
    let count = |is_counted: fn(f64) -> bool| rows.iter().filter(|row| is_counted(row.difference)).count();
    let differs = |row: &&Row| {
        let hashes = ours.run.prompts[row.prompts[0]].text_hash.zip(theirs.run.prompts[row.prompts[1]].text_hash);
        hashes.is_some_and(|(a, b)| a != b)
    };
    Comparison {
        steps,
        means: mean_of(0).zip(mean_of(1)).map(Into::into),
        difference: estimate,
        outcome: Outcome::of(estimate),
        wins: count(|difference| difference > 0.0),
        ties: count(|difference| difference == 0.0),
        losses: count(|difference| difference < 0.0),
        unmatched: [ours, theirs].map(|side| side.analysis.grid.questions.len() - rows.len()),
        id_conflicts: matching.id_conflicts,
        differing_prompts: rows.iter().filter(differs).count(),
        best_only,
        settings: settings::differing(&ours.run.details, &theirs.run.details),
        rows,
    }
}

fn paired(matching: &Matching, [ours, theirs]: [Side; 2], steps: [Option<Step>; 2]) -> (Vec<Row>, Option<Estimate>) {
    let mut answer_variance = 0.0;
    let rows = matching.pairs.iter().filter_map(|&[a, b]| {
        let cells = [ours.cell(a, steps[0])?, theirs.cell(b, steps[1])?];
        let means = [cells[0].mean?, cells[1].mean?];
        answer_variance += cells[0].mean_variance() + cells[1].mean_variance();
        Some(Row { prompts: [a.prompt, b.prompt], means, difference: difference(means[1], means[0]) })
    });
    let rows: Vec<Row> = rows.collect();
    let differences: Moments = rows.iter().map(|row| row.difference).collect();
    (rows, Estimate::paired(differences, answer_variance.sqrt() / differences.count as f64))
}
