//! How many answers at each step are fully correct, partial, or wrong or empty.

use serde::{Deserialize, Serialize};

use crate::analysis::curves::Scale;
use crate::run::{Length, NameId, Order, Rollout, Run, Step};
use crate::select::filter::{compare, quote_score, round_bound};

/// An answer this close to the top, as a share of the range, is fully correct.
const FULL_ROOM: f64 = 0.01;

// The order of the bands in `Buckets::filters` and `StepBuckets::counts`.
const FULL: usize = 0;
const PARTIAL: usize = 1;
const WRONG: usize = 2;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Buckets {
    /// The steps that have a scored rollout.
    pub steps: Vec<StepBuckets>,
    /// An expression for each band, the split included.
    pub filters: [String; 3],
    pub full_from: f64,
    pub wrong_up_to: f64,
    /// The top is only the highest value seen.
    pub is_top_inferred: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct StepBuckets {
    pub step: Step,
    pub counts: [u32; 3],
    /// In no band.
    pub unscored: u32,
}

/// By the total reward, or by one component.
pub fn of(run: &Run, order: &Order, scale: Scale, component: Option<NameId>) -> Buckets {
    let scale = component.map_or(scale, |id| component_scale(run, id));
    let full_from = round_bound(scale.top - FULL_ROOM * scale.unit());
    let wrong_up_to = if scale.top > 0.0 { 0.0 } else { scale.bottom };
    let is_empty = |rollout: &Rollout| matches!(rollout.length, Length::Characters(0) | Length::Tokens(0.0));
    let mut steps = Vec::new();
    for step in order.steps(run) {
        let mut buckets = StepBuckets { step: step.first().step, counts: [0; 3], unscored: 0 };
        for rollout in step.rollouts() {
            match run.score(rollout, component) {
                None => buckets.unscored += 1,
                Some(score) if is_empty(rollout) || compare(score, wrong_up_to).is_le() => buckets.counts[WRONG] += 1,
                Some(score) if compare(score, full_from).is_ge() => buckets.counts[FULL] += 1,
                Some(_) => buckets.counts[PARTIAL] += 1,
            }
        }
        if buckets.counts != [0; 3] {
            steps.push(buckets);
        }
    }

    let name = quote_score(run, component);
    let split = order.split.key();
    let mut bands = [
        format!("{name} >= {full_from}"),
        format!("{wrong_up_to} < {name} < {full_from}"),
        format!("{name} <= {wrong_up_to}"),
    ];
    if order.all(run).rollouts().any(is_empty) {
        let [full, partial, wrong] = bands;
        let not_empty = |band| format!("{band} and not length = 0");
        bands = [not_empty(full), not_empty(partial), format!("({wrong} or length = 0 and {name} != null)")];
    }
    let filters = bands.map(|band| format!("split = {split} and {band}"));
    Buckets { steps, filters, full_from, wrong_up_to, is_top_inferred: scale.is_inferred }
}

/// Components are stored weighted, so a component's top can only be the highest value that it takes.
fn component_scale(run: &Run, id: NameId) -> Scale {
    let mut bottom = 0.0_f64;
    let mut highest = f64::MIN;
    for value in run.counted().filter_map(|rollout| run.values.get(rollout, id)) {
        bottom = bottom.min(value);
        highest = highest.max(value);
    }
    let top = if highest > 0.0 {
        highest
    } else if bottom < 0.0 {
        // A penalty is at its best at 0.
        0.0
    } else {
        // A component that is always 0 is never at its best.
        1.0
    };
    Scale { top, bottom, is_inferred: true, least_penalty: None }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::run::Split;
    use crate::select::filter::Filter;
    use crate::testing::run_of;

    #[test]
    fn each_band_holds_what_its_filter_finds() {
        let answers = [
            (Some(1.0), 0.6, "a"),
            (Some(0.9), 0.6, "b"),
            (Some(0.4), 0.0, "c"),
            (Some(0.4), 0.3, ""),
            (None, 0.0, ""),
        ];
        let run = run_of(answers.map(|(reward, correct, text)| {
            json!({"step": 1, "prompt": "q", "completion": text, "reward": reward,
                   "components": {"correct": correct, "never": 0, "penalty": correct - 0.6}})
        }));
        let cases = [(None, [1, 2, 1], 1), (Some(0), [2, 0, 3], 0), (Some(1), [0, 0, 5], 0), (Some(2), [2, 0, 3], 0)];
        for (component, counts, unscored) in cases {
            let buckets = of(&run, &Order::new(&run, Split::Train), Scale::of(&run), component);
            assert_eq!(buckets.steps, [StepBuckets { step: 1, counts, unscored }]);
            let found = buckets.filters.map(|text| {
                let filter = Filter::read(&text, &run).unwrap().unwrap();
                filter.matching(&run, |_| false).len() as u32
            });
            assert_eq!(found, counts);
        }
    }
}
