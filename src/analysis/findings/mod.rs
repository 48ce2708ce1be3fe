//! The warning signs of a run, each with the numbers that show it.

mod responses;
pub mod story;
#[cfg(test)]
mod tests;
mod training;
mod updates;
mod validation;

use serde::{Deserialize, Serialize};

use super::BySplit;
use super::checks::{Change, LeftOut};
use super::collapse::Collapse;
use super::curves::{self, Scale, StepStats};
use super::diagnostics::StepDiagnostics;
use super::estimate::Estimate;
use super::excursions::Excursion;
use super::grid::Grid;
use super::sets::SetVerdict;
use super::signals::SignalCurve;
use super::trend::{MIN_POINTS, Trend};
use super::verdict::{Context, Verdict};
use crate::run::{Point, Signal, Split, Step, logged};

/// Checks are fewer than training steps, and each is less noisy.
const MIN_VALIDATION_POINTS: usize = MIN_POINTS / 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "FindingKind"))]
pub enum Kind {
    AlwaysZero,
    InstantMax,
    Overfitting,
    ValidationDecline,
    TrainOnlyGain,
    FlatFromStart,
    EasyPromptsOnly,
    LengthGrowth,
    ManyCeilings,
    Plateau,
    TrainingCollapse,
    EntropyRunaway,
    NoLearningSignal,
    UnstableUpdates,
    SamplerMismatch,
    NoUpdates,
    LengthCollapse,
    Truncation,
    SetRegression,
    UnreliableCheck,
}

impl Kind {
    /// A sign that training itself went wrong, which has an onset.
    pub fn is_breakdown(self) -> bool {
        matches!(
            self,
            Self::TrainingCollapse
                | Self::EntropyRunaway
                | Self::NoLearningSignal
                | Self::UnstableUpdates
                | Self::SamplerMismatch
                | Self::NoUpdates
                | Self::LengthCollapse
                | Self::Truncation
        )
    }
}

#[cfg(not(target_arch = "wasm32"))]
impl Kind {
    pub const ALL: [Self; 20] = [
        Self::AlwaysZero,
        Self::InstantMax,
        Self::Overfitting,
        Self::ValidationDecline,
        Self::TrainOnlyGain,
        Self::FlatFromStart,
        Self::EasyPromptsOnly,
        Self::LengthGrowth,
        Self::ManyCeilings,
        Self::Plateau,
        Self::TrainingCollapse,
        Self::EntropyRunaway,
        Self::NoLearningSignal,
        Self::UnstableUpdates,
        Self::SamplerMismatch,
        Self::NoUpdates,
        Self::LengthCollapse,
        Self::Truncation,
        Self::SetRegression,
        Self::UnreliableCheck,
    ];

