//! The four curves of a split (mean reward, max reward, solve rate, length) and the reward's scale.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use crate::base::numbers::mean;
use crate::run::{Batch, Length, NameId, Order, Point, Run, Split, Step, ValueKind, logged};

/// Trainers log 32-bit floats, so means this close (relatively) are the same mean.
const LOGGED_TOLERANCE: f64 = 1e-5;
/// A mean near zero is a sum of larger rewards, and carries their error. Its tolerance is that of a mean this large.
const MIN_TOLERANCE_SIZE: f64 = 0.1;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct StepStats {
    pub step: Step,
    /// The trainer's own mean where it logged one.
    pub mean_reward: Option<f64>,
    /// The mean of the rollouts, where it differs from the logged one.
    pub recomputed_mean: Option<f64>,
    pub max_reward: Option<f64>,
    pub solve_rate: Option<f64>,
    pub response_length: Option<f64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum LengthUnit {
    #[default]
    Tokens,
    Characters,
}

impl LengthUnit {
    /// Tokens, if the split has any count of them. One curve never mixes the two.
    pub fn of(run: &Run, order: &Order) -> Self {
        let has_tokens = order.all(run).rollouts().any(|rollout| matches!(rollout.length, Length::Tokens(_)));
        let is_logged = run.scalars.series(order.split.key(), logged::RESPONSE_LENGTH).next().is_some();
        if has_tokens || is_logged { Self::Tokens } else { Self::Characters }
    }

    pub fn measure(self, length: Length) -> Option<f64> {
        match (self, length) {
            (Self::Tokens, Length::Tokens(tokens)) => Some(tokens.into()),
            (Self::Characters, Length::Characters(characters)) => Some(characters.into()),
            _ => None,
        }
    }
}

/// The range that rewards are judged against.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    pub top: f64,
    /// The top is only the highest reward seen.
    pub is_inferred: bool,
    /// 0, or the lowest reward seen when that is below 0.
    pub bottom: f64,
    /// The highest reward seen, where the rewards differ, all are below 0 and no top is declared.
    pub least_penalty: Option<f64>,
}

impl Default for Scale {
    fn default() -> Self {
        Self::UNIT
    }
}

impl Scale {
    pub const UNIT: Self = Self { top: 1.0, is_inferred: false, bottom: 0.0, least_penalty: None };

    pub fn of(run: &Run) -> Self {
        let is_reward_mode = |mode: &&str| Split::named(mode).is_some() || mode.starts_with(logged::SET_MODE_PREFIX);
        let logged =
            run.scalars.modes().filter(is_reward_mode).flat_map(|mode| run.scalars.series(mode, logged::MEAN_REWARD));
        let seen = run.counted().filter_map(|rollout| rollout.reward).chain(logged.map(|point| point.value));
        Self::of_values(seen, run.details.number("max_reward"))
    }

    pub fn of_values(seen: impl Iterator<Item = f64>, declared_top: Option<f64>) -> Self {
        let mut bottom = 0.0_f64;
        let mut highest = f64::MIN;
        for reward in seen {
            bottom = bottom.min(reward);
            highest = highest.max(reward);
        }
        let least_penalty = (bottom < highest && highest < 0.0).then_some(highest);
        match declared_top.filter(|&top| top > bottom) {
            Some(top) => Self { top, bottom, ..Self::UNIT },
            None if highest <= 1.0 + LOGGED_TOLERANCE => Self { bottom, least_penalty, ..Self::UNIT },
            None => Self { top: highest, is_inferred: true, bottom, ..Self::UNIT },
        }
    }

    /// What every threshold is a share of. It ignores the bottom, which one large penalty could move.
    pub fn unit(self) -> f64 {
        if self.top > 0.0 { self.top } else { self.top - self.bottom }
    }

    /// From here up, the grader is taken to accept an answer, since form and brevity alone often earn a little.
    pub fn middle(self) -> f64 {
        self.top - self.unit() / 2.0
    }

    /// A difference of rewards as a share of the scale, rounded so that float error never decides a tie.
    pub fn share(self, difference: f64) -> f64 {
        (difference / self.unit() * 1e9).round() / 1e9
    }

