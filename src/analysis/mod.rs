//! Statistics over a run: plain functions that return their evidence, and no wording.
//!
//! `docs/statistics.md` gives each rule, its reason and its measured error rates.

pub mod agreement;
pub mod buckets;
pub mod checkpoint;
pub mod checks;
pub mod collapse;
pub mod compare;
pub mod components;
pub mod course;
pub mod curves;
pub mod diagnostics;
pub mod diff;
pub mod dips;
pub mod episodes;
pub mod equation;
pub mod estimate;
pub mod excursions;
pub mod findings;
#[cfg(test)]
pub mod fixtures;
pub mod gain_parts;
pub mod grid;
pub mod leads;
pub mod metric;
pub mod overview;
pub mod prompt_table;
pub mod reading;
pub mod retrieval;
pub mod saturation;
mod segments;
pub mod sets;
mod shape;
mod shared_sets;
pub mod signals;
pub mod slices;
pub mod smoothing;
pub mod sweep;
#[cfg(test)]
mod tests;
pub mod tokens;
pub mod trend;
pub mod variety;
pub mod verdict;
pub mod what_if;

use self::checks::Check;
use self::components::{ComponentTrend, Disagreement};
use self::course::Course;
use self::curves::{Scale, StepStats};
use self::diagnostics::StepDiagnostics;
use self::findings::{Finding, Inputs, Kind};
use self::gain_parts::GainParts;
use self::grid::Grid;
use self::metric::{Metric, Source};
use self::saturation::Saturation;
use self::sets::SetVerdict;
use self::signals::SignalCurve;
use self::variety::LostVariety;
use self::verdict::{Context, Outcome, Verdict};
use crate::run::{Order, Point, Run, Split};

/// Everything that follows from a run alone. It takes time linear in the rollouts, and is computed once.
#[derive(Debug, Clone)]
pub struct Analysis {
    pub train: Order,
    pub eval: Order,
    /// Of the total reward.
    pub scale: Scale,
    /// What the verdict, the sets and the grid judge.
    pub metric: Metric,
    /// At a solve threshold of 0.
    pub curves: BySplit<Vec<StepStats>>,
    /// Of the metric; or of the total reward, when the answers do not carry the metric.
    pub grid: Grid,
    /// Only where `grid` holds a component.
    reward_grid: Option<Grid>,
    pub verdict: Verdict,
    /// Only where the metric is not the total reward.
    pub reward_verdict: Option<Verdict>,
    /// By name; empty unless the run has several validation sets.
    pub sets: Vec<SetVerdict>,
    /// The most serious first.
    pub findings: Vec<Finding>,
    /// Of training reward.
    pub course: Option<Course>,
    /// The files begin partway through the run.
    pub is_resumed: bool,
    pub signals: Vec<SignalCurve>,
    pub components: Vec<ComponentTrend>,
    pub disagreements: Vec<Disagreement>,
    pub gain_parts: Option<GainParts>,
    pub lost_variety: Option<LostVariety>,
    pub saturation: Option<Saturation>,
    pub diagnostics: BySplit<Vec<StepDiagnostics>>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct BySplit<T> {
    pub train: T,
    pub eval: T,
}

impl<T> BySplit<T> {
    pub fn get(&self, split: Split) -> &T {
        if split == Split::Train { &self.train } else { &self.eval }
    }
}

impl Analysis {
    pub fn of(run: &Run) -> Self {
        Self::by_metric(run, Metric::default_for(run))
    }

    pub fn by_metric(run: &Run, metric: Metric) -> Self {
        let train = Order::new(run, Split::Train);
        let eval = Order::new(run, Split::Eval);
        let scale = Scale::of(run);
        let curves =
            BySplit { train: curves::reward_curve(run, &train, 0.0), eval: curves::reward_curve(run, &eval, 0.0) };
        let last_step_of = |curve: &[StepStats]| curve.last().map_or(0, |stats| stats.step);
        let last_step = last_step_of(&curves.train).max(last_step_of(&curves.eval));
        let training_rewards = curves::points(&curves.train, |stats| stats.mean_reward);
        let context = Context { run, scale, last_step, is_resumed: false };
        let metric_context = Context { scale: metric.scale, ..context };

        let component = metric.component();
        let mut grid = Grid::of(run, &eval, component, if component.is_some() { metric.scale } else { scale });
        let checks = sets::overall_checks(&grid, &metric, metric_context);
        let check_levels: Vec<Point> = checks.list.iter().map(Check::point).collect();
        let is_resumed = trend::starts_late(if training_rewards.len() > 1 { &training_rewards } else { &check_levels });
        let context = Context { is_resumed, ..context };
        let metric_context = Context { is_resumed, ..metric_context };
        let verdict = Verdict::of(&checks, metric_context);
        let sets = sets::verdicts(&grid, &metric, metric_context);
        let run_gains = verdict.outcome == Outcome::Gain;
        grid.add_readings(run_gains);
        let mut reward_grid = component.map(|_| Grid::of(run, &eval, None, scale));
        if let Some(reward_grid) = &mut reward_grid {
            reward_grid.add_readings(run_gains);
        }

        let reward_verdict = (metric.source != Source::Reward).then(|| {
            let checks = sets::overall_checks(reward_grid.as_ref().unwrap_or(&grid), &Metric::reward(run), context);
            Verdict::of(&checks, context)
        });

        let signals = signals::of(run);
        let diagnostics = BySplit { train: diagnostics::by_step(run, &train), eval: diagnostics::by_step(run, &eval) };
        let collapse = collapse::of(&training_rewards, scale);
        let findings = findings::of(&Inputs {
            context,
            curves: &curves,
            grid: &grid,
            verdict: &verdict,
            verdict_scale: metric.scale,
            sets: &sets,
            signals: &signals,
            diagnostics: &diagnostics.train,
            collapse,
        });

        let has_training = training_rewards.len() >= trend::MIN_POINTS;
        let main_order = if has_training { &train } else { &eval };
        let components = components::trends(run, main_order);
        let checked_components = if has_training { components::trends(run, &eval) } else { Vec::new() };
        Self {
            course: course::of(&training_rewards, collapse, scale).filter(|_| !context.is_warming_up()),
            saturation: saturation::of(run, main_order, curves.get(main_order.split), &components, scale),
            disagreements: components::disagreements(&components, &checked_components),
            gain_parts: gain_parts::of(run, &eval, &metric.source, &verdict, scale),
            reward_verdict,
            lost_variety: variety::of(&grid, &metric, &verdict, metric_context),
            train,
            eval,
            scale,
            metric,
            curves,
            grid,
            reward_grid,
            verdict,
            sets,
            findings,
            is_resumed,
            signals,
            components,
            diagnostics,
        }
    }

    /// For comparisons and slices, which go by the total reward whatever the metric.
    pub fn reward_grid(&self) -> &Grid {
        self.reward_grid.as_ref().unwrap_or(&self.grid)
    }

    /// `None` for a name that is not one of several sets.
    pub fn set(&self, name: &str) -> Option<&SetVerdict> {
        self.sets.iter().find(|set| set.name == name)
    }

    pub fn finding(&self, kind: Kind) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.kind() == kind)
    }

    pub fn order(&self, split: Split) -> &Order {
        if split == Split::Train { &self.train } else { &self.eval }
    }
}
