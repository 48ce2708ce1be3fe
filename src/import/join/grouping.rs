//! Which files make a run together.
//!
//! First the files of one folder are bundled, unless they claim the same steps. Then a bundle joins
//! another that it completes, but only when no third is as near: doubt leaves them separate runs.

use std::collections::{BTreeMap, BTreeSet};

use super::overlap::{begins_with, curves_agree, note_repeat};
use crate::base::limits::{Limit, MAX_BUNDLES};
use crate::import::part::{Family, Part};
use crate::import::paths;
use crate::run::{Split, Step};

struct Bundle {
    parts: Vec<Part>,
    family: Family,
    label: Option<String>,
    home: Vec<String>,
    /// The parts that have rollouts at each step.
    claims: BTreeMap<(Split, Step), Vec<usize>>,
}

pub fn groups(parts: Vec<Part>) -> Result<Vec<Vec<Part>>, Limit> {
    let mut bundle_count = 0;
    let mut by_folder: BTreeMap<(String, Family, Option<String>), Vec<Bundle>> = BTreeMap::new();
    for part in parts {
        let key = (paths::base(&part.path).into(), part.family, part.label.clone());
        let bundles = by_folder.entry(key).or_default();
        let mut single = Some(Bundle::of(part));
        for bundle in bundles.iter_mut() {
            single = single.and_then(|single| bundle.take_neighbour(single));
        }
        bundle_count += usize::from(single.is_some());
        if bundle_count > MAX_BUNDLES {
            return Err(Limit::Bundles);
        }
        bundles.extend(single);
    }
    let mut bundles: Vec<Bundle> = by_folder.into_values().flatten().collect();
    while let pairs @ [_, ..] = nearest_pairs(&bundles).as_slice() {
        let mut slots: Vec<Option<Bundle>> = bundles.into_iter().map(Some).collect();
        for &(kept, other) in pairs {
            if let (Some(mut other), Some(kept)) = (slots[other].take(), &mut slots[kept]) {
                if let Some((false, false, false, _)) = kept.nearness(&other) {
                    let message =
                        format!("Taken as part of the same run as {:?}, which lies near it.", kept.parts[0].path);
                    other.parts[0].notice(None, message);
                }
                kept.take(other);
            }
        }
        bundles = slots.into_iter().flatten().collect();
    }
    Ok(bundles.into_iter().map(|bundle| bundle.parts).collect())
}

/// The nearest pairs that fit together and have no rival as near. No bundle is in two of them.
fn nearest_pairs(bundles: &[Bundle]) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    for (a, first) in bundles.iter().enumerate() {
        let later = bundles.iter().enumerate().skip(a + 1);
        pairs.extend(later.filter_map(|(b, second)| Some((first.nearness(second)?, a, b))));
    }
    pairs.sort_by_key(|&(nearness, ..)| std::cmp::Reverse(nearness));
    let mut pairs_by_bundle = vec![Vec::new(); bundles.len()];
    for pair @ &(_, a, b) in &pairs {
        pairs_by_bundle[a].push(pair);
        pairs_by_bundle[b].push(pair);
    }
    let is_contested = |&(nearness, a, b): &(Nearness, usize, usize)| {
        [(a, b), (b, a)].into_iter().any(|(shared, own)| {
            let as_near = pairs_by_bundle[shared].iter().take_while(|pair| pair.0 >= nearness);
            let mut rivals = as_near.map(|&&(_, c, d)| if c == shared { d } else { c });
            rivals.any(|rival| rival != own && !bundles[own].is_compatible(&bundles[rival]))
        })
    };
    let mut taken = BTreeSet::new();
    let mut uncontested = pairs.chunk_by(|a, b| a.0 == b.0).map(|equally_near| {
        let is_free = |pair: &&(Nearness, usize, usize)| {
            !taken.contains(&pair.1)
                && !taken.contains(&pair.2)
                && !is_contested(pair)
                && taken.insert(pair.1)
                && taken.insert(pair.2)
        };
        equally_near.iter().filter(is_free).map(|&(_, a, b)| (a, b)).collect::<Vec<_>>()
    });
    uncontested.find(|pairs| !pairs.is_empty()).unwrap_or_default()
}

