//! Where a sweep's settings were asked different questions, their checks on just those that they share.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::grouping::Grouping;
use super::{Member, most_common};
use crate::analysis::checks::Basis;
use crate::analysis::compare::{Side, matched_prompts};
use crate::run::Point;

pub struct SharedQuestions {
    pub count: usize,
    /// Some runs that have them were asked others besides.
    pub leaves_some_out: bool,
    /// One for each member. `None` where it was not asked them all.
    pub curves: Vec<Option<Vec<Point>>>,
}

/// A run's own prompt for each question of a reference run.
type Partners = BTreeMap<u32, u32>;

impl SharedQuestions {
    /// `None` where the runs' own scores can stand: they were all asked the same, or some hold no answers to tell by, or
    /// each seed draws its own questions, which makes the draw a part of its luck.
    pub fn of(members: &[Member], compared: &[usize], grouping: &Grouping) -> Option<Self> {
        let sides: Vec<Option<Side>> = members.iter().map(answered).collect();
        let compared_sides: Vec<Side> = compared.iter().map(|&run| sides[run]).collect::<Option<_>>()?;
        let reference = usual_side(&compared_sides)?;
        let mut shared: BTreeSet<u32> = partners(reference, reference).into_keys().collect();
        if !is_most(shared.len(), reference) || draws_by_seed(&sides, grouping) {
            return None;
        }

        let all_partners: Vec<Partners> =
            sides.iter().map(|side| side.map(|side| partners(reference, side)).unwrap_or_default()).collect();
        let mut most_alike_first = compared.to_vec();
        most_alike_first.sort_by_key(|&run| Reverse(all_partners[run].len()));
        let usual_count = shared.len();
        if compared.iter().zip(&compared_sides).all(|(&run, &side)| {
            all_partners[run].len() == usual_count && question_count(side) == question_count(reference)
        }) {
            return None;
        }
        for run in most_alike_first {
            let kept: BTreeSet<u32> =
                shared.iter().copied().filter(|prompt| all_partners[run].contains_key(prompt)).collect();
            if is_most(kept.len(), reference) {
                shared = kept;
            }
        }

        let curves: Vec<Option<Vec<Point>>> =
            sides.iter().zip(&all_partners).map(|(side, partners)| checks_on((*side)?, partners, &shared)).collect();
        let has_others = |(&run, &side): (&usize, &Side)| curves[run].is_some() && question_count(side) > shared.len();
        let leaves_some_out = compared.iter().zip(&compared_sides).any(has_others);
        Some(Self { count: shared.len(), leaves_some_out, curves })
    }
}

fn answered<'a>(member: &Member<'a>) -> Option<Side<'a>> {
    let analysis = member.judged.filter(|judged| judged.verdict.basis == Basis::Rollouts)?;
    Some(Side { run: member.run, analysis, step: None })
}

fn question_count(side: Side) -> usize {
    side.analysis.grid.questions.len()
}

/// Whether so many are at least half of a run's questions.
fn is_most(questions: usize, side: Side) -> bool {
    2 * questions >= question_count(side)
}

fn partners(reference: Side, side: Side) -> Partners {
    matched_prompts(reference, side).into_iter().map(|[ours, theirs]| (ours, theirs)).collect()
}

/// A run with the questions that the most runs have.
fn usual_side<'a>(sides: &[Side<'a>]) -> Option<Side<'a>> {
    let fingerprint = |side: &Side| {
        let prompts = side.analysis.grid.questions.iter().map(|question| &side.run.prompts[question.prompt]);
        (question_count(*side), prompts.filter_map(|prompt| prompt.question_hash).fold(0, u64::wrapping_add))
    };
    let usual = most_common(sides.iter().map(fingerprint))?;
    sides.iter().copied().find(|side| fingerprint(side) == usual)
}

/// In most settings that have several runs, those share few of their questions.
fn draws_by_seed(sides: &[Option<Side>], grouping: &Grouping) -> bool {
    let differs_within = grouping.settings.iter().filter_map(|setting| {
        let mut own = setting.runs.iter().filter_map(|&run| sides[run]);
        let (first, second) = own.next().zip(own.next())?;
        Some(!is_most(partners(first, second).len(), first))
    });
    most_common(differs_within).unwrap_or(false)
}

fn checks_on(side: Side, partners: &Partners, shared: &BTreeSet<u32>) -> Option<Vec<Point>> {
    let grid = &side.analysis.grid;
    let questions: Vec<_> = shared.iter().map(|prompt| grid.question(*partners.get(prompt)?)).collect::<Option<_>>()?;
    let means = grid.means_of(questions.into_iter());
    let check =
        |&Point { step, .. }: &Point| Some(Point { step, value: means[grid.steps.binary_search(&step).ok()?]? });
    Some(side.analysis.verdict.curve.iter().filter_map(check).collect())
}
