//! The saved checkpoint to keep, and what stopping there would have saved.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::verdict::Context;
use crate::run::{Checkpoint, Point, Run, Step};

const SECONDS_PER_HOUR: f64 = 3600.0;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChosenCheckpoint {
    pub step: Step,
    pub id: Option<String>,
    /// Whether a check measured this very step.
    pub is_checked: bool,
}

/// Compared field by field, in this order. The greater is the better checkpoint.
#[derive(PartialEq, PartialOrd)]
struct Rank {
    is_wanted: bool,
    level: f64,
    nearness: Reverse<Step>,
}

impl ChosenCheckpoint {
    /// The checkpoint at `wanted`; else the one where the validation curve is highest, the nearest among equals.
    pub fn choose(saved: &[Checkpoint], wanted: Step, curve: &[Point]) -> Option<Self> {
        let rank = |checkpoint: &Checkpoint| Rank {
            is_wanted: checkpoint.step == wanted,
            level: value_at(curve, checkpoint.step).unwrap_or(f64::MIN),
            nearness: Reverse(checkpoint.step.abs_diff(wanted)),
        };
        let mut chosen = saved.first()?;
        for checkpoint in saved {
            if rank(checkpoint) > rank(chosen) {
                chosen = checkpoint;
            }
        }
        let is_checked = curve.binary_search_by_key(&chosen.step, |point| point.step).is_ok();
        Some(Self { step: chosen.step, id: chosen.id.clone(), is_checked })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Savings {
    pub steps: Step,
    /// Of the steps run so far.
    pub share: f64,
    pub hours: Option<f64>,
    /// In the currency of the run's `cost_per_hour`.
    pub cost: Option<f64>,
}

impl Savings {
    pub fn of(Context { run, last_step, .. }: Context, stop: Step) -> Option<Self> {
        let steps = last_step.checked_sub(stop).filter(|&steps| steps > 0)?;
        let hours = hours_between(run, stop, last_step);
        let cost = match (hours, run.details.number("cost_per_hour")) {
            (Some(hours), Some(cost_per_hour)) => if_positive(hours * cost_per_hour),
            _ => None,
        };
        Some(Self { steps, share: f64::from(steps) / f64::from(last_step), hours, cost })
    }
}

/// Judged from the elapsed times of the checkpoints. Past the last of them, the run keeps its mean pace.
fn hours_between(run: &Run, from: Step, to: Step) -> Option<f64> {
    let mut clock = Vec::new();
    for checkpoint in &run.checkpoints {
        if let Some(seconds) = checkpoint.elapsed_seconds {
            clock.push(Point { step: checkpoint.step, value: seconds });
        }
    }
    if clock.first()?.step > 0 {
        clock.insert(0, Point { step: 0, value: 0.0 });
    }
    // A clock that runs backwards was reset by a restart, and says nothing of the whole.
    if !clock.is_sorted_by(|a, b| a.value <= b.value) {
        return None;
    }
    let last = clock.last()?;
    let seconds_at = |step: Step| {
        if step > last.step {
            Some(last.value * f64::from(step) / f64::from(last.step))
        } else {
            value_at(&clock, step)
        }
    };
    if_positive((seconds_at(to)? - seconds_at(from)?) / SECONDS_PER_HOUR)
}

fn if_positive(value: f64) -> Option<f64> {
    (value.is_finite() && value > 0.0).then_some(value)
}

/// The curve's value at a step, by a straight line between its points, and level beyond its ends.
pub(super) fn value_at(curve: &[Point], step: Step) -> Option<f64> {
    let (passed, ahead) = curve.split_at(curve.partition_point(|point| point.step <= step));
    let (Some(before), Some(after)) = (passed.last(), ahead.first()) else {
        return passed.last().or(ahead.first()).map(|point| point.value);
    };
    let along = f64::from(step - before.step) / f64::from(after.step - before.step);
    Some(before.value + (after.value - before.value) * along)
}
