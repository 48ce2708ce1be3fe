//! Which rows of the validation grid are shown, and in what order.

use serde::{Deserialize, Serialize};

use crate::analysis::Analysis;
use crate::analysis::checks::Basis;
use crate::analysis::grid::{Grid, Question};
use crate::analysis::overview::{self, Band, Bin};
use crate::analysis::reading::{MIN_CHECKS, Reading};
use crate::analysis::verdict::Verdict;
use crate::run::{Prompt, Run};
use crate::select::contains;
use crate::select::questions::Texts;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum GridSort {
    #[default]
    File,
    MostGain,
    LeastGain,
    LowestScore,
}

impl GridSort {
    /// The least comes first, and a question that has no such number last.
    fn rank(self, question: &Question) -> f64 {
        let rank = match self {
            Self::File => None,
            Self::MostGain => question.gain.map(|gain| -gain),
            Self::LeastGain => question.gain,
            Self::LowestScore => question.cells.iter().rev().find_map(|cell| cell.mean),
        };
        rank.unwrap_or(f64::MAX)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct GridFilter {
    /// A reading's key, or empty for all. "dip" is every row with a dip.
    pub reading: String,
    pub search: String,
    /// A validation set, or empty for all.
    pub set: String,
    /// At a single check, a bin of the distribution of scores.
    pub bin: Option<u32>,
    pub sort: GridSort,
}

impl GridFilter {
    fn is_in_set(&self, prompt: &Prompt) -> bool {
        self.set.is_empty() || prompt.validation_set() == Some(&self.set)
    }

    fn admits(&self, prompt: &Prompt, whole_question: Option<&String>) -> bool {
        if !self.is_in_set(prompt) {
            return false;
        }
        let tag_values = prompt.tags.iter().map(|(_, value)| value);
        [whole_question.unwrap_or(&prompt.label), &prompt.id]
            .into_iter()
            .chain(tag_values)
            .any(|text| contains(text, self.search.trim()))
    }
}

pub struct FilteredGrid {
    pub filter: GridFilter,
    /// Indexes into the grid's questions.
    pub rows: Vec<usize>,
    /// How many rows each reading has, before the filter picks one of them.
    pub reading_counts: Vec<(Reading, usize)>,
    /// The same rows at a glance.
    pub bands: Vec<Band>,
    pub distribution: Vec<Bin>,
    /// The fewest and the most answers in any cell of the grid.
    pub answers: (u32, u32),
    /// The questions of the chosen set, and their mean at each check.
    pub questions: usize,
    pub means: Vec<Option<f64>>,
    /// Only when there are ceiling rows, and others too.
    pub means_without_ceilings: Option<Vec<Option<f64>>>,
}

impl FilteredGrid {
    pub fn new(run: &Run, analysis: &Analysis, long_questions: Option<&Texts>, filter: GridFilter) -> Self {
        let grid = &analysis.grid;
        let questions = &grid.questions;
        let admits =
            |prompt: u32| filter.admits(&run.prompts[prompt], long_questions.and_then(|texts| texts.get(&prompt)));
        let mut rows: Vec<usize> = (0..questions.len()).filter(|&row| admits(questions[row].prompt)).collect();

        let mut reading_counts = Vec::new();
        for reading in Reading::ALL {
            let count = rows.iter().filter(|&&row| reads_as(&questions[row], reading)).count();
            // The chosen one stays, so that it can be turned off.
            if (count > 0 && grid.steps.len() >= MIN_CHECKS) || reading_key(reading) == filter.reading {
                reading_counts.push((reading, count));
            }
        }
        let admitted: Vec<&Question> = rows.iter().map(|&row| &questions[row]).collect();
        let distribution = overview::distribution(grid, &admitted);
        if let Some(bin) = filter.bin.filter(|_| !distribution.is_empty()) {
            rows.retain(|&row| overview::bin_of(&questions[row], &distribution) == Some(bin as usize));
        }
        if let Some(reading) = Reading::ALL.into_iter().find(|&reading| reading_key(reading) == filter.reading) {
            rows.retain(|&row| reads_as(&questions[row], reading));
        }
        rows.sort_by(|&a, &b| filter.sort.rank(&questions[a]).total_cmp(&filter.sort.rank(&questions[b])));

        let sizes = || questions.iter().flat_map(|question| &question.cells).map(|cell| cell.answers);
        let answers = (sizes().min().unwrap_or(0), sizes().max().unwrap_or(0));

        let in_set = questions.iter().filter(|question| filter.is_in_set(&run.prompts[question.prompt]));
        let with_room = in_set.clone().filter(|question| question.reading != Reading::Ceiling);
        let has_both_kinds = (1..in_set.clone().count()).contains(&with_room.clone().count());
        let mut means = grid.means_of(in_set.clone());
        let verdict = match filter.set.as_str() {
            "" => Some(&analysis.verdict),
            name => analysis.set(name).map(|set| &set.verdict),
        };
        if let Some(verdict) = verdict.filter(|verdict| verdict.basis == Basis::Rollouts) {
            use_judged_levels(&mut means, grid, verdict);
        }
        Self {
            rows,
            reading_counts,
            bands: overview::bands(grid, &admitted),
            distribution,
            answers,
            questions: in_set.count(),
            means,
            means_without_ceilings: has_both_kinds.then(|| grid.means_of(with_room)),
            filter: filter.clone(),
        }
    }
}

/// They differ from the plain means only where a check lacks some questions.
fn use_judged_levels(means: &mut [Option<f64>], grid: &Grid, verdict: &Verdict) {
    for level in &verdict.curve {
        if let Ok(check) = grid.steps.binary_search(&level.step) {
            means[check] = Some(level.value);
        }
    }
}

fn reads_as(question: &Question, reading: Reading) -> bool {
    question.reading == reading || (reading == Reading::Dip && !question.dips.is_empty())
}

/// A reading's name in the report, and in links.
pub fn reading_key(reading: Reading) -> String {
    serde_json::json!(reading).as_str().unwrap_or_default().into()
}
