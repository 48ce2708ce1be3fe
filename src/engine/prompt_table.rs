//! The prompt table of one selection, which is kept while the page scrolls and sorts it.

use serde::{Deserialize, Serialize};

use crate::analysis::curves::Scale;
use crate::analysis::leads::suspects;
use crate::analysis::prompt_table::{self, PromptLine, PromptSort, SolveRule};
use crate::run::{Run, ValueKind};
use crate::select::{Selection, Selector};
use crate::store::{ReadError, Store};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TableSource {
    pub selection: Selection,
    pub sort: PromptSort,
    /// Empty for the total reward.
    pub solve_by: String,
    pub solve_threshold: f64,
    /// It takes reading the answers.
    pub finds_suspects: bool,
}

pub struct PromptTable {
    pub source: TableSource,
    pub lines: Vec<PromptLine>,
    pub are_suspects_sampled: bool,
}

impl PromptTable {
    pub async fn new(
        run: &Run,
        store: &Store,
        selector: &Selector,
        scale: Scale,
        source: TableSource,
    ) -> Result<Self, ReadError> {
        let positions = &selector.select(source.selection.clone()).await?.positions;
        let component = run.values.find(ValueKind::Component, &source.solve_by);
        let mut lines = prompt_table::of(run, positions, SolveRule { component, above: source.solve_threshold });
        let mut are_suspects_sampled = false;
        if source.finds_suspects {
            let suspects = suspects::find(run, positions, scale, store).await?;
            are_suspects_sampled = suspects.is_sampled;
            prompt_table::add_suspects(&mut lines, suspects);
        }
        source.sort.apply(&mut lines);
        Ok(Self { source, lines, are_suspects_sampled })
    }

    /// `kinds` are keys of classes, or `suspect`, parted by commas. None is all.
    pub fn only(&self, kinds: &str) -> Vec<&PromptLine> {
        self.lines.iter().filter(|line| kinds.is_empty() || kinds.split(',').any(|kind| line.is(kind))).collect()
    }
}
