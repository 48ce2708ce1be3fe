//! One prompt's rollouts: a step a column, an attempt a row.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::listing::Outcome;
use super::window;
use crate::engine::selection::{Selected, Selection};
use crate::engine::{Context, Failure, Query};
use crate::run::{Split, Step};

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
    pub first_column: usize,
    pub first_row: usize,
    /// By column, then row: each outcome, and whether the selection holds it.
    pub cells: Vec<Vec<(Outcome, bool)>>,
}

impl Query for HeatmapWindow {
    type Answer = Heatmap;

    async fn answer(self, context: &Context) -> Result<Heatmap, Failure> {
        let opened = context.holding(self.split, &self.prompt).await?;
        let selected = Selected::of(&opened, self.selection).await?;
        let columns = opened.steps_of_prompt(opened.prompt_index(&self.prompt)?, self.split);
        let cell = |&position: &u32| (opened.rollout(position).into(), selected.has(position));
        Ok(Heatmap {
            steps: columns.iter().map(|attempts| opened.rollout(attempts[0]).step).collect(),
            attempts: columns.iter().map(|attempts| attempts.len()).max().unwrap_or(0),
            first_column: self.columns.start,
            first_row: self.rows.start,
            cells: window(&columns, &self.columns)
                .iter()
                .map(|attempts| window(attempts, &self.rows).iter().map(cell).collect())
                .collect(),
        })
    }
}
