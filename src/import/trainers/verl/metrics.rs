//! verl's names for its metrics. Validation's are `val-core/<source>/<variable>/<statistic>`.

use std::collections::BTreeMap;

use crate::base::limits::Limit;
use crate::import::series::{self, Placed, after_prefix};
use crate::import::trainer::MetricNames;
use crate::run::{Scalars, Signal, Split, logged};

pub const NAMES: MetricNames = MetricNames {
    // The second has the KL penalty in it.
    rewards: &["critic/score/mean", "critic/rewards/mean"],
    curves: &[
        ("response_length/mean", logged::RESPONSE_LENGTH),
        ("response_length/clip_ratio", logged::TRUNCATION_RATE),
    ],
    signals: &[
        (Signal::Entropy, "actor/entropy"),
        (Signal::Entropy, "actor/entropy_loss"),
        (Signal::Kl, "actor/kl_loss"),
        (Signal::Kl, "actor/reward_kl_penalty"),
        (Signal::GradNorm, "actor/grad_norm"),
        (Signal::ClipFraction, "actor/pg_clipfrac"),
        (Signal::LearningRate, "actor/lr"),
        // Logged with `training/` in front.
        (Signal::SamplerMismatch, "rollout_probs_diff_mean"),
        (Signal::SamplerMismatch, "rollout_corr/k3_kl"),
        (Signal::SamplerMismatch, "rollout_corr/kl"),
        (Signal::StepSeconds, "timing_s/step"),
        (Signal::StepSeconds, "perf/time_per_step"),
    ],
    declared_metric: Some(declared_metric),
    pass_at_k: Some(pass_at_k),
    place: Some(place),
    rearrange: Some(keep_largest_sample_count),
    component: Some(|name| variable_of_mean(name).filter(|variable| series::is_component_name(variable))),
    is_reward: Some(|name| variable_of_mean(name) == Some("reward")),
    is_stand_in_reward: Some(|name| matches!(variable_of_mean(name), Some("acc" | "score"))),
    restore_slashes: Some(restore_slashes),
    ..MetricNames::NONE
};

fn place(name: &str) -> Option<Placed<'_>> {
    if let Some(source) = after_prefix(name, "val/test_score/") {
        return Some(Placed::InValidationSet { set: source, name: "test_score" });
    }
    let rest = after_prefix(name, "val-core/").or_else(|| after_prefix(name, "val-aux/"))?;
    // A source may hold slashes, so the name is read from the right.
    let end_of_source = end_of_variable(rest, '/').and_then(|end| rest[..end].rfind('/'));
    Some(match end_of_source {
        Some(end) => Placed::InValidationSet { set: &rest[..end], name: &rest[end + 1..] },
        None => Placed::InSplit { split: Split::Eval, name: rest },
    })
}

/// The offset of the separator before a statistic, such as `mean@4` or `best@4/std`.
fn end_of_variable(name: &str, separator: char) -> Option<usize> {
    name[..name.rfind('@')?].rfind(separator)
}

/// The variable of a validation mean, such as `acc` in `acc/mean@4`.
fn variable_of_mean(name: &str) -> Option<&str> {
    name.split_once("/mean@").map(|(variable, _)| variable)
}

/// Questions that lost an answer are averaged apart, as `mean@3` beside the `mean@4` of the rest. At each step the
/// largest count gives the mean, and the others are kept as `partial_mean@3`.
fn keep_largest_sample_count(curves: &mut Scalars) -> Result<(), Limit> {
    let modes: Vec<String> = curves.modes().map(String::from).collect();
    for mode in modes {
        let mut counts_by_variable: BTreeMap<String, Vec<u32>> = BTreeMap::new();
        for (variable, count) in curves.names(&mode).filter_map(|name| name.split_once("/mean@")) {
            counts_by_variable.entry(variable.into()).or_default().extend(count.parse::<u32>());
        }
        for (variable, mut counts) in counts_by_variable {
            counts.sort_unstable();
            let Some(largest) = counts.pop() else { continue };
            let mean = format!("{variable}/mean@{largest}");
            while let Some(count) = counts.pop() {
                let partial_mean = format!("{variable}/partial_mean@{count}");
                for point in curves.remove(&mode, &format!("{variable}/mean@{count}")) {
                    let is_outranked = curves.get(&mode, &mean, point.step).is_some();
                    curves.set(&mode, if is_outranked { &partial_mean } else { &mean }, point)?;
                }
            }
        }
    }
    Ok(())
}

/// `val-core` holds a source's accuracy where it has one, and else its reward. The rest is under `val-aux`.
fn declared_metric(name: &str) -> Option<&str> {
    after_prefix(name, "val-core/")?;
    let (Placed::InValidationSet { name, .. } | Placed::InSplit { name, .. }) = place(name)?;
    variable_of_mean(name).filter(|variable| variable.eq_ignore_ascii_case("acc"))
}

/// The mean of the best of k answers, as in `acc/best@16/mean`.
fn pass_at_k(name: &str, metric: &str) -> Option<u32> {
    name.strip_prefix(metric)?.strip_prefix("/best@")?.strip_suffix("/mean")?.parse().ok()
}

fn restore_slashes(flat: &str) -> Option<String> {
    if let Some(source) = flat.strip_prefix("val_test_score_") {
        return Some(format!("val/test_score/{source}"));
    }
    let (section, rest) = flat.split_once('_').filter(|(section, _)| section.starts_with("val-"))?;
    if let Some(end) = end_of_variable(rest, '_')
        && let Some((source, variable)) = rest[..end].rsplit_once('_')
    {
        let statistic = rest[end + 1..].replace('_', "/");
        return Some(format!("{section}/{source}/{variable}/{statistic}"));
    }
    Some(format!("{section}/{rest}"))
}
