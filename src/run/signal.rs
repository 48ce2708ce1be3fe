//! The curves that say how training itself is going, each under one name whatever the trainer calls it.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Signal {
    Entropy,
    /// To the reference model.
    Kl,
    GradNorm,
    ClipFraction,
    LearningRate,
    /// A gap or a divergence between the sampler's probabilities and the trainer's, which is 0 when they agree.
    SamplerMismatch,
    StepSeconds,
}

impl Signal {
    pub const ALL: [Self; 7] = [
        Self::Entropy,
        Self::Kl,
        Self::GradNorm,
        Self::ClipFraction,
        Self::LearningRate,
        Self::SamplerMismatch,
        Self::StepSeconds,
    ];

    /// Its name in the report, and in a run file's scalars.
    pub fn key(self) -> &'static str {
        match self {
            Self::Entropy => "entropy",
            Self::Kl => "kl",
            Self::GradNorm => "grad_norm",
            Self::ClipFraction => "clip_fraction",
            Self::LearningRate => "learning_rate",
            Self::SamplerMismatch => "sampler_mismatch",
            Self::StepSeconds => "step_seconds",
        }
    }
}
