//! The validation grid: a question a row, a check a column. Rows hold only the cells they have.

use serde::{Deserialize, Serialize};

use super::curves::Scale;
use super::dips::{self, Dip};
use super::estimate::Moments;
use super::reading::{self, Reading, Score};
use crate::base::numbers::mean;
use crate::run::{NameId, Order, Run, Step};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Grid {
    /// The steps of the checks, in order.
    pub steps: Vec<Step>,
    /// In prompt-index order.
    pub questions: Vec<Question>,
    /// The component that the cells hold, when that is not the total reward.
    pub component: Option<NameId>,
    pub scale: Scale,
    /// The mean over each check's questions, however many answers each has.
    pub means: Vec<Option<f64>>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Question {
    /// An index into the run's prompts.
    pub prompt: u32,
    /// In check order. A check that did not ask the question has no cell.
    pub cells: Vec<Cell>,
    pub reading: Reading,
    pub dips: Vec<Dip>,
    pub levels_off_after: Option<Step>,
    /// The last check of a level that it learned, and then lost.
    pub lost_after: Option<Step>,
    /// Its last score minus its first.
    pub gain: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// An index into [`Grid::steps`].
    pub check: u32,
    /// `None` when no answer is scored.
    pub mean: Option<f64>,
    pub answers: u32,
    pub scored: u32,
    /// The sum of the scored answers' squared distances from their mean.
    pub sum_of_squares: f64,
}

impl Cell {
    fn of(check: u32, scores: impl Iterator<Item = Option<f64>> + Clone) -> Self {
        let Moments { count, sum_of_squares, .. } = scores.clone().flatten().collect();
        Self {
            check,
            mean: mean(scores.clone().flatten()),
            answers: scores.count() as u32,
            scored: count as u32,
            sum_of_squares,
        }
    }

    /// The variance of the mean, as the cell's own answers show it; 0 for a single answer.
    pub fn mean_variance(&self) -> f64 {
        let count = f64::from(self.scored);
        if self.scored > 1 { self.sum_of_squares / (count - 1.0) / count } else { 0.0 }
    }
}

impl Question {
    /// `None` when the check did not ask this question.
    pub fn cell(&self, check: usize) -> Option<&Cell> {
        let at = self.cells.binary_search_by_key(&check, |cell| cell.check as usize).ok()?;
        Some(&self.cells[at])
    }

    /// The scored cells, given the grid's steps.
    pub fn scores(&self, steps: &[Step]) -> impl Iterator<Item = Score> {
        self.cells.iter().filter_map(|cell| {
            let step = *steps.get(cell.check as usize)?;
            Some(Score { step, mean: cell.mean?, answers: cell.scored, sum_of_squares: cell.sum_of_squares })
        })
    }
}

impl Grid {
    /// The cells alone. [`Self::add_readings`] completes the grid.
    pub(super) fn of(run: &Run, eval: &Order, component: Option<NameId>, scale: Scale) -> Self {
        let mut cells_by_prompt = vec![Vec::new(); run.prompts.len()];
        let mut steps = Vec::new();
        for (check, rollouts) in (0..).zip(eval.steps(run)) {
            steps.push(rollouts.first().step);
            for answers in rollouts.prompts() {
                let scores = answers.rollouts().map(|rollout| run.score(rollout, component));
                cells_by_prompt[answers.first().prompt as usize].push(Cell::of(check, scores));
            }
        }
        let asked = (0..).zip(cells_by_prompt).filter(|(_, cells)| !cells.is_empty());
        let questions = asked.map(|(prompt, cells)| Question { prompt, cells, ..Question::default() }).collect();
        let mut grid = Self { steps, questions, component, scale, means: Vec::new() };
        grid.means = grid.means_of(grid.questions.iter());
        grid
    }

    /// The mean at each check over some of the questions.
    pub fn means_of<'a>(&self, questions: impl Iterator<Item = &'a Question>) -> Vec<Option<f64>> {
        let mut scores = vec![Vec::new(); self.steps.len()];
        for cell in questions.flat_map(|question| &question.cells) {
            scores[cell.check as usize].extend(cell.mean);
        }
        scores.into_iter().map(mean).collect()
    }

    pub(super) fn add_readings(&mut self, run_gains: bool) {
        let scale = self.scale;
        let mut scores = Vec::new();
        for question in &mut self.questions {
            scores.clear();
            scores.extend(question.scores(&self.steps));
            question.dips = dips::of(&scores, scale);
            question.reading = reading::of(&scores, !question.dips.is_empty(), scale, run_gains);
            match question.reading {
                Reading::Learning => question.levels_off_after = reading::levels_off_after(&scores, scale),
                Reading::Regressing => question.lost_after = reading::lost_after(&scores, scale),
                _ => {}
            }
            if let [first, .., last] = scores[..] {
                question.gain = Some(last.mean - first.mean);
            }
        }
    }

    pub fn question(&self, prompt: u32) -> Option<&Question> {
        let at = self.questions.binary_search_by_key(&prompt, |question| question.prompt).ok()?;
        Some(&self.questions[at])
    }

    pub fn count(&self, reading: Reading) -> usize {
        self.questions.iter().filter(|question| question.reading == reading).count()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::analysis::Analysis;
    use crate::analysis::fixtures::{FOUR_QUESTIONS, assert_near, grid_rows};
    use crate::analysis::reading::Reading;
    use crate::testing::run_of;

    #[test]
    fn missing_and_unscored_cells_differ_and_neither_is_zero() {
        let answer = |step, id, reward| json!({"split": "eval", "step": step, "prompt_id": id, "reward": reward});
        let rows = [(0, "a", Some(1.0)), (0, "a", None), (0, "b", None), (5, "a", Some(0.5))];
        let grid = Analysis::of(&run_of(rows.map(|(step, id, reward)| answer(step, id, reward)))).grid;
        let cell = |row: usize, check| grid.questions[row].cell(check).map(|cell| (cell.mean, cell.answers));
        assert_eq!([cell(0, 0), cell(1, 0), cell(1, 1)], [Some((Some(1.0), 2)), Some((None, 1)), None]);
        assert_eq!(grid.means, [Some(1.0), Some(0.5)]);
    }

    #[test]
    fn the_second_mean_leaves_out_ceiling_rows() {
        let grid = Analysis::of(&run_of(grid_rows(&FOUR_QUESTIONS))).grid;
        assert_near(grid.means[0].unwrap(), 0.625);
        let with_room = grid.questions.iter().filter(|question| question.reading != Reading::Ceiling);
        assert_near(grid.means_of(with_room)[0].unwrap(), 0.5);
    }
}
