//! Rates by step that explain a reward curve: idle groups, truncation, grader errors and pass@k.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::numbers::{difference, mean};
use crate::run::{Batch, NameId, Order, Point, Run, Step, logged};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct StepDiagnostics {
    pub step: Step,
    /// Of the groups with two scored attempts or more, the share whose attempts all score alike.
    pub uniform_groups: Option<f64>,
    /// Of the rollouts that say whether they were cut off.
    pub truncation_rate: Option<f64>,
    pub error_rate: Option<f64>,
}

/// From the rollouts, and from the trainer's log where they do not say.
pub fn by_step(run: &Run, order: &Order) -> Vec<StepDiagnostics> {
    // A row with no `error` may have none or may not say, so a logged rate stands unless some row has one.
    let marks_errors = order.all(run).rollouts().any(|rollout| rollout.errored);
    let series = |name| run.scalars.series(order.split.key(), name);
    let counts_errors = marks_errors || series(logged::ERROR_RATE).next().is_none();
    let of_step = |step: Batch| StepDiagnostics {
        step: step.first().step,
        uniform_groups: mean(step.groups().filter_map(is_uniform).map(f64::from)),
        truncation_rate: mean(step.rollouts().filter_map(|rollout| rollout.truncated).map(f64::from)),
        error_rate: if counts_errors { mean(step.rollouts().map(|rollout| f64::from(rollout.errored))) } else { None },
    };
    let mut steps: BTreeMap<Step, _> = order.steps(run).map(of_step).map(|rates| (rates.step, rates)).collect();
    let mut fill_from_log = |name, field: fn(&mut StepDiagnostics) -> &mut Option<f64>| {
        for Point { step, value } in series(name) {
            let rates = steps.entry(step).or_insert(StepDiagnostics { step, ..StepDiagnostics::default() });
            field(rates).get_or_insert(value);
        }
    };
    fill_from_log(logged::UNIFORM_GROUPS, |rates| &mut rates.uniform_groups);
    fill_from_log(logged::TRUNCATION_RATE, |rates| &mut rates.truncation_rate);
    fill_from_log(logged::ERROR_RATE, |rates| &mut rates.error_rate);
    steps.into_values().collect()
}

/// `None` for a group with under two scored attempts.
fn is_uniform(group: Batch) -> Option<bool> {
    let mut rewards = group.rollouts().filter_map(|rollout| rollout.reward).peekable();
    let first = rewards.next()?;
    rewards.peek()?;
    Some(rewards.all(|reward| difference(first, reward) == 0.0))
}

/// The chance that some of `k` attempts scores above the threshold, on the total or on a component.
/// Groups with fewer than `k` scored attempts are left out, and so is a step that has no others.
pub fn pass_at_k(run: &Run, order: &Order, k: usize, solve_threshold: f64, component: Option<NameId>) -> Vec<Point> {
    let of_group = |group: Batch| {
        let scores = group.rollouts().filter_map(|rollout| run.score(rollout, component));
        let attempts = scores.clone().count();
        if k == 0 || k > attempts {
            return None;
        }
        let failures = scores.filter(|&score| score <= solve_threshold).count();
        // One minus the chance that k attempts drawn without replacement all fail.
        let failure_chances = (0..k).map(|drawn| failures.saturating_sub(drawn) as f64 / (attempts - drawn) as f64);
        Some(1.0 - failure_chances.product::<f64>())
    };
    let of_step =
        |step: Batch| Some(Point { step: step.first().step, value: mean(step.groups().filter_map(of_group))? });
    order.steps(run).filter_map(of_step).collect()
}

/// The values of k worth charting: powers of two, and the usual number of attempts.
pub fn pass_ks(run: &Run, order: &Order) -> Vec<usize> {
    let mut sizes: Vec<usize> = order.all(run).groups().map(|group| group.positions.len()).collect();
    sizes.sort_unstable();
    let Some(&median) = sizes.get(sizes.len() / 2) else { return Vec::new() };
    let mut ks = Vec::new();
    let mut k = 1;
    while k < median {
        ks.push(k);
        k *= 2;
    }
    ks.push(median);
    ks
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::analysis::fixtures::assert_near;
    use crate::run::Split;
    use crate::testing::run_of;

    fn two_groups() -> (Run, Order) {
        let attempts = [("a", 1), ("a", 0), ("a", 0), ("a", 0), ("b", 0), ("b", 0)];
        let run = run_of(attempts.map(|(prompt, reward)| {
            let truncated = (prompt == "a").then_some(reward == 1);
            json!({"step": 1, "prompt_id": prompt, "reward": reward, "truncated": truncated})
        }));
        let order = Order::new(&run, Split::Train);
        (run, order)
    }

    #[test]
    fn pass_at_k_counts_draws_without_replacement() {
        let (run, order) = two_groups();
        let pass = |k| pass_at_k(&run, &order, k, 0.0, None).first().map(|point| point.value);
        // Three of a's six pairs hold its success, and b has none.
        assert_near(pass(2).unwrap(), 0.25);
        assert_eq!([pass(0), pass(1), pass(4), pass(5)], [None, Some(0.125), Some(1.0), None]);
        assert_eq!(pass_ks(&run, &order), [1, 2, 4]);
    }

    #[test]
    fn rates_come_from_rollouts_and_else_from_the_log() {
        let (mut run, order) = two_groups();
        for step in [1, 2] {
            run.scalars.set("train", logged::TRUNCATION_RATE, Point { step, value: 0.9 }).unwrap();
        }
        let rates: Vec<_> = by_step(&run, &order).iter().map(|at| (at.uniform_groups, at.truncation_rate)).collect();
        assert_eq!(rates, [(Some(0.5), Some(0.25)), (None, Some(0.9))]);
    }
}
