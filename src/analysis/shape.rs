//! What the trend through a run's checks shows: its peak, a decline from that, a plateau, and the checks worth keeping.

use super::checks::{Change, Checks};
use super::curves::Scale;
use super::estimate::{Estimate, NORMAL_95, Noise, ONE_SIDED_95, z_score};
use super::segments::Segments;
use super::trend::{CLEAR_Z_SCORE, Line, level};
use crate::base::numbers::{difference, mean};
use crate::run::{Point, Step};

// Thresholds on rewards are shares of the scale.
/// A check this close to the peak is as good.
const NEGLIGIBLE: f64 = 0.03;
/// Where the whole rise is small, only this share of it is negligible.
const NEGLIGIBLE_SHARE_OF_RISE: f64 = 0.1;
/// A smaller rise to the peak or fall from it is not worth acting on, however certain.
pub const MIN_CHANGE: f64 = 0.03;
/// Stricter than 95%, since the peak is chosen after seeing the curve.
const PEAK_Z_SCORE: f64 = 2.6;
/// A rise this clear proves nothing, but makes a late check a better bet than the baseline.
const LEAN_Z_SCORE: f64 = 1.0;
/// A live run is looked at after every check, and each look is another chance to be wrong.
const LIVE_DECLINE_Z_SCORE: f64 = 3.3;
const LIVE_SLOWING_Z_SCORE: f64 = 2.8;
/// A plateau covers at least this share of the checked steps.
const MIN_PLATEAU_SHARE: f64 = 0.2;
/// What is gained on a plateau is surely under this share of what was gained before it. What is lost is under it too.
const MAX_SHARE_GIVEN_UP: f64 = 0.25;
/// A long curve is tried for a plateau at about this many checks.
const MAX_PLATEAU_STARTS: usize = 200;
/// From this many checks on, a curve shows its own noise. Its shape is then judged from the curve alone, so that
/// answers and a log of their means give the same advice.
const MIN_CHECKS_FOR_SCATTER: usize = 10;

/// The checks of a run, the lines fitted through them, and their noise.
pub(super) struct Fit<'a> {
    checks: &'a Checks,
    points: &'a [Point],
    segments: Segments<'a>,
    /// From the scatter of the curve and from the answers.
    pub noise: Noise,
    /// What the shape is judged against.
    shape_noise: Noise,
    min_variance: f64,
    scale: Scale,
}

pub(super) struct Shape {
    pub peak_gain: Option<Estimate>,
    pub decline: Option<Change>,
    pub plateau: Option<Plateau>,
    pub preferred_step: Step,
    /// The checks that are as good as the preferred one, in order.
    pub good_steps: Vec<Step>,
}

#[derive(Clone, Copy)]
pub(super) struct Plateau {
    /// An index into the checks.
    pub start: usize,
    /// The most that the steps after it gained, with 95% confidence.
    pub max_given_up: f64,
}

impl<'a> Fit<'a> {
    /// `points` are the levels of `checks`. `None` when nothing shows their noise.
    pub fn of(checks: &'a Checks, points: &'a [Point], scale: Scale) -> Option<Self> {
        let min_variance = checks.rounding_variance();
        let answers = checks.answer_noise(&checks.list);
        let known_noise = answers.filter(|_| points.len() < MIN_CHECKS_FOR_SCATTER);
        let least_variance = known_noise.map_or(min_variance, |noise| noise.variance.max(min_variance));
        let max_variance = checks.max_logged_variance().filter(|_| points.len() < MIN_CHECKS_FOR_SCATTER);
        let variances = least_variance..=max_variance.unwrap_or(f64::MAX);
        let mut segments = Segments::fit(points, &variances, known_noise.is_some())?;
        // A few checks that lines cannot follow each stand for themselves, where their noise is known. Three logged
        // means have no bend to show, so there it is enough that it is bounded.
        let most_noise =
            if known_noise.is_some() { Some(least_variance) } else { max_variance.filter(|_| points.len() == 3) };
        if segments.scatter().zip(most_noise).is_some_and(|(scatter, variance)| scatter.is_clearly_above(variance)) {
            segments = Segments::through_every_point(points);
        }
        let scatter_at = |z_score| Noise::bounded(segments.scatter(), max_variance, z_score);
        Some(Self {
            noise: Noise::combined(scatter_at(NORMAL_95), answers)?.at_least(min_variance),
            shape_noise: Noise::combined(scatter_at(PEAK_Z_SCORE), known_noise)?.at_least(min_variance),
            checks,
            points,
            segments,
            min_variance,
            scale,
        })
    }

