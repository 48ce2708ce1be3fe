//! The signs that training broke down, in words, and the story that several of them tell together.

use serde::{Deserialize, Serialize};

use super::findings::Wording;
use super::{Tone, from_to, unit_name};
use crate::analysis::Analysis;
use crate::analysis::collapse::{Collapse, Recovery};
use crate::analysis::curves::LengthUnit;
use crate::analysis::excursions::Excursion;
use crate::analysis::findings::{Alike, Evidence, Finding, Instability, Kind, story};
use crate::base::figures::{counted, measure, percent, score};
use crate::run::{Run, Signal, Step};

/// Findings that have one cause. The first to begin gives the cause and the action.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Story"))]
pub struct StoryView {
    pub sentence: String,
    /// In the order of their onsets.
    pub kinds: Vec<Kind>,
}

pub fn stories(analysis: &Analysis) -> Vec<StoryView> {
    let last_step = analysis.curves.train.last().map_or(0, |stats| stats.step);
    let view = |kinds: Vec<Kind>| {
        let clauses: Vec<String> = kinds.iter().filter_map(|&kind| analysis.finding(kind)).map(onset).collect();
        StoryView { sentence: format!("{}.", capitalised(&clauses.join("; "))), kinds }
    };
    story::of(&analysis.findings, last_step).into_iter().map(view).collect()
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().map(|first| first.to_uppercase().chain(letters).collect()).unwrap_or_default()
}

/// "entropy began to climb at step 8".
fn onset(finding: &Finding) -> String {
    let step = finding.steps[0];
    match finding.evidence {
        Evidence::TrainingCollapse(_) => format!("reward fell from step {step}"),
        Evidence::EntropyRunaway(_) => format!("entropy began to climb at step {step}"),
        Evidence::NoLearningSignal { .. } => format!("groups scored all alike from step {step}"),
        Evidence::UnstableUpdates { signal, instability } => match instability {
            Instability::NotFinite { .. } => format!("{} stopped being a number at step {step}", subject(signal)),
            Instability::Climb(_) => format!("{} began to climb at step {step}", subject(signal)),
            Instability::Spike(_) => format!("{} spiked at step {step}", subject(signal)),
        },
        Evidence::SamplerMismatch(_) => format!("the sampler and the trainer began to drift apart at step {step}"),
        Evidence::NoUpdates { .. } => format!("the gradient was zero from step {step}"),
        Evidence::LengthCollapse(_) => format!("responses shrank from step {step}"),
        Evidence::Truncation { .. } => format!("the length limit decided the reward from step {step}"),
        _ => format!("validation fell after step {step}"),
    }
}

/// A signal's name as the title of its chart.
pub fn signal_title(signal: Signal) -> &'static str {
    match signal {
        Signal::Entropy => "Entropy",
        Signal::Kl => "KL to the reference",
        Signal::GradNorm => "Gradient norm",
        Signal::ClipFraction => "Clip fraction",
        Signal::LearningRate => "Learning rate",
        Signal::SamplerMismatch => "Sampler mismatch",
        Signal::StepSeconds => "Seconds a step",
    }
}

fn subject(signal: Signal) -> String {
    if signal == Signal::Kl { "KL".into() } else { format!("the {}", signal_title(signal).to_lowercase()) }
}

fn course(Excursion { steps: [first, last], before, reached }: Excursion) -> String {
    format!("from about {} at step {first} to {} at step {last}", measure(before), measure(reached))
}

pub(super) fn training_collapse(collapse: Collapse, analysis: &Analysis) -> Wording {
    let [held, lowest, end] = [collapse.held, collapse.lowest, collapse.end].map(score);
    let since = match collapse.recovery {
        Recovery::None => "It has not come back.".into(),
        Recovery::Partial => format!("It came partly back, to {end}."),
        Recovery::Full => format!("It came back, to {end}."),
    };
    let onset = collapse.onset;
    Wording {
        title: "Training collapse",
        tone: if collapse.recovery == Recovery::Full { Tone::Warning } else { Tone::Bad },
        evidence: format!("Training reward had held {held}, and fell from step {onset} to about {lowest}. {since}"),
        cause: "The updates may be too large, or the prompts or the grader changed there.".into(),
        action: match collapse.recovery {
            Recovery::None => format!("{}, and try a lower learning rate.", go_back(onset, analysis)),
            Recovery::Partial | Recovery::Full => {
                format!("Score a checkpoint from before step {onset} beside the last, and try a lower learning rate.")
            }
        },
    }
}

fn go_back(onset: Step, analysis: &Analysis) -> String {
    match analysis.verdict.step_to_keep().filter(|&step| step < onset) {
        Some(step) => format!("Go back to the step-{step} checkpoint"),
        None => format!("Go back to a checkpoint from before step {onset}"),
    }
}

