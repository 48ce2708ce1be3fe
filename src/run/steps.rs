//! The steps of one curve. Most curves are logged at even intervals, and their steps then take no memory.

use std::collections::VecDeque;

use super::Step;

/// In ascending order, each once.
#[derive(Debug, Clone)]
pub(super) enum Steps {
    Even { first: Step, interval: Step, count: usize },
    Listed(VecDeque<Step>),
}

impl Default for Steps {
    fn default() -> Self {
        Self::Even { first: 0, interval: 1, count: 0 }
    }
}

impl PartialEq for Steps {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Steps {
    pub fn len(&self) -> usize {
        match self {
            Self::Even { count, .. } => *count,
            Self::Listed(steps) => steps.len(),
        }
    }

    fn at(&self, position: usize) -> Step {
        match self {
            Self::Even { first, interval, .. } => first + interval * position as Step,
            Self::Listed(steps) => steps[position],
        }
    }

    pub fn last(&self) -> Option<Step> {
        Some(self.at(self.len().checked_sub(1)?))
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Step> + ExactSizeIterator {
        (0..self.len()).map(|position| self.at(position))
    }

    /// The step's position, or else where it would go.
    pub fn find(&self, step: Step) -> Result<usize, usize> {
        match self {
            _ if self.last().is_none_or(|last| last < step) => Err(self.len()),
            Self::Even { first, interval, .. } => {
                let position = step.saturating_sub(*first).div_ceil(*interval) as usize;
                if self.at(position) == step { Ok(position) } else { Err(position) }
            }
            Self::Listed(steps) => steps.binary_search(&step),
        }
    }

    /// `position` is from [`Self::find`].
    pub fn insert(&mut self, position: usize, step: Step) {
        let since_last = self.last().and_then(|last| step.checked_sub(last));
        match (&mut *self, since_last) {
            (Self::Even { count: 0, .. }, _) => *self = Self::Even { first: step, interval: 1, count: 1 },
            (Self::Even { interval, count, .. }, Some(gap)) if *count == 1 || gap == *interval => {
                *interval = gap;
                *count += 1;
            }
            (Self::Even { .. }, _) => {
                let mut steps: VecDeque<Step> = self.iter().collect();
                steps.insert(position, step);
                *self = Self::Listed(steps);
            }
            (Self::Listed(steps), _) => steps.insert(position, step),
        }
    }

    pub fn truncate(&mut self, kept: usize) {
        match self {
            Self::Even { count, .. } => *count = kept.min(*count),
            Self::Listed(steps) => steps.truncate(kept),
        }
    }

    pub fn shrink_to_fit(&mut self) {
        if let Self::Listed(steps) = self {
            steps.shrink_to_fit();
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn steps_are_those_of_a_sorted_list(
            (first, interval, count) in (0..9_u32, 1..4_u32, 0..6_u32),
            kept in 0..8_usize,
            more in prop::collection::vec(0..30_u32, 0..5),
        ) {
            let (mut steps, mut sorted) = (Steps::default(), Vec::new());
            let even = (0..count).map(|at| first + interval * at);
            for (at, step) in even.chain(more).enumerate() {
                if at == count as usize {
                    steps.truncate(kept);
                    sorted.truncate(kept);
                }
                prop_assert_eq!(steps.find(step), sorted.binary_search(&step));
                if let Err(position) = steps.find(step) {
                    steps.insert(position, step);
                    sorted.insert(position, step);
                }
                prop_assert_eq!(&steps.iter().collect::<Vec<_>>(), &sorted);
            }
        }
    }
}
