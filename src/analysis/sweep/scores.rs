//! One score for each run of a sweep: the same metric and sets, at one point that the runs share.

use std::collections::BTreeSet;

use super::axis::Ruler;
use super::grouping::Grouping;
use super::progress::Progress;
use super::shared_questions::SharedQuestions;
use super::{Choices, Member, TRAINING_REWARD, most_common, shared_point};
use crate::analysis::checks::Basis;
use crate::analysis::estimate::{Estimate, Moments};
use crate::analysis::{Analysis, curves, shared_sets};
use crate::run::{Point, Step};

/// A score is read off the line between two checks only if they are this close, as a share of the point's position.
const MAX_GAP: f64 = 1.0 / 3.0;
/// Fewer logged checks say too little of their own noise.
const MIN_CHECKS_FOR_INTERVAL: usize = 5;
/// One training batch says little, so a score is the mean of this many steps.
pub const TRAINING_WINDOW: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Score {
    pub value: f64,
    /// Of the nearest check that it is from.
    pub step: Step,
    pub source: Source,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Check,
    BetweenChecks,
    /// The last check of a run that collapsed, and was stopped.
    LastAfterCollapse,
}

/// Why a run has no score.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unscored {
    NoChecks,
    /// It did not log the tokens or the hours that the runs are lined up by.
    NoRuler,
    OtherSets,
    OtherQuestions,
    StoppedBefore,
    NoCheckNear,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Check {
    pub step: Step,
    /// On the sweep's axis.
    pub position: f64,
    pub value: f64,
}

#[derive(Debug, Clone)]
pub struct RunScore {
    /// On the shared sets. Empty for a run that lacks them.
    pub checks: Vec<Check>,
    pub score: Result<Score, Unscored>,
    /// It leaves out the luck of the seed.
    pub interval: Option<Estimate>,
}

#[derive(Debug, Clone)]
pub struct Scores {
    /// Where on the axis the runs are compared. `None` when no run has a check.
    pub at: Option<f64>,
    /// The latest that they share, which is the default for `at`.
    pub shared_point: Option<f64>,
    /// Other points at which they could be, in order.
    pub candidates: Vec<f64>,
    /// The named sets that the scores are of.
    pub sets: Vec<String>,
    /// Some runs have other sets besides.
    pub leaves_sets_out: bool,
    /// How many questions the scores are of, where some runs have others besides.
    pub only_questions: Option<usize>,
    pub runs: Vec<RunScore>,
}

impl Scores {
    pub(super) fn of(members: &[Member], progress: &[Progress], grouping: &Grouping, choices: &Choices) -> Self {
        let is_training = choices.metric == TRAINING_REWARD;
        let rulers: Vec<Option<Ruler>> = members.iter().map(|member| Ruler::of(member, choices.axis)).collect();
        let curve_of = |member: &Member| match member.judged {
            _ if is_training => training_levels(member.analysis),
            Some(judged) => judged.verdict.curve.clone(),
            None => Vec::new(),
        };
        let curves: Vec<Vec<Point>> = members.iter().map(curve_of).collect();
        let placed = |run: usize, curve: &[Point]| rulers[run].as_ref().map_or(Vec::new(), |ruler| place(curve, ruler));
        let overall: Vec<Vec<Check>> = curves.iter().enumerate().map(|(run, curve)| placed(run, curve)).collect();
        let candidates = shared_point::candidates(&overall);
        let shared_point = shared_point::of(&candidates, &overall, progress, grouping);
        let at = choices.at.or(shared_point);
        let score_in = |run: usize, checks: &[Check]| score_at(checks, at.ok_or(Unscored::NoChecks)?, progress[run]);
        let reaching: Vec<usize> = (0..members.len()).filter(|&run| score_in(run, &overall[run]).is_ok()).collect();

        let own_sets = if is_training { vec![BTreeSet::new(); members.len()] } else { own_sets(members) };
        let reaching_sets: Vec<&BTreeSet<String>> = reaching.iter().map(|&run| &own_sets[run]).collect();
        let sets = sets_in_common(&reaching_sets);
        let questions = if is_training { None } else { SharedQuestions::of(members, &reaching, grouping) };
        let leaves_sets_out =
            questions.is_none() && reaching_sets.iter().any(|own| own.is_superset(&sets) && own.len() > sets.len());
        let only_questions = questions.as_ref().filter(|shared| shared.leaves_some_out).map(|shared| shared.count);

        let mut runs = Vec::new();
        for (run, overall) in overall.into_iter().enumerate() {
            let has_other_sets = own_sets[run].len() > sets.len() && !sets.is_empty();
            let checks = match (&questions, members[run].judged) {
                _ if curves[run].is_empty() => Err(Unscored::NoChecks),
                _ if rulers[run].is_none() => Err(Unscored::NoRuler),
                (Some(shared), _) => {
                    shared.curves[run].as_ref().map(|curve| placed(run, curve)).ok_or(Unscored::OtherQuestions)
                }
                _ if !own_sets[run].is_superset(&sets) => Err(Unscored::OtherSets),
                (_, Some(judged)) if leaves_sets_out || has_other_sets => {
                    Ok(placed(run, &shared_sets::checks_on(judged, &sets)))
                }
                _ => Ok(overall),
            };
            let score = checks.as_ref().map_err(|&reason| reason).and_then(|checks| score_in(run, checks));
            let is_whole = !is_training && !has_other_sets && only_questions.is_none();
            let judged_as_scored = members[run].judged.filter(|_| is_whole);
            let interval = judged_as_scored.zip(score.ok()).and_then(|(judged, score)| check_interval(judged, score));
            runs.push(RunScore { checks: checks.unwrap_or_default(), score, interval });
        }
        let sets = sets.into_iter().filter(|name| !name.is_empty()).collect();
        Self { at, shared_point, candidates, sets, leaves_sets_out, only_questions, runs }
    }

