//! Which logged curve is the mean reward of each mode: the user's choice, a known name, or a guess.

use super::{Metric, all_metrics, component, names_its_split, place, reward_name};
use crate::import::part::Part;
use crate::import::{Fault, Guess, Options, Role, Subject, names};
use crate::run::{Details, Scalars, Split};

const NO_CURVE: &str = "none";

/// A mode of a run's logs, and the curve that is its mean reward.
pub struct Mode {
    pub name: String,
    pub reward: Option<String>,
    is_chosen_by_user: bool,
}

impl Mode {
    fn split(&self) -> Split {
        split_of(&self.name)
    }

    fn is_open(&self) -> bool {
        self.reward.is_none() && !self.is_chosen_by_user
    }
}

fn split_of(mode: &str) -> Split {
    if mode == Split::Train.key() { Split::Train } else { Split::Eval }
}

fn other(split: Split) -> Split {
    if split == Split::Train { Split::Eval } else { Split::Train }
}

pub fn choose(part: &mut Part, raw: &mut Scalars, options: &Options) -> Result<Vec<Mode>, Fault> {
    let mut offers = Split::BOTH.map(|split| offer(part, raw, split));
    let mut chosen: Vec<(Split, Vec<Metric>)> = Vec::new();
    for (split, offer) in Split::BOTH.into_iter().zip(&mut offers) {
        if let Some(curves) = users_choice(part, raw, split, offer, options)? {
            chosen.push((split, curves));
        }
    }
    // A table would have refused a column that it lacks, and a mapping that changes nothing is refused later.
    if let Some(name) = mapped_reward(part, options).filter(|name| !name.is_empty())
        && chosen.is_empty()
        && part.provenance.tables.is_empty()
    {
        part.notice(None, format!("No curve is named {name:?}, so the mapping does not give this run's reward."));
    }
    let mode = |name: &str| Mode { name: name.into(), reward: reward_name(raw, name), is_chosen_by_user: false };
    let mut modes: Vec<Mode> = raw.modes().map(mode).collect();
    for (split, curves) in chosen {
        apply(split, curves, &mut modes, raw)?;
        if split == Split::Eval {
            // The verdict would otherwise still go by the metric that the trainer declared.
            part.run.details.0.shift_remove(Details::VALIDATION_METRIC);
        }
    }

    if !options.overrides_any(Subject::RewardField) {
        for split in Split::BOTH {
            guess_for_split(part, raw, split, &mut modes);
        }
    }
    guess_for_all(part, raw, &mut modes, options)?;

    for (split, mut offer) in Split::BOTH.into_iter().zip(offers) {
        if !offer.is_overridden
            && let Some(name) = modes.iter().filter(|mode| mode.split() == split).find_map(|mode| mode.reward.as_ref())
        {
            offer.chosen.clone_from(name);
            offer.reason = "Its name is the nearest to a mean reward's.".into();
        }
        part.provenance.guesses.push(offer);
    }
    Ok(modes)
}

/// The choice of a split's reward among all the curves, with none chosen yet.
fn offer(part: &Part, raw: &Scalars, split: Split) -> Guess {
    let mut choices = names_in(raw, split);
    let other = other(split).key();
    let of_other_split: Vec<String> = raw.names(other).map(|name| format!("{other}/{name}")).collect();
    choices.extend(of_other_split.iter().map(String::as_str).chain([NO_CURVE]));
    let subject = if split == Split::Train { Subject::TrainingReward } else { Subject::ValidationReward };
    Guess::new(subject, &part.path, NO_CURVE, "No curve has a name that is known to be this reward.", &choices)
}

fn names_in(raw: &Scalars, split: Split) -> Vec<&str> {
    let mut names: Vec<&str> =
        raw.modes().filter(|mode| split_of(mode) == split).flat_map(|mode| raw.names(mode)).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// The curves that the user named as a split's reward, by an override or by a mapping. It is put into `offer`.
fn users_choice(
    part: &mut Part,
    raw: &Scalars,
    split: Split,
    offer: &mut Guess,
    options: &Options,
) -> Result<Option<Vec<Metric>>, Fault> {
    let (name, curves) = if let Some(name) = options.answer(offer) {
        let mut curves = find(raw, split, name);
        if curves.is_empty() {
            curves = find(raw, other(split), name);
            curves.truncate(1);
        }
        if curves.is_empty() {
            // Unless it is "none", this is the error that lists the choices.
            options.apply_override(offer.clone())?;
        }
        (name, curves)
    } else {
        let Some(name) = mapped_reward(part, options) else { return Ok(None) };
        let curves = find(raw, split, name);
        if curves.is_empty() {
            return Ok(None);
        }
        part.provenance.is_mapped = true;
        (name, curves)
    };
    if !offer.choices.iter().any(|choice| choice == name) {
        offer.choices.insert(0, name.into());
    }
    *offer = Guess { chosen: name.into(), ..offer.clone() }.overridden();
    Ok(Some(curves))
}

fn mapped_reward<'a>(part: &Part, options: &'a Options) -> Option<&'a str> {
    let mut mapped = part.provenance.files.iter().filter_map(|file| options.mapping(&file.path)).flatten();
    mapped.find(|(role, _)| *role == Role::Reward).map(|(_, name)| name.trim())
}

