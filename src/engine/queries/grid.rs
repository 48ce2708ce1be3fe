//! The part of the validation grid that is on screen.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::window;
use crate::analysis::grid::Question;
use crate::analysis::reading::Reading;
use crate::analysis::sets::set_of;
use crate::engine::opened::Opened;
use crate::engine::selection::places;
use crate::engine::{Context, Failure, Query};
use crate::report::readings::{self, ReadingView};
use crate::run::Step;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum GridSort {
    #[default]
    File,
    MostGain,
    LeastGain,
    LowestScore,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct GridFilter {
    /// A reading's key, or empty for all. "dip" is every row with a dip.
    pub reading: String,
    pub search: String,
    /// A validation set, or empty for all.
    pub set: String,
    pub sort: GridSort,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GridWindow {
    pub filter: GridFilter,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct GridPart {
    pub head: GridHead,
    /// The rows that the filter leaves.
    pub row_count: usize,
    pub first_row: usize,
    pub rows: Vec<GridRow>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct GridHead {
    pub questions: usize,
    /// The fewest and the most answers in a cell.
    pub answers: (u32, u32),
    pub counts: Vec<(Reading, usize)>,
    pub column_count: usize,
    pub first_column: usize,
    pub steps: Vec<Step>,
    pub means: Vec<Option<f64>>,
    /// Only when there are ceiling rows, and others too.
    pub means_without_ceilings: Option<Vec<Option<f64>>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GridRow {
    pub id: String,
    pub text: String,
    pub reading: ReadingView,
    pub first_column: usize,
    pub cells: Vec<GridCell>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct GridCell {
    pub step: Step,
    pub mean: Option<f64>,
    /// 0 when the check did not ask the question.
    pub answers: u32,
    pub scored: u32,
}

/// The rows that a filter leaves, in its order. It is kept while the user scrolls.
pub struct Filtered {
    filter: GridFilter,
    rows: Vec<usize>,
    head: GridHead,
}

impl Query for GridWindow {
    type Answer = GridPart;

    async fn answer(self, context: &Context) -> Result<GridPart, Failure> {
        let opened = context.shown()?;
        let (analysis, mut kept) = (opened.analysis(), opened.last_filtered.borrow_mut());
        kept.take_if(|kept| kept.filter != self.filter);
        let filtered = kept.get_or_insert_with(|| filter(&opened, self.filter));
        let (grid, columns) = (&analysis.grid, &self.columns);
        let steps = window(&grid.steps, columns);
        let row = |&index: &usize| {
            let (question, prompt) = (&grid.questions[index], &opened.run.prompts[grid.questions[index].prompt]);
            let cell = |(check, &step)| match question.cell(check) {
                Some(cell) => GridCell { step, mean: cell.mean, answers: cell.answers, scored: cell.scored },
                None => GridCell { step, mean: None, answers: 0, scored: 0 },
            };
            GridRow {
                id: prompt.id.clone(),
                text: prompt.title().into(),
                reading: readings::view(question, analysis),
                first_column: columns.start,
                cells: (columns.start..).zip(steps).map(cell).collect(),
            }
        };
        let has_both_kinds = (1..grid.questions.len()).contains(&grid.count(Reading::Ceiling));
        let head = GridHead {
            first_column: columns.start,
            steps: steps.into(),
            means: window(&grid.means, columns).into(),
            means_without_ceilings: has_both_kinds.then(|| window(&grid.means_without_ceilings, columns).into()),
            ..filtered.head.clone()
        };
        let rows = window(&filtered.rows, &self.rows).iter().map(row).collect();
        Ok(GridPart { head, row_count: filtered.rows.len(), first_row: self.rows.start, rows })
    }
}

fn reads_as(question: &Question, reading: Reading) -> bool {
    question.reading == reading || (reading == Reading::Dip && !question.dips.is_empty())
}

fn filter(opened: &Opened, filter: GridFilter) -> Filtered {
    let grid = &opened.analysis().grid;
    let needles = [filter.search.trim().to_string()];
    let is_found = |&index: &usize| {
        let prompt = &opened.run.prompts[grid.questions[index].prompt];
        let mut texts = [&prompt.label, &prompt.id].into_iter().chain(prompt.tags.iter().map(|(_, value)| value));
        (filter.set.is_empty() || set_of(prompt) == Some(&filter.set))
            && (needles[0].is_empty() || texts.any(|text| !places(text, &needles).is_empty()))
    };
    let mut rows: Vec<usize> = (0..grid.questions.len()).filter(is_found).collect();
    let count = |reading| (reading, rows.iter().filter(|&&index| reads_as(&grid.questions[index], reading)).count());
    let counts = Reading::ALL.into_iter().map(count).filter(|&(_, count)| count > 0).collect();
    if let Some(reading) = Reading::ALL.into_iter().find(|&reading| reading_key(reading) == filter.reading) {
        rows.retain(|&index| reads_as(&grid.questions[index], reading));
    }
    let rank = |&index: &usize| {
        let question = &grid.questions[index];
        match filter.sort {
            GridSort::File => None,
            GridSort::MostGain => question.gain.map(|gain| -gain),
            GridSort::LeastGain => question.gain,
            GridSort::LowestScore => question.cells.iter().rev().find_map(|cell| cell.mean),
        }
        .unwrap_or(f64::MAX)
    };
    rows.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
    let sizes = grid.questions.iter().flat_map(|question| &question.cells).map(|cell| cell.answers);
    let answers = sizes.fold((u32::MAX, 0), |(fewest, most), size| (fewest.min(size), most.max(size)));
    let head = GridHead {
        questions: grid.questions.len(),
        answers,
        counts,
        column_count: grid.steps.len(),
        ..GridHead::default()
    };
    Filtered { filter, rows, head }
}

/// A reading's name in the report, and in links.
pub fn reading_key(reading: Reading) -> String {
    serde_json::json!(reading).as_str().unwrap_or_default().into()
}
