//! AReaL's names for its metrics. Older versions have `grpo_actor` for `ppo_actor`, and no `update`.

use crate::import::series::{Placed, after_prefix};
use crate::import::trainer::{DerivedCurve, MetricNames};
use crate::run::{Point, Scalars, Signal, Split, logged};

pub const NAMES: MetricNames = MetricNames {
    rewards: &["ppo_actor/task_reward/avg", "grpo_actor/task_reward/avg", "rollout/reward"],
    curves: &[
        ("ppo_actor/no_eos_ratios/avg", logged::TRUNCATION_RATE),
        ("grpo_actor/no_eos_ratios/avg", logged::TRUNCATION_RATE),
    ],
    signals: &[
        (Signal::Entropy, "ppo_actor/update/entropy/avg"),
        (Signal::Entropy, "grpo_actor/entropy/avg"),
        (Signal::GradNorm, "ppo_actor/update/grad_norm"),
        (Signal::GradNorm, "grpo_actor/grad_norm"),
        (Signal::ClipFraction, "ppo_actor/update/clip_ratio/avg"),
        (Signal::ClipFraction, "grpo_actor/clip_ratio/avg"),
        (Signal::LearningRate, "ppo_actor/update/lr"),
        (Signal::LearningRate, "grpo_actor/lr"),
        (Signal::SamplerMismatch, "ppo_actor/update/logp_abs_diff/avg"),
        (Signal::SamplerMismatch, "ppo_actor/update/behave_approx_kl/avg"),
    ],
    derived: &[DerivedCurve { name: logged::RESPONSE_LENGTH, inputs: &[], compute: response_length }],
    place: Some(|name| Some(Placed::InSplit { split: Split::Eval, name: after_prefix(name, "eval-rollout/")? })),
    ..MetricNames::NONE
};

/// Its sequences include the prompt.
fn response_length(curves: &Scalars, mode: &str) -> Vec<Point> {
    let mut lengths = Vec::new();
    for actor in ["ppo_actor", "grpo_actor"] {
        let prompts = format!("{actor}/prompt_len/avg");
        for Point { step, value } in curves.series(mode, &format!("{actor}/seq_len/avg")) {
            lengths.extend(curves.get(mode, &prompts, step).map(|prompt| Point { step, value: value - prompt }));
        }
    }
    lengths
}
