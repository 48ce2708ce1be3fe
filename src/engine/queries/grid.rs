//! The part of the validation grid that is on screen.

use std::ops::Range;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::window;
use crate::analysis::curves::Scale;
use crate::analysis::metric;
use crate::analysis::overview::{Band, Bin};
use crate::analysis::reading::Reading;
use crate::engine::context::{Context, RunQuery};
use crate::engine::failure::Failure;
pub use crate::engine::grid_filter::{GridFilter, GridSort, reading_key};
use crate::engine::open_run::OpenRun;
use crate::report;
use crate::report::readings::{self, ReadingView};
use crate::run::{Split, Step};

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
    /// The name of what the cells hold, and its scale.
    pub holds: String,
    pub scale: Scale,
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

impl RunQuery for GridWindow {
    type Answer = GridPart;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<GridPart, Failure> {
        let analysis = open.analysis();
        let grid = &analysis.grid;
        let columns = &self.columns;
        let filtered = open.filtered_grid(self.filter).await?;
        let steps = window(&grid.steps, columns);
        let row = |index: usize, label: &str| {
            let question = &grid.questions[index];
            let prompt = &open.run.prompts[question.prompt];
            let cell = |(check, &step)| match question.cell(check) {
                Some(cell) => GridCell { step, mean: cell.mean, answers: cell.answers, scored: cell.scored },
                None => GridCell { step, mean: None, answers: 0, scored: 0 },
            };
            GridRow {
                id: prompt.id.clone(),
                text: label.into(),
                reading: readings::view(question, analysis),
                first_column: columns.start,
                cells: (columns.start..).zip(steps).map(cell).collect(),
            }
        };
        let head = GridHead {
            questions: filtered.questions,
            holds: if grid.component.is_some() { report::metric_name(&analysis.metric) } else { metric::REWARD.into() },
            scale: grid.scale,
            answers: filtered.answers,
            counts: filtered.reading_counts.clone(),
            column_count: grid.steps.len(),
            first_column: columns.start,
            steps: steps.into(),
            means: window(&filtered.means, columns).into(),
            means_without_ceilings: filtered.means_without_ceilings.as_ref().map(|means| window(means, columns).into()),
        };
        let mut rows = Vec::new();
        for &index in window(&filtered.rows, &self.rows) {
            rows.push(row(index, open.label(Split::Eval, grid.questions[index].prompt).await));
        }
        Ok(GridPart { head, row_count: filtered.rows.len(), first_row: self.rows.start, rows })
    }
}

/// The rows that a filter's search and set leave, at a glance.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GridOverview(pub GridFilter);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    pub bands: Vec<Band>,
    pub distribution: Vec<Bin>,
}

impl RunQuery for GridOverview {
    type Answer = Overview;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<Overview, Failure> {
        let filtered = open.filtered_grid(self.0).await?;
        Ok(Overview { bands: filtered.bands.clone(), distribution: filtered.distribution.clone() })
    }
}

/// Where a question is among the rows that a filter leaves, and a step among the checks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LocateCell {
    pub filter: GridFilter,
    pub question: String,
    pub step: Option<Step>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct CellPlace {
    pub row: usize,
    pub check: Option<usize>,
}

impl RunQuery for LocateCell {
    /// What was asked comes back too, so that the page can tell a new selection from a run that has grown.
    type Answer = Option<(Self, CellPlace)>;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<Self::Answer, Failure> {
        let grid = &open.analysis().grid;
        let prompt = open.run.prompts.find_in(Split::Eval, &self.question);
        let filtered = open.filtered_grid(self.filter.clone()).await?;
        let row = filtered.rows.iter().position(|&index| Some(grid.questions[index].prompt) == prompt);
        let check = self.step.and_then(|step| grid.steps.binary_search(&step).ok());
        Ok(row.map(|row| (self, CellPlace { row, check })))
    }
}
