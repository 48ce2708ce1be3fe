//! A validation curve whose points can be compared, whether it comes from answers or from a log.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::curves::Scale;
use super::estimate::{Estimate, Moments};
use super::grid::Question;
use super::trend::{Line, local_variances};
use crate::base::numbers::difference;
use crate::base::numbers::mean;
use crate::run::{Point, Step};

/// A logged curve's noise is judged as if four more checks had shown this much, as a share of the scale.
/// It is the sampling error of some 150 pass-or-fail answers, and matters only when checks are few.
pub const ASSUMED_NOISE: f64 = 0.04;
const ASSUMED_FREEDOM: usize = 4;

/// Where a verdict's numbers come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// There is no validation reward.
    None,
    Rollouts,
    Logged,
    /// The logged curve, since the validation rollouts are only a sample of what it covers.
    LoggedBesideSample,
    /// The plain mean of the logged curves of several validation sets.
    MeanOfSets,
}

#[derive(Debug, Clone, Copy)]
struct Entry {
    question: usize,
    mean: f64,
    mean_variance: f64,
}

#[derive(Debug, Clone)]
pub struct Check {
    pub step: Step,
    /// The mean over questions, corrected for any that this check lacks.
    pub level: f64,
    /// It holds under half as many questions as checks usually do.
    pub is_partial: bool,
    pub answers: usize,
    /// In question order; none for a logged point.
    entries: Vec<Entry>,
}

impl Check {
    pub fn questions(&self) -> usize {
        self.entries.len()
    }
}

/// One check against an earlier one.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub steps: [Step; 2],
    /// The two means, over the questions that both checks hold.
    pub means: [f64; 2],
    pub estimate: Estimate,
    /// The questions behind it; 0 when the checks could not be paired.
    pub pairs: usize,
}

#[derive(Debug, Clone)]
pub struct Checks {
    pub basis: Basis,
    /// In step order.
    pub list: Vec<Check>,
    /// The standard deviation of a level, judged from the curve alone.
    curve_noise: f64,
    curve_freedom: usize,
}

impl Checks {
    pub fn logged(basis: Basis, points: &[Point], scale: Scale) -> Self {
        let check = |point: &Point| Check {
            step: point.step,
            level: point.value,
            is_partial: false,
            answers: 0,
            entries: Vec::new(),
        };
        Self::new(basis, points.iter().map(check).collect(), scale)
    }

    pub fn of_questions(questions: &[&Question], steps: &[Step], scale: Scale) -> Self {
        let mut by_check = std::collections::BTreeMap::<u32, Check>::new();
        for (question, row) in questions.iter().enumerate() {
            for (cell, mean) in row.cells.iter().filter_map(|cell| Some((cell, cell.mean?))) {
                let step = steps[cell.check as usize];
                let empty = || Check { step, level: 0.0, is_partial: false, answers: 0, entries: Vec::new() };
                let check = by_check.entry(cell.check).or_insert_with(empty);
                check.answers += cell.scored as usize;
                check.entries.push(Entry { question, mean, mean_variance: cell.mean_variance() });
            }
        }
        let mut list: Vec<Check> = by_check.into_values().collect();
        let mut sizes: Vec<usize> = list.iter().map(Check::questions).collect();
        sizes.sort_unstable();
        let usual = sizes.get(sizes.len() / 2).copied().unwrap_or(0);
        list.iter_mut().for_each(|check| check.is_partial = 2 * check.questions() < usual);
        fit_levels(&mut list, questions.len(), scale);
        Self::new(Basis::Rollouts, list, scale)
    }

    fn new(basis: Basis, list: Vec<Check>, scale: Scale) -> Self {
        let points: Vec<Point> = list.iter().map(|check| Point { step: check.step, value: check.level }).collect();
        let count = points.len().saturating_sub(2);
        let assumed = ASSUMED_FREEDOM as f64 * (ASSUMED_NOISE * scale.unit()).powi(2);
        let variance = (local_variances(&points).sum::<f64>() + assumed) / (count + ASSUMED_FREEDOM) as f64;
        Self {
            basis: if list.is_empty() { Basis::None } else { basis },
            list,
            curve_noise: variance.sqrt(),
            // Neighbouring estimates share points, so each is worth about half.
            curve_freedom: count / 2 + ASSUMED_FREEDOM,
        }
    }