/// Whether one is named after the other, whether their homes are the same, whether their curves agree,
/// and how many folders they share.
type Nearness = (bool, bool, bool, usize);

impl Bundle {
    fn of(part: Part) -> Self {
        let mut steps: Vec<(Split, Step)> = Vec::new();
        for stretch in part.run.rollouts.chunk_by(|a, b| (a.split, a.step) == (b.split, b.step)) {
            steps.push((stretch[0].split, stretch[0].step));
        }
        Self {
            family: part.family,
            label: part.label.clone(),
            home: paths::home(&part.path).into_iter().map(|(telling, _)| telling).collect(),
            claims: steps.into_iter().map(|step| (step, vec![0])).collect(),
            parts: vec![part],
        }
    }

    fn take(&mut self, other: Self) {
        for (step, parts) in other.claims {
            self.claims.entry(step).or_default().extend(parts.iter().map(|index| index + self.parts.len()));
        }
        if self.family == Family::Curves {
            (self.family, self.home) = (other.family, other.home);
        }
        self.label = self.label.take().or(other.label);
        self.parts.extend(other.parts);
    }

    /// Takes one file from the same folder, or gives it back when it is another run's.
    fn take_neighbour(&mut self, mut single: Self) -> Option<Self> {
        let part = &single.parts[0];
        let rivals: BTreeSet<usize> =
            single.claims.keys().filter_map(|step| self.claims.get(step)).flatten().copied().collect();
        let may_repeat = |kept: &Part| !paths::are_shards(&kept.path, &part.path) && kept.hints.set == part.hints.set;
        // Hosted answers have ids, which say exactly what is repeated.
        let is_judged_by_content = !matches!(self.family, Family::Hosted | Family::Document);
        for &index in rivals.iter().filter(|_| is_judged_by_content) {
            let kept = &mut self.parts[index];
            if may_repeat(kept) && begins_with(&kept.run, &part.run) {
                note_repeat(&part.path, kept);
                return None;
            }
            if may_repeat(kept) && begins_with(&part.run, &kept.run) {
                let earlier = std::mem::replace(kept, single.parts.remove(0));
                for file in &earlier.provenance.files {
                    note_repeat(&file.path, kept);
                }
                for step in single.claims.into_keys() {
                    self.claims.entry(step).or_default().push(index);
                }
                return None;
            }
        }
        let is_whole_run = matches!(self.family, Family::Document | Family::Inspect);
        let shares_steps = rivals.iter().all(|&index| may_share_steps(&self.parts[index], part));
        let is_one_kind = self.parts.iter().all(|kept| {
            kept.run.rollouts.is_empty() || part.run.rollouts.is_empty() || kept.is_stepless == part.is_stepless
        });
        // A resumed run starts a new event file beside the old one.
        let is_event_file = |part: &Part| paths::file_name(&part.path).contains("tfevents");
        let is_resumed_log = is_event_file(part) && self.parts.iter().all(is_event_file);
        if is_whole_run
            || !shares_steps
            || !is_one_kind
            || (self.agrees_with(&single) == Some(false) && !is_resumed_log)
        {
            return Some(single);
        }
        self.take(single);
        None
    }

    fn agrees_with(&self, other: &Self) -> Option<bool> {
        let verdicts = self.logs().flat_map(|a| other.logs().filter_map(move |b| curves_agree(&a.logged, &b.logged)));
        verdicts.map(|agrees| if agrees { 1 } else { -1 }).reduce(|a, b| a + b).map(|balance| balance > 0)
    }

