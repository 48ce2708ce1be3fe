//! What one question's row of scores says.

use serde::{Deserialize, Serialize};

use super::curves::Scale;
use super::estimate::{Moments, sigmas};
use super::trend::Line;
use crate::base::numbers::mean;
use crate::run::Step;

pub const MIN_CHECKS: usize = 3;
// The thresholds on rewards are shares of the scale.
const CEILING_ROOM: f64 = 0.01;
const LITTLE_ROOM: f64 = 0.15;
const LEAST_CHANGE: f64 = 0.1;
/// No row is taken to be steadier than this, however well a few scores line up.
pub(super) const LEAST_NOISE: f64 = 0.03;
const TREND_SIGMAS: f64 = 2.0;
/// In a run that gains, most questions that seem to rise do, so less evidence is needed.
const TREND_SIGMAS_WITH_RUN: f64 = 1.5;
/// Stricter, since the jump is the best of as many as there are checks.
const JUMP_SIGMAS: f64 = 3.3;
/// How much better than a line, in noise variances, a rise that stops must fit.
const KNEE_EVIDENCE: f64 = 5.0;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reading {
    Learning,
    Dip,
    Flat,
    Regressing,
    HighStart,
    Ceiling,
    #[default]
    Undecided,
}

impl Reading {
    pub const ALL: [Self; 7] =
        [Self::Learning, Self::Dip, Self::Flat, Self::Regressing, Self::HighStart, Self::Ceiling, Self::Undecided];
}

/// A scored cell.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Score {
    pub step: Step,
    pub mean: f64,
    pub answers: u32,
    /// The sum of the answers' squared distances from their mean.
    pub squares: f64,
}

pub fn of(scores: &[Score], has_dip: bool, scale: Scale, run_gains: bool) -> Reading {
    let [first, _, .., last] = scores else { return Reading::Undecided };
    if scores.iter().all(|score| scale.room_above(score.mean) <= CEILING_ROOM) {
        return Reading::Ceiling;
    }
    let noise = Noise::of(scores, scale);
    let changes = [slope(scores, noise), jump(scores, noise).filter(|jump| jump.sigmas.abs() >= JUMP_SIGMAS)];
    let clear = changes.into_iter().flatten().find(|change| {
        let needed = if run_gains && change.size > 0.0 { TREND_SIGMAS_WITH_RUN } else { TREND_SIGMAS };
        // A row that went up and came back, or the reverse, has not changed.
        let lasts = scale.share(last.mean - first.mean) * change.size > 0.0
            || (scores.len() > 6 && scale.share(ends(scores)) * change.size.signum() >= LEAST_CHANGE);
        change.sigmas.abs() >= needed && scale.share(change.size.abs()) >= LEAST_CHANGE && lasts
    });
    let usual_room = scale.room_above(level(scores));
    let starts_high = scale.room_above(first.mean) <= LITTLE_ROOM && usual_room <= 0.2;
    match clear {
        Some(change) if change.size > 0.0 => Reading::Learning,
        Some(_) => Reading::Regressing,
        None if has_dip => Reading::Dip,
        None if starts_high || (usual_room <= 0.1 && scale.room_above(first.mean) <= 0.3) => Reading::HighStart,
        None => Reading::Flat,
    }
}

/// The check at which a learning question stopped well short of the top.
pub fn levels_off_after(scores: &[Score], scale: Scale) -> Option<Step> {
    let count = scores.len();
    let line = line_through(scores).filter(|_| count > MIN_CHECKS)?;
    let all: Moments = scores.iter().map(|score| score.mean).collect();
    // Fits min(check, knee) for every knee in one pass, from running sums of x, x² and x·y.
    let (mut sum, mut squares, mut products, mut passed) = (0.0, 0.0, 0.0, 0.0);
    let misfits = scores.iter().enumerate().map(|(knee, score)| {
        let (x, y, later) = (knee as f64, score.mean - all.mean, (count - 1 - knee) as f64);
        (sum, squares, products, passed) = (sum + x, squares + x * x, products + x * y, passed + y);
        let spread = squares + later * x * x - (sum + later * x).powi(2) / count as f64;
        (knee, all.squares - (products - x * passed).powi(2) / spread)
    });
    let (knee, misfit) = misfits.skip(1).min_by(|a, b| a.1.total_cmp(&b.1))?;
    let tail = &scores[knee..];
    let variance = Noise::of(scores, scale).given(misfit, count - 2).0;
    let stops = 5 * (tail.len() - 1) >= count - 1 && line.misfit - misfit >= KNEE_EVIDENCE * variance;
    let stays = scale.share(ends(tail).abs()) <= LITTLE_ROOM;
    (stops && stays && scale.room_above(level(tail)) > LITTLE_ROOM).then_some(scores[knee].step)
}

/// What is known of a row's noise before any shape is fitted to it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Noise {
    /// The least variance of a cell's mean: what sampling its answers gives.
    pub variance: f64,
    freedom: usize,
}

