//! The validation checks of a run, from answers or from a logged curve, and the change between any two of them.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::curves::Scale;
use super::estimate::{Estimate, Moments, Noise};
use super::grid::Question;
use crate::base::numbers::{difference, mean};
use crate::run::{Point, Step};

/// Checks that draw their questions afresh share a few by chance, and those few say little. So two checks are paired
/// only when they share this much of the smaller one.
const MIN_SHARED_QUESTIONS: f64 = 0.25;
/// Answers seldom go unscored at random, so a check with this share of them unscored could be far off.
const MAX_UNSCORED: f64 = 0.5;
/// So could one whose share is this far above that of the run's usual check.
const MAX_EXTRA_UNSCORED: f64 = 0.2;
/// A live run's last check is judged once it has this percentage of the answers of the check before it. The first
/// to finish are the short ones, so pairing alone would not make it fair.
const MIN_ARRIVED_PERCENT: usize = 90;
/// A logged mean is taken to be of this many answers or more, unless its values could come from fewer.
pub const MIN_LOGGED_ANSWERS: usize = 25;

/// Where a verdict's numbers come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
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
    /// Those that are scored.
    pub answers: usize,
    unscored: usize,
    /// In question order; none for a logged point.
    scores: Vec<QuestionScore>,
}

/// A check that cannot carry a verdict.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct LeftOut {
    pub step: Step,
    /// Over the questions that it has a score for.
    pub mean: Option<f64>,
    pub reason: Reason,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Reason {
    /// Its answers are still coming.
    Arriving,
    Unscored {
        unscored: usize,
        answers: usize,
    },
    /// It holds under half as many questions as checks usually do.
    Partial {
        questions: usize,
        usual: usize,
    },
}

impl Check {
    fn without_answers(step: Step, level: f64) -> Self {
        Self { step, level, answers: 0, unscored: 0, scores: Vec::new() }
    }

    pub fn point(&self) -> Point {
        Point { step: self.step, value: self.level }
    }

    fn unscored_share(&self) -> f64 {
        self.unscored as f64 / (self.answers + self.unscored) as f64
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
    /// Those that can be judged, in step order.
    pub list: Vec<Check>,
    pub left_out: Vec<LeftOut>,
    /// The validation sets that are not in a mean of sets, since they were not logged throughout.
    pub short_sets: Vec<String>,
    scale: Scale,
}

impl Checks {
    pub fn logged(basis: Basis, points: &[Point], scale: Scale) -> Self {
        let list = points.iter().map(|point| Check::without_answers(point.step, point.value)).collect();
        Self {
            basis: if points.is_empty() { Basis::None } else { basis },
            list,
            left_out: Vec::new(),
            short_sets: Vec::new(),
            scale,
        }
    }

    pub fn of_questions(questions: &[&Question], steps: &[Step], scale: Scale, is_live: bool) -> Self {
        let mut by_check = BTreeMap::<u32, Check>::new();
        for (question, row) in questions.iter().enumerate() {
            for cell in &row.cells {
                let step = steps[cell.check as usize];
                let check = by_check.entry(cell.check).or_insert_with(|| Check::without_answers(step, 0.0));
                check.unscored += (cell.answers - cell.scored) as usize;
                let Some(mean) = cell.mean else { continue };
                check.answers += cell.scored as usize;
                check.scores.push(QuestionScore { question, mean, mean_variance: cell.mean_variance() });
            }
        }
        let all: Vec<Check> = by_check.into_values().collect();
        if all.iter().all(|check| check.answers == 0) {
            return Self::logged(Basis::None, &[], scale);
        }
        let reasons = reasons_to_leave_out(&all, is_live);
        let mut checks =
            Self { basis: Basis::Rollouts, list: Vec::new(), left_out: Vec::new(), short_sets: Vec::new(), scale };
        for (check, reason) in all.into_iter().zip(reasons) {
            match reason {
                None => checks.list.push(check),
                Some(reason) => {
                    let mean = mean(check.scores.iter().map(|score| score.mean));
                    checks.left_out.push(LeftOut { step: check.step, mean, reason });
                }
            }
        }
        fit_levels(&mut checks.list, questions.len(), scale);
        checks
    }

