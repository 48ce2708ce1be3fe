//! Classifies one question's scores over the checks: learning, flat, regressing and so on.

use serde::{Deserialize, Serialize};

use super::curves::Scale;
use super::estimate::{Moments, z_score};
use super::trend::Line;
use crate::base::numbers::mean;
use crate::run::Step;

/// A line through fewer leaves no residuals to judge its noise by.
pub const MIN_CHECKS: usize = 3;
/// From this many checks on, the thirds of a row say more than its two ends, either of which may be noise.
pub const MIN_CHECKS_FOR_THIRDS: usize = 7;

// The thresholds on rewards are shares of the scale.
/// A score this near the top is at the ceiling.
const CEILING_ROOM: f64 = 0.01;
/// A row that levels off this near the top has simply been learned.
const LITTLE_ROOM: f64 = 0.15;
/// A row whose later part moves by more than this has not levelled off.
const MAX_PLATEAU_DRIFT: f64 = 0.15;
/// A row within either pair of limits has little room to show a gain. The second allows for an unlucky first score.
const HIGH_STARTS: [HighStart; 2] =
    [HighStart { first_room: 0.15, mean_room: 0.2 }, HighStart { first_room: 0.3, mean_room: 0.1 }];
/// A smaller change is not worth a reader's attention, however certain.
const MIN_CHANGE: f64 = 0.1;
/// No row is taken to be steadier than this, however well a few scores line up.
const MIN_NOISE: f64 = 0.03;

/// About the usual two-sided 95%.
const TREND_Z_SCORE: f64 = 2.0;
/// In a run that gains, most questions that seem to rise do, so less evidence is needed.
const TREND_Z_SCORE_WITH_RUN: f64 = 1.5;
/// Stricter, since the jump is the best of as many as there are checks.
const JUMP_Z_SCORE: f64 = 3.3;
/// How much better than a line, in noise variances, a rise that stops must fit.
const MIN_PLATEAU_EVIDENCE: f64 = 5.0;
/// A plateau covers at least one of this many parts of the row.
const PLATEAU_PARTS: usize = 5;
/// Sampling the answers accounts for the scatter between checks, if that is at most this many times their variance.
const MAX_OVERDISPERSION: f64 = 2.0;

/// How far below the top a row's first score, and its mean, may be.
struct HighStart {
    first_room: f64,
    mean_room: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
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
    pub sum_of_squares: f64,
}

pub fn of(scores: &[Score], has_dip: bool, scale: Scale, run_gains: bool) -> Reading {
    if scores.len() < MIN_CHECKS {
        return Reading::Undecided;
    }
    if scores.iter().all(|score| scale.room_above(score.mean) <= CEILING_ROOM) {
        return Reading::Ceiling;
    }

    if lost_after(scores, scale).is_some() {
        return Reading::Regressing;
    }

    let noise = Noise::of(scores, scale);
    let clear_jump = jump(scores, noise).filter(|jump| jump.z_score.abs() >= JUMP_Z_SCORE);
    for change in [slope(scores, noise), clear_jump].into_iter().flatten() {
        let is_rise = change.size > 0.0;
        let min_z_score = if run_gains && is_rise { TREND_Z_SCORE_WITH_RUN } else { TREND_Z_SCORE };
        let is_clear = change.z_score.abs() >= min_z_score && scale.share(change.size.abs()) >= MIN_CHANGE;
        if is_clear && lasts(&change, scores, scale) {
            return if is_rise { Reading::Learning } else { Reading::Regressing };
        }
    }
    if has_dip {
        return Reading::Dip;
    }

    let first_room = scale.room_above(scores[0].mean);
    let mean_room = scale.room_above(level(scores));
    let starts_high = HIGH_STARTS.iter().any(|limit| first_room <= limit.first_room && mean_room <= limit.mean_room);
    if starts_high { Reading::HighStart } else { Reading::Flat }
}

/// A row that went up and came back, or the reverse, has not changed.
fn lasts(change: &Change, scores: &[Score], scale: Scale) -> bool {
    let [first, .., last] = scores else { return false };
    if scale.share(last.mean - first.mean) * change.size > 0.0 {
        return true;
    }
    scores.len() >= MIN_CHECKS_FOR_THIRDS
        && scale.share(change_between_thirds(scores)) * change.size.signum() >= MIN_CHANGE
}

