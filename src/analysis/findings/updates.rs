//! Findings that rest on the trainer's signals: entropy, the size of its updates, and the sampler's agreement.

use super::{Evidence, Finding, Inputs, Instability};
use crate::analysis::excursions::{self, Levels};
use crate::analysis::signals::SignalCurve;
use crate::analysis::trend::MIN_POINTS;
use crate::run::{Point, Signal, Split, Step};

/// How far past its own range a signal must go to be unstable.
struct Limit {
    signal: Signal,
    /// The multiple of its earlier level that is a climb.
    climb: f64,
    /// KL and the clip fraction start at nothing, and multiply harmlessly while they are under this.
    min_value: f64,
}

const LIMITS: [Limit; 3] = [
    Limit { signal: Signal::GradNorm, climb: 5.0, min_value: 0.0 },
    Limit { signal: Signal::Kl, climb: 10.0, min_value: 0.5 },
    Limit { signal: Signal::ClipFraction, climb: 5.0, min_value: 0.05 },
];
/// The multiple of every earlier value that is a spike.
const SPIKE: f64 = 10.0;

fn value_at(points: &[Point], step: Step) -> Option<f64> {
    points.binary_search_by_key(&step, |point| point.step).ok().map(|at| points[at].value)
}

fn until_the_end(inputs: &Inputs, onset: Step, evidence: Evidence) -> Finding {
    Finding { steps: [onset, inputs.context.last_step.max(onset)], split: Split::Train, evidence }
}

pub fn entropy_runaway(inputs: &Inputs) -> Option<Finding> {
    /// Healthy runs drift up by half, and some to double.
    const MIN_TIMES_START: f64 = 3.0;
    /// Less will do where entropy had fallen first, and then multiplied by the second of these.
    const MIN_TIMES_START_AFTER_FALL: f64 = 1.5;
    const MIN_TIMES_LOWEST: f64 = 5.0;
    /// In nats. A model that is nearly certain multiplies its entropy with no change to speak of.
    const MIN_RISE: f64 = 0.25;

    let levels = Levels::of(&inputs.signal(Signal::Entropy)?.points)?;
    let climb = levels.climb_from_start();
    let is_far = climb.reached >= MIN_TIMES_START * climb.before
        || (climb.reached >= MIN_TIMES_START_AFTER_FALL * climb.before
            && climb.reached >= MIN_TIMES_LOWEST * levels.lowest_before_peak());
    let is_runaway = is_far && climb.before > 0.0 && climb.reached - climb.before >= MIN_RISE;
    is_runaway.then_some(Finding { steps: climb.steps, split: Split::Train, evidence: Evidence::EntropyRunaway(climb) })
}

/// The first to go wrong of the gradient norm, KL and the clip fraction.
pub fn unstable_updates(inputs: &Inputs) -> Option<Finding> {
    let uniform_groups = inputs.uniform_groups();
    let mut found = Vec::new();
    for Limit { signal, climb, min_value } in LIMITS {
        let Some(curve) = inputs.signal(signal) else { continue };
        // A step on which every group scored alike makes no update, and says nothing of their usual size.
        let points: Vec<Point> =
            curve.points.iter().copied().filter(|point| value_at(&uniform_groups, point.step) != Some(1.0)).collect();
        let mut add = |steps, instability| {
            found.push(Finding {
                steps,
                split: Split::Train,
                evidence: Evidence::UnstableUpdates { signal, instability },
            });
        };
        if let Some(steps) = not_finite(curve) {
            add(steps, Instability::NotFinite { count: curve.not_finite.len() });
        }
        if let Some(climb) = Levels::of(&points).and_then(|all| all.climb_past_earlier_half(climb, min_value)) {
            add(climb.steps, Instability::Climb(climb));
        }
        if let Some(spike) = excursions::spike(&points, SPIKE, min_value) {
            add(spike.steps, Instability::Spike(spike));
        }
    }
    found.into_iter().min_by_key(|finding| finding.steps[0])
}

/// Some loggers write null both for a number that is not one, and for a step at which nothing was measured. Those
/// steps come from the start of the log. So do the few that mixed precision skips while it finds its scale.
fn not_finite(curve: &SignalCurve) -> Option<[Step; 2]> {
    const MIN_NUMBERS_BEFORE: usize = MIN_POINTS / 2;

    let last = *curve.not_finite.last()?;
    let numbers_before = |step: Step| curve.points.partition_point(|point| point.step < step);
    let settled = curve.not_finite.iter().find(|&&step| numbers_before(step) >= MIN_NUMBERS_BEFORE)?;
    let is_routine = curve.not_finite.iter().any(|&step| (1..MIN_NUMBERS_BEFORE).contains(&numbers_before(step)));
    (!is_routine).then_some([*settled, last])
}

pub fn sampler_mismatch(inputs: &Inputs) -> Option<Finding> {
    const MIN_TIMES_START: f64 = 3.0;
    /// By any of the measures in use, engines that differ by less agree.
    const MIN_RISE: f64 = 0.005;

    let climb = Levels::of(&inputs.signal(Signal::SamplerMismatch)?.points)?.climb_from_start();
    let drifts = climb.reached >= MIN_TIMES_START * climb.before && climb.reached - climb.before >= MIN_RISE;
    drifts.then_some(Finding { steps: climb.steps, split: Split::Train, evidence: Evidence::SamplerMismatch(climb) })
}

/// The gradient has been zero at each of the latest steps that had something to learn from.
pub fn no_updates(inputs: &Inputs) -> Option<Finding> {
    const MIN_STEPS: usize = 5;

    let uniform_groups = inputs.uniform_groups();
    let groups_differ = |step: Step| value_at(&uniform_groups, step).is_some_and(|share| share < 1.0);
    let latest_first = inputs.signal(Signal::GradNorm)?.points.iter().rev().take_while(|point| point.value == 0.0);
    let steps: Vec<Step> = latest_first.map(|point| point.step).filter(|&step| groups_differ(step)).collect();
    let evidence = Evidence::NoUpdates { steps: steps.len() };
    (steps.len() >= MIN_STEPS).then(|| until_the_end(inputs, steps[steps.len() - 1], evidence))
}
