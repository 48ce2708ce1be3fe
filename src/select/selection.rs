//! Which rollouts are wanted, and in what order.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::filter::compare;
use super::twenty::Pick;
use crate::run::marks::Mark;
use crate::run::sources::SourceFields;
use crate::run::{Split, Step};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    /// `None` is both.
    pub split: Option<Split>,
    /// Text to search for, or a filter expression.
    pub text: String,
    /// Search prompts and replies alone for `text` as it is, even when it reads as an expression.
    pub is_literal: bool,
    pub min_reward: Option<f64>,
    pub max_reward: Option<f64>,
    /// The first and the last.
    pub steps: Option<(Step, Step)>,
    pub sort: Sort,
    /// Only a sample of twenty, and which round of it.
    pub sample: Option<(Pick, u32)>,
    /// What `mark`, `marked` and `noted` go by. `None` is those in the run's file.
    pub marks: Option<Vec<Mark>>,
    /// What `gold_cited` and its like go by.
    pub source_fields: SourceFields,
}

impl Selection {
    /// With the tolerance that filters have.
    pub fn admits_reward(&self, reward: f64) -> bool {
        let is_within = |range: RangeInclusive<f64>| {
            !reward.is_nan() && compare(reward, *range.start()).is_ge() && compare(reward, *range.end()).is_le()
        };
        self.reward_range().is_none_or(is_within)
    }

    /// `None` when neither bound is set, so that unscored rollouts are listed too.
    pub fn reward_range(&self) -> Option<RangeInclusive<f64>> {
        if self.min_reward.is_none() && self.max_reward.is_none() {
            return None;
        }
        Some(self.min_reward.unwrap_or(f64::MIN)..=self.max_reward.unwrap_or(f64::MAX))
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
