//! Files that are known to be of one run, and the evidence for joining them with others.

use std::collections::{BTreeMap, BTreeSet};

use super::overlap::{begins_with, curves_agree, note_repeat};
use crate::import::part::Part;
use crate::import::paths;
use crate::import::trainer::{FileKind, Trainer};
use crate::run::{Split, Step};

pub struct Bundle {
    parts: Vec<Part>,
    trainer: &'static Trainer,
    label: Option<String>,
    /// The keys of the folders that tell its run from another, outermost first.
    run_folders: Vec<String>,
    /// The parts that have rollouts at each step.
    claims: BTreeMap<(Split, Step), Vec<usize>>,
}

/// The evidence that two bundles are one run. Each field outranks those below it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Nearness {
    is_named_after_other: bool,
    has_same_folders: bool,
    curves_agree: bool,
    shared_folders: usize,
}

impl Bundle {
    pub fn of(part: Part) -> Self {
        let stretches = part.run.rollouts.chunk_by(|a, b| a.split == b.split && a.step == b.step);
        Self {
            trainer: part.trainer,
            label: part.label.clone(),
            run_folders: paths::run_folders(&part.path).into_iter().map(|folder| folder.key).collect(),
            claims: stretches.map(|stretch| ((stretch[0].split, stretch[0].step), vec![0])).collect(),
            parts: vec![part],
        }
    }

    pub fn into_parts(self) -> Vec<Part> {
        self.parts
    }

    /// Takes in a bundle from elsewhere, and says so when only its place speaks for that.
    pub fn join(&mut self, mut other: Self, nearness: Nearness) {
        if !(nearness.is_named_after_other || nearness.has_same_folders || nearness.curves_agree) {
            let message = format!("Taken as part of the same run as {:?}, which lies near it.", self.parts[0].path);
            other.parts[0].notice(None, message);
        }
        self.append(other);
    }

    fn append(&mut self, other: Self) {
        for (step, parts) in other.claims {
            self.claims.entry(step).or_default().extend(parts.iter().map(|index| index + self.parts.len()));
        }
        if self.trainer.holds_only_curves() {
            self.trainer = other.trainer;
            self.run_folders = other.run_folders;
        }
        self.label = self.label.take().or(other.label);
        self.parts.extend(other.parts);
    }

    /// Takes one file from the same folder, or gives it back when it is another run's.
    pub fn offer_neighbour(&mut self, single: Self) -> Option<Self> {
        let rules = &self.trainer.joining;
        let part = &single.parts[0];
        let rivals: BTreeSet<usize> =
            single.claims.keys().filter_map(|step| self.claims.get(step)).flatten().copied().collect();
        if !rules.removes_repeats_itself && rules.kind != FileKind::WholeRun {
            for &index in &rivals {
                let kept = &mut self.parts[index];
                if are_pieces_of_one_step(kept, part) {
                    continue;
                }
                if begins_with(&kept.run, &part.run) {
                    note_repeat(&part.path, kept);
                    return None;
                }
                if begins_with(&part.run, &kept.run) {
                    self.replace_earlier_copy(index, single);
                    return None;
                }
            }
        }
        if rules.is_one_run_per_file || rules.kind == FileKind::WholeRun {
            return Some(single);
        }

        let may_share_steps = |kept: &Part| are_pieces_of_one_step(kept, part) || (rules.may_share_steps)(kept, part);
        let has_clash = rivals.iter().any(|&index| !may_share_steps(&self.parts[index]));
        let mixes_stepless = part.has_rollouts()
            && self.parts.iter().any(|kept| kept.has_rollouts() && kept.is_stepless != part.is_stepless);
        let is_restart = self.parts.iter().chain([part]).all(|log| (log.trainer.joining.is_restarted_log)(log));
        if has_clash || mixes_stepless || (!is_restart && self.agrees_with(&single) == Some(false)) {
            return Some(single);
        }
        self.append(single);
        None
    }

    fn replace_earlier_copy(&mut self, index: usize, mut single: Self) {
        let kept = &mut self.parts[index];
        let earlier = std::mem::replace(kept, single.parts.remove(0));
        for file in &earlier.provenance.files {
            note_repeat(&file.path, kept);
        }
        for step in single.claims.into_keys() {
            self.claims.entry(step).or_default().push(index);
        }
    }

