//! The one table of metric names. Each trainer's module fills it, and it serves every file that carries curves.
//!
//! A logged name is first placed in a mode (`train`, `eval` or `eval/<set>`). Once a run's files are joined, the
//! curves that have a meaning are renamed to Rollscope's own names.

mod rewards;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use self::rewards::Mode;
use super::part::Part;
use super::trainer::MetricNames;
use super::trainers::TRAINERS;
use super::{Fault, Options, names};
use crate::run::{Details, Scalars, Signal, Split, Step, logged, step_from};

fn all_metrics() -> impl Iterator<Item = &'static MetricNames> {
    TRAINERS.iter().map(|trainer| &trainer.metrics)
}

/// Names for the mean of the total reward, surest first.
static REWARD_NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let trainers = all_metrics().flat_map(|metrics| metrics.rewards).copied();
    [logged::MEAN_REWARD].into_iter().chain(trainers).collect()
});

/// Every fixed name that has a meaning.
static KNOWN_NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let mut known = REWARD_NAMES.clone();
    for metrics in all_metrics() {
        known.extend(metrics.curves.iter().map(|(name, _)| name));
        known.extend(metrics.derived.iter().flat_map(|curve| curve.inputs));
    }
    known
});

/// Where a trainer's rule puts a logged name, and what is left of the name.
pub enum Placed<'a> {
    InSplit { split: Split, name: &'a str },
    InValidationSet { set: &'a str, name: &'a str },
}

/// A curve's place in [`Scalars`].
#[derive(Debug, PartialEq)]
pub struct Metric {
    pub mode: String,
    pub name: String,
}

/// All that a logged name says.
pub struct Meaning {
    pub metric: Metric,
    pub is_reward: bool,
    /// As [`declared_metric`] gives it.
    pub declared_metric: Option<String>,
}

impl Meaning {
    pub fn of(logged_name: &str) -> Self {
        let metric = place(logged_name);
        let declared_metric = declared_metric(logged_name).map(String::from);
        Self { is_reward: is_reward(&metric.name), metric, declared_metric }
    }
}

/// The mode that a logged name belongs to, and its name there.
pub fn place(logged_name: &str) -> Metric {
    let logged_name = logged_name.trim();
    let by_trainer = all_metrics().find_map(|metrics| metrics.place?(logged_name));
    match by_trainer.unwrap_or_else(|| place_by_prefix(logged_name)) {
        Placed::InValidationSet { set, name } => {
            Metric { mode: format!("{}{set}", logged::SET_MODE_PREFIX), name: in_known_case(name) }
        }
        Placed::InSplit { split, name } => {
            Metric { mode: split.key().into(), name: as_reward_name(name).unwrap_or_else(|| in_known_case(name)) }
        }
    }
}

fn place_by_prefix(name: &str) -> Placed<'_> {
    const SEPARATORS: [char; 4] = ['/', '_', ' ', '.'];
    if let Some((prefix, rest)) = name.split_once(SEPARATORS)
        && let Some(split) = Split::named(prefix)
    {
        return Placed::InSplit { split, name: rest };
    }
    // Only a score has its split at the end: `clip_val` is a value, and `time/eval` a timing.
    if let Some((rest, suffix)) = name.rsplit_once(SEPARATORS)
        && let Some(split) = Split::named(suffix)
        && (names::is_whole_reward(rest) || names::is_accuracy(rest))
    {
        return Placed::InSplit { split, name: rest };
    }
    Placed::InSplit { split: Split::Train, name }
}

/// Whether a logged name says itself which split it is of.
pub fn names_its_split(logged_name: &str) -> bool {
    let Metric { mode, name } = place(logged_name);
    mode != Split::Train.key() || names::words(&name).len() < names::words(logged_name).len()
}

/// The reward's name that a heading such as `Mean Reward` or `avgReward` spells.
fn as_reward_name(heading: &str) -> Option<String> {
    if !heading.contains(|letter: char| letter == ' ' || letter.is_uppercase()) {
        return None;
    }
    let name = names::words(heading).join("_");
    is_reward(&name).then_some(name)
}

fn in_known_case(name: &str) -> String {
    KNOWN_NAMES.iter().copied().find(|known| known.eq_ignore_ascii_case(name)).unwrap_or(name).into()
}

/// What follows `prefix`, in any letter case.
pub fn after_prefix<'a>(name: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = name.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// What comes before `suffix`, in any letter case.
pub fn before_suffix<'a>(name: &'a str, suffix: &str) -> Option<&'a str> {
    let (rest, end) = name.split_at_checked(name.len().checked_sub(suffix.len())?)?;
    end.eq_ignore_ascii_case(suffix).then_some(rest)
}

