//! The names that trainers give their curves, and what Rollscope calls them.

use super::part::Part;
use super::{Fault, Options, names};
use crate::import::{Guess, Subject};
use crate::run::{Point, Scalars, Split, logged};

/// Names for the mean of the total reward, surest first. verl's `critic/rewards` has the KL penalty in it.
const REWARD_NAMES: [&str; 14] = [
    logged::MEAN_REWARD,
    "critic/score/mean",
    "critic/rewards/mean",
    "env/all/reward/total",
    "reward/total",
    "reward",
    "reward/mean",
    "reward/all/mean",
    "reward_mean",
    "avg_reward",
    "average_reward",
    "total_reward",
    "test_score",
    "score",
];
const OTHER_NAMES: [(&str, &str); 7] = [
    ("response_length/mean", logged::RESPONSE_LENGTH),
    ("completions/mean_length", logged::RESPONSE_LENGTH),
    ("completion_length", logged::RESPONSE_LENGTH),
    ("completion_tokens_mean", logged::RESPONSE_LENGTH),
    ("frac_reward_zero_std", logged::UNIFORM_GROUPS),
    ("completions/clipped_ratio", logged::TRUNCATION_RATE),
    ("response_length/clip_ratio", logged::TRUNCATION_RATE),
];
const TINKER_MIXED: &str = "env/all/by_group/frac_mixed";
const TINKER_TURNS: &str = "env/all/turns_per_episode";
const TINKER_TOKENS: &str = "env/all/ac_tokens_per_turn";
const NO_CURVE: &str = "none";

/// The mode that a logged name belongs to, and its name there.
pub fn place(name: &str) -> (String, String) {
    let name = name.trim();
    // Offsets in it are offsets in `name`, whose own case is kept for sets and for unknown curves.
    let lower = name.to_ascii_lowercase();
    let in_set = |set: &str, rest: &str| (format!("{}{set}", logged::SET_MODE_PREFIX), in_known_case(rest));
    // verl's `val-core/<source>/<variable>/<statistic>`. A source may hold slashes, so it is read from the right.
    if let Some(rest) = after(name, "val-core/").or(after(name, "val-aux/")) {
        let before_statistic = rest.rfind('@').and_then(|at| rest[..at].rfind('/'));
        return match before_statistic.and_then(|end| rest[..end].rfind('/')) {
            Some(end) => in_set(&rest[..end], &rest[end + 1..]),
            None => (Split::Eval.key().into(), rest.into()),
        };
    }
    if let Some(source) = after(name, "val/test_score/") {
        return in_set(source, "test_score");
    }
    // Tinker puts the evaluator's name in front.
    if let Some(end) = lower.find("/env/").filter(|&end| !lower.starts_with("time/") && &lower[..end] != "train") {
        return in_set(&name[..end], &name[end + 1..]);
    }
    let prefixed = name.split_once(['/', '_', ' ']).and_then(|(first, rest)| Some((Split::named(first)?, rest)));
    let (split, rest) = match prefixed {
        // Transformers ends a run with `train_loss`, the mean over all of it.
        Some((Split::Train, "loss")) if !name.contains('/') => (Split::Train, name),
        other => other.unwrap_or((Split::Train, name)),
    };
    let spelt = || names::words(rest).join("_");
    let known = rest.contains(|letter: char| letter == ' ' || letter.is_uppercase()).then(spelt);
    (split.key().into(), known.filter(|known| is_reward(known)).unwrap_or_else(|| in_known_case(rest)))
}

/// What follows `prefix`, in any letter case.
fn after<'a>(name: &'a str, prefix: &str) -> Option<&'a str> {
    name.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

fn in_known_case(name: &str) -> String {
    let others = OTHER_NAMES.map(|(name, _)| name).into_iter().chain([TINKER_MIXED, TINKER_TURNS, TINKER_TOKENS]);
    REWARD_NAMES.into_iter().chain(others).find(|known| known.eq_ignore_ascii_case(name)).unwrap_or(name).into()
}