pub(super) fn entropy_runaway(climb: Excursion) -> Wording {
    Wording {
        title: "Entropy runaway",
        tone: Tone::Bad,
        evidence: format!("Entropy climbed {}.", course(climb)),
        cause: "The updates are making the model less sure at each step, which ends in loops or gibberish.".into(),
        action: "Lower any entropy bonus, the upper clip limit or the learning rate.".into(),
    }
}

pub(super) fn no_learning_signal(share: f64, alike: Alike, fallen_entropy: Option<[f64; 2]>) -> Wording {
    let (how, cause, action) = match alike {
        Alike::AllRight => ("all right", "The model has mastered these prompts.", "Stop, or add harder prompts."),
        Alike::AllWrong => (
            "all wrong",
            "No attempt earns anything, so there is nothing to reinforce.",
            "Read some answers. If they deserve nothing, add easier prompts or partial credit.",
        ),
        Alike::Mixed => (
            "all alike",
            "The attempts at a prompt no longer differ in a way that the grader sees.",
            "Sample at a higher temperature, or train on prompts that the model solves only sometimes.",
        ),
    };
    let entropy = fallen_entropy.map(|ends| format!(" Entropy has fallen {}.", from_to(ends))).unwrap_or_default();
    Wording {
        title: "No learning signal",
        tone: if alike == Alike::AllWrong { Tone::Bad } else { Tone::Warning },
        evidence: format!("Late in training, {} of groups score {how}, and so teach nothing.{entropy}", percent(share)),
        cause: cause.into(),
        action: action.into(),
    }
}

pub(super) fn unstable_updates(signal: Signal, instability: Instability, [first, _]: [Step; 2]) -> Wording {
    let subject = capitalised(&subject(signal));
    let too_large =
        ("Some updates are far larger than the run's usual.", "Lower the learning rate, or clip the gradient harder.");
    let (tone, evidence, (cause, action)) = match instability {
        Instability::NotFinite { count } => (
            if count > 1 { Tone::Bad } else { Tone::Warning },
            format!("{subject} is not a number at {}, from step {first}.", counted(count, "step")),
            (
                "The arithmetic overflowed, or divided by zero.",
                "Go back to before it, lower the learning rate, and check the precision.",
            ),
        ),
        Instability::Climb(climb) => (Tone::Warning, format!("{subject} climbed {}.", course(climb)), too_large),
        Instability::Spike(Excursion { before, reached, .. }) => {
            let [before, reached] = [before, reached].map(measure);
            let evidence = format!("{subject} spiked to {reached} at step {first}; it had never passed {before}.");
            (Tone::Warning, evidence, too_large)
        }
    };
    Wording { title: "Unstable updates", tone, evidence, cause: cause.into(), action: action.into() }
}

pub(super) fn sampler_mismatch(climb: Excursion) -> Wording {
    Wording {
        title: "Sampler mismatch",
        tone: Tone::Warning,
        evidence: format!("The gap between the sampler's and the trainer's probabilities grew {}.", course(climb)),
        cause: "The model is trained on answers that it would not quite have given.".into(),
        action: "Check that the sampler gets each update and uses the same precision, or weight by importance.".into(),
    }
}

pub(super) fn no_updates(steps: usize, [first, _]: [Step; 2]) -> Wording {
    Wording {
        title: "No updates",
        tone: Tone::Bad,
        evidence: format!(
            "From step {first}, the gradient norm is 0 at all {} whose groups differ.",
            counted(steps, "step")
        ),
        cause: "No gradient reaches the weights: they may be frozen, or every token may be masked.".into(),
        action: "Check which weights are trainable, and the loss mask.".into(),
    }
}

pub(super) fn length_collapse(fall: Excursion, run: &Run, analysis: &Analysis) -> Wording {
    let unit = unit_name(LengthUnit::of(run, &analysis.train));
    let [before, reached] = [fall.before, fall.reached].map(|length| measure(length.round()));
    Wording {
        title: "Length collapse",
        tone: if analysis.finding(Kind::TrainingCollapse).is_some() { Tone::Bad } else { Tone::Warning },
        evidence: format!("Responses shrank from about {before} to {reached} {unit}, around step {}.", fall.steps[0]),
        cause: "The reward may pay more for stopping early than for trying.".into(),
        action: "Read the latest answers, and weaken any length penalty if they have given up.".into(),
    }
}

pub(super) fn truncation(share: f64, by_ending: Option<[f64; 2]>) -> Wording {
    let rewards = match by_ending.map(|means| means.map(score)) {
        Some([cut_off, whole]) => format!("They score {cut_off}, against {whole} for the others."),
        None => "The reward is low with them.".into(),
    };
    Wording {
        title: "Cut off",
        tone: Tone::Bad,
        evidence: format!("Late in training, {} of responses hit the length limit. {rewards}", percent(share)),
        cause: "The length limit decides the reward, more than the answers do.".into(),
        action: "Raise the limit, or leave cut-off answers out of the loss.".into(),
    }
}
