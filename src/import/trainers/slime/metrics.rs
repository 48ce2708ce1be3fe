//! The names that slime and Miles have for their metrics. `rollout/rewards` is after normalisation, and no reward.

use crate::base::limits::Limit;
use crate::import::trainer::MetricNames;
use crate::run::{Scalars, Signal, Split, logged};

const REWARD: &str = "rollout/raw_reward";
const TRUNCATION_SUFFIX: &str = "-truncated_ratio";

pub const NAMES: MetricNames = MetricNames {
    rewards: &[REWARD],
    curves: &[
        ("rollout/response_len/mean", logged::RESPONSE_LENGTH),
        ("rollout/response_lengths", logged::RESPONSE_LENGTH),
        ("rollout/truncated_ratio", logged::TRUNCATION_RATE),
        ("rollout/truncated", logged::TRUNCATION_RATE),
    ],
    signals: &[
        (Signal::Entropy, "entropy_loss"),
        (Signal::Kl, "kl_loss"),
        (Signal::ClipFraction, "pg_clipfrac"),
        (Signal::LearningRate, "lr-pg_0"),
        (Signal::SamplerMismatch, "train_rollout_logprob_abs_diff"),
        (Signal::SamplerMismatch, "train_rollout_kl"),
        (Signal::StepSeconds, "perf/step_time"),
    ],
    rearrange: Some(gather_sets),
    ..MetricNames::NONE
};

/// A set's mean reward is plain `eval/<set>`, and its other curves begin with that.
fn gather_sets(curves: &mut Scalars) -> Result<(), Limit> {
    let mode = Split::Eval.key();
    let names: Vec<String> = curves.names(mode).map(String::from).collect();
    let has_slimes_reward = curves.names(Split::Train.key()).any(|name| name == REWARD);
    let is_set = |name: &&String| {
        let is_plain = !name.contains('/') && !name.ends_with(TRUNCATION_SUFFIX) && !name.contains("-pass@");
        names.contains(&format!("{name}{TRUNCATION_SUFFIX}")) || (has_slimes_reward && is_plain && *name != "step")
    };
    for set in names.iter().filter(is_set) {
        let set_mode = format!("{}{set}", logged::SET_MODE_PREFIX);
        for name in &names {
            let own_name = match name.strip_prefix(set.as_str()) {
                Some("") => "reward",
                Some(TRUNCATION_SUFFIX) => logged::TRUNCATION_RATE,
                Some("/response_len/mean") => logged::RESPONSE_LENGTH,
                Some(rest) if rest.starts_with('/') || rest.starts_with("-pass@") => &rest[1..],
                _ => continue,
            };
            curves.rename([mode, name], [&set_mode, own_name])?;
        }
    }
    Ok(())
}
