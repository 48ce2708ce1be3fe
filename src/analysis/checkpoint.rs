//! The saved checkpoint to keep, and what stopping there would have saved.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::signals;
use super::verdict::Context;
use crate::base::numbers::mean;
use crate::run::{Checkpoint, Point, Run, Signal, Step};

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

/// What the user says of a run's cost.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Pricing {
    pub cost_per_hour: Option<f64>,
    /// How long the whole run took.
    pub run_hours: Option<f64>,
}

impl Savings {
    pub fn of(Context { run, last_step, .. }: Context, stop: Step) -> Option<Self> {
        let steps = last_step.checked_sub(stop).filter(|&steps| steps > 0)?;
        let hours = hours_between(run, stop, last_step).or_else(|| hours_at_logged_pace(run, stop, steps));
        let cost = match (hours, run.details.number("cost_per_hour")) {
            (Some(hours), Some(cost_per_hour)) => if_positive(hours * cost_per_hour),
            _ => None,
        };
        Some(Self { steps, share: f64::from(steps) / f64::from(last_step), hours, cost })
    }

    /// The same steps at the user's own figures, which stand before the run's.
    pub fn priced(self, Pricing { cost_per_hour, run_hours }: Pricing) -> Self {
        let hours = run_hours.map_or(self.hours, |run_hours| if_positive(run_hours * self.share));
        let cost = hours
            .zip(cost_per_hour.or(self.pricing().cost_per_hour))
            .and_then(|(hours, rate)| if_positive(hours * rate));
        Self { hours, cost, ..self }
    }

    /// What the run's own files come to.
    pub fn pricing(self) -> Pricing {
        let cost_per_hour = self.cost.zip(self.hours).map(|(cost, hours)| cost / hours);
        Pricing { cost_per_hour, run_hours: self.hours.map(|hours| hours / self.share) }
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

/// For `steps` steps, at the mean time that the trainer logged for those after `from`.
fn hours_at_logged_pace(run: &Run, from: Step, steps: Step) -> Option<f64> {
    let logged = signals::of(run).into_iter().find(|curve| curve.signal == Signal::StepSeconds)?;
    let seconds = mean(logged.points.iter().filter(|point| point.step > from).map(|point| point.value))?;
    if_positive(seconds * f64::from(steps) / SECONDS_PER_HOUR)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_figures_stand_before_the_runs() {
        let own = Savings { steps: 30, share: 0.75, hours: Some(3.0), cost: Some(6.0) };
        let priced = |savings: Savings, cost_per_hour, run_hours| {
            let Savings { hours, cost, .. } = savings.priced(Pricing { cost_per_hour, run_hours });
            [hours, cost]
        };
        assert_eq!(priced(own, None, None), [Some(3.0), Some(6.0)]);
        assert_eq!(priced(own, Some(10.0), None), [Some(3.0), Some(30.0)]);
        assert_eq!(priced(own, None, Some(8.0)), [Some(6.0), Some(12.0)]);
        assert_eq!(priced(Savings { hours: None, cost: None, ..own }, Some(10.0), None), [None, None]);
    }
}
