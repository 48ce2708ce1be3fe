//! What a reader should know before leaning on a verdict.

use super::findings::quoted;
use super::{listed, metric_name};
use crate::analysis::Analysis;
use crate::analysis::checks::{Basis, MIN_LOGGED_ANSWERS, Reason};
use crate::analysis::metric::{Metric, Source};
use crate::analysis::verdict::{Outcome, Verdict};
use crate::base::figures::{count, counted, score};
use crate::run::{Details, Notices, Run};

/// Under this, an interval leans on scores being near normal, which they seldom are.
const FEW_QUESTIONS: usize = 30;
/// Under this, a logged curve shows little of its own noise.
const FEW_LOGGED_CHECKS: usize = 10;
/// From this many on, the luck in the best check is worth a mention.
const MANY_CHECKS: usize = 5;
const MAX_LISTED_SETS: usize = 3;

/// What of a run is known to be missing. `subject` names the run within a sentence.
pub fn losses(notices: &Notices, subject: &str) -> Option<String> {
    let records = format!("{} could not be read", counted(notices.skipped, "record"));
    let verb = if notices.damaged_files == 1 { "is" } else { "are" };
    let files = format!("{} {verb} cut off or unreadable", counted(notices.damaged_files, "file"));
    let lost = match (notices.skipped, notices.damaged_files) {
        (0, 0) => return None,
        (_, 0) => records,
        (0, _) => files,
        _ => format!("{records}, and {files}"),
    };
    Some(format!("Part of {subject} is missing: {lost}. The figures are of the rest."))
}

/// Those that only the whole run has.
pub fn of_run(run: &Run, analysis: &Analysis) -> Vec<String> {
    let mut caveats = Vec::new();
    let answers = analysis.eval.steps(run).map(|check| check.positions.len()).max().unwrap_or(0);
    if let Some(declared) = run.details.number(Details::ANSWERS_PER_CHECK).map(|declared| declared as usize)
        && (1..declared).contains(&answers)
    {
        let [answers, declared] = [answers, declared].map(count);
        caveats.push(format!("The files hold at most {answers} of the {declared} answers that each check declares."));
    }
    let last_step = |verdict: &Verdict| verdict.curve.last().map(|point| point.step);
    if analysis.verdict.basis == Basis::MeanOfSets
        && let Some(end) = last_step(&analysis.verdict)
        && analysis.sets.iter().any(|set| last_step(&set.verdict) > Some(end))
    {
        caveats.push(format!("The mean ends at step {end}, the last that all its sets have."));
    }
    caveats
}

pub fn of(verdict: &Verdict, metric: &Metric) -> Vec<String> {
    let scale = metric.scale;
    let mut caveats: Vec<String> = disagreement(verdict).into_iter().chain(source(verdict)).map(String::from).collect();
    if !verdict.short_sets.is_empty() {
        let sets = listed(verdict.short_sets.iter().map(|name| quoted(name)), MAX_LISTED_SETS);
        caveats
            .push(format!("The mean leaves out {sets}, for which the log lacks this metric at some checks or at all."));
    }
    if metric.source == Source::Curve {
        caveats.push(format!("A higher {} is taken as better.", metric_name(metric)));
    }
    for check in verdict.left_out.iter().filter(|check| check.reason == Reason::Arriving) {
        caveats.push(format!("The check at step {} is left out until its answers are in.", check.step));
    }
    let Some(gain) = verdict.gain else { return caveats };
    if gain.steps[0] != 0 {
        let step = gain.steps[0];
        caveats.push(format!("The baseline is the check at step {step}, so any gain before it is not counted."));
    }
    if verdict.basis != Basis::Rollouts {
        if verdict.curve.len() < FEW_LOGGED_CHECKS {
            let checks = counted(verdict.curve.len(), "check");
            caveats.push(format!(
                "With only {checks}, the curve shows little of its noise. The interval may lean on each check having \
                 had {MIN_LOGGED_ANSWERS} answers or more."
            ));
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
        caveats.extend(few_questions(if gain.pairs > 0 { gain.pairs } else { verdict.questions }));
    }
    if verdict.questions > 0 && verdict.answers == verdict.questions {
        caveats.push("Each cell is one answer, so a single question's score can swing by chance.".into());
    }
    if let Some(best) = verdict.best
        && verdict.curve.len() >= MANY_CHECKS
        && verdict.has_improved()
    {
        caveats.push(format!(
            "The best of {} checks ({} at step {}) is partly luck: expect a little less on new questions.",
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

/// Where the trend and the two ends lead to different outcomes.
fn disagreement(verdict: &Verdict) -> Option<&'static str> {
    let by_ends = Outcome::of(Some(verdict.gain?.estimate));
    let has_questions = verdict.basis == Basis::Rollouts && verdict.questions > 1;
    match (verdict.outcome, by_ends) {
        (Outcome::Gain, Outcome::NoGain) if has_questions => {
            Some("The gain holds on these questions. They are too few or too varied to show that it would on new ones.")
        }
        (Outcome::NoGain, Outcome::Gain | Outcome::Worse) => {
            Some("The last check alone differs from the baseline, but the trend through all of them does not.")
        }
        _ => None,
    }
}

pub fn few_questions(questions: usize) -> Option<String> {
    let only = counted(questions, "question");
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
