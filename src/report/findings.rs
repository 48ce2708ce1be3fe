//! Findings in words, each with the way to the rollouts that show it.

use serde::{Deserialize, Serialize};

use super::verdict::step_to_keep;
use super::{Tone, from_to, interval, signed, split_name, unit_name};
use crate::analysis::Analysis;
use crate::analysis::checks::Change;
use crate::analysis::curves::LengthUnit;
use crate::analysis::findings::{Evidence, Finding, Kind};
use crate::analysis::trend::Trend;
use crate::base::figures::{count, measure, percent, score};
use crate::run::{Run, Split, Step};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FindingView {
    pub kind: Kind,
    pub title: String,
    pub tone: Tone,
    pub evidence: String,
    pub cause: String,
    pub action: String,
    /// The first and last step that show it.
    pub steps: [Step; 2],
    /// `None` when the run has no rollouts there.
    pub link: Option<Link>,
}

/// Where to look.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Link {
    /// `steps` are the first and last in the finding's range that have rollouts; the last shows it best.
    Rollouts {
        split: Split,
        steps: [Step; 2],
        sort: Sort,
    },
    CeilingRows,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sort {
    HighestReward,
    LowestReward,
    Longest,
}

pub fn view(finding: &Finding, run: &Run, analysis: &Analysis) -> FindingView {
    let kind = finding.kind();
    let Diagnosis { title, tone, cause } = diagnosis(kind);
    FindingView {
        kind,
        title: title.into(),
        tone,
        evidence: evidence(finding, run, analysis),
        cause: cause.into(),
        action: action(kind, analysis),
        steps: finding.steps,
        link: link(finding, run, analysis),
    }
}

struct Diagnosis {
    title: &'static str,
    tone: Tone,
    cause: &'static str,
}

fn diagnosis(kind: Kind) -> Diagnosis {
    match kind {
        Kind::AlwaysZero => {
            Diagnosis { title: "Always zero", tone: Tone::Bad, cause: "The grader is probably broken." }
        }
        Kind::InstantMax => Diagnosis {
            title: "Top reward at once",
            tone: Tone::Bad,
            cause: "The grader is too easy, or the model found a loophole.",
        },
        Kind::Overfitting => Diagnosis {
            title: "Overfitting",
            tone: Tone::Bad,
            cause: "The model is fitting the training prompts or their grader, not the task.",
        },
        Kind::ValidationDecline => Diagnosis {
            title: "Validation decline",
            tone: Tone::Bad,
            cause: "Training may be unstable, as with too high a learning rate.",
        },
        Kind::TrainOnlyGain => Diagnosis {
            title: "Training-only gain",
            tone: Tone::Bad,
            cause: "The model may be fitting the prompts or gaming the grader.",
        },
        Kind::FlatFromStart => Diagnosis {
            title: "Flat from the start",
            tone: Tone::Warning,
            cause: "The reward may be too sparse, or the task too hard.",
        },
        Kind::EasyPromptsOnly => Diagnosis {
            title: "Easy prompts only",
            tone: Tone::Warning,
            cause: "The model is getting better only at prompts it could already solve.",
        },
        Kind::LengthGrowth => {
            Diagnosis { title: "Growing responses", tone: Tone::Warning, cause: "The reward may favour long answers." }
        }
        Kind::ManyCeilings => Diagnosis {
            title: "Many at the ceiling",
            tone: Tone::Warning,
            cause: "The grader or the questions are too easy, and inflate the mean.",
        },
        Kind::Plateau => Diagnosis {
            title: "Plateau",
            tone: Tone::Good,
            cause: "The model has learned what these prompts and this grader can teach.",
        },
    }
}

fn action(kind: Kind, analysis: &Analysis) -> String {
    let keep = step_to_keep(&analysis.verdict);
    let keep = keep.map_or("the model you started with".into(), |step| format!("the step-{step} checkpoint"));
    let use_or_stop = if analysis.verdict.phase.is_some() { "Stop, and use" } else { "Use" };
    match kind {
        Kind::AlwaysZero => {
            "Check that the grader handles a list of messages, not a string, and read its errors.".into()
        }
        Kind::InstantMax => "Read the top-scoring answers, and tighten the grader if they do not deserve it.".into(),
        Kind::Overfitting => format!("{use_or_stop} {keep}, from before the curves part."),
        Kind::ValidationDecline => format!("Use {keep}, and try a lower learning rate."),
        Kind::TrainOnlyGain => "Read the top-scoring training answers.".into(),
        Kind::FlatFromStart => "Give partial credit, simplify the task, or train on examples first.".into(),
        Kind::EasyPromptsOnly => "Add harder or more varied prompts.".into(),
        Kind::LengthGrowth => "Add a brevity component, or gate rewards on brevity.".into(),
        Kind::ManyCeilings => "Replace them with harder questions, or make the grader stricter.".into(),
        Kind::Plateau => format!("Keep {keep}. Next time run shorter, or add harder prompts."),
    }
}

