//! Findings in words, each with the way to the rollouts that show it.

use serde::{Deserialize, Serialize};

use super::{Tone, breakdown, from_to, interval, listed, metric_name, signed, split_name, unit_name};
use crate::analysis::Analysis;
use crate::analysis::checks::{Change, LeftOut, Reason};
use crate::analysis::curves::{self, LengthUnit};
use crate::analysis::estimate::Estimate;
use crate::analysis::findings::{Evidence, Finding, Kind, SetFall};
use crate::analysis::gain_parts::Purpose;
use crate::analysis::trend::Trend;
use crate::base::figures::{count, measure, percent, score};
use crate::base::numbers::mean;
use crate::run::{Run, Split, Step, excerpt};

const MAX_LISTED: usize = 3;
const MAX_NAME_CHARS: usize = 60;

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
    /// `None` when the run has nothing more to show there.
    pub link: Option<Link>,
}

/// Where to look.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Link {
    Rollouts { split: Split, step: Step, sort: Sort },
    CeilingRows,
    ValidationSet(String),
    TrainingCharts,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sort {
    HighestReward,
    LowestReward,
    Longest,
}

pub(super) struct Wording {
    pub title: &'static str,
    pub tone: Tone,
    pub evidence: String,
    pub cause: String,
    pub action: String,
}

pub fn view(finding: &Finding, run: &Run, analysis: &Analysis) -> FindingView {
    let Wording { title, tone, evidence, cause, action } = Writer { finding, run, analysis }.wording();
    let link = link(finding, run, analysis);
    FindingView { kind: finding.kind(), title: title.into(), tone, evidence, cause, action, steps: finding.steps, link }
}

/// Ends of a trend are means over a fifth of its steps, so no single point of the chart need equal them.
fn ends(trend: Trend) -> String {
    format!("from about {} to {}", score(trend.start), score(trend.end))
}

/// Words one finding. A cause is chosen with the rest of the run in view, so that it agrees with the files.
#[derive(Clone, Copy)]
struct Writer<'a> {
    finding: &'a Finding,
    run: &'a Run,
    analysis: &'a Analysis,
}

