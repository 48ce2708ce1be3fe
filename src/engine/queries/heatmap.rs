//! One prompt's rollouts: a step a column, an attempt a row.

use std::ops::Range;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::excerpt::Outcome;
use super::{attempts, window};
use crate::engine::context::{Context, RunQuery};
use crate::engine::failure::Failure;
use crate::engine::open_run::OpenRun;
use crate::run::advantage::Advantage;
use crate::run::{Split, Step};
use crate::select::Selection;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HeatmapWindow {
    pub split: Split,
    pub prompt: String,
    pub selection: Selection,
    pub columns: Range<usize>,
    pub rows: Range<usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Heatmap {
    /// Every column's step.
    pub steps: Vec<Step>,
    pub attempts: usize,
    /// The size of the largest advantage among all its cells.
    pub largest_advantage: f64,
    pub first_column: usize,
    pub first_row: usize,
    /// By column, then row.
    pub cells: Vec<Vec<HeatmapCell>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct HeatmapCell {
    pub outcome: Outcome,
    pub advantage: Option<Advantage>,
    /// The search and the filters leave it.
    pub is_match: bool,
}

impl RunQuery for HeatmapWindow {
    type Answer = Heatmap;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<Heatmap, Failure> {
        let open = open.holding(self.split, &self.prompt).await?;
        let selected = open.selector.select(self.selection).await?;
        let columns = open.steps_of_prompt(open.prompt_index(self.split, &self.prompt)?, self.split);
        let advantages: Vec<Vec<Option<Advantage>>> =
            columns.iter().map(|column| attempts::advantages(&open, column)).collect();
        let cell = |(&position, &advantage): (&u32, &Option<Advantage>)| HeatmapCell {
            outcome: open.rollout(position).into(),
            advantage,
            is_match: selected.contains(position),
        };
        let column_cells = |(attempts, advantages): (&&[u32], &Vec<Option<Advantage>>)| {
            window(attempts, &self.rows).iter().zip(window(advantages, &self.rows)).map(cell).collect()
        };
        Ok(Heatmap {
            steps: columns.iter().map(|attempts| open.rollout(attempts[0]).step).collect(),
            attempts: columns.iter().map(|attempts| attempts.len()).max().unwrap_or(0),
            first_column: self.columns.start,
            first_row: self.rows.start,
            largest_advantage: advantages.iter().flatten().flatten().map(|each| each.value().abs()).fold(0.0, f64::max),
            cells: window(&columns, &self.columns)
                .iter()
                .zip(window(&advantages, &self.columns))
                .map(column_cells)
                .collect(),
        })
    }
}
