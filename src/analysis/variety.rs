//! A gain that was bought with variety: pass@1 rose while pass@k fell.

use super::checks::{Basis, Checks};
use super::curves::Scale;
use super::grid::{Cell, Grid, Question};
use super::metric::{Metric, validation_modes};
use super::sets::mean_of_sets;
use super::shape::MIN_CHANGE;
use super::verdict::{Context, Outcome, Verdict};
use crate::import;
use crate::run::{Point, Run, Split, Step};

/// A smaller fall in the share of questions that any attempt solves is not worth acting on.
const MIN_FALL: f64 = 0.02;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LostVariety {
    pub attempts: u32,
    /// The pass@k that it fell from, which is at the baseline or at a peak; and that at the last check.
    pub ends: [Point; 2],
}

/// `None` unless `verdict` shows a gain.
pub fn of(grid: &Grid, metric: &Metric, verdict: &Verdict, context: Context) -> Option<LostVariety> {
    if verdict.outcome != Outcome::Gain {
        return None;
    }
    let (attempts, checks) =
        if verdict.basis == Basis::Rollouts { answered(grid, context)? } else { logged(context.run, metric)? };
    let pass_at_k = Verdict::of(&checks, Context { scale: Scale::UNIT, ..context });
    let last = *pass_at_k.curve.last()?;
    let mean_at = |step| verdict.curve.iter().find(|point| point.step == step).map(|point| point.value);
    let mean_rose_over = |[from, to]: [Step; 2]| Some(context.scale.share(mean_at(to)? - mean_at(from)?) >= MIN_CHANGE);
    let from = match pass_at_k.decline {
        _ if pass_at_k.outcome == Outcome::Worse => *pass_at_k.curve.first()?,
        Some(fall) if mean_rose_over(fall.steps)? => Point { step: fall.steps[0], value: fall.means[0] },
        _ => return None,
    };
    (from.value - last.value >= MIN_FALL).then_some(LostVariety { attempts, ends: [from, last] })
}

/// With k the answers in a cell, pass@k is whether any of them scored above 0. That needs the same k throughout.
fn answered(grid: &Grid, context: Context) -> Option<(u32, Checks)> {
    let mut sizes: Vec<u32> = grid.questions.iter().flat_map(|row| &row.cells).map(|cell| cell.scored).collect();
    sizes.sort_unstable();
    let attempts = *sizes.get(sizes.len() / 2)?;
    if attempts < 2 || grid.scale.bottom < 0.0 {
        return None;
    }
    let as_solved = |cell: &Cell| {
        let mean = cell.mean.map(|mean| f64::from(mean > 0.0));
        Cell { check: cell.check, mean, answers: 1, scored: 1, sum_of_squares: 0.0 }
    };
    let solved_row = |row: &Question| Question {
        cells: row.cells.iter().filter(|cell| cell.scored == attempts).map(as_solved).collect(),
        ..Question::default()
    };
    let rows: Vec<Question> = grid.questions.iter().map(solved_row).collect();
    let rows: Vec<&Question> = rows.iter().collect();
    Some((attempts, Checks::of_questions(&rows, &grid.steps, Scale::UNIT, context.run.details.is_live())))
}

/// For the largest k that was logged.
fn logged(run: &Run, metric: &Metric) -> Option<(u32, Checks)> {
    let names = validation_modes(run).flat_map(|mode| run.scalars.names(mode));
    let (attempts, name) = names.filter_map(|name| Some((import::pass_at_k(name, &metric.name)?, name))).max()?;
    let curve_in = |mode| -> Vec<Point> { run.scalars.series(mode, name).collect() };
    let mut points = curve_in(Split::Eval.key());
    if points.is_empty() {
        let sets: Vec<Vec<Point>> = validation_modes(run).map(curve_in).filter(|set| !set.is_empty()).collect();
        points = mean_of_sets(&sets);
    }
    Some((attempts, Checks::logged(Basis::Logged, &points, Scale::UNIT)))
}