    /// Whether most pairs of their logs agree; `None` when no two share a point.
    fn agrees_with(&self, other: &Self) -> Option<bool> {
        let mut balance = None;
        for own in self.logs() {
            for agrees in other.logs().filter_map(|others| curves_agree(&own.logged, &others.logged)) {
                *balance.get_or_insert(0_i64) += if agrees { 1 } else { -1 };
            }
        }
        balance.map(|balance| balance > 0)
    }

    fn logs(&self) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(|part| !part.logged.is_empty())
    }

    fn has_split(&self, split: Split) -> bool {
        self.claims.range((split, 0)..=(split, Step::MAX)).next().is_some()
    }

    fn stands_alone(&self) -> bool {
        self.trainer.joining.kind == FileKind::WholeRun || self.parts.iter().any(|part| part.is_stepless)
    }

    /// Whether nothing speaks against their being one run.
    pub fn is_compatible(&self, other: &Self) -> bool {
        let trainers_fit = match (self.trainer.joining.kind, other.trainer.joining.kind) {
            (FileKind::Curves, _) | (_, FileKind::Curves) => true,
            (FileKind::Rows | FileKind::Table, FileKind::Rows | FileKind::Table) => true,
            _ => self.trainer.family() == other.trainer.family(),
        };
        trainers_fit
            && (self.label.is_none() || other.label.is_none() || self.label == other.label)
            && !self.stands_alone()
            && !other.stands_alone()
            && !self.claims.keys().any(|step| other.claims.contains_key(step))
            && self.agrees_with(other) != Some(false)
    }

    /// `None` when there is too little evidence that they are one run.
    pub fn nearness(&self, other: &Self) -> Option<Nearness> {
        if !self.is_compatible(other) {
            return None;
        }
        let nearness = Nearness {
            is_named_after_other: self.is_named_after(other) || other.is_named_after(self),
            has_same_folders: self.run_folders == other.run_folders,
            curves_agree: self.agrees_with(other) == Some(true),
            shared_folders: shared_length(&self.run_folders, &other.run_folders),
        };
        if nearness.has_same_folders || nearness.curves_agree {
            return Some(nearness);
        }
        let both_have_a_split = Split::BOTH.into_iter().any(|split| self.has_split(split) && other.has_split(split));
        let both_have_logs = self.logs().next().is_some() && other.logs().next().is_some();
        if both_have_a_split || both_have_logs {
            return None;
        }
        let uses_sibling_folders = [self, other].iter().any(|bundle| bundle.trainer.joining.uses_sibling_folders);
        let is_nested = nearness.shared_folders == self.run_folders.len().min(other.run_folders.len());
        let one_has_no_rollouts = self.claims.is_empty() || other.claims.is_empty();
        let fits = nearness.is_named_after_other
            || (self.label.is_some() && self.label == other.label)
            || (uses_sibling_folders && self.is_beside(other))
            || (is_nested && one_has_no_rollouts);
        fits.then_some(nearness)
    }

    /// Whether their folders have one parent, or one holds the other. A log may lie a level deeper.
    fn is_beside(&self, other: &Self) -> bool {
        let own = self.base_folders();
        let others = other.base_folders();
        let shared = shared_length(&own, &others);
        let own_depth = own.len() - shared;
        let other_depth = others.len() - shared;
        let has_log = self.claims.is_empty() || other.claims.is_empty();
        own_depth == 0 || other_depth == 0 || own_depth + other_depth <= 2 + usize::from(has_log)
    }

    fn base_folders(&self) -> Vec<&str> {
        paths::base_folder(&self.parts[0].path).split('/').filter(|name| !name.is_empty()).collect()
    }

    /// Whether its label, or else its log's file name, is the name of one of the other's folders.
    fn is_named_after(&self, other: &Self) -> bool {
        let log_name = || self.logs().next().map(|part| paths::stem(&part.path));
        let Some(name) = self.label.as_deref().or_else(log_name) else { return false };
        paths::run_folders(&format!("{name}/")).last().is_some_and(|folder| other.run_folders.contains(&folder.key))
    }
}

fn shared_length<T: PartialEq>(a: &[T], b: &[T]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

/// Shards, and the files of different validation sets, each hold some of a step's rollouts.
fn are_pieces_of_one_step(a: &Part, b: &Part) -> bool {
    paths::are_shards(&a.path, &b.path) || a.validation_set != b.validation_set
}
