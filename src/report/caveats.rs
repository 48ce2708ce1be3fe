//! What a reader should know before leaning on a verdict.

use super::{listed, signed};
use crate::analysis::checks::{ASSUMED_NOISE, Basis};
use crate::analysis::curves::Scale;
use crate::analysis::estimate::Estimate;
use crate::analysis::verdict::Verdict;
use crate::base::figures::{counted, score};

/// Under this, an interval leans on scores being near normal, which they seldom are.
const FEW_QUESTIONS: usize = 30;
/// Under this, the assumed noise is a large part of a logged curve's estimated noise.
const FEW_LOGGED_CHECKS: usize = 8;
/// From this many on, the luck in the best check is worth a mention.
const MANY_CHECKS: usize = 5;
const MAX_LISTED_STEPS: usize = 5;

pub fn of(verdict: &Verdict, scale: Scale) -> Vec<String> {
    let mut caveats: Vec<String> = source(verdict).map(String::from).into_iter().collect();
    if !verdict.partial_steps.is_empty() {
        let steps = listed(verdict.partial_steps.iter().map(u32::to_string), MAX_LISTED_STEPS);
        caveats.push(format!("Incomplete checks cannot be the best step or show a decline: {steps}."));
    }
    let Some(gain) = verdict.gain else { return caveats };
    if gain.steps[0] != 0 {
        let step = gain.steps[0];
        caveats.push(format!("The baseline is the check at step {step}, so any gain before it is not counted."));
    }
    if verdict.basis != Basis::Rollouts {
        if verdict.curve.len() < FEW_LOGGED_CHECKS {
            let checks = counted(verdict.curve.len(), "check");
            let noise = score(ASSUMED_NOISE * scale.unit());
            caveats.push(format!("With only {checks}, the interval leans on an assumed noise of {noise} a check."));
        }
    } else if gain.pairs == 0 && verdict.questions > 1 {
        caveats.push("The first and last checks share too few questions to pair, so the gain is unpaired.".into());
    } else if gain.pairs > 0 && gain.pairs < verdict.questions {
        let pairs = counted(gain.pairs, "question");
        caveats.push(format!("The gain is over the {pairs} that the first and last checks both hold."));
    } else if verdict.has_uneven_checks {
        caveats.push("Some checks lack some questions; their means are corrected for that before ranking.".into());
    }
    if verdict.basis == Basis::Rollouts {
        caveats.extend(few_questions(if gain.pairs > 0 { gain.pairs } else { verdict.questions }, gain.estimate));
    }
    if verdict.has_single_answers {
        caveats.push("Each cell is one answer, so a single question's score can swing by chance.".into());
    }
    if let Some(best) = verdict.best
        && verdict.curve.len() >= MANY_CHECKS
        && verdict.has_improved()
    {
        caveats.push(format!(
            "The best of {} checks ({} at step {}) flatters itself: expect a little less on new questions.",
            verdict.curve.len(),
            score(best.value),
            best.step
        ));
    }
    if let Some(checkpoint) = verdict.checkpoint.as_ref().filter(|checkpoint| !checkpoint.is_checked) {
        caveats.push(format!(
            "No check measured the step-{} checkpoint; it is judged by its neighbours.",
            checkpoint.step
        ));
    }
    if scale.is_inferred {
        caveats.push(format!("The top of the scale is inferred: {}, the highest reward seen.", score(scale.top)));
    }
    caveats
}

pub fn few_questions(questions: usize, estimate: Estimate) -> Option<String> {
    let only = counted(questions, "question");
    let strict = estimate.with_student_interval();
    if estimate.excludes_zero() && !strict.excludes_zero() {
        let [low, high] = [strict.low, strict.high].map(signed);
        return Some(format!(
            "Thin evidence: only {only}. A stricter small-sample interval ({low} to {high}) includes no change."
        ));
    }
    if questions >= FEW_QUESTIONS {
        return None;
    }
    Some(format!("Thin evidence: only {only}. {FEW_QUESTIONS} or more would be firmer."))
}

fn source(verdict: &Verdict) -> Option<&'static str> {
    match verdict.basis {
        Basis::None | Basis::Rollouts => None,
        Basis::Logged => Some("From the logged curve alone: the interval reflects its scatter, not paired questions."),
        Basis::LoggedBesideSample => Some(
            "From the logged curve, which the validation rollouts do not fully cover or match: \
             the interval reflects its scatter, not paired questions.",
        ),
        Basis::MeanOfSets => Some(
            "From logged curves alone: the overall curve is the plain mean of the validation sets, \
             whatever their sizes.",
        ),
    }
}