impl Noise {
    pub fn of(scores: &[Score], scale: Scale) -> Self {
        let freedom: usize = scores.iter().map(|score| score.answers.saturating_sub(1) as usize).sum();
        let of_answer = scores.iter().map(|score| score.squares).sum::<f64>() / freedom.max(1) as f64;
        let of_cell = mean(scores.iter().map(|score| of_answer / f64::from(score.answers))).unwrap_or(0.0);
        Self { variance: of_cell.max((LEAST_NOISE * scale.unit()).powi(2)), freedom }
    }

    /// The variance of a cell and its degrees of freedom, once a fit has left `misfit`.
    fn given(self, misfit: f64, freedom: usize) -> (f64, usize) {
        let left = misfit / freedom as f64;
        // The answers add to what is known only where they account for the scatter between checks.
        (left.max(self.variance), freedom + if left <= 2.0 * self.variance { self.freedom } else { 0 })
    }
}

struct Change {
    size: f64,
    sigmas: f64,
}

fn slope(scores: &[Score], noise: Noise) -> Option<Change> {
    let line = line_through(scores)?;
    let (variance, freedom) = noise.given(line.misfit, scores.len() - 2);
    let size = line.slope * (scores.len() - 1) as f64;
    Some(Change { size, sigmas: sigmas(line.slope, (variance / line.spread).sqrt(), freedom) })
}

/// The clearest split into a level before and a level after, which a line misses when it comes early.
fn jump(scores: &[Score], noise: Noise) -> Option<Change> {
    let all: Moments = scores.iter().map(|score| score.mean).collect();
    let mut passed = 0.0;
    let splits = scores[..all.count - 1].iter().zip(1..).map(|(score, before)| {
        passed += score.mean - all.mean;
        let weight = f64::from(before) * (1.0 - f64::from(before) / all.count as f64);
        (-passed / weight, weight)
    });
    let explained = |&(size, weight): &(f64, f64)| size * size * weight;
    let (size, weight) = splits.max_by(|a, b| explained(a).total_cmp(&explained(b)))?;
    let (variance, freedom) = noise.given(all.squares - explained(&(size, weight)), all.count - 2);
    // One answer that differs from all the rest is a sample, not a level.
    let rests_on_one_answer = weight < 1.0 && noise.freedom == 0;
    (!rests_on_one_answer).then(|| Change { size, sigmas: sigmas(size, (variance / weight).sqrt(), freedom) })
}

fn line_through(scores: &[Score]) -> Option<Line> {
    Line::through(scores.iter().enumerate().map(|(check, score)| (check as f64, score.mean)))
}

pub fn level(scores: &[Score]) -> f64 {
    scores.iter().map(|score| score.mean).sum::<f64>() / scores.len() as f64
}

/// The mean of the first third of the scores, and of the last third.
pub fn thirds(scores: &[Score]) -> [f64; 2] {
    let third = scores.len().div_ceil(3);
    [level(&scores[..third]), level(&scores[scores.len() - third..])]
}

fn ends(scores: &[Score]) -> f64 {
    let [early, late] = thirds(scores);
    late - early
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixtures::{FOUR_QUESTIONS, UNIT_SCALE, scores_of};

    fn read(means: &[f64]) -> Reading {
        of(&scores_of(means), false, UNIT_SCALE, false)
    }

    #[test]
    fn each_shape_has_its_reading() {
        assert_eq!(read(&[0.1, 0.9]), Reading::Undecided);
        assert_eq!(read(&[1.0, 1.0, 1.0]), Reading::Ceiling);
        assert_eq!(read(&[0.9, 0.95, 0.9, 1.0, 0.95]), Reading::HighStart);
        assert_eq!(read(&[0.4, 0.5, 0.35, 0.45, 0.4]), Reading::Flat);
        assert_eq!(read(&[0.2, 0.3, 0.55, 0.6, 0.8]), Reading::Learning);
        assert_eq!(read(&[1.0, 0.9, 0.6, 0.55, 0.3]), Reading::Regressing);
    }

    #[test]
    fn one_odd_answer_at_an_end_is_no_trend() {
        assert_eq!(read(&[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]), Reading::Flat);
    }

    #[test]
    fn an_early_jump_of_many_answers_is_learning() {
        let mut scores = scores_of(&[0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0]);
        scores.iter_mut().for_each(|score| score.answers = 8);
        assert_eq!(of(&scores, false, UNIT_SCALE, false), Reading::Learning);
    }

    #[test]
    fn only_a_rise_that_stops_short_of_the_top_levels_off() {
        let knee = |means: &[f64]| levels_off_after(&scores_of(means), UNIT_SCALE);
        assert_eq!(knee(FOUR_QUESTIONS[0]), Some(15));
        assert_eq!(knee(FOUR_QUESTIONS[1]), None);
        assert_eq!(knee(&[0.1, 0.2, 0.3, 0.4, 0.5, 0.6]), None);
        assert_eq!(knee(&[0.1, 0.3, 0.5, 0.5, 0.5, 0.5]), Some(10));
    }
}