    pub fn has_few_checks(&self) -> bool {
        self.points.len() < MIN_CHECKS_FOR_SCATTER
    }

    fn last(&self) -> usize {
        self.points.len() - 1
    }

    /// The fitted level at the last check, minus that at the first.
    pub fn trend(&self) -> Option<Estimate> {
        /// Levels that are corrected for missing questions are fitted to about this share of the scale.
        const PRECISION: f64 = 1e-6;

        let trend = self.segments.change(0, self.last(), self.noise)?;
        let is_nothing = self.scale.share(trend.low.abs().max(trend.high.abs())) < PRECISION;
        if is_nothing { Estimate::new(0.0, 0.0, trend.degrees_of_freedom) } else { Some(trend) }
    }

    /// The [`Self::trend`] with an interval that allows for other shapes than the fitted one.
    pub fn allow_for_missed_bends(&self, trend: Estimate) -> Estimate {
        if trend.standard_error > 0.0 { self.segments.allow_for_missed_bends(trend, self.noise) } else { trend }
    }

    pub fn fitted(&self) -> Vec<Point> {
        self.points.iter().zip(&self.segments.levels).map(|(point, &value)| Point { value, ..*point }).collect()
    }

    pub fn shape(&self, has_gained: bool, is_live: bool) -> Shape {
        let levels = &self.segments.levels;
        let peak = highest(levels.iter().copied(), self.scale);
        let rise = self.segments.change(0, peak, self.shape_noise);
        let fall = self.segments.change(peak, self.last(), self.shape_noise);
        let is_clear = |change: &Estimate, min_z_score: f64| {
            self.scale.share(change.value.abs()) >= MIN_CHANGE && change.z_score().abs() >= min_z_score
        };
        let fall = fall.filter(|fall| is_clear(fall, if is_live { LIVE_DECLINE_Z_SCORE } else { PEAK_Z_SCORE }));
        let negligible = NEGLIGIBLE.min(self.scale.share(NEGLIGIBLE_SHARE_OF_RISE * (levels[peak] - levels[0])));
        let plateau = if has_gained && fall.is_none() { self.plateau(negligible, is_live) } else { None };

        let within = |shortfall: f64| -> Vec<usize> {
            (1..levels.len()).filter(|&at| self.scale.share(levels[peak] - levels[at]) <= shortfall).collect()
        };
        let near_peak = within(negligible.max(self.scale.share(self.shape_noise.variance.sqrt())));
        let (preferred, good) = if let Some(Plateau { start, .. }) = plateau {
            (start, (start..levels.len()).collect())
        } else if rise.is_none_or(|rise| rise.z_score() < LEAN_Z_SCORE) || near_peak.is_empty() {
            // Only the two ends can have shown a gain here.
            let end = if has_gained { self.last() } else { 0 };
            (end, vec![end])
        } else if fall.is_some() {
            // The place of a peak is uncertain, and the middle of its top is the safest.
            (near_peak[near_peak.len() / 2], near_peak)
        } else {
            (within(negligible).pop().unwrap_or(peak), near_peak)
        };
        Shape {
            peak_gain: rise.filter(|rise| is_clear(rise, PEAK_Z_SCORE)),
            decline: fall.map(|fall| self.decline(if preferred < self.last() { preferred } else { peak }, fall)),
            plateau,
            preferred_step: self.points[preferred].step,
            good_steps: good.into_iter().map(|at| self.points[at].step).collect(),
        }
    }

    /// Quotes the two checks themselves, which the reader can find on the chart, unless their noise hides the fall.
    fn decline(&self, from: usize, estimate: Estimate) -> Change {
        let ends = [from, self.last()];
        let [at_peak, at_end] = ends.map(|at| self.points[at].value);
        let shows_fall = at_end - at_peak <= estimate.value / 2.0;
        let means = if shows_fall { [at_peak, at_end] } else { ends.map(|at| self.segments.levels[at]) };
        Change { steps: ends.map(|at| self.points[at].step), means, estimate, pairs: 0 }
    }

