//! Which parts of the reward are improving, and which lag.

use serde::{Deserialize, Serialize};

use super::collapse::{self, Collapse};
use super::curves::{Scale, component_names};
use super::trend::Trend;
use crate::run::{NameId, Order, Point, Run, Split, Step, ValueKind, logged};

// Both are shares of a component's own size, since components are weighted differently.
/// A smaller change is not worth reporting, however certain.
const MIN_CHANGE: f64 = 0.02;
/// A component that ends this near its highest value has no room to rise.
const FULL_ROOM: f64 = 0.1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Movement {
    Improving,
    Falling,
    Collapsed,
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
    pub collapse: Option<Collapse>,
    /// The highest value of any rollout; `None` for a component that was only logged.
    pub highest: Option<f64>,
    /// The share of groups in which some attempt has it above 0.
    pub solve_rate: Option<f64>,
}

/// What the rollouts say of one component.
#[derive(Clone, Default)]
struct Tally {
    steps: Vec<StepSum>,
    highest: Option<f64>,
    groups: GroupCount,
    solved_groups: GroupCount,
}

#[derive(Clone, Copy)]
struct StepSum {
    step: Step,
    sum: f64,
    rollouts: u32,
}

/// Counts distinct groups, given that a group's rollouts come together.
#[derive(Clone, Default)]
struct GroupCount {
    count: u32,
    last_group: Option<usize>,
}

impl GroupCount {
    fn add(&mut self, group: usize) {
        if self.last_group != Some(group) {
            self.last_group = Some(group);
            self.count += 1;
        }
    }
}

impl Tally {
    fn add(&mut self, step: Step, group: usize, value: f64) {
        match self.steps.last_mut() {
            Some(last) if last.step == step => {
                last.sum += value;
                last.rollouts += 1;
            }
            _ => self.steps.push(StepSum { step, sum: value, rollouts: 1 }),
        }
        self.highest = Some(self.highest.map_or(value, |highest| highest.max(value)));
        self.groups.add(group);
        if value > 0.0 {
            self.solved_groups.add(group);
        }
    }

    fn means(&self) -> Vec<Point> {
        self.steps.iter().map(|at| Point { step: at.step, value: at.sum / f64::from(at.rollouts) }).collect()
    }

    fn solve_rate(&self) -> Option<f64> {
        (self.groups.count > 0).then(|| f64::from(self.solved_groups.count) / f64::from(self.groups.count))
    }
}

/// One for each component with three steps or more, in the order first met.
pub fn trends(run: &Run, order: &Order) -> Vec<ComponentTrend> {
    let tallies = tally(run, order);
    let only_logged = Tally::default();
    let mut trends = Vec::new();
    for name in component_names(run) {
        let id = run.values.find(ValueKind::Component, name);
        let tally = id.and_then(|id| tallies.get(usize::from(id))).unwrap_or(&only_logged);
        let series = format!("{}{name}", logged::COMPONENT_PREFIX);
        let logged: Vec<Point> = run.scalars.series(order.split.key(), &series).collect();
        let points = if logged.len() < tally.steps.len() { tally.means() } else { logged };
        let Some(trend) = Trend::of(&points) else { continue };
        let size = size(trend, tally.highest);
        let scale = Scale::of_values(points.iter().map(|point| point.value), Some(size));
        let collapse = collapse::of(&points, scale).filter(|_| order.split == Split::Train && trend.start > 0.0);
        trends.push(ComponentTrend {
            name: name.into(),
            split: order.split,
            trend,
            movement: if collapse.is_some() { Movement::Collapsed } else { movement(trend, tally.highest) },
            collapse,
            highest: tally.highest,
            solve_rate: tally.solve_rate(),
        });
    }
    trends
}

/// A component that holds up in training, and has clearly lost half or more of its value in validation.
#[derive(Debug, Clone, PartialEq)]
pub struct Disagreement {
    pub name: String,
    /// Late in the run.
    pub training: f64,
    pub validation: f64,
}

pub fn disagreements(training: &[ComponentTrend], validation: &[ComponentTrend]) -> Vec<Disagreement> {
    let disagreement = |checked: &ComponentTrend| {
        let trained = training.iter().find(|trained| trained.name == checked.name)?;
        let holds_up = !matches!(trained.movement, Movement::Falling | Movement::Collapsed);
        let is_lost = checked.trend.end <= checked.trend.start.min(trained.trend.end) / 2.0 && checked.trend.end >= 0.0;
        (holds_up && is_lost).then(|| Disagreement {
            name: checked.name.clone(),
            training: trained.trend.end,
            validation: checked.trend.end,
        })
    };
    validation.iter().filter(|checked| checked.movement == Movement::Falling).filter_map(disagreement).collect()
}

fn size(trend: Trend, highest: Option<f64>) -> f64 {
    highest.unwrap_or(0.0).abs().max(trend.start.abs()).max(trend.end.abs())
}

fn movement(trend: Trend, highest: Option<f64>) -> Movement {
    let size = size(trend, highest);
    let highest = highest.unwrap_or(0.0);
    if trend.rises(MIN_CHANGE * size) {
        Movement::Improving
    } else if trend.falls(MIN_CHANGE * size) {
        Movement::Falling
    } else if highest > 0.0 && highest - trend.end <= FULL_ROOM * size {
        Movement::Full
    } else {
        Movement::Lagging
    }
}

/// Every component in one pass, by [`NameId`], since a run may have thousands.
fn tally(run: &Run, order: &Order) -> Vec<Tally> {
    let last_id: Option<NameId> = run.values.names(ValueKind::Component).map(|(id, _)| id).max();
    let Some(last_id) = last_id else { return Vec::new() };
    let mut tallies = vec![Tally::default(); usize::from(last_id) + 1];
    for (group, attempts) in order.all(run).groups().enumerate() {
        let step = attempts.first().step;
        for (id, value) in attempts.rollouts().flat_map(|rollout| run.values.of(rollout)) {
            if let Some(tally) = tallies.get_mut(usize::from(id)) {
                tally.add(step, group, value);
            }
        }
    }
    tallies
}