pub fn is_reward(name: &str) -> bool {
    REWARD_NAMES.contains(&name)
}

/// The reward component that a curve is the mean of.
pub fn component(name: &str) -> Option<&str> {
    all_metrics().find_map(|metrics| metrics.component?(name))
}

/// Whether one of the numbers that an environment reports is a part of the reward: not the total, nor a counter.
pub fn is_component_name(name: &str) -> bool {
    !names::is_counter(name) && !["reward", "score"].contains(&name)
}

/// The names that a signal may have among a run's training curves, surest first.
pub fn signal_names(signal: Signal) -> impl Iterator<Item = &'static str> {
    let trainers = all_metrics().flat_map(|metrics| metrics.signals).filter(move |(meant, _)| *meant == signal);
    [signal.key()].into_iter().chain(trainers.map(|&(_, name)| name))
}

pub fn is_signal(name: &str) -> bool {
    Signal::ALL.into_iter().flat_map(signal_names).any(|known| known.eq_ignore_ascii_case(name))
}

/// The component that a logged name declares as the one to go by in validation.
pub fn declared_metric(logged_name: &str) -> Option<&str> {
    all_metrics().find_map(|metrics| metrics.declared_metric?(logged_name.trim()))
}

/// Whether a logged name is that of a mean that a verdict could rest on.
pub fn is_validation_score(logged_name: &str) -> bool {
    let Metric { mode, name } = place(logged_name);
    mode != Split::Train.key() && (is_reward(&name) || declared_metric(logged_name).is_some())
}

/// The k for which a validation curve is the pass@k of `metric`.
pub fn pass_at_k(name: &str, metric: &str) -> Option<u32> {
    all_metrics().find_map(|metrics| metrics.pass_at_k?(name, metric))
}

/// What a run calls a curve of validation as a whole, given the name that the trainer logged it under. The name
/// may hold that of a set, where the run has no other.
pub fn validation_curve_name(logged_name: &str, has_several_sets: bool) -> Option<String> {
    let Metric { mode, name } = place(logged_name);
    let is_whole = if has_several_sets { mode == Split::Eval.key() } else { mode != Split::Train.key() };
    is_whole.then(|| own_name(&name, is_reward(&name).then_some(&name)))
}

/// The validation set that the values of one logging call are about, where only some of their names say so.
pub fn set_of_entry(values: &[(String, f64)]) -> Option<&str> {
    all_metrics().find_map(|metrics| metrics.set_of_entry?(values))
}

/// A name of validation as a whole, or one that begins with the set's, as the name of that set's curve.
pub fn name_in_set(logged_name: &str, set: &str) -> Option<Metric> {
    let Metric { mode, name } = place(logged_name);
    let name = name.strip_prefix(set).and_then(|rest| rest.strip_prefix('_')).unwrap_or(&name);
    (mode == Split::Eval.key())
        .then(|| Metric { mode: format!("{}{set}", logged::SET_MODE_PREFIX), name: in_known_case(name) })
}

/// The columns that give a trainer's own step.
pub fn step_columns() -> impl Iterator<Item = &'static str> {
    all_metrics().flat_map(|metrics| metrics.step_columns).copied()
}

/// A name whose slashes a download turned into underscores, as far as they can be put back.
pub fn with_slashes(flat: &str) -> String {
    let restore = |flat: &str| match KNOWN_NAMES.iter().find(|known| known.replace('/', "_") == flat) {
        Some(known) => Some(known.to_string()),
        None => all_metrics().find_map(|metrics| metrics.restore_slashes?(flat)),
    };
    if let Some(name) = all_metrics().find_map(|metrics| metrics.restore_slashes?(flat)) {
        return name;
    }
    match flat.split_once('_') {
        Some((prefix, rest)) if Split::named(prefix).is_some() => {
            format!("{prefix}/{}", restore(rest).as_deref().unwrap_or(rest))
        }
        _ => restore(flat).unwrap_or_else(|| flat.into()),
    }
}

