//! Which rollouts are listed, and in what order.

use std::cell::OnceCell;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::opened::Opened;
pub use super::search::places;
use super::{Failure, search};
use crate::explain::filter::{Filter, FilterError};
use crate::explain::twenty::{self, Pick};
use crate::run::{Length, Rollout, Split, Step};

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
    /// Smaller comes first, and a missing value last.
    fn key(self, rollout: &Rollout) -> u64 {
        let value = match (self, rollout.length) {
            (Self::Earliest, _) => Some(f64::from(rollout.step)),
            (Self::Latest, _) => Some(-f64::from(rollout.step)),
            (Self::Highest, _) => rollout.reward.map(|reward| -reward),
            (Self::Lowest, _) => rollout.reward,
            (Self::Longest, Length::Tokens(tokens)) => Some(-f64::from(tokens)),
            (Self::Longest, Length::Characters(characters)) => Some(-f64::from(characters)),
            (Self::Longest, Length::Unknown) => None,
        };
        // The bits of a float, bent so that they order as the float does.
        value.map_or(u64::MAX, |value| if value < 0.0 { !value.to_bits() } else { value.to_bits() | 1 << 63 })
    }

    pub(super) fn apply(self, opened: &Opened, positions: impl Iterator<Item = u32>) -> Vec<u32> {
        let mut keyed: Vec<(u64, u32)> =
            positions.map(|position| (self.key(opened.rollout(position)), position)).collect();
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
        let Selection { split, min_reward, max_reward, steps, .. } = selection;
        let accepts = |position: usize, rollout: &Rollout| {
            (lists_superseded || !rollout.superseded)
                && split.is_none_or(|split| rollout.split == split)
                && steps.is_none_or(|(first, last)| (first..=last).contains(&rollout.step))
                && min_reward.is_none_or(|min| rollout.reward.is_some_and(|reward| reward >= min))
                && max_reward.is_none_or(|max| rollout.reward.is_some_and(|reward| reward <= max))
                && sample.as_ref().is_none_or(|sample| sample.contains(&(position as u32)))
                && match &read {
                    Ok(Some(filter)) => filter.matches(run, rollout, &|needle| hits[needle][position]),
                    Ok(None) => hits.iter().all(|hits| hits[position]),
                    Err(_) => false,
                }
        };
        let mut positions = Vec::new();
        for (position, rollout) in run.rollouts.iter().enumerate() {
            if accepts(position, rollout) {
                positions.push(position as u32);
            }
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
