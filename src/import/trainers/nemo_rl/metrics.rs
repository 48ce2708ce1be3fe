//! NeMo-RL's names for its metrics.

use crate::base::limits::Limit;
use crate::import::trainer::MetricNames;
use crate::run::{Scalars, Signal, Split, logged};

pub const NAMES: MetricNames = MetricNames {
    curves: &[("mean_gen_tokens_per_sample", logged::RESPONSE_LENGTH), ("avg_length", logged::RESPONSE_LENGTH)],
    signals: &[
        (Signal::Entropy, "approx_entropy"),
        (Signal::Kl, "kl_penalty"),
        (Signal::LearningRate, "lr"),
        (Signal::SamplerMismatch, "gen_kl_error"),
        (Signal::StepSeconds, "timing/train/total_step_time"),
    ],
    rearrange: Some(take_accuracy_as_reward),
    ..MetricNames::NONE
};

/// What it logs as `validation/accuracy`, beside `validation/avg_length`, is the mean reward.
fn take_accuracy_as_reward(curves: &mut Scalars) -> Result<(), Limit> {
    let mode = Split::Eval.key();
    let has = |wanted| curves.names(mode).any(|name| name == wanted);
    let is_nemos =
        has("avg_length") && curves.names(Split::Train.key()).any(|name| name == "mean_gen_tokens_per_sample");
    if is_nemos { curves.rename([mode, "accuracy"], [mode, "reward"]) } else { Ok(()) }
}
