//! Which parts of the reward are improving, and which lag.

use serde::{Deserialize, Serialize};

use super::curves::component_names;
use super::trend::Trend;
use crate::run::Order;
use crate::run::{NameId, Point, Run, Split, ValueKind, logged};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Movement {
    Improving,
    Falling,
    /// No clear change, with room to rise.
    Lagging,
    /// No clear change, at about the highest value it ever takes.
    Full,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ComponentTrend {
    pub name: String,
    pub split: Split,
    pub trend: Trend,
    pub movement: Movement,
    /// The highest value of any rollout; `None` for a component that was only logged.
    pub highest: Option<f64>,
    /// The share of groups in which some attempt has it above 0.
    pub solve_rate: Option<f64>,
}

#[derive(Clone, Default)]
struct Tally {
    /// Each step's sum, beside how many rollouts went into it.
    sums: Vec<(Point, f64)>,
    highest: Option<f64>,
    /// The last group counted in `groups`, and the last counted in `solved`.
    last_groups: [Option<usize>; 2],
    groups: f64,
    solved: f64,
}

/// One for each component with three steps or more, in the order first met.
pub fn trends(run: &Run, order: &Order) -> Vec<ComponentTrend> {
    let (tallies, untallied) = (tally(run, order), Tally::default());
    let trend_of = |name: &str| {
        let id = run.values.find(ValueKind::Component, name);
        let tally = id.and_then(|id| tallies.get(usize::from(id))).unwrap_or(&untallied);
        let series = format!("{}{name}", logged::COMPONENT_PREFIX);
        let mut points: Vec<Point> = run.scalars.series(order.split.key(), &series).collect();
        if points.len() < tally.sums.len() {
            points = tally.sums.iter().map(|&(sum, count)| Point { value: sum.value / count, ..sum }).collect();
        }
        let trend = Trend::of(&points)?;
        let size = tally.highest.unwrap_or(0.0).abs().max(trend.start.abs()).max(trend.end.abs());
        let movement = match tally.highest {
            _ if trend.rises(0.02 * size) => Movement::Improving,
            _ if trend.falls(0.02 * size) => Movement::Falling,
            Some(highest) if highest > 0.0 && highest - trend.end <= 0.1 * size => Movement::Full,
            _ => Movement::Lagging,
        };
        let solve_rate = (tally.groups > 0.0).then(|| tally.solved / tally.groups);
        Some(ComponentTrend {
            name: name.into(),
            split: order.split,
            trend,
            movement,
            highest: tally.highest,
            solve_rate,
        })
    };
    component_names(run).into_iter().filter_map(trend_of).collect()
}

/// Every component in one pass, by [`NameId`], since a run may have thousands.
fn tally(run: &Run, order: &Order) -> Vec<Tally> {
    let last_id: Option<NameId> = run.values.names(ValueKind::Component).map(|(id, _)| id).max();
    let Some(last_id) = last_id else { return Vec::new() };
    let mut tallies = vec![Tally::default(); usize::from(last_id) + 1];
    for (group, attempts) in order.all(run).groups().enumerate() {
        let step = attempts.first().step;
        for (id, value) in attempts.rollouts().flat_map(|rollout| run.values.of(rollout)) {
            let Some(tally) = tallies.get_mut(usize::from(id)) else { continue };
            match tally.sums.last_mut() {
                Some((sum, count)) if sum.step == step => (sum.value, *count) = (sum.value + value, *count + 1.0),
                _ => tally.sums.push((Point { step, value }, 1.0)),
            }
            tally.highest = Some(tally.highest.map_or(value, |highest| highest.max(value)));
            tally.groups += f64::from(tally.last_groups[0].replace(group) != Some(group));
            tally.solved += f64::from(value > 0.0 && tally.last_groups[1].replace(group) != Some(group));
        }
    }
    tallies
}