/// The last check of a level that the row rose to, held, and then lost half or more of.
pub fn lost_after(scores: &[Score], scale: Scale) -> Option<Step> {
    /// Both the rise and the fall must be this large.
    const MIN_SWING: f64 = 0.25;

    let held = highest_stretch(scores);
    let parts = [&scores[..held.start], &scores[held.clone()], &scores[held.end..]];
    // One check is a sample, not a level.
    if parts[0].is_empty() || parts[1].len() < 2 || parts[2].len() < 2 {
        return None;
    }
    let [before, during, after] = parts.map(|part| part.iter().map(|score| score.mean).collect::<Moments>());
    let residuals = before.sum_of_squares + during.sum_of_squares + after.sum_of_squares;
    let noise = Noise::of(scores, scale).after_fit(residuals, scores.len() - parts.len());
    let is_clearly_below = |other: Moments, min_z_score: f64| {
        let weight = (during.count * other.count) as f64 / (during.count + other.count) as f64;
        let swing = during.mean - other.mean;
        scale.share(swing) >= MIN_SWING && noise.z_score(swing, weight) >= min_z_score
    };
    let has_lost_half = during.mean - after.mean >= (during.mean - before.mean) / 2.0;
    let is_lost = has_lost_half && is_clearly_below(before, TREND_Z_SCORE) && is_clearly_below(after, JUMP_Z_SCORE);
    is_lost.then_some(scores[held.end - 1].step)
}

/// The checks whose scores, summed, lie furthest above the row's mean.
fn highest_stretch(scores: &[Score]) -> std::ops::Range<usize> {
    let overall = level(scores);
    let mut best = 0..0;
    let mut best_sum = 0.0;
    let mut start = 0;
    let mut sum = 0.0;
    for (at, score) in scores.iter().enumerate() {
        sum += score.mean - overall;
        if sum <= 0.0 {
            start = at + 1;
            sum = 0.0;
        } else if sum > best_sum {
            best = start..at + 1;
            best_sum = sum;
        }
    }
    best
}

/// The check at which a learning question stopped well short of the top.
pub fn levels_off_after(scores: &[Score], scale: Scale) -> Option<Step> {
    if scores.len() <= MIN_CHECKS {
        return None;
    }
    let line = line_through(scores)?;
    let fit = fit_plateau(scores)?;
    let plateau = &scores[fit.start..];
    let noise = Noise::of(scores, scale).after_fit(fit.residual_sum_of_squares, scores.len() - 2);

    let is_long = PLATEAU_PARTS * (plateau.len() - 1) >= scores.len() - 1;
    let beats_line =
        line.residual_sum_of_squares - fit.residual_sum_of_squares >= MIN_PLATEAU_EVIDENCE * noise.variance;
    let is_level = scale.share(change_between_thirds(plateau).abs()) <= MAX_PLATEAU_DRIFT;
    let is_short_of_top = scale.room_above(level(plateau)) > LITTLE_ROOM;
    (is_long && beats_line && is_level && is_short_of_top).then_some(scores[fit.start].step)
}

/// A line that rises up to the check `start`, and is level from there.
struct PlateauFit {
    start: usize,
    residual_sum_of_squares: f64,
}

/// Regresses the scores on x = min(check, start) for every start in one pass, from running sums. Returns the best fit.
fn fit_plateau(scores: &[Score]) -> Option<PlateauFit> {
    let all: Moments = scores.iter().map(|score| score.mean).collect();
    // Over the checks up to `start`, with y measured from the row's mean.
    let mut sum_x = 0.0;
    let mut sum_xx = 0.0;
    let mut sum_xy = 0.0;
    let mut sum_y = 0.0;
    let mut best: Option<PlateauFit> = None;
    for (start, score) in scores.iter().enumerate() {
        let x = start as f64;
        let y = score.mean - all.mean;
        sum_x += x;
        sum_xx += x * x;
        sum_xy += x * y;
        sum_y += y;
        if start == 0 {
            continue;
        }
        // Every later check has this same x, and their y sum to −sum_y.
        let later = (all.count - 1 - start) as f64;
        let x_sum_of_squares = sum_xx + later * x * x - (sum_x + later * x).powi(2) / all.count as f64;
        let residual_sum_of_squares = all.sum_of_squares - (sum_xy - x * sum_y).powi(2) / x_sum_of_squares;
        if best.as_ref().is_none_or(|best| residual_sum_of_squares.total_cmp(&best.residual_sum_of_squares).is_lt()) {
            best = Some(PlateauFit { start, residual_sum_of_squares });
        }
    }
    best
}

/// The noise of a cell's mean.
#[derive(Debug, Clone, Copy)]
pub(super) struct Noise {
    pub variance: f64,
    degrees_of_freedom: usize,
}

