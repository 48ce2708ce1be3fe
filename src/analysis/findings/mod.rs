//! The warning signs of a run, each with the numbers that show it.

mod training;
mod validation;

use serde::{Deserialize, Serialize};

use super::BySplit;
use super::checks::Change;
use super::curves::{self, StepStats};
use super::grid::Grid;
use super::trend::{MIN_POINTS, Trend};
use super::verdict::{Context, Verdict};
use crate::run::{Point, Split, Step};

/// Checks are fewer than training steps, and each is less noisy.
const MIN_VALIDATION_POINTS: usize = MIN_POINTS / 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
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
}

#[cfg(not(target_arch = "wasm32"))]
impl Kind {
    /// The most serious first.
    pub const ALL: [Self; 10] = [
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
        validation: Change,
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
    },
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
        }
    }
}

/// What findings are drawn from.
pub(super) struct Inputs<'a> {
    pub context: Context<'a>,
    pub curves: &'a BySplit<Vec<StepStats>>,
    pub grid: &'a Grid,
    pub verdict: &'a Verdict,
}

impl Inputs<'_> {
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

pub(super) fn of(inputs: &Inputs) -> Vec<Finding> {
    let stuck = training::always_zero(inputs).or_else(|| training::instant_max(inputs));
    let divergence = validation::decline(inputs).or_else(|| validation::train_only_gain(inputs));
    // Each of those explains a flat curve better than "flat" does.
    let flat = if stuck.is_none() && divergence.is_none() { training::flat_from_start(inputs) } else { None };
    let findings = [
        stuck,
        divergence,
        flat,
        training::easy_prompts_only(inputs),
        training::length_growth(inputs),
        validation::many_ceilings(inputs),
        validation::plateau(inputs),
    ];
    findings.into_iter().flatten().collect()
}
