//! How much of each limit on memory the files read so far take up.

use std::iter::Sum;
use std::ops::Add;

use crate::base::limits::{Limit, MAX_HELD_BYTES, MAX_NUMBERS, MAX_ROLLOUTS};

#[derive(Debug, Clone, Copy, Default)]
pub struct Footprint {
    pub rollouts: usize,
    pub numbers: usize,
    pub held_bytes: usize,
}

impl Footprint {
    pub fn check(self) -> Result<(), Limit> {
        if self.rollouts > MAX_ROLLOUTS {
            Err(Limit::Rollouts)
        } else if self.numbers > MAX_NUMBERS {
            Err(Limit::Numbers)
        } else if self.held_bytes > MAX_HELD_BYTES {
            Err(Limit::Memory)
        } else {
            Ok(())
        }
    }
}

impl Add for Footprint {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            rollouts: self.rollouts + other.rollouts,
            numbers: self.numbers + other.numbers,
            held_bytes: self.held_bytes.saturating_add(other.held_bytes),
        }
    }
}

impl Sum for Footprint {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), Add::add)
    }
}