/// Moves what the trainer logged into the run's scalars, under the names that have a meaning.
pub fn rename_logged_curves(part: &mut Part, options: &Options) -> Result<(), Fault> {
    let mut raw = std::mem::take(&mut part.logged);
    if raw.is_empty() {
        return Ok(());
    }
    for rearrange in all_metrics().filter_map(|metrics| metrics.rearrange) {
        rearrange(&mut raw)?;
    }
    let modes = rewards::choose(part, &mut raw, options)?;
    let checkpoint_steps = checkpoint_steps(part, &raw);

    let is_scored_set = |mode: &Mode| mode.name.starts_with(Split::Eval.key()) && mode.reward.is_some();
    let has_one_set = modes.iter().filter(|mode| is_scored_set(mode)).count() == 1;
    for mode in &modes {
        let is_only_set = has_one_set && is_scored_set(mode);
        let target = if is_only_set { Split::Eval.key() } else { &mode.name };
        if is_only_set && let Some(set) = mode.name.strip_prefix(logged::SET_MODE_PREFIX) {
            part.run.details.set(Details::VALIDATION_SET, set);
        }
        for curve in all_metrics().flat_map(|metrics| metrics.derived) {
            for point in (curve.compute)(&raw, &mode.name) {
                part.run.scalars.set(target, curve.name, point)?;
            }
        }
        let names: Vec<String> = raw.names(&mode.name).map(String::from).collect();
        for name in names {
            let own_name = own_name(&name, mode.reward.as_deref());
            let mut points = raw.remove(&mode.name, &name);
            for point in points.iter_mut().filter(|_| mode.name != Split::Train.key()) {
                point.step = *checkpoint_steps.get(&point.step).unwrap_or(&point.step);
            }
            part.run.scalars.set_all(target, &own_name, &points)?;
        }
    }
    Ok(())
}

/// For each check that was logged after the checkpoint that it scored, that checkpoint's step. Checks that have
/// rollouts stay where those are.
fn checkpoint_steps(part: &mut Part, raw: &Scalars) -> BTreeMap<Step, Step> {
    let mut steps = BTreeMap::new();
    for name in all_metrics().flat_map(|metrics| metrics.checkpoint_steps) {
        // Validation's own comes last, and so outranks training's.
        for point in Split::BOTH.iter().flat_map(|split| raw.series(split.key(), name)) {
            steps.extend(step_from(point.value).map(|step| (point.step, step)));
        }
    }
    if steps.is_empty() {
        return steps;
    }
    let checked = raw.points().filter(|(mode, ..)| *mode != Split::Train.key()).map(|(.., point)| point.step);
    let mut checked: BTreeSet<Step> = checked.collect();
    for rollout in part.run.rollouts.iter().filter(|rollout| rollout.split == Split::Eval) {
        checked.remove(&rollout.step);
    }
    steps.retain(|logged_at, scored| *scored < *logged_at && checked.contains(logged_at));
    if !steps.is_empty() {
        part.notice(None, "Each check is shown at the step of the checkpoint that it scored, which is its ckpt_step.");
    }
    steps
}

/// What Rollscope calls a curve, in a mode whose mean reward is logged as `reward`.
fn own_name(name: &str, reward: Option<&str>) -> String {
    let known = all_metrics().flat_map(|metrics| metrics.curves).find(|(known, _)| *known == name);
    if reward == Some(name) {
        logged::MEAN_REWARD.into()
    } else if name == logged::MEAN_REWARD {
        "logged_mean_reward".into()
    } else if let Some((_, meaning)) = known {
        meaning.to_string()
    } else if let Some(component) = component(name) {
        format!("{}{component}", logged::COMPONENT_PREFIX)
    } else {
        name.into()
    }
}

/// The curve of a mode that has a name for the mean reward.
pub fn reward_name(raw: &Scalars, mode: &str) -> Option<String> {
    let fits_a_rule = |name: &&str| all_metrics().filter_map(|metrics| metrics.is_reward).any(|rule| rule(name));
    let is_logged = |known: &&str| raw.names(mode).any(|name| name == *known);
    raw.names(mode).find(fits_a_rule).or_else(|| REWARD_NAMES.iter().copied().find(is_logged)).map(String::from)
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
            ("eval.accuracy", "eval", "accuracy"),
            ("Reward/val", "eval", "reward"),
            ("time/eval", "train", "time/eval"),
            ("actor/entropy", "train", "actor/entropy"),
        ] {
            assert_eq!(place(name), Metric { mode: mode.into(), name: rest.into() });
        }
    }

    #[test]
    fn a_signals_name_is_the_one_that_it_has_once_placed() {
        for name in Signal::ALL.into_iter().flat_map(signal_names) {
            assert!(place(name).name == name || name.starts_with("train_rollout"), "{name}");
        }
    }

    #[test]
    fn a_downloads_tag_gets_its_slashes_back() {
        assert_eq!(with_slashes("val-core_my_set_reward_mean@1"), "val-core/my_set/reward/mean@1");
        assert_eq!(with_slashes("train_rewards_exact_match_mean"), "train/rewards/exact_match/mean");
        assert_eq!(with_slashes("critic_score_mean"), "critic/score/mean");
    }
}
