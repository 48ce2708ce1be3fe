//! OpenRLHF's names for its metrics. Validation's are `eval/eval_<set>_pass<k>`.

use crate::import::series::{Placed, after_prefix};
use crate::import::trainer::MetricNames;
use crate::run::{Signal, logged};

pub const NAMES: MetricNames = MetricNames {
    rewards: &["rollout/reward_mean"],
    curves: &[
        ("rollout/response_length_mean", logged::RESPONSE_LENGTH),
        ("rollout/truncated_rate", logged::TRUNCATION_RATE),
    ],
    signals: &[
        (Signal::GradNorm, "actor_grad_norm"),
        (Signal::ClipFraction, "ppo_clip_ratio"),
        (Signal::LearningRate, "actor_lr"),
        (Signal::SamplerMismatch, "vllm_kl"),
        (Signal::StepSeconds, "timing/step_total"),
    ],
    place: Some(place),
    pass_at_k: Some(|name, metric| name.strip_prefix("pass").filter(|_| metric == "reward")?.parse().ok()),
    ..MetricNames::NONE
};

/// What it calls `pass1` is the mean reward.
fn place(name: &str) -> Option<Placed<'_>> {
    let (set, statistic) = after_prefix(name, "eval/eval_")?.rsplit_once('_')?;
    let k: u32 = statistic.strip_prefix("pass")?.parse().ok()?;
    Some(Placed::InValidationSet { set, name: if k == 1 { "reward" } else { statistic } })
}
