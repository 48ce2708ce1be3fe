//! TRL's names for its metrics, old and new. Its mean reward is plain `reward`.

use crate::import::names;
use crate::import::series::{Placed, after_prefix, before_suffix};
use crate::import::trainer::MetricNames;
use crate::run::{Signal, Split, logged};

pub const NAMES: MetricNames = MetricNames {
    // The PPO and RLOO trainers' name for it.
    rewards: &["objective/scores"],
    curves: &[
        ("completions/mean_length", logged::RESPONSE_LENGTH),
        ("completion_length", logged::RESPONSE_LENGTH),
        ("frac_reward_zero_std", logged::UNIFORM_GROUPS),
        ("frac_zero_std_groups", logged::UNIFORM_GROUPS),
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
    set_of_entry: Some(set_of_entry),
    component: Some(component),
    restore_slashes: Some(restore_slashes),
    ..MetricNames::NONE
};

/// Transformers ends a run with `train_loss`, the mean over all of it. That is no point of the `loss` curve.
fn place(name: &str) -> Option<Placed<'_>> {
    let prefix = name.strip_suffix("_loss").or_else(|| name.strip_suffix(" loss"))?;
    (Split::named(prefix) == Some(Split::Train)).then_some(Placed::InSplit { split: Split::Train, name })
}

/// With several validation sets, each has an entry with a plain `eval_reward`. Only its timings name the set.
fn set_of_entry(values: &[(String, f64)]) -> Option<&str> {
    let mut sets = values.iter().filter_map(|(name, _)| {
        let rest = after_prefix(name, "eval_").or_else(|| after_prefix(name, "eval/"))?;
        before_suffix(rest, "_samples_per_second").or_else(|| before_suffix(rest, "_steps_per_second"))
    });
    let set = sets.next()?;
    sets.all(|other| other == set).then_some(set)
}

/// A reward function's mean is `rewards/<function>/mean`, and in old versions `rewards/<function>`.
fn component(name: &str) -> Option<&str> {
    let rest = after_prefix(name, "rewards/")?;
    match rest.rsplit_once('/') {
        Some((function, statistic)) if statistic.eq_ignore_ascii_case("mean") => Some(function),
        Some((_, statistic)) if names::is_spread(statistic) => None,
        _ => Some(rest),
    }
}

fn restore_slashes(flat: &str) -> Option<String> {
    let function = flat.strip_prefix("rewards_")?.strip_suffix("_mean")?;
    Some(format!("rewards/{function}/mean"))
}
