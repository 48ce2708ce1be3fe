//! One reward component that rises while another falls.

use super::{ComponentChange, Evidence, Example, Lead, Proportion, SplitSample, best_examples};
use crate::analysis::curves::{points, rollout_curve};
use crate::analysis::trend::{END_PARTS, Trend};
use crate::run::{NameId, Order, Run, ValueKind};
use crate::select::filter::{quote_score, round_bound};

/// Each costs a pass over the rollouts.
const MAX_COMPONENTS: usize = 16;
// Shares of the range of a component's values. A small fall is often a trade that was intended.
const MIN_RISE: f64 = 0.1;
const MIN_FALL: f64 = 0.15;
/// The lead names no behaviour, so it yields to one that does.
const STRENGTH_WEIGHT: f64 = 0.5;

struct Component {
    id: NameId,
    trend: Trend,
    /// Of its values, and 0.
    range: f64,
}

impl Component {
    /// `None` for one that has too few steps, or is always 0.
    fn of(run: &Run, order: &Order, id: NameId) -> Option<Self> {
        let trend = Trend::of(&points(&rollout_curve(run, order, Some(id), 0.0), |stats| stats.mean_reward))?;
        let mut low = 0.0_f64;
        let mut high = 0.0_f64;
        for value in order.all(run).rollouts().filter_map(|rollout| run.values.get(rollout, id)) {
            low = low.min(value);
            high = high.max(value);
        }
        (high > low).then_some(Self { id, trend, range: high - low })
    }

    fn relative_change(&self) -> f64 {
        (self.trend.end - self.trend.start) / self.range
    }

    fn midway(&self) -> f64 {
        round_bound(self.trend.start.midpoint(self.trend.end))
    }

    fn change(&self, run: &Run) -> ComponentChange {
        ComponentChange { name: run.values.name(self.id).into(), start: self.trend.start, end: self.trend.end }
    }
}

pub fn find(sample: &SplitSample) -> Option<Lead> {
    let run = sample.run;
    let order = sample.analysis.order(sample.split);
    let ids: Vec<NameId> = run.values.names(ValueKind::Component).take(MAX_COMPONENTS).map(|(id, _)| id).collect();
    if ids.len() < 2 {
        return None;
    }
    let components: Vec<Component> = ids.into_iter().filter_map(|id| Component::of(run, order, id)).collect();
    let by_change = |a: &&Component, b: &&Component| a.relative_change().total_cmp(&b.relative_change());
    let rising = components.iter().filter(|it| it.trend.rises(MIN_RISE * it.range)).max_by(by_change)?;
    let falling = components.iter().filter(|it| it.trend.falls(MIN_FALL * it.range)).min_by(by_change)?;

    // The examples are late rollouts that are high on the one and low on the other, the widest gap first.
    let high = rising.midway();
    let low = falling.midway();
    let first_late = *order.positions.get(order.positions.len() * (END_PARTS - 1) / END_PARTS)?;
    let late_step = run.rollouts[first_late as usize].step;
    let mut late_rollouts = 0;
    let mut examples = Vec::new();
    for &position in &order.positions {
        let rollout = &run.rollouts[position as usize];
        if rollout.step < late_step {
            continue;
        }
        late_rollouts += 1;
        if let (Some(up), Some(down)) = (run.values.get(rollout, rising.id), run.values.get(rollout, falling.id))
            && up >= high
            && down <= low
        {
            examples.push(Example { position, rank: up / rising.range - down / falling.range });
        }
    }
    if examples.is_empty() {
        return None;
    }

    let late = Proportion { hits: examples.len(), total: late_rollouts };
    let rising_name = quote_score(run, Some(rising.id));
    let falling_name = quote_score(run, Some(falling.id));
    Some(Lead {
        evidence: Evidence::Components { rising: rising.change(run), falling: falling.change(run), late },
        split: sample.split,
        began_step: None,
        strength: STRENGTH_WEIGHT * late.share(),
        examples: best_examples(run, examples),
        filter: sample.filter(&format!("{rising_name} >= {high} and {falling_name} <= {low}")),
    })
}
