//! TRL's names for its metrics, old and new. Its mean reward is plain `reward`.

use crate::import::series::{Placed, after_prefix};
use crate::import::trainer::MetricNames;
use crate::run::{Signal, Split, logged};

pub const NAMES: MetricNames = MetricNames {
    curves: &[
        ("completions/mean_length", logged::RESPONSE_LENGTH),
        ("completion_length", logged::RESPONSE_LENGTH),
        ("frac_reward_zero_std", logged::UNIFORM_GROUPS),
        ("completions/clipped_ratio", logged::TRUNCATION_RATE),
    ],
    // Its entropy, KL, gradient norm and learning rate have Rollscope's own names.
    signals: &[
        (Signal::ClipFraction, "clip_ratio/region_mean"),
        (Signal::SamplerMismatch, "sampling/sampling_logp_difference/mean"),
        (Signal::StepSeconds, "step_time"),
    ],
    step_columns: &["train/global_step"],
    place: Some(place),
    component: Some(component),
    restore_slashes: Some(restore_slashes),
    ..MetricNames::NONE
};

/// Transformers ends a run with `train_loss`, the mean over all of it. That is no point of the `loss` curve.
fn place(name: &str) -> Option<Placed<'_>> {
    let prefix = name.strip_suffix("_loss").or_else(|| name.strip_suffix(" loss"))?;
    (Split::named(prefix) == Some(Split::Train)).then_some(Placed::InSplit { split: Split::Train, name })
}

/// A reward function's mean is `rewards/<function>/mean`, and in old versions `rewards/<function>`.
fn component(name: &str) -> Option<&str> {
    let rest = after_prefix(name, "rewards/")?;
    match rest.rsplit_once('/') {
        Some((function, statistic)) if statistic.eq_ignore_ascii_case("mean") => Some(function),
        Some((_, statistic)) if statistic.eq_ignore_ascii_case("std") => None,
        _ => Some(rest),
    }
}

fn restore_slashes(flat: &str) -> Option<String> {
    let function = flat.strip_prefix("rewards_")?.strip_suffix("_mean")?;
    Some(format!("rewards/{function}/mean"))
}