fn evidence(finding: &Finding, run: &Run, analysis: &Analysis) -> String {
    let [first, last] = finding.steps;
    let split = split_name(finding.split);
    // Ends of a trend are means over a fifth of its steps, so no single point of the chart need equal them.
    let ends = |trend: Trend| format!("from about {} to {}", score(trend.start), score(trend.end));
    let fell = |fall: Change| {
        let [peak, end] = fall.means.map(score);
        format!("Validation fell from {peak} at step {first} to {end} at step {last}")
    };
    match finding.evidence {
        Evidence::AlwaysZero { rewards: 0 } => format!("Mean {split} reward is 0 at every logged step."),
        Evidence::AlwaysZero { rewards } => format!("All {} {split} rewards are 0.", count(rewards)),
        Evidence::InstantMax { mean_since } => format!(
            "Mean {split} reward was at the top by step {first}, and has averaged {} out of {} since.",
            score(mean_since),
            score(analysis.scale.top)
        ),
        Evidence::Overfitting { fall, training } => {
            format!("{}, while training reward rose {}.", fell(fall), ends(training))
        }
        Evidence::ValidationDecline { fall, training: None } => format!("{}.", fell(fall)),
        Evidence::ValidationDecline { fall, training: Some(training) } => {
            format!("{}, with no clear rise in training reward ({}).", fell(fall), ends(training))
        }
        Evidence::TrainOnlyGain { training, validation } => format!(
            "Training reward rose {}, while validation changed by {} ({}).",
            ends(training),
            signed(validation.estimate.value),
            interval(validation.estimate)
        ),
        Evidence::FlatFromStart { reward, solve_rate } => {
            let solved =
                solve_rate.map(|rate| format!(", and solve rate near {}", percent(rate.start.midpoint(rate.end))));
            let level = score(reward.start.midpoint(reward.end));
            format!("From step {first} to {last}, {split} reward stayed near {level}{}.", solved.unwrap_or_default())
        }
        Evidence::EasyPromptsOnly { reward, solve_rate } => format!(
            "Training reward rose {}, while solve rate showed no clear rise ({} to {}).",
            ends(reward),
            percent(solve_rate.start),
            percent(solve_rate.end)
        ),
        Evidence::LengthGrowth { length } => {
            let unit = unit_name(LengthUnit::of(run, analysis.order(finding.split)));
            let [start, end] = [length.start, length.end].map(|length| measure(length.round()));
            format!("Responses in {split} grew from about {start} to {end} {unit}.")
        }
        Evidence::ManyCeilings { ceilings, questions } => format!(
            "{} of {} questions ({}) score the top at every check.",
            count(ceilings),
            count(questions),
            percent(ceilings as f64 / questions as f64)
        ),
        Evidence::Plateau { baseline, plateau_start, last: end } => format!(
            "Validation rose {} by step {first}, then stopped improving: {} at step {last}.",
            from_to([baseline, plateau_start]),
            score(end)
        ),
    }
}

fn link(finding: &Finding, run: &Run, analysis: &Analysis) -> Option<Link> {
    let sort = match finding.kind() {
        Kind::ManyCeilings => return Some(Link::CeilingRows),
        Kind::InstantMax | Kind::TrainOnlyGain => Sort::HighestReward,
        Kind::LengthGrowth => Sort::Longest,
        _ => Sort::LowestReward,
    };
    let steps = analysis.order(finding.split).steps(run).map(|step| step.first().step);
    let mut within = steps.filter(|step| (finding.steps[0]..=finding.steps[1]).contains(step));
    let first = within.next()?;
    Some(Link::Rollouts { split: finding.split, steps: [first, within.last().unwrap_or(first)], sort })
}
