//! The saved checkpoint to keep, and what stopping there would have saved.

use serde::{Deserialize, Serialize};

use super::verdict::Context;
use crate::run::{Checkpoint, Point, Step};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Kept {
    pub step: Step,
    pub id: Option<String>,
    /// Whether a check measured this very step.
    pub is_checked: bool,
}

impl Kept {
    /// The checkpoint at `wanted`; else the one where the validation curve is highest, the nearest among equals.
    pub fn choose(saved: &[Checkpoint], wanted: Step, curve: &[Point]) -> Option<Self> {
        let rank = |checkpoint: &Checkpoint| {
            let level = value_at(curve, checkpoint.step).unwrap_or(f64::MIN);
            (checkpoint.step == wanted, level, std::cmp::Reverse(checkpoint.step.abs_diff(wanted)))
        };
        let chosen = saved.iter().reduce(|chosen, other| if rank(other) > rank(chosen) { other } else { chosen })?;
        let is_checked = curve.binary_search_by_key(&chosen.step, |point| point.step).is_ok();
        Some(Self { step: chosen.step, id: chosen.id.clone(), is_checked })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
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
        let timed = |saved: &Checkpoint| Some(Point { step: saved.step, value: saved.elapsed_seconds? });
        let mut clock: Vec<Point> = run.checkpoints.iter().filter_map(timed).collect();
        if clock.first().is_some_and(|first| first.step > 0) {
            clock.insert(0, Point { step: 0, value: 0.0 });
        }
        let seconds_at = |step: Step| match clock.last()? {
            last if step > last.step => Some(last.value * f64::from(step) / f64::from(last.step)),
            _ => value_at(&clock, step),
        };
        // A clock that runs backwards was reset by a restart, and says nothing of the whole.
        let is_steady = clock.is_sorted_by(|a, b| a.value <= b.value);
        let hours = seconds_at(last_step).zip(seconds_at(stop)).map(|(end, stop)| (end - stop) / 3600.0);
        let hours = hours.filter(|hours| is_steady && hours.is_finite() && *hours > 0.0);
        let cost = hours.zip(run.details.number("cost_per_hour")).map(|(hours, rate)| hours * rate);
        let cost = cost.filter(|cost| cost.is_finite() && *cost > 0.0);
        Some(Self { steps, share: f64::from(steps) / f64::from(last_step), hours, cost })
    }
}

/// The curve's value at a step, by a straight line between its points, and level beyond its ends.
fn value_at(curve: &[Point], step: Step) -> Option<f64> {
    let (passed, ahead) = curve.split_at(curve.partition_point(|point| point.step <= step));
    let (Some(before), Some(after)) = (passed.last(), ahead.first()) else {
        return passed.last().or(ahead.first()).map(|point| point.value);
    };
    let along = f64::from(step - before.step) / f64::from(after.step - before.step);
    Some(before.value + (after.value - before.value) * along)
}