    /// How far a reward is below the top, as a share of the scale.
    pub fn room_above(self, reward: f64) -> f64 {
        self.share(self.top - reward)
    }
}

/// One field of a curve, at the steps that have it.
pub fn points(curve: &[StepStats], field: impl Fn(&StepStats) -> Option<f64>) -> Vec<Point> {
    curve.iter().filter_map(|stats| Some(Point { step: stats.step, value: field(stats)? })).collect()
}

/// The curves of the total reward, from the rollouts and from what the trainer logged.
pub fn reward_curve(run: &Run, order: &Order, solve_threshold: f64) -> Vec<StepStats> {
    let unit = LengthUnit::of(run, order);
    let from_rollouts = order.steps(run).map(|step| StepStats {
        response_length: mean(step.rollouts().filter_map(|rollout| unit.measure(rollout.length))),
        ..step_stats(run, step, None, solve_threshold)
    });
    let mut curve = by_step(from_rollouts);
    let series = |name| run.scalars.series(order.split.key(), name);
    apply_logged_means(&mut curve, series(logged::MEAN_REWARD));
    let mut fill_from_log = |name, field: fn(&mut StepStats) -> &mut Option<f64>| {
        for Point { step, value } in series(name) {
            field(stats_at(&mut curve, step)).get_or_insert(value);
        }
    };
    fill_from_log(logged::RESPONSE_LENGTH, |stats| &mut stats.response_length);
    fill_from_log(logged::MAX_REWARD, |stats| &mut stats.max_reward);
    if solve_threshold == 0.0 {
        fill_from_log(logged::SOLVE_RATE, |stats| &mut stats.solve_rate);
    }
    curve.into_values().collect()
}

/// The reward components that rollouts carry or that the trainer logged, in the order first met.
pub fn component_names(run: &Run) -> Vec<&str> {
    let mut names: Vec<&str> = run.values.names(ValueKind::Component).map(|(_, name)| name).collect();
    let mut seen: HashSet<&str> = names.iter().copied().collect();
    let logged = Split::BOTH.iter().flat_map(|split| run.scalars.names(split.key()));
    for name in logged.filter_map(|name| name.strip_prefix(logged::COMPONENT_PREFIX)) {
        if seen.insert(name) {
            names.push(name);
        }
    }
    names
}

/// The curves of one component, at the steps that have it.
pub fn component_curve(run: &Run, order: &Order, name: &str, solve_threshold: f64) -> Vec<StepStats> {
    let id = run.values.find(ValueKind::Component, name);
    let mut curve = match id {
        Some(id) => by_step(rollout_curve(run, order, Some(id), solve_threshold)),
        None => BTreeMap::new(),
    };
    let series = format!("{}{name}", logged::COMPONENT_PREFIX);
    apply_logged_means(&mut curve, run.scalars.series(order.split.key(), &series));
    curve.into_values().collect()
}

/// Every component's [`component_curve`], in one pass, since a run may have thousands that few steps share.
pub fn component_curves<'a>(run: &'a Run, order: &Order) -> Vec<(&'a str, Vec<StepStats>)> {
    let mut curves: BTreeMap<NameId, BTreeMap<Step, StepStats>> = BTreeMap::new();
    for step in order.steps(run) {
        let mut ids = BTreeSet::new();
        ids.extend(step.rollouts().flat_map(|rollout| run.values.of(rollout)).map(|(id, _)| id));
        for id in ids {
            if run.values.kind(id) != ValueKind::Component {
                continue;
            }
            let stats = step_stats(run, step, Some(id), 0.0);
            if stats.mean_reward.is_some() {
                curves.entry(id).or_default().insert(stats.step, stats);
            }
        }
    }
    let with_logged_means = |name: &'a str| {
        let id = run.values.find(ValueKind::Component, name);
        let mut curve = id.and_then(|id| curves.remove(&id)).unwrap_or_default();
        let series = format!("{}{name}", logged::COMPONENT_PREFIX);
        apply_logged_means(&mut curve, run.scalars.series(order.split.key(), &series));
        (name, curve.into_values().collect())
    };
    component_names(run).into_iter().map(with_logged_means).collect()
}

