//! Curves that the trainer logged itself.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::steps::Steps;
use super::{Split, Step};
use crate::base::limits::{Limit, MAX_NAMES};

/// The scalar names and modes that Rollscope gives a meaning to.
pub mod logged {
    pub const MEAN_REWARD: &str = "mean_reward";
    pub const MAX_REWARD: &str = "max_reward";
    pub const SOLVE_RATE: &str = "solve_rate";
    /// In tokens.
    pub const RESPONSE_LENGTH: &str = "response_length";
    /// The share of groups whose attempts all score alike.
    pub const UNIFORM_GROUPS: &str = "uniform_groups";
    pub const TRUNCATION_RATE: &str = "truncation_rate";
    pub const ERROR_RATE: &str = "error_rate";
    /// Before a component's name, for its mean.
    pub const COMPONENT_PREFIX: &str = "components/";
    /// Before a signal's name, for a curve that is 1 at each step where the signal was not a finite number.
    pub const NOT_FINITE_PREFIX: &str = "not_finite/";
    /// The spread of a step's rewards, as TRL logs it.
    pub const REWARD_SPREAD: &str = "reward_std";
    /// Before a validation set's name, for the mode that holds its curves.
    pub const SET_MODE_PREFIX: &str = "eval/";
}

/// The memory that a point takes, with its share of the room to grow.
const POINT_BYTES: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Point {
    pub step: Step,
    pub value: f64,
}

/// Points in step order. A sweep holds tens of millions, so steps and values lie apart, with no padding.
#[derive(Debug, Clone, Default, PartialEq)]
struct Series {
    steps: Steps,
    values: VecDeque<f64>,
}

impl Series {
    /// Says whether the step is a new one.
    fn set(&mut self, Point { step, value }: Point) -> bool {
        match self.steps.find(step) {
            Ok(position) => {
                self.values[position] = value;
                false
            }
            Err(position) => {
                self.steps.insert(position, step);
                self.values.insert(position, value);
                true
            }
        }
    }

    /// Returns how many points it took out.
    fn remove_from(&mut self, first_step: Step) -> usize {
        let (Ok(kept) | Err(kept)) = self.steps.find(first_step);
        let removed = self.steps.len() - kept;
        self.steps.truncate(kept);
        self.values.truncate(kept);
        removed
    }
}

/// Series by mode and name, each in step order with one point a step.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scalars {
    modes: BTreeMap<String, BTreeMap<String, Series>>,
    series_count: usize,
    held_bytes: usize,
}

impl Scalars {
    /// Sets a point. When a step repeats, the last value counts. A non-finite value is no point.
    pub fn set(&mut self, mode: &str, name: &str, point: Point) -> Result<(), Limit> {
        if !point.value.is_finite() {
            return Ok(());
        }
        let mode = Split::named(mode).map_or(mode, |split| split.key());
        if let Some(series) = self.modes.get_mut(mode).and_then(|names| names.get_mut(name)) {
            if series.set(point) {
                self.held_bytes += POINT_BYTES;
            }
            return Ok(());
        }
        if self.series_count >= MAX_NAMES {
            return Err(Limit::Names);
        }
        self.series_count += 1;
        self.held_bytes += mode.len() + name.len() + POINT_BYTES;
        self.modes.entry(mode.into()).or_default().entry(name.into()).or_default().set(point);
        Ok(())
    }

    /// [`Self::set`] for many points of one series. A series that is new gets no more room than it needs.
    pub fn set_all(&mut self, mode: &str, name: &str, points: &[Point]) -> Result<(), Limit> {
        let mut finite = points.iter().filter(|point| point.value.is_finite());
        let Some(&first) = finite.next() else { return Ok(()) };
        self.set(mode, name, first)?;
        let mode = Split::named(mode).map_or(mode, |split| split.key());
        let Some(series) = self.modes.get_mut(mode).and_then(|names| names.get_mut(name)) else { return Ok(()) };
        series.values.reserve_exact(points.len() - 1);
        for &point in finite {
            if series.set(point) {
                self.held_bytes += POINT_BYTES;
            }
        }
        Ok(())
    }