    fn logs(&self) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(|part| !part.logged.is_empty())
    }

    /// Whether nothing speaks against their being one run.
    fn is_compatible(&self, other: &Self) -> bool {
        let families =
            [self.family, other.family].map(|family| if family == Family::Table { Family::Rows } else { family });
        let stands_alone = |bundle: &Self| {
            bundle.family == Family::Document
                || bundle.parts.iter().any(|part| part.is_stepless && part.family != Family::Hosted)
        };
        (families[0] == families[1] || families.contains(&Family::Curves))
            && self.label.as_ref().zip(other.label.as_ref()).is_none_or(|(a, b)| a == b)
            && !(stands_alone(self) || stands_alone(other))
            && !self.claims.keys().any(|step| other.claims.contains_key(step))
            && self.agrees_with(other) != Some(false)
    }

    fn nearness(&self, other: &Self) -> Option<Nearness> {
        if !self.is_compatible(other) {
            return None;
        }
        let shared = self.home.iter().zip(&other.home).take_while(|(a, b)| a == b).count();
        let agrees = self.agrees_with(other) == Some(true);
        let is_same_home = self.home == other.home;
        let is_namesake = self.is_named_after(other) || other.is_named_after(self);
        let kinds = |bundle: &Self| {
            let has = |split| bundle.claims.range((split, 0)..=(split, Step::MAX)).next().is_some();
            [has(Split::Train), has(Split::Eval), bundle.logs().next().is_some()]
        };
        let completes = kinds(self).into_iter().zip(kinds(other)).all(|(a, b)| !(a && b));
        // These put their files in folders that the user names, side by side.
        let is_scattered = [self, other].iter().any(|bundle| matches!(bundle.family, Family::Verl | Family::Hosted))
            && self.is_beside(other);
        let is_nested = shared == self.home.len().min(other.home.len());
        let is_same_run = self.label.is_some() && self.label == other.label;
        let is_log = [self, other].iter().any(|bundle| bundle.claims.is_empty());
        let fits = is_same_home
            || agrees
            || (completes && (is_scattered || is_namesake || is_same_run || (is_nested && is_log)));
        fits.then_some((is_namesake, is_same_home, agrees, shared))
    }

    /// Whether their folders have one parent, or one holds the other. A log may lie a level deeper.
    fn is_beside(&self, other: &Self) -> bool {
        let folders = |part| paths::base(part).split('/').filter(|name| !name.is_empty()).collect::<Vec<_>>();
        let (own, others) = (folders(&self.parts[0].path), folders(&other.parts[0].path));
        let shared = own.iter().zip(&others).take_while(|(a, b)| a == b).count();
        let [own_depth, other_depth] = [own.len() - shared, others.len() - shared];
        let has_log = self.claims.is_empty() || other.claims.is_empty();
        own_depth.min(other_depth) == 0 || own_depth + other_depth <= 2 + usize::from(has_log)
    }

    fn is_named_after(&self, other: &Self) -> bool {
        let name = self.label.as_deref().or_else(|| self.logs().next().map(|part| paths::stem(&part.path)));
        let as_folder = name.and_then(|name| paths::home(&format!("{name}/")).pop().map(|(telling, _)| telling));
        as_folder.is_some_and(|name| other.home.contains(&name))
    }
}

/// Whether two files of one folder can both have rollouts at one step of one run.
fn may_share_steps(kept: &Part, new: &Part) -> bool {
    let first_step = |part: &Part| part.run.rollouts.iter().map(|rollout| rollout.step).min();
    paths::are_shards(&kept.path, &new.path)
        || kept.hints.set != new.hints.set
        || match kept.family {
            Family::Hosted => kept.hints.eval_run == new.hints.eval_run,
            // W&B gets one table from training and one from the check.
            Family::Trl => [kept, new].iter().all(|part| part.path.ends_with(".table.json")),
            // A run that names itself may go on in another file after a restart.
            Family::Rows => kept.label.is_some() && first_step(kept) != first_step(new),
            _ => false,
        }
}
