//! The validation checks of a run, from answers or from a logged curve, and the change between any two of them.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::curves::Scale;
use super::estimate::{Estimate, Moments};
use super::grid::Question;
use super::trend::{Line, local_variances};
use crate::base::numbers::{difference, mean};
use crate::run::{Point, Step};

/// A logged curve's noise is judged as if four more checks had shown this much, as a share of the scale.
/// It is the sampling error of some 150 pass-or-fail answers, and matters only when checks are few.
pub const ASSUMED_NOISE: f64 = 0.04;
const ASSUMED_DEGREES_OF_FREEDOM: usize = 4;
/// Checks that draw their questions afresh share a few by chance, and those few say little. So two checks are paired
/// only when they share this much of the smaller one.
const MIN_SHARED_QUESTIONS: f64 = 0.25;
/// Where the answers cannot show the noise, it takes this many checks for the curve's scatter to stand in.
const MIN_CHECKS_FOR_SCATTER: usize = 5;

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

/// One question's score at one check.
#[derive(Debug, Clone, Copy)]
struct QuestionScore {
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
    scores: Vec<QuestionScore>,
}

impl Check {
    fn without_answers(step: Step, level: f64) -> Self {
        Self { step, level, is_partial: false, answers: 0, scores: Vec::new() }
    }

    pub fn questions(&self) -> usize {
        self.scores.len()
    }

    fn moments(&self) -> Moments {
        self.scores.iter().map(|score| score.mean).collect()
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
    curve_degrees_of_freedom: usize,
}

impl Checks {
    pub fn logged(basis: Basis, points: &[Point], scale: Scale) -> Self {
        let list = points.iter().map(|point| Check::without_answers(point.step, point.value)).collect();
        Self::new(basis, list, scale)
    }

    pub fn of_questions(questions: &[&Question], steps: &[Step], scale: Scale) -> Self {
        let mut by_check = BTreeMap::<u32, Check>::new();
        for (question, row) in questions.iter().enumerate() {
            for cell in &row.cells {
                let Some(mean) = cell.mean else { continue };
                let step = steps[cell.check as usize];
                let check = by_check.entry(cell.check).or_insert_with(|| Check::without_answers(step, 0.0));
                check.answers += cell.scored as usize;
                check.scores.push(QuestionScore { question, mean, mean_variance: cell.mean_variance() });
            }
        }
        let mut list: Vec<Check> = by_check.into_values().collect();
        let mut sizes: Vec<usize> = list.iter().map(Check::questions).collect();
        sizes.sort_unstable();
        let median_size = sizes.get(sizes.len() / 2).copied().unwrap_or(0);
        for check in &mut list {
            check.is_partial = 2 * check.questions() < median_size;
        }
        fit_levels(&mut list, questions.len(), scale);
        Self::new(Basis::Rollouts, list, scale)
    }

    fn new(basis: Basis, list: Vec<Check>, scale: Scale) -> Self {
        let points: Vec<Point> = list.iter().map(|check| Point { step: check.step, value: check.level }).collect();
        let count = points.len().saturating_sub(2);
        let assumed = ASSUMED_DEGREES_OF_FREEDOM as f64 * (ASSUMED_NOISE * scale.unit()).powi(2);
        let variance = (local_variances(&points).sum::<f64>() + assumed) / (count + ASSUMED_DEGREES_OF_FREEDOM) as f64;
        Self {
            basis: if list.is_empty() { Basis::None } else { basis },
            list,
            curve_noise: variance.sqrt(),
            // Neighbouring estimates share points, so each is worth about half.
            curve_degrees_of_freedom: count / 2 + ASSUMED_DEGREES_OF_FREEDOM,
        }
    }