    /// The last step of any series.
    pub fn last_step(&self) -> Option<Step> {
        self.modes.values().flat_map(BTreeMap::values).filter_map(|series| series.steps.last()).max()
    }

    pub fn point_count(&self) -> usize {
        self.modes.values().flat_map(BTreeMap::values).map(|series| series.steps.len()).sum()
    }

    pub fn get(&self, mode: &str, name: &str, step: Step) -> Option<f64> {
        let series = self.modes.get(mode)?.get(name)?;
        Some(series.values[series.steps.find(step).ok()?])
    }

    /// Every point, with its mode and name.
    pub fn points(&self) -> impl Iterator<Item = (&str, &str, Point)> {
        self.modes().flat_map(move |mode| {
            self.names(mode).flat_map(move |name| self.series(mode, name).map(move |point| (mode, name, point)))
        })
    }

    /// Takes a series out, and returns its points.
    pub fn remove(&mut self, mode: &str, name: &str) -> Vec<Point> {
        let points: Vec<Point> = self.series(mode, name).collect();
        if self.modes.get_mut(mode).and_then(|names| names.remove(name)).is_some() {
            self.series_count -= 1;
            self.held_bytes -= mode.len() + name.len() + points.len() * POINT_BYTES;
        }
        self.modes.retain(|_, names| !names.is_empty());
        points
    }

    /// Takes out every point from `first_step` on, and says whether there was one.
    pub fn remove_from(&mut self, first_step: Step) -> bool {
        let held_before = self.held_bytes;
        for (mode, names) in &mut self.modes {
            names.retain(|name, series| {
                self.held_bytes -= series.remove_from(first_step) * POINT_BYTES;
                if series.values.is_empty() {
                    self.series_count -= 1;
                    self.held_bytes -= mode.len() + name.len();
                }
                !series.values.is_empty()
            });
        }
        self.modes.retain(|_, names| !names.is_empty());
        self.held_bytes < held_before
    }

    /// Gives the last point of each series another step.
    pub fn move_to_step(&mut self, step: Step) {
        for series in self.modes.values_mut().flat_map(BTreeMap::values_mut) {
            if let Some(value) = series.values.pop_back() {
                series.steps.truncate(series.values.len());
                series.set(Point { step, value });
            }
        }
    }

    /// Gives back the room to grow.
    pub fn shrink_to_fit(&mut self) {
        const MAX_COPIED_BYTES: usize = 32 << 20;

        // Shrunk in place, each series leaves a hole that is too small for the next file's. A copy leaves none.
        if self.held_bytes <= MAX_COPIED_BYTES {
            self.modes = self.modes.clone();
        }
        for series in self.modes.values_mut().flat_map(BTreeMap::values_mut) {
            series.steps.shrink_to_fit();
            series.values.shrink_to_fit();
        }
    }

    /// Moves a series' points to another mode and name.
    pub fn rename(&mut self, [mode, name]: [&str; 2], [new_mode, new_name]: [&str; 2]) -> Result<(), Limit> {
        let points = self.remove(mode, name);
        self.set_all(new_mode, new_name, &points)
    }

    /// About how much memory they take.
    pub fn held_bytes(&self) -> usize {
        self.held_bytes
    }

    pub fn is_empty(&self) -> bool {
        self.series_count == 0
    }

    pub fn modes(&self) -> impl Iterator<Item = &str> {
        self.modes.keys().map(String::as_str)
    }

    pub fn names(&self, mode: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.modes.get(mode).into_iter().flat_map(|names| names.keys().map(String::as_str))
    }

    /// The points of one series; none when it was not logged.
    pub fn series(&self, mode: &str, name: &str) -> impl DoubleEndedIterator<Item = Point> + use<'_> {
        let series = self.modes.get(mode).and_then(|names| names.get(name));
        let pairs = series.into_iter().flat_map(|series| series.steps.iter().zip(&series.values));
        pairs.map(|(step, &value)| Point { step, value })
    }
}