    /// The earliest check after which little was gained.
    fn plateau(&self, negligible: f64, is_live: bool) -> Option<Plateau> {
        let last_line = self.segments.change(self.segments.last_bend(), self.last(), self.shape_noise)?;
        if self.scale.share(last_line.value) > negligible && last_line.z_score() >= CLEAR_Z_SCORE {
            return None;
        }
        let steps_after = |at: usize| f64::from(self.points[self.last()].step - self.points[at].step);
        let starts = (1..self.last()).step_by(self.last().div_ceil(MAX_PLATEAU_STARTS));
        starts
            .take_while(|&start| steps_after(start) >= MIN_PLATEAU_SHARE * steps_after(0) - 1e-9)
            .find_map(|start| self.plateau_from(start, negligible, is_live))
    }

    /// A plateau must be shown, not merely possible: the gain on it is small, surely bounded, and surely slower.
    fn plateau_from(&self, start: usize, negligible: f64, is_live: bool) -> Option<Plateau> {
        let levels = &self.segments.levels;
        let tail = &self.points[start..];
        let noise = self.noise_from(start)?;
        let rise = rise_over(tail, noise)?;
        let mut given_up = rise.value.max(level(&tail[1..])? - tail[0].value);
        if self.segments.bends() > 0 {
            given_up = given_up.max(mean(levels[start + 1..].iter().copied())? - levels[start]);
        }
        let gained = level(tail)? - levels[0];
        let steps_before = f64::from(tail[0].step - self.points[0].step);
        let steps_after = f64::from(tail.last()?.step - tail[0].step);
        let rise_at_earlier_pace = gained / steps_before * steps_after;
        let slowing = z_score(rise_at_earlier_pace - rise.value, rise.standard_error, rise.degrees_of_freedom);

        let bound = rise.upper_bound().max(given_up).max(0.0);
        let is_flat = self.scale.share(given_up) <= negligible
            && bound.max(-rise.value) <= MAX_SHARE_GIVEN_UP * gained
            && slowing >= if is_live { LIVE_SLOWING_Z_SCORE } else { ONE_SIDED_95 };
        is_flat.then(|| Plateau { start, max_given_up: self.gain_bounds_after(start, noise).fold(bound, f64::max) })
    }

    /// Upper bounds on what was gained after a check: by each fit, and by the later checks against that one. The line
    /// through a plateau gives too low a bound, since a plateau is taken to start where chance lifts the curve. For the
    /// same reason these are the limits of two-sided intervals.
    fn gain_bounds_after(&self, start: usize, noise: Noise) -> impl Iterator<Item = f64> {
        let later = &self.points[start + 1..];
        let error = (noise.variance * (1.0 + 1.0 / later.len() as f64)).sqrt();
        let against_start = level(later).and_then(|later| {
            Estimate::new(difference(self.points[start].value, later), error, noise.degrees_of_freedom)
        });
        let fitted = self.segments.change(start, self.last(), noise);
        self.segments.looser_changes(start, noise).chain(fitted).chain(against_start).map(|gain| gain.high)
    }

    /// The noise of the checks from `start` on. Answers that have settled vary less than those of the run as a whole.
    fn noise_from(&self, start: usize) -> Option<Noise> {
        if !self.has_few_checks() {
            return Some(self.shape_noise);
        }
        let Some(answers) = self.checks.answer_noise(&self.checks.list[start..]) else { return Some(self.noise) };
        let tail = &self.points[start..];
        let degrees_of_freedom = tail.len() - 2;
        let variance = line_through(tail)?.residual_sum_of_squares / degrees_of_freedom as f64;
        let scatter = (degrees_of_freedom > 0).then_some(Noise { variance, degrees_of_freedom });
        Some(Noise::combined(scatter, Some(answers))?.at_least(self.min_variance))
    }
}

fn line_through(points: &[Point]) -> Option<Line> {
    Line::through(points.iter().map(|point| (point.step.into(), point.value)))
}

/// The rise of one line through the points.
fn rise_over(points: &[Point], noise: Noise) -> Option<Estimate> {
    let line = line_through(points)?;
    let length = f64::from(points.last()?.step - points[0].step);
    let error = (noise.variance / line.x_sum_of_squares).sqrt() * length;
    Estimate::new(line.slope * length, error, noise.degrees_of_freedom)
}

/// The index of the highest level; the earliest among equals.
pub(super) fn highest(levels: impl Iterator<Item = f64>, scale: Scale) -> usize {
    let higher = |best: (usize, f64), next: (usize, f64)| if scale.share(next.1 - best.1) > 0.0 { next } else { best };
    levels.enumerate().reduce(higher).map_or(0, |(at, _)| at)
}