pub fn is_reward(name: &str) -> bool {
    REWARD_NAMES.contains(&name)
}

/// A tag whose slashes TensorBoard's download turned into underscores, as far as they can be put back.
pub fn with_slashes(tag: &str) -> String {
    if let Some((section, rest)) = tag.split_once('_').filter(|(section, _)| section.starts_with("val-")) {
        let statistic = rest.rfind('@').and_then(|at| rest[..at].rfind('_'));
        let pieces = statistic.and_then(|end| Some((rest[..end].rsplit_once('_')?, &rest[end + 1..])));
        return pieces.map_or(format!("{section}/{rest}"), |((source, variable), statistic)| {
            format!("{section}/{source}/{variable}/{}", statistic.replace('_', "/"))
        });
    }
    if let Some(source) = tag.strip_prefix("val_test_score_") {
        return format!("val/test_score/{source}");
    }
    if let Some((first, rest)) = tag.split_once('_').filter(|(first, _)| Split::named(first).is_some()) {
        return format!("{first}/{}", with_slashes_in_name(rest));
    }
    with_slashes_in_name(tag)
}

fn with_slashes_in_name(flat: &str) -> String {
    let mut known = REWARD_NAMES.into_iter().chain(OTHER_NAMES.map(|(name, _)| name));
    let component = || Some(format!("rewards/{}/mean", flat.strip_prefix("rewards_")?.strip_suffix("_mean")?));
    known.find(|name| name.replace('/', "_") == flat).map(String::from).or_else(component).unwrap_or(flat.into())
}

/// Moves what the trainer logged into the run's scalars, under the names that have a meaning.
pub fn settle(part: &mut Part, options: &Options) -> Result<(), Fault> {
    let mut raw = std::mem::take(&mut part.logged);
    if raw.is_empty() {
        return Ok(());
    }
    let modes: Vec<String> = raw.modes().map(String::from).collect();
    let mut rewards: Vec<Option<String>> = modes.iter().map(|mode| reward_name(&raw, mode)).collect();
    guess_reward(part, &raw, &modes, &mut rewards, options)?;
    // One validation set needs no name.
    let is_eval = |mode: &str| mode.starts_with(Split::Eval.key());
    let scored: Vec<&String> = modes
        .iter()
        .zip(&rewards)
        .filter(|(mode, name)| is_eval(mode) && name.is_some())
        .map(|(mode, _)| mode)
        .collect();
    for (mode, reward) in modes.iter().zip(&rewards) {
        let target = if scored == [mode] { Split::Eval.key() } else { mode };
        let mut put = |name: &str, points: Vec<Point>| {
            points.into_iter().try_for_each(|point| part.run.scalars.set(target, name, point))
        };
        put(logged::RESPONSE_LENGTH, tinker_lengths(&raw, mode))?;
        let mixed = raw.series(mode, TINKER_MIXED);
        put(logged::UNIFORM_GROUPS, mixed.map(|point| Point { value: 1.0 - point.value, ..point }).collect())?;
        for name in raw.names(mode).map(String::from).collect::<Vec<_>>() {
            let known = OTHER_NAMES.iter().find(|(known, _)| *known == name).map(|(_, meaning)| meaning.to_string());
            let meaning = match reward {
                Some(reward) if *reward == name => logged::MEAN_REWARD.into(),
                _ if name == logged::MEAN_REWARD => "logged_mean_reward".into(),
                _ => known
                    .or_else(|| Some(format!("{}{}", logged::COMPONENT_PREFIX, component(&name)?)))
                    .unwrap_or(name.clone()),
            };
            put(&meaning, raw.remove(mode, &name))?;
        }
    }
    Ok(())
}

/// The variable of one of verl's validation means, such as `acc` in `acc/mean@4`.
fn verl_variable(name: &str) -> Option<&str> {
    name.split_once("/mean@").map(|(variable, _)| variable)
}