impl Writer<'_> {
    fn wording(self) -> Wording {
        let Self { finding, run, analysis } = self;
        match finding.evidence {
            Evidence::AlwaysZero { rewards } => self.always_zero(rewards),
            Evidence::InstantMax { mean_since } => self.instant_max(mean_since),
            Evidence::Overfitting { fall, training } => self.overfitting(fall, training),
            Evidence::ValidationDecline { fall, training } => self.validation_decline(fall, training),
            Evidence::TrainOnlyGain { training, validation } => self.train_only_gain(training, validation),
            Evidence::FlatFromStart { reward, solve_rate } => self.flat_from_start(reward, solve_rate),
            Evidence::EasyPromptsOnly { reward, solve_rate } => easy_prompts_only(reward, solve_rate),
            Evidence::LengthGrowth { length } => self.length_growth(length),
            Evidence::ManyCeilings { ceilings, questions } => many_ceilings(ceilings, questions),
            Evidence::Plateau { baseline, plateau_start, last, max_given_up } => {
                self.plateau([baseline, plateau_start, last], max_given_up)
            }
            Evidence::TrainingCollapse(collapse) => breakdown::training_collapse(collapse, analysis),
            Evidence::EntropyRunaway(climb) => breakdown::entropy_runaway(climb),
            Evidence::NoLearningSignal { share, alike, fallen_entropy } => {
                breakdown::no_learning_signal(share, alike, fallen_entropy)
            }
            Evidence::UnstableUpdates { signal, instability } => {
                breakdown::unstable_updates(signal, instability, finding.steps)
            }
            Evidence::SamplerMismatch(climb) => breakdown::sampler_mismatch(climb),
            Evidence::NoUpdates { steps } => breakdown::no_updates(steps, finding.steps),
            Evidence::LengthCollapse(fall) => breakdown::length_collapse(fall, run, analysis),
            Evidence::Truncation { share, by_ending } => breakdown::truncation(share, by_ending),
            Evidence::SetRegression(ref falls) => set_regression(falls),
            Evidence::UnreliableCheck(ref checks) => unreliable_check(checks),
        }
    }

    fn split(self) -> &'static str {
        split_name(self.finding.split)
    }

    fn keep(self) -> String {
        super::verdict::model_to_keep(&self.analysis.verdict)
    }

    fn has(self, kind: Kind) -> bool {
        self.analysis.finding(kind).is_some()
    }

    fn fell(self, fall: Change) -> String {
        let [first, last] = fall.steps;
        let [peak, end] = fall.means.map(score);
        format!("Validation fell from {peak} at step {first} to {end} at step {last}")
    }

    fn always_zero(self, rewards: usize) -> Wording {
        /// From this share on, what happened to the rollouts is the likely cause.
        const MOST: f64 = 0.9;

        let rates = self.analysis.diagnostics.get(self.finding.split);
        let cut_off = mean(rates.iter().filter_map(|at| at.truncation_rate)).filter(|&rate| rate >= MOST);
        let errored = mean(rates.iter().filter_map(|at| at.error_rate)).filter(|&rate| rate >= MOST);
        let (cause, action) = match (cut_off.map(percent), errored.map(percent)) {
            (Some(share), _) => (format!("The length limit cut off {share} of the answers."), "Raise the limit."),
            (None, Some(share)) => (format!("There is an error on {share} of the rollouts."), "Read the errors."),
            (None, None) => (
                "The grader is probably broken.".into(),
                "Check that the grader handles a list of messages, not a string, and read its errors.",
            ),
        };
        let evidence = match rewards {
            0 => format!("Mean {} reward is 0 at every logged step.", self.split()),
            _ => format!("All {} {} rewards are 0.", count(rewards), self.split()),
        };
        Wording { title: "Always zero", tone: Tone::Bad, evidence, cause, action: action.into() }
    }

    fn instant_max(self, mean_since: f64) -> Wording {
        Wording {
            title: "Top reward at once",
            tone: Tone::Bad,
            evidence: format!(
                "Mean {} reward was at the top by step {}, and has averaged {} out of {} since.",
                self.split(),
                self.finding.steps[0],
                score(mean_since),
                score(self.analysis.scale.top)
            ),
            cause: "The grader is too easy, or the model found a loophole.".into(),
            action: "Read the top-scoring answers, and tighten the grader if they do not deserve it.".into(),
        }
    }

    fn overfitting(self, fall: Change, training: Trend) -> Wording {
        let use_or_stop = if self.analysis.verdict.phase.is_some() { "Stop, and use" } else { "Use" };
        let is_early = self.analysis.verdict.step_to_keep().is_some_and(|step| step <= fall.steps[0]);
        let when = if is_early { ", from before validation fell" } else { "" };
        Wording {
            title: "Overfitting",
            tone: Tone::Bad,
            evidence: format!("{}, while training reward rose {}.", self.fell(fall), ends(training)),
            cause: "The model is fitting the training prompts or their grader, not the task.".into(),
            action: format!("{use_or_stop} {}{when}.", self.keep()),
        }
    }

    fn validation_decline(self, fall: Change, training: Option<Trend>) -> Wording {
        let in_training = match training {
            Some(_) if self.has(Kind::TrainingCollapse) => ", and training reward collapsed".into(),
            Some(training) => format!(", with no clear rise in training reward ({})", ends(training)),
            None => String::new(),
        };
        Wording {
            title: "Validation decline",
            tone: Tone::Bad,
            evidence: format!("{}{in_training}.", self.fell(fall)),
            cause: "Training may be unstable, as with too high a learning rate.".into(),
            action: format!("Use {}, and try a lower learning rate.", self.keep()),
        }
    }

    fn train_only_gain(self, training: Trend, validation: Estimate) -> Wording {
        Wording {
            title: "Training-only gain",
            tone: Tone::Bad,
            evidence: format!(
                "Training reward rose {}, while validation {} changed by {} ({}).",
                ends(training),
                metric_name(&self.analysis.metric),
                signed(validation.value),
                interval(validation)
            ),
            cause: "The model may be fitting the prompts or gaming the grader.".into(),
            action: "Read the top-scoring training answers.".into(),
        }
    }

    fn flat_from_start(self, reward: Trend, solve_rate: Option<Trend>) -> Wording {
        /// Under this share of the way up the scale, reward may be too rare to learn from.
        const SPARSE: f64 = 0.2;

        let scale = self.analysis.scale;
        let level = reward.start.midpoint(reward.end);
        let is_sparse = level - scale.bottom < SPARSE * (scale.top - scale.bottom);
        let (cause, action) = if self.has(Kind::NoUpdates) {
            ("The weights are not being updated.", "Fix that first.")
        } else if self.has(Kind::NoLearningSignal) {
            ("The groups give nothing to learn from.", "Fix that first.")
        } else if is_sparse {
            (
                "The reward may be too sparse, or the task too hard.",
                "Give partial credit, simplify the task, or train on examples first.",
            )
        } else {
            (
                "The model earns reward already, so the updates may be too small, or the reward too noisy to follow.",
                "Try a higher learning rate, and check that better answers do score higher.",
            )
        };
        let [first, last] = self.finding.steps;
        let solved = solve_rate.map(|rate| format!(", and solve rate near {}", percent(rate.start.midpoint(rate.end))));
        Wording {
            title: "Flat from the start",
            tone: Tone::Warning,
            evidence: format!(
                "From step {first} to {last}, {} reward stayed near {}{}.",
                self.split(),
                score(level),
                solved.unwrap_or_default()
            ),
            cause: cause.into(),
            action: action.into(),
        }
    }

    fn length_growth(self, length: Trend) -> Wording {
        let unit = unit_name(LengthUnit::of(self.run, self.analysis.order(self.finding.split)));
        let [start, end] = [length.start, length.end].map(|length| measure(length.round()));
        let components = curves::component_names(self.run);
        let action = match components.into_iter().find(|name| Purpose::of(name) == Purpose::Length) {
            Some(name) => format!("{} is not holding them back: check how it scores long answers.", quoted(name)),
            None => "Add a brevity component, or gate rewards on brevity.".into(),
        };
        Wording {
            title: "Growing responses",
            tone: Tone::Warning,
            evidence: format!("Responses in {} grew from about {start} to {end} {unit}.", self.split()),
            cause: "The reward may favour long answers.".into(),
            action,
        }
    }

    fn plateau(self, [baseline, plateau_start, end]: [f64; 3], max_given_up: f64) -> Wording {
        let [first, last] = self.finding.steps;
        let given_up = match max_given_up {
            0.0 => "nothing".into(),
            bound => format!("at most {}", score(bound)),
        };
        Wording {
            title: "Plateau",
            tone: Tone::Good,
            evidence: format!(
                "Validation rose {} by step {first}, and is {} at step {last}. Stopping at {first} gives up {given_up} (95%).",
                from_to([baseline, plateau_start]),
                score(end)
            ),
            cause: "The model has learned what these prompts and this grader can teach.".into(),
            action: format!("Keep {}. Next time run shorter, or add harder prompts.", self.keep()),
        }
    }
}

