//! Answers are compared by their reward, which may rise while the metric that a verdict judges falls.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::matching::Matching;
use super::{Paired, Side};
use crate::analysis::estimate::Estimate;
use crate::analysis::grid::Grid;
use crate::analysis::metric::{Metric, Source};
use crate::run::{Step, ValueKind};

/// The comparison once more, in a metric other than the reward.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct InJudgedMetric {
    pub name: String,
    /// How many of the matched questions have it on both sides.
    pub matched: usize,
    /// `None` with fewer than two of those.
    pub difference: Option<Estimate>,
}

impl InJudgedMetric {
    /// In the first metric that a side is judged by, unless both go by the reward.
    pub(super) fn of(matching: &Matching, sides: [Side; 2], steps: [Option<Step>; 2]) -> Option<Self> {
        let metric = sides.iter().map(|side| &side.analysis.metric).find(|metric| metric.source != Source::Reward)?;
        let name = metric.name.clone();
        let [Some(ours), Some(theirs)] = sides.map(|side| grid_of(side, metric)) else {
            return Some(Self { name, matched: 0, difference: None });
        };
        let Paired { rows, estimate } = Paired::at(matching, [&ours, &theirs], steps);
        Some(Self { name, matched: rows.len(), difference: estimate })
    }
}

/// One trainer's reward component is another's plain metric.
fn grid_of<'a>(Side { run, analysis, .. }: Side<'a>, metric: &Metric) -> Option<Cow<'a, Grid>> {
    let kinds = [ValueKind::Component, ValueKind::Metric];
    let id = kinds.into_iter().find_map(|kind| run.values.find(kind, &metric.name))?;
    if analysis.grid.component == Some(id) {
        return Some(Cow::Borrowed(&analysis.grid));
    }
    Some(Cow::Owned(Grid::of(run, &analysis.eval, Some(id), metric.scale)))
}
