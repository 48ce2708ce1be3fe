//! What the search box shows as it is typed in: how many rollouts match and when, and ways to finish a filter.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::engine::context::{Context, RunQuery};
use crate::engine::failure::Failure;
use crate::engine::open_run::OpenRun;
use crate::run::{Split, Step};
use crate::select::filter::{self, FilterError, NumericField};
use crate::select::{Selected, Selection};

const MAX_BINS: usize = 100;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CountMatches(pub Selection);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Matches {
    pub count: usize,
    /// Only the stretches of steps that have rollouts.
    pub bins: Vec<HitBin>,
    /// The expression, and what is wrong with it.
    pub error: Option<(String, FilterError)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct HitBin {
    /// The first and the last.
    pub steps: (Step, Step),
    pub hits: usize,
    pub rollouts: usize,
}

impl RunQuery for CountMatches {
    type Answer = Matches;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<Matches, Failure> {
        let Self(selection) = self;
        let selected = open.selector.select(selection.clone()).await?;
        Ok(Matches {
            count: selected.positions.len(),
            bins: histogram(open, selection.split, &selected),
            error: selected.error.clone().map(|error| (selection.text, error)),
        })
    }
}

/// The totals come from binary searches in the sorted splits, so that only the matches are visited.
fn histogram(open: &OpenRun, split: Option<Split>, selected: &Selected) -> Vec<HitBin> {
    let steps = open.selector.column(NumericField::Step);
    let steps: &[f64] = &steps;
    let step_of = |&position: &u32| steps[position as usize] as Step;
    let splits = Split::BOTH.into_iter().filter(|&each| split.is_none_or(|split| split == each));
    let orders: Vec<&[u32]> = splits.map(|split| &open.order(split).positions[..]).collect();

    let first_step = orders.iter().filter_map(|order| order.first()).map(step_of).min();
    let last_step = orders.iter().filter_map(|order| order.last()).map(step_of).max();
    let (Some(first_step), Some(last_step)) = (first_step, last_step) else { return Vec::new() };
    let steps_per_bin = (last_step - first_step) / MAX_BINS as Step + 1;
    let bin_of = |position: &u32| ((step_of(position) - first_step) / steps_per_bin) as usize;

    let mut bins = vec![HitBin { steps: (Step::MAX, 0), hits: 0, rollouts: 0 }; MAX_BINS];
    for mut rest in orders {
        while let Some(first) = rest.first() {
            let index = bin_of(first);
            let (in_bin, later) = rest.split_at(rest.partition_point(|position| bin_of(position) <= index));
            let bin = &mut bins[index];
            bin.rollouts += in_bin.len();
            bin.steps = (bin.steps.0.min(step_of(first)), bin.steps.1.max(step_of(&in_bin[in_bin.len() - 1])));
            rest = later;
        }
    }
    let has_superseded = open.selector.has_superseded();
    for position in &selected.positions {
        if !(has_superseded && open.rollout(*position).superseded) {
            bins[bin_of(position)].hits += 1;
        }
    }
    bins.retain(|bin| bin.rollouts > 0);
    bins
}

/// Asks for ways to finish the name or value at the end of a filter.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Complete(pub String);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Suggestion {
    /// The whole filter, finished.
    pub text: String,
    /// What its last word is, such as a component.
    pub kind: String,
}

impl RunQuery for Complete {
    type Answer = Vec<Suggestion>;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<Self::Answer, Failure> {
        let Self(typed) = self;
        let completions = filter::complete(&typed, typed.len(), &open.run);
        let kept = typed.get(..completions.range_bytes.start).unwrap_or_default();
        let items = completions.items.into_iter();
        Ok(items.map(|item| Suggestion { text: format!("{kept}{}", item.text), kind: item.kind }).collect())
    }
}

/// Asks for the step nearest to this one at which a split has rollouts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NearestStep(pub Split, pub Step);

impl RunQuery for NearestStep {
    type Answer = Option<Step>;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<Self::Answer, Failure> {
        let Self(split, wanted) = self;
        let positions = &open.order(split).positions;
        let later = positions.partition_point(|&position| open.rollout(position).step < wanted);
        let neighbours = positions.iter().skip(later.saturating_sub(1)).take(2);
        Ok(neighbours.map(|&position| open.rollout(position).step).min_by_key(|step| step.abs_diff(wanted)))
    }
}