    /// Most of the runs that have a score were checked over twice as late.
    pub fn is_early(&self) -> bool {
        let scored = self.runs.iter().filter(|run| run.score.is_ok());
        let goes_on = scored.filter_map(|run| Some(run.checks.last()?.position > 2.0 * self.at?));
        most_common(goes_on).unwrap_or(false)
    }

    /// Why the most runs have no score.
    pub fn usual_lack(&self) -> Option<Unscored> {
        let lacks = self.runs.iter().filter_map(|run| run.score.err());
        most_common(lacks.clone().filter(|&lack| lack != Unscored::NoChecks)).or_else(|| most_common(lacks))
    }
}

/// Where the runs name only one set between them, a lone set that has no name is taken for it.
fn own_sets(members: &[Member]) -> Vec<BTreeSet<String>> {
    let sets_of = |member: &Member| member.judged.map(|judged| shared_sets::sets_of(member.run, judged));
    let mut all: Vec<BTreeSet<String>> = members.iter().map(|member| sets_of(member).unwrap_or_default()).collect();
    let named: BTreeSet<String> = all.iter().flatten().filter(|name| !name.is_empty()).cloned().collect();
    if named.len() == 1 {
        all.fill(named);
    }
    all
}

/// The sets that most runs have, less those that another run lacks. A run that has none of them is passed over.
fn sets_in_common(all: &[&BTreeSet<String>]) -> BTreeSet<String> {
    let mut shared = most_common(all.iter().copied()).cloned().unwrap_or_default();
    for sets in all.iter().collect::<BTreeSet<_>>() {
        if !shared.is_disjoint(sets) {
            shared.retain(|name| sets.contains(name));
        }
    }
    shared
}

/// What the noise of a check allows for a run's score: from its questions, or else from the scatter of its curve.
fn check_interval(judged: &Analysis, score: Score) -> Option<Estimate> {
    let verdict = &judged.verdict;
    if verdict.basis == Basis::Rollouts {
        let check = judged.grid.steps.binary_search(&score.step).ok()?;
        let means: Moments = judged.grid.questions.iter().filter_map(|question| question.cell(check)?.mean).collect();
        let error = (means.variance().filter(|&variance| variance > 0.0)? / means.count as f64).sqrt();
        return Estimate::new(score.value, error, means.count - 1);
    }
    // A logged gain holds the noise of two checks.
    let gain = verdict.gain.filter(|_| verdict.curve.len() >= MIN_CHECKS_FOR_INTERVAL)?.estimate;
    Estimate::new(score.value, gain.standard_error / std::f64::consts::SQRT_2, gain.degrees_of_freedom)
}

/// At each step, the mean reward of the last few.
fn training_levels(analysis: &Analysis) -> Vec<Point> {
    let rewards = curves::points(&analysis.curves.train, |stats| stats.mean_reward);
    let level = |last: usize| {
        let window = &rewards[(last + 1).saturating_sub(TRAINING_WINDOW)..=last];
        Some(Point { step: rewards[last].step, value: crate::analysis::trend::level(window)? })
    };
    (0..rewards.len()).filter_map(level).collect()
}

pub fn place(curve: &[Point], ruler: &Ruler) -> Vec<Check> {
    let check = |&Point { step, value }: &Point| Some(Check { step, position: ruler.position(step)?, value });
    curve.iter().filter_map(check).collect()
}

fn score_at(checks: &[Check], at: f64, progress: Progress) -> Result<Score, Unscored> {
    let last = checks.last().ok_or(Unscored::NoChecks)?;
    if last.position >= at {
        value_at(checks, at).ok_or(Unscored::NoCheckNear)
    } else if progress.had_collapsed_by(last.step) {
        Ok(Score { value: last.value, step: last.step, source: Source::LastAfterCollapse })
    } else {
        Err(Unscored::StoppedBefore)
    }
}

/// From a check at that very point, or from two close ones around it.
pub fn value_at(checks: &[Check], at: f64) -> Option<Score> {
    let after = checks.partition_point(|check| check.position < at);
    let to = checks.get(after)?;
    if to.position == at {
        return Some(Score { value: to.value, step: to.step, source: Source::Check });
    }
    let from = checks.get(after.checked_sub(1)?)?;
    let gap = to.position - from.position;
    let share = (at - from.position) / gap;
    (gap <= MAX_GAP * at).then_some(Score {
        value: from.value + share * (to.value - from.value),
        step: if share < 0.5 { from.step } else { to.step },
        source: Source::BetweenChecks,
    })
}
