//! Which rollouts are listed, and in what order.

use std::cell::OnceCell;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::opened::Opened;
pub use super::search::places;
use super::{Failure, search};
use crate::run::{Rollout, Split, Step};
use crate::select::filter::{Filter, FilterError, Number};
use crate::select::twenty::{self, Pick};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    /// `None` is both.
    pub split: Option<Split>,
    /// Text to search for, or a filter expression.
    pub text: String,
    /// Search for `text` as it is, even when it reads as an expression.
    pub is_literal: bool,
    pub min_reward: Option<f64>,
    pub max_reward: Option<f64>,
    /// The first and the last.
    pub steps: Option<(Step, Step)>,
    pub sort: Sort,
    /// Only a sample of twenty, and which round of it.
    pub sample: Option<(Pick, u32)>,
}

impl Selection {
    /// The least and the most, where either is set.
    pub(super) fn rewards(&self) -> Option<(f64, f64)> {
        let Self { min_reward, max_reward, .. } = *self;
        min_reward.or(max_reward).map(|_| (min_reward.unwrap_or(f64::MIN), max_reward.unwrap_or(f64::MAX)))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sort {
    #[default]
    Earliest,
    Latest,
    Highest,
    Lowest,
    Longest,
}

impl Sort {
    /// A missing value comes last, and ties go by file order.
    pub(super) fn apply(self, opened: &Opened, positions: impl Iterator<Item = u32>) -> Vec<u32> {
        let (number, sign) = match self {
            Self::Earliest => (Number::Step, 1.0),
            Self::Latest => (Number::Step, -1.0),
            Self::Lowest => (Number::Reward, 1.0),
            Self::Highest => (Number::Reward, -1.0),
            Self::Longest => (Number::Length, -1.0),
        };
        let column: &[f64] = &opened.column(number);
        // The bits of a float, bent so that they order as the float does.
        let key = |value: f64| match value {
            _ if value.is_nan() => u64::MAX,
            ..0.0 => !value.to_bits(),
            _ => value.to_bits() | 1 << 63,
        };
        let mut keyed: Vec<(u64, u32)> =
            positions.map(|position| (key(sign * column[position as usize]), position)).collect();
        keyed.sort_unstable();
        keyed.into_iter().map(|(_, position)| position).collect()
    }
}

/// The outcome of a [`Selection`].
pub struct Selected {
    selection: Selection,
    /// The positions of the matches, in file order.
    pub positions: Vec<u32>,
    /// The texts that were searched for.
    pub needles: Vec<String>,
    /// With one, nothing matches.
    pub error: Option<FilterError>,
    rollouts: OnceCell<Vec<u32>>,
    prompts: OnceCell<Vec<u32>>,
}

impl Selected {
    pub async fn of(opened: &Rc<Opened>, selection: Selection) -> Result<Rc<Self>, Failure> {
        if let Some(last) = opened.last_selected.borrow().as_ref().filter(|last| last.selection == selection) {
            return Ok(last.clone());
        }
        let run = &opened.run;
        let read = if selection.is_literal { Ok(None) } else { Filter::read(&selection.text, run) };
        let needles: Vec<String> = match &read {
            Ok(Some(filter)) => filter.needles().into(),
            Ok(None) if !selection.text.is_empty() => vec![selection.text.clone()],
            _ => Vec::new(),
        };
        let sample = selection
            .sample
            .map(|(pick, round)| twenty::pick(run, opened.order(selection.split.unwrap_or(Split::Train)), pick, round));
        // Redone rollouts count for nothing, so they are listed only when a filter asks about them.
        let lists_superseded = matches!(read, Ok(Some(_))) && selection.text.contains("superseded");
        let mut hits = Vec::new();
        for needle in &needles {
            hits.push(search::hits(opened, needle).await?);
        }
        let outcomes = match &read {
            Ok(Some(filter)) => filter.outcomes(run, &opened.columns, &hits),
            Ok(None) => hits.first().map_or_else(|| vec![true; run.rollouts.len()], |hits| hits.to_vec()),
            Err(_) => Vec::new(),
        };
        let mut positions = Vec::new();
        for (position, &matches) in outcomes.iter().enumerate() {
            if matches {
                positions.push(position as u32);
            }
        }
        let Selection { split, steps, .. } = selection;
        if split.is_some() || (!lists_superseded && opened.has_superseded()) {
            let is_listed = |rollout: &Rollout| {
                (lists_superseded || !rollout.superseded) && split.is_none_or(|split| rollout.split == split)
            };
            positions.retain(|&position| is_listed(opened.rollout(position)));
        }
        let rewards = selection.rewards();
        for (number, bounds) in
            [(Number::Reward, rewards), (Number::Step, steps.map(|(first, last)| (first.into(), last.into())))]
        {
            let Some((least, most)) = bounds else { continue };
            let column = opened.column(number);
            positions.retain(|&position| (least..=most).contains(&column[position as usize]));
        }
        if let Some(sample) = sample {
            positions.retain(|position| sample.contains(position));
        }
        let selected = Rc::new(Self {
            selection,
            positions,
            needles,
            error: read.err(),
            rollouts: OnceCell::new(),
            prompts: OnceCell::new(),
        });
        opened.last_selected.replace(Some(selected.clone()));
        Ok(selected)
    }

    pub fn has(&self, position: u32) -> bool {
        self.positions.binary_search(&position).is_ok()
    }

    /// The matches, sorted.
    pub fn rollouts(&self, opened: &Opened) -> &[u32] {
        self.rollouts.get_or_init(|| self.selection.sort.apply(opened, self.positions.iter().copied()))
    }

    /// The latest match of each prompt in each split, sorted. "Earliest" is the order first met.
    pub fn prompts(&self, opened: &Opened) -> &[u32] {
        self.prompts.get_or_init(|| {
            let mut latest: Vec<Option<u32>> = vec![None; opened.run.prompts.len() * 2];
            for &position in &self.positions {
                let rollout = opened.rollout(position);
                let slot = &mut latest[rollout.prompt as usize * 2 + rollout.split as usize];
                if slot.is_none_or(|other| opened.rollout(other).step <= rollout.step) {
                    *slot = Some(position);
                }
            }
            match self.selection.sort {
                Sort::Earliest => latest.into_iter().flatten().collect(),
                sort => sort.apply(opened, latest.into_iter().flatten()),
            }
        })
    }
}
