//! The few curves of a log that tell its run from another, and whether two logs agree on them.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_64;

use crate::import::part::Part;
use crate::import::{names, series};
use crate::run::{Point, Scalars, Step};

/// Event files hold 32-bit floats, and spreadsheets round.
const TOLERANCE: f64 = 1e-4;
/// A terminal shows three decimals, or four digits.
const PRINTED_TOLERANCE: f64 = 5.1e-4;
const MAX_SERIES: usize = 4;
const MAX_POINTS: usize = 50;
/// Runs with one seed, or from one model, agree on their first step or two.
const MIN_TELLING_STEPS: usize = 3;
/// How many stretches at each end of a curve are looked up.
const FINGERPRINTS_PER_END: usize = 12;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    Differ,
    NoSharedPoint,
    /// Too few points, or too plain, to rule out chance.
    Slight,
    Clear,
}

#[derive(Default)]
pub struct CurveSample {
    curves: Scalars,
    is_rounded: bool,
}

/// Schedules are alike in any two runs of a sweep. These are not.
fn rank(name: &str) -> u8 {
    if series::is_reward(name) {
        0
    } else if name.contains("grad_norm") || name.ends_with("loss") {
        1
    } else if names::mentions_reward(name) && !names::is_spread(name) {
        2
    } else {
        3
    }
}

impl CurveSample {
    pub fn of(part: &Part) -> Self {
        let mut sample = Self { curves: Scalars::default(), is_rounded: part.is_rounded && !part.logged.is_empty() };
        for mode in part.logged.modes() {
            let mut names: Vec<&str> = part.logged.names(mode).collect();
            names.sort_by_cached_key(|name| rank(name));
            for name in names.into_iter().take(MAX_SERIES) {
                for point in part.logged.series(mode, name) {
                    sample.set(mode, name, point);
                }
            }
        }
        sample
    }

    fn set(&mut self, mode: &str, name: &str, point: Point) {
        let _a_full_sample_is_enough = self.curves.set(mode, name, point);
    }

    pub fn add(&mut self, other: &Self) {
        self.is_rounded |= other.is_rounded;
        for (mode, name, point) in other.curves.points() {
            self.set(mode, name, point);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.curves.is_empty()
    }

    /// For each mode, the curve that says most.
    pub fn main_curves(&self) -> impl Iterator<Item = (&str, &str)> {
        self.curves.modes().filter_map(|mode| Some((mode, self.curves.names(mode).min_by_key(|name| rank(name))?)))
    }

    /// The first and last step of the main curves.
    pub fn steps(&self) -> Option<(Step, Step)> {
        let ends = self.main_curves().filter_map(|(mode, name)| {
            Some((self.curves.series(mode, name).next()?.step, self.curves.series(mode, name).next_back()?.step))
        });
        ends.reduce(|(first, last), (other_first, other_last)| (first.min(other_first), last.max(other_last)))
    }

    /// Hashes of short stretches. Logs that agree have one in common, so not every pair need be compared.
    pub fn fingerprints(&self) -> Vec<u64> {
        let mut hashes = Vec::new();
        for (mode, name) in self.main_curves().take(MAX_SERIES) {
            let points: Vec<[i64; 2]> = (self.curves.series(mode, name))
                .map(|point| [point.step.into(), (point.value * 1000.0).round() as i64])
                .collect();
            let stretches = points.windows(MIN_TELLING_STEPS).filter(|stretch| stretch[0][1] != stretch[1][1]);
            let ends = stretches.clone().take(FINGERPRINTS_PER_END).chain(stretches.rev().take(FINGERPRINTS_PER_END));
            for stretch in ends {
                let bytes: Vec<u8> = stretch.as_flattened().iter().flat_map(|number| number.to_le_bytes()).collect();
                hashes.push(xxh3_64(&bytes));
            }
        }
        hashes.sort_unstable();
        hashes.dedup();
        hashes
    }

    /// Whether the two say the same at most of the steps that both have. It costs by the size of `other`.
    pub fn compare(&self, other: &Self) -> Agreement {
        let all = other.curves.modes().flat_map(|mode| other.curves.names(mode).map(move |name| (mode, name)));
        let mut shared: Vec<(&str, &str)> =
            all.filter(|(mode, name)| self.curves.series(mode, name).next().is_some()).collect();
        shared.sort_by_cached_key(|(_, name)| rank(name));

        let mut differs_at: BTreeMap<Step, bool> = BTreeMap::new();
        let mut has_varied = false;
        for (mode, name) in shared.into_iter().take(MAX_SERIES) {
            let points = other.curves.series(mode, name).rev();
            let pairs = points.filter_map(|point| Some((point, self.curves.get(mode, name, point.step)?)));
            let mut first_value = None;
            for (point, own) in pairs.take(MAX_POINTS) {
                let tolerance = if self.is_rounded || other.is_rounded {
                    PRINTED_TOLERANCE * own.abs().max(1.0)
                } else {
                    TOLERANCE * own.abs().max(0.1)
                };
                *differs_at.entry(point.step).or_default() |= (point.value - own).abs() > tolerance;
                has_varied |= *first_value.get_or_insert(own) != own;
            }
        }
        let agreeing = differs_at.values().filter(|&&differs| !differs).count();
        if differs_at.is_empty() {
            Agreement::NoSharedPoint
        } else if agreeing * 2 <= differs_at.len() {
            Agreement::Differ
        } else if agreeing >= MIN_TELLING_STEPS && has_varied {
            Agreement::Clear
        } else {
            Agreement::Slight
        }
    }
}