impl Noise {
    /// What sampling the answers gives, which is the least that a row can have.
    pub fn of(scores: &[Score], scale: Scale) -> Self {
        let degrees_of_freedom: usize = scores.iter().map(|score| score.answers.saturating_sub(1) as usize).sum();
        let sum_of_squares: f64 = scores.iter().map(|score| score.sum_of_squares).sum();
        let answer_variance = sum_of_squares / degrees_of_freedom.max(1) as f64;
        let cell_variance = mean(scores.iter().map(|score| answer_variance / f64::from(score.answers))).unwrap_or(0.0);
        Self { variance: cell_variance.max((MIN_NOISE * scale.unit()).powi(2)), degrees_of_freedom }
    }

    /// Takes in the residuals of a fit as well.
    fn after_fit(self, residual_sum_of_squares: f64, mut degrees_of_freedom: usize) -> Self {
        let residual_variance = residual_sum_of_squares / degrees_of_freedom as f64;
        // The answers add to what is known only where they account for the scatter between checks.
        if residual_variance <= MAX_OVERDISPERSION * self.variance {
            degrees_of_freedom += self.degrees_of_freedom;
        }
        Self { variance: residual_variance.max(self.variance), degrees_of_freedom }
    }

    /// For an estimate whose variance is that of a cell divided by `weight`.
    fn z_score(self, estimate: f64, weight: f64) -> f64 {
        z_score(estimate, (self.variance / weight).sqrt(), self.degrees_of_freedom)
    }
}

struct Change {
    size: f64,
    z_score: f64,
}

fn slope(scores: &[Score], noise: Noise) -> Option<Change> {
    let line = line_through(scores)?;
    let noise = noise.after_fit(line.residual_sum_of_squares, scores.len() - 2);
    let size = line.slope * (scores.len() - 1) as f64;
    Some(Change { size, z_score: noise.z_score(line.slope, line.x_sum_of_squares) })
}

/// One level before some check, and another from it on.
struct JumpFit {
    size: f64,
    /// n₁n₂ / (n₁ + n₂), for the numbers of checks on either side. It is under 1 only when a side has one check.
    weight: f64,
    explained_sum_of_squares: f64,
}

/// The clearest split into a level before and a level after, which a line misses when it comes early.
fn jump(scores: &[Score], noise: Noise) -> Option<Change> {
    let all: Moments = scores.iter().map(|score| score.mean).collect();
    let mut deviation_before = 0.0;
    let mut best: Option<JumpFit> = None;
    for (at, score) in scores[..all.count - 1].iter().enumerate() {
        deviation_before += score.mean - all.mean;
        let checks_before = (at + 1) as f64;
        let weight = checks_before * (1.0 - checks_before / all.count as f64);
        let size = -deviation_before / weight;
        let explained_sum_of_squares = size * size * weight;
        if best.as_ref().is_none_or(|best| explained_sum_of_squares.total_cmp(&best.explained_sum_of_squares).is_ge()) {
            best = Some(JumpFit { size, weight, explained_sum_of_squares });
        }
    }
    let fit = best?;
    // One answer that differs from all the rest is a sample, not a level.
    if fit.weight < 1.0 && noise.degrees_of_freedom == 0 {
        return None;
    }
    let noise = noise.after_fit(all.sum_of_squares - fit.explained_sum_of_squares, all.count - 2);
    Some(Change { size: fit.size, z_score: noise.z_score(fit.size, fit.weight) })
}

fn line_through(scores: &[Score]) -> Option<Line> {
    Line::through(scores.iter().enumerate().map(|(check, score)| (check as f64, score.mean)))
}

/// The mean of the scores.
pub fn level(scores: &[Score]) -> f64 {
    scores.iter().map(|score| score.mean).sum::<f64>() / scores.len() as f64
}

/// The mean of the first third of the scores, and of the last third.
pub fn thirds(scores: &[Score]) -> [f64; 2] {
    let third = scores.len().div_ceil(3);
    [level(&scores[..third]), level(&scores[scores.len() - third..])]
}

fn change_between_thirds(scores: &[Score]) -> f64 {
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
    fn a_question_that_was_learned_and_then_lost_is_regressing() {
        let lost = [0.25, 0.3, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.3, 0.25, 0.25];
        assert_eq!((read(&lost), lost_after(&scores_of(&lost), UNIT_SCALE)), (Reading::Regressing, Some(35)));
        assert_eq!(read(&[0.1, 0.1, 0.1, 0.1, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.7, 0.7]), Reading::Learning);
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
        let plateau_start = |means: &[f64]| levels_off_after(&scores_of(means), UNIT_SCALE);
        assert_eq!(plateau_start(FOUR_QUESTIONS[0]), Some(15));
        assert_eq!(plateau_start(FOUR_QUESTIONS[1]), None);
        assert_eq!(plateau_start(&[0.1, 0.2, 0.3, 0.4, 0.5, 0.6]), None);
        assert_eq!(plateau_start(&[0.1, 0.3, 0.5, 0.5, 0.5, 0.5]), Some(10));
    }
}