/// The curves of a split that have this name, as it was logged or as it is shown.
fn find(raw: &Scalars, split: Split, logged_name: &str) -> Vec<Metric> {
    let plain_name = names::without_wrappers(logged_name);
    let placed = place(&plain_name);
    let is_in_split = split_of(&placed.mode) == split || !names_its_split(&plain_name);
    let whole_name = names::words(&format!("{}/{}", placed.mode, placed.name));
    let mut found = Vec::new();
    for mode in raw.modes().filter(|mode| split_of(mode) == split) {
        let is_in_mode = is_in_split && (placed.mode == mode || Split::named(&placed.mode).is_some());
        let is_meant = |name: &&str| {
            name.eq_ignore_ascii_case(logged_name)
                || (is_in_mode && name.eq_ignore_ascii_case(&placed.name))
                || names::words(&format!("{mode}/{name}")) == whole_name
        };
        found.extend(raw.names(mode).find(is_meant).map(|name| Metric { mode: mode.into(), name: name.into() }));
    }
    found
}

/// Makes `curves` the only rewards of a split. One that was logged for the other split is moved over.
fn apply(split: Split, curves: Vec<Metric>, modes: &mut Vec<Mode>, raw: &mut Scalars) -> Result<(), Fault> {
    for mode in modes.iter_mut().filter(|mode| mode.split() == split) {
        mode.reward = None;
        mode.is_chosen_by_user = true;
    }
    for Metric { mut mode, mut name } in curves {
        if split_of(&mode) != split {
            let new_name = format!("{mode}/{name}");
            raw.rename([&mode, &name], [split.key(), &new_name])?;
            for source in modes.iter_mut().filter(|source| source.name == mode) {
                source.reward.take_if(|reward| *reward == name);
            }
            (mode, name) = (split.key().into(), new_name);
        }
        modes.retain(|known| known.name != mode);
        modes.push(Mode { name: mode, reward: Some(name), is_chosen_by_user: true });
    }
    Ok(())
}

/// Where a split has neither rollouts nor a known name for its reward, takes a curve that is named like one.
fn guess_for_split(part: &mut Part, raw: &Scalars, split: Split, modes: &mut [Mode]) {
    let is_settled = modes.iter().any(|mode| mode.split() == split && !mode.is_open());
    let names = names_in(raw, split);
    if is_settled
        || names.iter().any(|name| is_stand_in(name))
        || part.run.rollouts.iter().any(|rollout| rollout.split == split)
    {
        return;
    }
    let rewards: Vec<&str> = names.iter().copied().filter(|name| names::is_whole_reward(name)).collect();
    let accuracy = names.iter().filter_map(|name| Some((names::accuracy_rank(name)?, *name))).min();
    let chosen = match (&rewards[..], accuracy) {
        ([only], _) => *only,
        ([], Some((_, name))) => name,
        _ => return,
    };
    let purpose = if split == Split::Train { "training" } else { "validation" };
    part.notice(None, format!("The curve {chosen:?} is taken as the {purpose} reward: none has a known name for it."));
    for mode in modes.iter_mut().filter(|mode| mode.split() == split) {
        mode.reward = raw.names(&mode.name).find(|name| *name == chosen).map(String::from);
    }
}

fn is_stand_in(name: &str) -> bool {
    all_metrics().filter_map(|metrics| metrics.is_stand_in_reward).any(|rule| rule(name))
}

/// Where no curve is the reward yet, or a trainer has one that stands in for it, the nearest is offered as a guess.
fn guess_for_all(part: &mut Part, raw: &Scalars, modes: &mut [Mode], options: &Options) -> Result<(), Fault> {
    let open_modes = modes.iter().filter(|mode| mode.is_open());
    let stand_in = open_modes.flat_map(|mode| raw.names(&mode.name)).find(|name| is_stand_in(name));
    let has_reward = modes.iter().any(|mode| !mode.is_open()) || part.has_rollouts();
    if has_reward && stand_in.is_none() {
        return Ok(());
    }

    let mut choices: Vec<&str> = modes.iter().flat_map(|mode| raw.names(&mode.name)).collect();
    choices.sort_unstable();
    choices.dedup();
    let is_likely = |name: &&str| names::mentions_reward(name) && !names::is_spread(name) && !names::is_counter(name);
    let likely: Vec<&str> = choices.iter().copied().filter(is_likely).collect();
    let (chosen, reason) = match (stand_in, likely.as_slice()) {
        (Some(name), _) => (name, "No validation reward was logged, so this stands in for it."),
        (None, [name]) if component(name).is_none() => (*name, "It is the only curve that is named like a reward."),
        _ => (NO_CURVE, "No curve has a name that is known to be the mean reward."),
    };
    choices.push(NO_CURVE);
    let chosen = part.decide(Guess::new(Subject::RewardField, &part.path, chosen, reason, &choices), options)?;
    for mode in modes.iter_mut().filter(|mode| mode.is_open()) {
        mode.reward = raw.names(&mode.name).find(|name| *name == chosen).map(String::from);
    }
    Ok(())
}