    /// Its name in the report and on the command line.
    pub fn key(self) -> &'static str {
        match self {
            Self::AlwaysZero => "always_zero",
            Self::InstantMax => "instant_max",
            Self::Overfitting => "overfitting",
            Self::ValidationDecline => "validation_decline",
            Self::TrainOnlyGain => "train_only_gain",
            Self::FlatFromStart => "flat_from_start",
            Self::EasyPromptsOnly => "easy_prompts_only",
            Self::LengthGrowth => "length_growth",
            Self::ManyCeilings => "many_ceilings",
            Self::Plateau => "plateau",
            Self::TrainingCollapse => "training_collapse",
            Self::EntropyRunaway => "entropy_runaway",
            Self::NoLearningSignal => "no_learning_signal",
            Self::UnstableUpdates => "unstable_updates",
            Self::SamplerMismatch => "sampler_mismatch",
            Self::NoUpdates => "no_updates",
            Self::LengthCollapse => "length_collapse",
            Self::Truncation => "truncation",
            Self::SetRegression => "set_regression",
            Self::UnreliableCheck => "unreliable_check",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The first and last step that show it.
    pub steps: [Step; 2],
    /// The split whose rollouts show it best.
    pub split: Split,
    pub evidence: Evidence,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Evidence {
    /// `rewards` is 0 where only logged means show it.
    AlwaysZero {
        rewards: usize,
    },
    InstantMax {
        mean_since: f64,
    },
    Overfitting {
        fall: Change,
        training: Trend,
    },
    /// `training` is `None` where there is too little of it to judge.
    ValidationDecline {
        fall: Change,
        training: Option<Trend>,
    },
    TrainOnlyGain {
        training: Trend,
        validation: Estimate,
    },
    FlatFromStart {
        reward: Trend,
        solve_rate: Option<Trend>,
    },
    EasyPromptsOnly {
        reward: Trend,
        solve_rate: Trend,
    },
    LengthGrowth {
        length: Trend,
    },
    ManyCeilings {
        ceilings: usize,
        questions: usize,
    },
    /// Validation reward at three checks.
    Plateau {
        baseline: f64,
        plateau_start: f64,
        last: f64,
        max_given_up: f64,
    },
    TrainingCollapse(Collapse),
    EntropyRunaway(Excursion),
    /// `fallen_entropy` is its level at the start and at the end.
    NoLearningSignal {
        share: f64,
        alike: Alike,
        fallen_entropy: Option<[f64; 2]>,
    },
    UnstableUpdates {
        signal: Signal,
        instability: Instability,
    },
    SamplerMismatch(Excursion),
    NoUpdates {
        steps: usize,
    },
    LengthCollapse(Excursion),
    /// `by_ending` is the mean reward of cut-off answers, and of the others.
    Truncation {
        share: f64,
        by_ending: Option<[f64; 2]>,
    },
    /// The worst first.
    SetRegression(Vec<SetFall>),
    UnreliableCheck(Vec<LeftOut>),
}

/// How the attempts of a group agree.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Alike {
    AllRight,
    AllWrong,
    /// Some groups are all right and others all wrong, or all earn the same partial credit.
    Mixed,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Instability {
    NotFinite { count: usize },
    Climb(Excursion),
    Spike(Excursion),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SetFall {
    pub name: String,
    pub fall: Change,
}

impl Finding {
    pub fn kind(&self) -> Kind {
        match self.evidence {
            Evidence::AlwaysZero { .. } => Kind::AlwaysZero,
            Evidence::InstantMax { .. } => Kind::InstantMax,
            Evidence::Overfitting { .. } => Kind::Overfitting,
            Evidence::ValidationDecline { .. } => Kind::ValidationDecline,
            Evidence::TrainOnlyGain { .. } => Kind::TrainOnlyGain,
            Evidence::FlatFromStart { .. } => Kind::FlatFromStart,
            Evidence::EasyPromptsOnly { .. } => Kind::EasyPromptsOnly,
            Evidence::LengthGrowth { .. } => Kind::LengthGrowth,
            Evidence::ManyCeilings { .. } => Kind::ManyCeilings,
            Evidence::Plateau { .. } => Kind::Plateau,
            Evidence::TrainingCollapse(_) => Kind::TrainingCollapse,
            Evidence::EntropyRunaway(_) => Kind::EntropyRunaway,
            Evidence::NoLearningSignal { .. } => Kind::NoLearningSignal,
            Evidence::UnstableUpdates { .. } => Kind::UnstableUpdates,
            Evidence::SamplerMismatch(_) => Kind::SamplerMismatch,
            Evidence::NoUpdates { .. } => Kind::NoUpdates,
            Evidence::LengthCollapse(_) => Kind::LengthCollapse,
            Evidence::Truncation { .. } => Kind::Truncation,
            Evidence::SetRegression(_) => Kind::SetRegression,
            Evidence::UnreliableCheck(_) => Kind::UnreliableCheck,
        }
    }
}

/// What findings are drawn from.
pub(super) struct Inputs<'a> {
    pub context: Context<'a>,
    pub curves: &'a BySplit<Vec<StepStats>>,
    pub grid: &'a Grid,
    pub verdict: &'a Verdict,
    /// That of the metric that the verdict judges. The context's is the reward's.
    pub verdict_scale: Scale,
    pub sets: &'a [SetVerdict],
    pub signals: &'a [SignalCurve],
    /// Of training.
    pub diagnostics: &'a [StepDiagnostics],
    pub collapse: Option<Collapse>,
}

impl Inputs<'_> {
    fn signal(&self, signal: Signal) -> Option<&SignalCurve> {
        self.signals.iter().find(|curve| curve.signal == signal)
    }

    /// The share of training groups whose attempts all score alike. Where only the spread of rewards was logged, it
    /// is 1 at the steps with none, and 0 at the others.
    fn uniform_groups(&self) -> Vec<Point> {
        let known = |at: &StepDiagnostics| Some(Point { step: at.step, value: at.uniform_groups? });
        let shares: Vec<Point> = self.diagnostics.iter().filter_map(known).collect();
        if !shares.is_empty() {
            return shares;
        }
        let spreads = self.context.run.scalars.series(Split::Train.key(), logged::REWARD_SPREAD);
        spreads.map(|spread| Point { value: f64::from(spread.value == 0.0), ..spread }).collect()
    }

    /// A top that is only the highest logged mean is reached by any flat curve.
    fn knows_top_reward(&self) -> bool {
        let Context { run, scale, .. } = self.context;
        let split = self.main_split();
        !scale.is_inferred || run.counted().any(|rollout| rollout.split == split && rollout.reward.is_some())
    }

    fn rewards(&self, split: Split) -> Vec<Point> {
        curves::points(self.curves.get(split), |stats| stats.mean_reward)
    }

    /// Training where the run has any; validation stands in for it otherwise.
    fn main_split(&self) -> Split {
        if self.curves.train.iter().any(|stats| stats.mean_reward.is_some()) { Split::Train } else { Split::Eval }
    }

    /// The trend of a curve that is long enough to judge, once the warm-up is over.
    fn trend(&self, split: Split, points: &[Point]) -> Option<Trend> {
        let min_points = if split == Split::Train { MIN_POINTS } else { MIN_VALIDATION_POINTS };
        if points.len() < min_points || self.context.is_warming_up() {
            return None;
        }
        Trend::of(points)
    }
}

/// The most serious first. The signs of a breakdown are in the order of their onsets.
pub(super) fn of(inputs: &Inputs) -> Vec<Finding> {
    let stuck = training::always_zero(inputs).or_else(|| training::instant_max(inputs));
    let breakdown = [
        updates::unstable_updates(inputs),
        updates::sampler_mismatch(inputs),
        updates::entropy_runaway(inputs),
        responses::truncation(inputs),
        responses::length_collapse(inputs),
        responses::training_collapse(inputs),
        responses::no_learning_signal(inputs),
        updates::no_updates(inputs),
    ];
    let mut breakdown: Vec<Finding> = breakdown.into_iter().flatten().collect();
    breakdown.sort_by_key(|finding| finding.steps[0]);
    let divergence = validation::decline(inputs).or_else(|| validation::train_only_gain(inputs));
    // Each of those explains a flat curve better than "flat" does.
    let is_explained = stuck.is_some() || divergence.is_some() || inputs.collapse.is_some();
    let others = [
        divergence,
        validation::set_regression(inputs),
        validation::unreliable_check(inputs),
        if is_explained { None } else { training::flat_from_start(inputs) },
        training::easy_prompts_only(inputs),
        training::length_growth(inputs),
        validation::many_ceilings(inputs),
        validation::plateau(inputs),
    ];
    stuck.into_iter().chain(breakdown).chain(others.into_iter().flatten()).collect()
}