    /// Paired where the checks share questions; else between two samples; else against the curve's scatter.
    pub fn change(&self, from: &Check, to: &Check) -> Option<Change> {
        let steps = [from.step, to.step];
        let (mut before, mut differences, mut answer_variance) = (Moments::default(), Moments::default(), 0.0);
        for (earlier, later) in shared(&from.entries, &to.entries) {
            before.add(earlier.mean);
            differences.add(difference(earlier.mean, later.mean));
            answer_variance += earlier.mean_variance + later.mean_variance;
        }
        let pairs = differences.count;
        // Checks that draw their questions afresh share a few by chance, and those few say little.
        if pairs >= 2 && 4 * pairs >= from.questions().min(to.questions()) {
            let estimate = Estimate::paired(differences, answer_variance.sqrt() / pairs as f64)?;
            return Some(Change { steps, means: [before.mean, before.mean + estimate.value], estimate, pairs });
        }
        let [a, b] = [from, to].map(|check| check.entries.iter().map(|entry| entry.mean).collect::<Moments>());
        let (means, variance, freedom) = match (a.variance(), b.variance()) {
            (Some(of_a), Some(of_b)) => {
                ([a.mean, b.mean], of_a / a.count as f64 + of_b / b.count as f64, a.count.min(b.count) - 1)
            }
            _ if a.count > 0 && (pairs == 0 || from.answers.min(to.answers) == 1) && self.list.len() < 5 => {
                return None;
            }
            _ => ([from.level, to.level], answer_variance.max(2.0 * self.curve_noise.powi(2)), self.curve_freedom),
        };
        let estimate = Estimate::new(difference(means[0], means[1]), variance.sqrt(), freedom)?;
        Some(Change { steps, means, estimate, pairs: 0 })
    }

    /// The standard deviation of one check's level: the median over neighbouring checks.
    pub fn noise(&self, checks: &[&Check]) -> f64 {
        let changes = checks.array_windows().filter_map(|[from, to]| self.change(from, to));
        let mut errors: Vec<f64> = changes.map(|change| change.estimate.standard_error).collect();
        errors.sort_by(f64::total_cmp);
        errors.get(errors.len().saturating_sub(1) / 2).map_or(self.curve_noise, |error| error / 2_f64.sqrt())
    }

    /// The rise of a line through `checks`, from the first to the last.
    pub fn rise(&self, checks: &[&Check]) -> Option<Estimate> {
        let line = Line::through(checks.iter().map(|check| (check.step.into(), check.level)))?;
        let length = f64::from(checks.last()?.step - checks.first()?.step);
        let freedom = self.change(checks.first()?, checks.last()?)?.estimate.freedom;
        Estimate::new(line.slope * length, self.noise(checks) / line.spread.sqrt() * length, freedom)
    }
}

/// Fits score = check + question, so that a check does not gain by lacking hard questions.
/// Where every check holds every question, the first round gives the plain means and the second stops.
fn fit_levels(checks: &mut [Check], questions: usize, scale: Scale) {
    const MAX_ROUNDS: usize = 30;
    let mut offsets = vec![Moments::default(); questions];
    for _ in 0..MAX_ROUNDS {
        let mut moved = 0.0_f64;
        for check in checks.iter_mut() {
            let level = mean(check.entries.iter().map(|entry| entry.mean - offsets[entry.question].mean));
            moved = moved.max((level.unwrap_or(0.0) - check.level).abs());
            check.level = level.unwrap_or(0.0);
        }
        if scale.share(moved) == 0.0 {
            break;
        }
        offsets.fill(Moments::default());
        for check in checks.iter() {
            check.entries.iter().for_each(|entry| offsets[entry.question].add(entry.mean - check.level));
        }
        let centre = mean(offsets.iter().filter(|offset| offset.count > 0).map(|offset| offset.mean));
        offsets.iter_mut().for_each(|offset| offset.mean -= centre.unwrap_or(0.0));
    }
}

fn shared<'a>(mut a: &'a [Entry], mut b: &'a [Entry]) -> impl Iterator<Item = (&'a Entry, &'a Entry)> {
    std::iter::from_fn(move || {
        loop {
            match a.first()?.question.cmp(&b.first()?.question) {
                Ordering::Less => a = &a[1..],
                Ordering::Greater => b = &b[1..],
                Ordering::Equal => return a.split_off_first().zip(b.split_off_first()),
            }
        }
    })
}