fn reward_name(raw: &Scalars, mode: &str) -> Option<String> {
    let of_variable = |variable| raw.names(mode).find(|name| verl_variable(name) == Some(variable));
    let known = || REWARD_NAMES.into_iter().find(|known| raw.names(mode).any(|name| name == *known));
    of_variable("reward").or_else(known).map(String::from)
}

/// Where no curve has a name that is known to be the reward, the nearest is offered as a guess.
fn guess_reward(
    part: &mut Part,
    raw: &Scalars,
    modes: &[String],
    rewards: &mut [Option<String>],
    options: &Options,
) -> Result<(), Fault> {
    let mut all: Vec<&str> = modes.iter().flat_map(|mode| raw.names(mode)).collect();
    all.sort_unstable();
    all.dedup();
    let lacking =
        || modes.iter().zip(&*rewards).filter(|(_, name)| name.is_none()).flat_map(|(mode, _)| raw.names(mode));
    let headline = lacking().find(|name| matches!(verl_variable(name), Some("acc" | "score")));
    let has_reward = rewards.iter().any(Option::is_some) || !part.run.rollouts.is_empty();
    if has_reward && headline.is_none() {
        return Ok(());
    }
    let is_spread = |name: &str| names::words(name).iter().any(|word| ["std", "min", "max"].contains(&word.as_str()));
    let likely: Vec<&str> =
        all.iter().copied().filter(|name| names::mentions_reward(name) && !is_spread(name)).collect();
    let (chosen, reason) = match (headline, likely.as_slice()) {
        (Some(name), _) => (name, "No validation reward was logged, so this stands in for it."),
        (None, [name]) if component(name).is_none() => (*name, "It is the only curve that is named like a reward."),
        _ => (NO_CURVE, "No curve has a name that is known to be the mean reward."),
    };
    all.push(NO_CURVE);
    let chosen = part.decide(Guess::new(Subject::RewardField, &part.path, chosen, reason, &all), options)?;
    for (mode, reward) in modes.iter().zip(rewards).filter(|(_, name)| name.is_none()) {
        *reward = raw.names(mode).find(|name| *name == chosen).map(String::from);
    }
    Ok(())
}

/// The reward component that a curve is the mean of.
pub fn component(name: &str) -> Option<&str> {
    if let Some(rest) = after(name, "rewards/") {
        return match rest.rsplit_once('/') {
            Some((component, last)) if last.eq_ignore_ascii_case("mean") => Some(component),
            Some((_, last)) if last.eq_ignore_ascii_case("std") => None,
            _ => Some(rest),
        };
    }
    let tinkers = after(name, "env/all/").filter(|rest| !rest.contains('/'));
    tinkers.or(verl_variable(name)).filter(|name| !names::is_counter(name) && !["reward", "score"].contains(name))
}

fn tinker_lengths(raw: &Scalars, mode: &str) -> Vec<Point> {
    let per_episode = |Point { step, value }| Some(Point { step, value: value * raw.get(mode, TINKER_TURNS, step)? });
    raw.series(mode, TINKER_TOKENS).filter_map(per_episode).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_placed_by_mode_and_set() {
        for (name, mode, rest) in [
            ("val-aux/openai/gsm8k/reward/best@4/mean", "eval/openai/gsm8k", "reward/best@4/mean"),
            ("test/env/all/reward/total", "eval/test", "env/all/reward/total"),
            ("eval_rewards/format/mean", "eval", "rewards/format/mean"),
            ("train/reward", "train", "reward"),
            ("Validation Reward", "eval", "reward"),
            ("actor/entropy", "train", "actor/entropy"),
        ] {
            assert_eq!(place(name), (mode.into(), rest.into()));
        }
    }

    #[test]
    fn a_downloads_tag_gets_its_slashes_back() {
        assert_eq!(with_slashes("val-core_my_set_reward_mean@1"), "val-core/my_set/reward/mean@1");
        assert_eq!(with_slashes("train_rewards_exact_match_mean"), "train/rewards/exact_match/mean");
        assert_eq!(with_slashes("critic_score_mean"), "critic/score/mean");
    }
}