    /// Paired where the checks share questions; else between two samples; else against the curve's scatter.
    pub fn change(&self, from: &Check, to: &Check) -> Option<Change> {
        let steps = [from.step, to.step];
        let mut before = Moments::default();
        let mut differences = Moments::default();
        let mut answer_variance = 0.0;
        for (earlier, later) in shared_questions(&from.scores, &to.scores) {
            before.add(earlier.mean);
            differences.add(difference(earlier.mean, later.mean));
            answer_variance += earlier.mean_variance + later.mean_variance;
        }
        let pairs = differences.count;
        let fewer_questions = from.questions().min(to.questions());
        if pairs >= 2 && pairs as f64 >= MIN_SHARED_QUESTIONS * fewer_questions as f64 {
            let estimate = Estimate::paired(differences, answer_variance.sqrt() / pairs as f64)?;
            return Some(Change { steps, means: [before.mean, before.mean + estimate.value], estimate, pairs });
        }

        let unpaired = |means: [f64; 2], variance: f64, degrees_of_freedom: usize| {
            let estimate = Estimate::new(difference(means[0], means[1]), variance.sqrt(), degrees_of_freedom)?;
            Some(Change { steps, means, estimate, pairs: 0 })
        };
        let earlier = from.moments();
        let later = to.moments();
        if let (Some(earlier_variance), Some(later_variance)) = (earlier.variance(), later.variance()) {
            let variance = earlier_variance / earlier.count as f64 + later_variance / later.count as f64;
            return unpaired([earlier.mean, later.mean], variance, fewer_questions - 1);
        }

        let is_logged = earlier.count == 0;
        let answers_show_noise = pairs > 0 && from.answers.min(to.answers) != 1;
        if !is_logged && !answers_show_noise && self.list.len() < MIN_CHECKS_FOR_SCATTER {
            return None;
        }
        let variance = answer_variance.max(2.0 * self.curve_noise.powi(2));
        unpaired([from.level, to.level], variance, self.curve_degrees_of_freedom)
    }

    /// The standard deviation of one check's level: the median over neighbouring checks.
    pub fn noise(&self, checks: &[&Check]) -> f64 {
        let changes = checks.array_windows().filter_map(|[from, to]| self.change(from, to));
        let mut errors: Vec<f64> = changes.map(|change| change.estimate.standard_error).collect();
        errors.sort_by(f64::total_cmp);
        match errors.get(errors.len().saturating_sub(1) / 2) {
            // A change holds the variance of two checks.
            Some(median) => median / 2_f64.sqrt(),
            None => self.curve_noise,
        }
    }

    /// The rise of a line through `checks`, from the first to the last.
    pub fn rise(&self, checks: &[&Check]) -> Option<Estimate> {
        let line = Line::through(checks.iter().map(|check| (check.step.into(), check.level)))?;
        let length = f64::from(checks.last()?.step - checks.first()?.step);
        let degrees_of_freedom = self.change(checks.first()?, checks.last()?)?.estimate.degrees_of_freedom;
        Estimate::new(
            line.slope * length,
            self.noise(checks) / line.x_sum_of_squares.sqrt() * length,
            degrees_of_freedom,
        )
    }
}

/// Fits score = check's level + question's offset by alternating least squares, so that a check does not gain by
/// lacking hard questions.
/// Where every check holds every question, the first round gives the plain means and the second stops.
fn fit_levels(checks: &mut [Check], questions: usize, scale: Scale) {
    const MAX_ROUNDS: usize = 30;
    let mut offsets = vec![Moments::default(); questions];
    for _ in 0..MAX_ROUNDS {
        let mut largest_move = 0.0_f64;
        for check in checks.iter_mut() {
            let corrected = check.scores.iter().map(|score| score.mean - offsets[score.question].mean);
            let level = mean(corrected).unwrap_or(0.0);
            largest_move = largest_move.max((level - check.level).abs());
            check.level = level;
        }
        if scale.share(largest_move) == 0.0 {
            break;
        }

        offsets.fill(Moments::default());
        for check in checks.iter() {
            for score in &check.scores {
                offsets[score.question].add(score.mean - check.level);
            }
        }
        let centre = mean(offsets.iter().filter(|offset| offset.count > 0).map(|offset| offset.mean)).unwrap_or(0.0);
        for offset in &mut offsets {
            offset.mean -= centre;
        }
    }
}

/// The two scores of each question that both lists hold. Both must be in question order.
fn shared_questions<'a>(
    mut a: &'a [QuestionScore],
    mut b: &'a [QuestionScore],
) -> impl Iterator<Item = (&'a QuestionScore, &'a QuestionScore)> {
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
