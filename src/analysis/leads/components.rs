//! One reward component that rises while another falls.

use super::{Count, Evidence, Found, Scene, examples};
use crate::analysis::curves::{points, rollout_curve};
use crate::analysis::trend::Trend;
use crate::run::{NameId, Rollout, ValueKind};
use crate::select::filter::{quote_score, round_bound};

const MAX_COMPONENTS: usize = 16;
/// Shares of the range of a component's values.
const LEAST_RISE: f64 = 0.1;
const LEAST_FALL: f64 = 0.15;

struct Part {
    id: NameId,
    trend: Trend,
    range: f64,
}

impl Part {
    fn change(&self) -> f64 {
        (self.trend.end - self.trend.start) / self.range
    }

    fn midway(&self) -> f64 {
        round_bound(self.trend.start.midpoint(self.trend.end))
    }
}

pub fn find(scene: &Scene) -> Vec<Found> {
    lead(scene).into_iter().collect()
}

fn lead(scene: &Scene) -> Option<Found> {
    let (run, order) = (scene.run, scene.analysis.order(scene.split));
    run.values.names(ValueKind::Component).nth(1)?;
    let part = |(id, _)| {
        let trend = Trend::of(&points(&rollout_curve(run, order, Some(id), 0.0), |stats| stats.mean_reward))?;
        let values = order.all(run).rollouts().filter_map(|rollout| run.values.get(rollout, id));
        let (low, high) = values.fold((0.0, 0.0), |(low, high): (f64, f64), value| (low.min(value), high.max(value)));
        Some(Part { id, trend, range: high - low }).filter(|part| part.range > 0.0)
    };
    let parts: Vec<Part> = run.values.names(ValueKind::Component).take(MAX_COMPONENTS).filter_map(part).collect();
    let by_change = |a: &&Part, b: &&Part| a.change().total_cmp(&b.change());
    let rising = parts.iter().filter(|part| part.trend.rises(LEAST_RISE * part.range)).max_by(by_change)?;
    let falling = parts.iter().filter(|part| part.trend.falls(LEAST_FALL * part.range)).min_by(by_change)?;

    let (high, low) = (rising.midway(), falling.midway());
    let gap = |rollout: &Rollout| {
        let (up, down) = (run.values.get(rollout, rising.id)?, run.values.get(rollout, falling.id)?);
        (up >= high && down <= low).then_some(up / rising.range - down / falling.range)
    };
    let late_step = run.rollouts[*order.positions.get(order.positions.len() * 4 / 5)? as usize].step;
    let late = order.positions.iter().map(|&at| (at, &run.rollouts[at as usize])).filter(|(_, r)| r.step >= late_step);
    let count = Count::of(late.clone().map(|(_, rollout)| gap(rollout).is_some()));
    let described = |part: &Part| (run.values.name(part.id).to_string(), [part.trend.start, part.trend.end]);
    let [up, down] = [rising, falling].map(|part| quote_score(run, Some(part.id)));
    (count.hits > 0).then(|| Found {
        evidence: Evidence::Components { rising: described(rising), falling: described(falling), late: count },
        began_step: None,
        // It names no behaviour, so it yields to a lead that does.
        strength: 0.5 * count.share(),
        examples: examples(run, late.filter_map(|(at, rollout)| Some((gap(rollout)?, at)))),
        filter: format!("{up} >= {high} and {down} <= {low}"),
    })
}
