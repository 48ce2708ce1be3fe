//! Statistics over a run: plain functions that return their evidence, and no wording.
//!
//! `docs/statistics.md` gives each rule, its reason and its measured error rates.

pub mod buckets;
pub mod checkpoint;
pub mod checks;
pub mod compare;
pub mod components;
pub mod curves;
pub mod diagnostics;
pub mod diff;
pub mod dips;
pub mod equation;
pub mod estimate;
pub mod findings;
#[cfg(test)]
pub mod fixtures;
pub mod grid;
pub mod leads;
pub mod reading;
pub mod retrieval;
pub mod saturation;
pub mod sets;
mod shape;
pub mod slices;
pub mod smoothing;
#[cfg(test)]
mod tests;
pub mod trend;
pub mod verdict;

use self::components::ComponentTrend;
use self::curves::{Scale, StepStats};
use self::diagnostics::StepDiagnostics;
use self::findings::{Finding, Inputs};
use self::grid::Grid;
use self::saturation::Saturation;
use self::sets::SetVerdict;
use self::verdict::{Context, Outcome, Verdict};
use crate::run::{Order, Run, Split};

/// Everything that follows from a run alone. It takes time linear in the rollouts, and is computed once.
#[derive(Debug, Clone)]
pub struct Analysis {
    pub train: Order,
    pub eval: Order,
    pub scale: Scale,
    /// At a solve threshold of 0.
    pub curves: BySplit<Vec<StepStats>>,
    pub grid: Grid,
    pub verdict: Verdict,
    /// By name; empty unless the run has several validation sets.
    pub sets: Vec<SetVerdict>,
    /// The most serious first.
    pub findings: Vec<Finding>,
    pub components: Vec<ComponentTrend>,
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
        let train = Order::new(run, Split::Train);
        let eval = Order::new(run, Split::Eval);
        let scale = Scale::of(run);
        let curves =
            BySplit { train: curves::reward_curve(run, &train, 0.0), eval: curves::reward_curve(run, &eval, 0.0) };
        let last_step_of = |curve: &[StepStats]| curve.last().map_or(0, |stats| stats.step);
        let last_step = last_step_of(&curves.train).max(last_step_of(&curves.eval));
        let context = Context { run, scale, last_step };

        let mut grid = Grid::of(run, &eval);
        let verdict = Verdict::of(&sets::overall_checks(&grid, context), context);
        grid.add_readings(scale, verdict.outcome == Outcome::Gain);

        let findings = findings::of(&Inputs { context, curves: &curves, grid: &grid, verdict: &verdict });
        let training_steps = curves.train.iter().filter(|stats| stats.mean_reward.is_some()).count();
        let main_order = if training_steps >= trend::MIN_POINTS { &train } else { &eval };
        let components = components::trends(run, main_order);
        Self {
            sets: sets::verdicts(&grid, context),
            saturation: saturation::of(run, main_order, curves.get(main_order.split), &components, scale),
            diagnostics: BySplit { train: diagnostics::by_step(run, &train), eval: diagnostics::by_step(run, &eval) },
            train,
            eval,
            scale,
            curves,
            grid,
            verdict,
            findings,
            components,
        }
    }

    pub fn order(&self, split: Split) -> &Order {
        if split == Split::Train { &self.train } else { &self.eval }
    }
}