/// The curves of the total, a component or a metric from rollouts alone, at the steps that have it.
pub fn rollout_curve(run: &Run, order: &Order, name: Option<NameId>, solve_threshold: f64) -> Vec<StepStats> {
    let steps = order.steps(run).map(|step| step_stats(run, step, name, solve_threshold));
    steps.filter(|stats| stats.mean_reward.is_some()).collect()
}

fn step_stats(run: &Run, step: Batch, name: Option<NameId>, solve_threshold: f64) -> StepStats {
    let best_of = |group: Batch| group.rollouts().filter_map(|rollout| run.score(rollout, name)).reduce(f64::max);
    let best_scores: Vec<f64> = step.groups().filter_map(best_of).collect();
    StepStats {
        step: step.first().step,
        mean_reward: mean(step.rollouts().filter_map(|rollout| run.score(rollout, name))),
        max_reward: mean(best_scores.iter().copied()),
        solve_rate: mean(best_scores.iter().map(|&best| f64::from(best > solve_threshold))),
        ..StepStats::default()
    }
}

fn by_step(curve: impl IntoIterator<Item = StepStats>) -> BTreeMap<Step, StepStats> {
    curve.into_iter().map(|stats| (stats.step, stats)).collect()
}

fn stats_at(curve: &mut BTreeMap<Step, StepStats>, step: Step) -> &mut StepStats {
    curve.entry(step).or_insert(StepStats { step, ..StepStats::default() })
}

/// A logged mean replaces that of the rollouts, which is kept beside it where the two differ.
fn apply_logged_means(curve: &mut BTreeMap<Step, StepStats>, logged: impl Iterator<Item = Point>) {
    for Point { step, value } in logged {
        let stats = stats_at(curve, step);
        let tolerance = LOGGED_TOLERANCE * value.abs().max(MIN_TOLERANCE_SIZE);
        stats.recomputed_mean = stats.mean_reward.filter(|mean| (mean - value).abs() > tolerance);
        stats.mean_reward = Some(value);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::run_of;

    #[test]
    fn the_logged_mean_is_the_curve_and_a_differing_one_stands_beside_it() {
        let mut run = run_of([1, 2].map(|step| json!({"step": step, "prompt": "a", "reward": 0.5})));
        for (step, value) in [(1, 0.500_000_1), (2, 0.4), (3, 0.9)] {
            run.scalars.set("train", logged::MEAN_REWARD, Point { step, value }).unwrap();
        }
        let curve = reward_curve(&run, &Order::new(&run, Split::Train), 0.0);
        let means: Vec<_> = curve.iter().map(|stats| (stats.mean_reward, stats.recomputed_mean)).collect();
        assert_eq!(means, [(Some(0.500_000_1), None), (Some(0.4), Some(0.5)), (Some(0.9), None)]);
    }

    #[test]
    fn length_is_in_characters_where_tokens_are_not_given() {
        let reply = json!([{"role": "assistant", "content": "né"}, {"role": "tool", "content": "not the model's"}]);
        let run = run_of([
            json!({"step": 1, "prompt": "a", "completion": "four", "reward": 1}),
            json!({"step": 1, "prompt": "a", "messages": reply, "reward": 1}),
        ]);
        let order = Order::new(&run, Split::Train);
        assert_eq!(LengthUnit::of(&run, &order), LengthUnit::Characters);
        assert_eq!(reward_curve(&run, &order, 0.0)[0].response_length, Some(3.0));
    }

    #[test]
    fn the_top_is_inferred_only_past_one() {
        let scale = |reward: f64| Scale::of(&run_of([json!({"step": 1, "prompt": "a", "reward": reward})]));
        assert_eq!(scale(0.4), Scale { top: 1.0, is_inferred: false, bottom: 0.0, least_penalty: None });
        assert_eq!(scale(6.0), Scale { top: 6.0, is_inferred: true, bottom: 0.0, least_penalty: None });
    }
}