    /// Takes over the checks that `answered` found largely unscored: a logged mean of them is no sounder.
    pub fn without_unscored(mut self, answered: &Self) -> Self {
        for &left_out in &answered.left_out {
            if matches!(left_out.reason, Reason::Unscored { .. })
                && left_out.mean.is_some()
                && let Ok(at) = self.list.binary_search_by_key(&left_out.step, |check| check.step)
            {
                self.left_out.push(LeftOut { mean: Some(self.list.remove(at).level), ..left_out });
            }
        }
        self
    }

    /// Paired where the checks share questions, and else between two samples. `None` where the answers cannot show
    /// their own noise.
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

        if pairs == 0 || from.answers.min(to.answers) < 2 {
            return None;
        }
        let variance = answer_variance.max(2.0 * self.rounding_variance());
        unpaired([from.level, to.level], variance, from.answers + to.answers - 2)
    }

    /// The noise of one check's level, from how the answers to each question vary between neighbouring checks.
    pub fn answer_noise(&self, checks: &[Check]) -> Option<Noise> {
        let changes = checks.array_windows().filter_map(|[from, to]| self.change(from, to));
        let estimates: Vec<Estimate> = changes.map(|change| change.estimate).collect();
        // A change holds the variance of two checks.
        let variance = mean(estimates.iter().map(|estimate| estimate.standard_error.powi(2) / 2.0))?;
        let each = estimates.iter().map(|estimate| estimate.degrees_of_freedom).min()?;
        // Neighbouring changes share a check, so each after the first is worth two thirds.
        Some(Noise { variance, degrees_of_freedom: each * (2 * estimates.len() + 1) / 3 })
    }

    /// The most noise that a logged mean can have: that of answers which are at either end of the scale, half the time
    /// each. `None` for checks that have their answers.
    pub fn max_logged_variance(&self) -> Option<f64> {
        /// Of a count of right answers. Logs round their means.
        const TOLERANCE: f64 = 0.01;

        if self.basis == Basis::Rollouts {
            return None;
        }
        let span = self.scale.top - self.scale.bottom;
        let could_be_mean_of = |answers: &usize| {
            let mut counts = self.list.iter().map(|check| (check.level - self.scale.bottom) / span * *answers as f64);
            counts.all(|count| (count - count.round()).abs() < TOLERANCE)
        };
        let answers = (1..MIN_LOGGED_ANSWERS).find(could_be_mean_of).unwrap_or(MIN_LOGGED_ANSWERS);
        Some(span * span / 4.0 / answers as f64)
    }

    /// The least noise that a level can have. A mean of few answers moves in steps, and may stand still by chance.
    pub fn rounding_variance(&self) -> f64 {
        let mut levels: Vec<f64> = self.list.iter().map(|check| check.level).collect();
        levels.sort_by(f64::total_cmp);
        let gaps = levels.array_windows().map(|[lower, higher]| higher - lower);
        let smallest_gap = gaps.filter(|&gap| self.scale.share(gap) > 0.0).reduce(f64::min).unwrap_or(0.0);
        let answers = self.list.iter().map(|check| check.answers).max().filter(|&answers| answers > 0);
        let one_answer = self.scale.unit() / answers.unwrap_or(MIN_LOGGED_ANSWERS) as f64;
        (smallest_gap.min(one_answer) / 2.0).powi(2)
    }
}

/// One for each of `checks`, of which there is at least one.
fn reasons_to_leave_out(checks: &[Check], is_live: bool) -> Vec<Option<Reason>> {
    let mut sizes: Vec<usize> = checks.iter().map(Check::questions).collect();
    sizes.sort_unstable();
    let usual = sizes[sizes.len() / 2];
    let mut unscored_shares: Vec<f64> = checks.iter().map(Check::unscored_share).collect();
    unscored_shares.sort_by(f64::total_cmp);
    let max_unscored = MAX_UNSCORED.min(unscored_shares[(checks.len() - 1) / 2] + MAX_EXTRA_UNSCORED);

    let reason = |check: &Check| {
        if check.unscored_share() > max_unscored {
            Some(Reason::Unscored { unscored: check.unscored, answers: check.unscored + check.answers })
        } else if 2 * check.questions() < usual {
            Some(Reason::Partial { questions: check.questions(), usual })
        } else {
            None
        }
    };
    let mut reasons: Vec<Option<Reason>> = checks.iter().map(reason).collect();
    if let [.., before, last] = checks
        && is_live
        && 100 * last.answers < MIN_ARRIVED_PERCENT * before.answers
    {
        reasons[checks.len() - 1] = Some(Reason::Arriving);
    }
    reasons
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