/// A name from the run, in quotes and of a length that a sentence can bear.
pub(super) fn quoted(name: &str) -> String {
    format!("“{}”", excerpt(name, MAX_NAME_CHARS))
}

fn easy_prompts_only(reward: Trend, solve_rate: Trend) -> Wording {
    Wording {
        title: "Easy prompts only",
        tone: Tone::Warning,
        evidence: format!(
            "Training reward rose {}, while solve rate showed no clear rise ({} to {}).",
            ends(reward),
            percent(solve_rate.start),
            percent(solve_rate.end)
        ),
        cause: "The model is getting better only at prompts it could already solve.".into(),
        action: "Add harder or more varied prompts.".into(),
    }
}

fn many_ceilings(ceilings: usize, questions: usize) -> Wording {
    Wording {
        title: "Many at the ceiling",
        tone: Tone::Warning,
        evidence: format!(
            "{} of {} questions ({}) score the top at every check.",
            count(ceilings),
            count(questions),
            percent(ceilings as f64 / questions as f64)
        ),
        cause: "The grader or the questions are too easy, and inflate the mean.".into(),
        action: "Replace them with harder questions, or make the grader stricter.".into(),
    }
}

fn set_regression(falls: &[SetFall]) -> Wording {
    let fell = |SetFall { name, fall }: &SetFall| {
        format!("{} fell {} after step {}", quoted(name), from_to(fall.means), fall.steps[0])
    };
    Wording {
        title: "A set got worse",
        tone: Tone::Bad,
        evidence: format!("{}, which the overall mean hides.", listed(falls.iter().map(fell), MAX_LISTED)),
        cause: "Training may be trading it for what the reward pays for.".into(),
        action: "Choose the checkpoint with that set in view, and train on prompts like it.".into(),
    }
}

fn unreliable_check(checks: &[LeftOut]) -> Wording {
    let fault = |check: &LeftOut| match check.reason {
        Reason::Unscored { unscored, answers } => {
            format!("step {} has {} of {} answers unscored", check.step, count(unscored), count(answers))
        }
        Reason::Partial { questions, usual } => {
            format!("step {} has only {} of the usual {} questions", check.step, count(questions), count(usual))
        }
        Reason::Arriving => format!("step {} is still arriving", check.step),
    };
    Wording {
        title: "Unreliable check",
        tone: Tone::Warning,
        evidence: format!("Left out of the verdict: {}.", listed(checks.iter().map(fault), MAX_LISTED)),
        cause: "Answers seldom go missing at random, so the mean of the rest could be far off.".into(),
        action: "Score those checkpoints again before relying on them.".into(),
    }
}

fn link(finding: &Finding, run: &Run, analysis: &Analysis) -> Option<Link> {
    let kind = finding.kind();
    let sort = match &finding.evidence {
        Evidence::ManyCeilings { .. } => return Some(Link::CeilingRows),
        Evidence::SetRegression(falls) => return Some(Link::ValidationSet(falls.first()?.name.clone())),
        Evidence::InstantMax { .. } | Evidence::TrainOnlyGain { .. } => Sort::HighestReward,
        Evidence::LengthGrowth { .. } | Evidence::Truncation { .. } => Sort::Longest,
        _ => Sort::LowestReward,
    };
    let steps = analysis.order(finding.split).steps(run).map(|step| step.first().step);
    let mut within = steps.filter(|step| (finding.steps[0]..=finding.steps[1]).contains(step));
    // A breakdown is read where it began, and anything else where it has gone furthest.
    match if kind.is_breakdown() { within.next() } else { within.last() } {
        Some(step) => Some(Link::Rollouts { split: finding.split, step, sort }),
        None => kind.is_breakdown().then_some(Link::TrainingCharts),
    }
}
