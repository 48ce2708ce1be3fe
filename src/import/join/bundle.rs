//! Files that are known to be of one run, and what they hold.

use std::collections::{BTreeMap, BTreeSet};

use super::curve_sample::{Agreement, CurveSample};
use super::overlap::{begins_with, note_repeat};
use crate::import::part::Part;
use crate::import::paths;
use crate::import::trainer::{FileKind, Trainer};
use crate::run::{Split, Step};

pub struct Bundle {
    /// Its files, in series: those of one place whose names differ at most by a step, a shard or a split.
    pub series: Vec<Vec<Part>>,
    /// What spoke for each join of two series.
    pub reasons: Vec<&'static str>,
    pub trainer: &'static Trainer,
    pub label: Option<Label>,
    /// The keys of the folders that tell its run from another, outermost first.
    pub run_folders: Vec<String>,
    /// The words of its file names that do.
    pub name_key: String,
    pub curves: CurveSample,
    pub roles: BTreeSet<Role>,
    pub formats: BTreeSet<&'static str>,
    /// It joins nothing outside its series.
    pub stands_alone: bool,
    /// The steps at which it has rollouts, each with the positions of those parts in the first series.
    claims: BTreeMap<(Split, Step), Vec<usize>>,
    has_stepless_rollouts: bool,
    holds_only_restarted_logs: bool,
}

/// The run that a file says it belongs to, and whose word that is. Two loggers name one run differently.
#[derive(Clone, PartialEq)]
pub struct Label {
    pub name: String,
    pub given_by: &'static str,
}

/// Something of which a run has one. Files that share a role need evidence to be one run.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Rollouts { split: Split, set: Option<String> },
    Curve { mode: String, name: String },
}

impl Bundle {
    pub fn of(part: Part) -> Self {
        let rules = &part.trainer.joining;
        let stretches = part.run.rollouts.chunk_by(|a, b| a.split == b.split && a.step == b.step);
        let claims: BTreeMap<_, _> = stretches.map(|stretch| ((stretch[0].split, stretch[0].step), vec![0])).collect();
        let curves = CurveSample::of(&part);
        let rollouts = claims.keys().map(|&(split, _)| Role::Rollouts { split, set: part.validation_set.clone() });
        let logs = curves.main_curves().map(|(mode, name)| Role::Curve { mode: mode.into(), name: name.into() });
        let roles: BTreeSet<Role> = rollouts.chain(logs).collect();

        let has_fixed_name = rules.names_files_itself && part.run.details.text("name").is_none();
        // W&B numbers its tables, and adds a hash.
        let is_name_mute =
            has_fixed_name || part.is_piece || part.label.is_some() || part.path.ends_with(".table.json");
        let is_own_step = |step| {
            Split::BOTH.iter().any(|&split| claims.contains_key(&(split, step))) && claims.len() <= Split::BOTH.len()
        };
        let given_by = if matches!(part.kind(), FileKind::Rows | FileKind::Table) { "" } else { part.trainer.name };
        Self {
            reasons: Vec::new(),
            trainer: part.trainer,
            label: part.label.clone().map(|name| Label { name, given_by }),
            run_folders: paths::run_folders(part.place()).into_iter().map(|folder| folder.key).collect(),
            name_key: if is_name_mute { String::new() } else { paths::name_key(part.place(), is_own_step) },
            formats: [part.format].into(),
            stands_alone: rules.kind == FileKind::WholeRun
                || part.is_stepless
                || (part.fault_if_alone.is_some() && roles.is_empty()),
            has_stepless_rollouts: part.is_stepless && part.has_rollouts(),
            holds_only_restarted_logs: (rules.is_restarted_log)(&part),
            curves,
            roles,
            claims,
            series: vec![vec![part]],
        }
    }

    pub fn first_part(&self) -> &Part {
        &self.series[0][0]
    }

    pub fn has_rollouts(&self) -> bool {
        !self.claims.is_empty()
    }

    pub fn claims_a_step_of(&self, other: &Self) -> bool {
        self.claims.keys().any(|step| other.claims.contains_key(step))
    }

    /// Its first and last step.
    pub fn steps(&self) -> Option<(Step, Step)> {
        let logged = self.curves.steps().into_iter().flat_map(|(first, last)| [first, last]);
        let steps: BTreeSet<Step> = self.claims.keys().map(|&(_, step)| step).chain(logged).collect();
        Some((*steps.first()?, *steps.last()?))
    }

    pub fn join(&mut self, mut other: Self, reason: &'static str) {
        self.reasons.append(&mut other.reasons);
        self.reasons.push(reason);
        self.series.append(&mut other.series);
        self.take_contents(other, 0);
    }

    /// Takes what `other` says of its files, the first of which is now at `position`.
    fn take_contents(&mut self, other: Self, position: usize) {
        for step in other.claims.into_keys() {
            self.claims.entry(step).or_default().push(position);
        }
        if self.trainer.holds_only_curves() && !other.trainer.holds_only_curves() {
            self.trainer = other.trainer;
            self.run_folders = other.run_folders;
        }
        if self.name_key.is_empty() {
            self.name_key = other.name_key;
        }
        self.label = self.label.take().or(other.label);
        self.curves.add(&other.curves);
        self.stands_alone = match (self.roles.is_empty(), other.roles.is_empty()) {
            (true, false) => other.stands_alone,
            (false, true) => self.stands_alone,
            _ => self.stands_alone || other.stands_alone,
        };
        self.roles.extend(other.roles);
        self.formats.extend(other.formats);
        self.has_stepless_rollouts |= other.has_stepless_rollouts;
        self.holds_only_restarted_logs &= other.holds_only_restarted_logs;
    }

    /// Takes one more file of its series, or gives it back when it is another run's.
    pub fn offer_neighbour(&mut self, mut single: Self) -> Option<Self> {
        let rules = &self.trainer.joining;
        let part = single.first_part();
        let claimants = single.claims.keys().filter(|_| !part.is_piece).filter_map(|step| self.claims.get(step));
        let rivals: BTreeSet<usize> = claimants.flatten().copied().collect();
        if !rules.removes_repeats_itself && rules.kind != FileKind::WholeRun {
            for &index in &rivals {
                let kept = &mut self.series[0][index];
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
        if (rules.is_one_run_per_file && part.is_stepless) || rules.kind == FileKind::WholeRun {
            return Some(single);
        }

        let may_share_steps = |kept: &Part| are_pieces_of_one_step(kept, part) || (rules.may_share_steps)(kept, part);
        let has_clash = rivals.iter().any(|&index| !may_share_steps(&self.series[0][index]));
        let mixes_stepless =
            self.has_rollouts() && single.has_rollouts() && self.has_stepless_rollouts != single.has_stepless_rollouts;
        let contradicts = self.curves.compare(&single.curves) == Agreement::Differ && !self.is_restarted_by(&single);
        if has_clash || mixes_stepless || contradicts {
            return Some(single);
        }
        let position = self.series[0].len();
        self.series[0].append(&mut single.series[0]);
        self.take_contents(single, position);
        None
    }

    /// A logger keeps one run's attempts in one place. Under a name that the user gave, two logs that both start
    /// at the beginning may as well be two seeds.
    fn is_restarted_by(&self, single: &Self) -> bool {
        let starts = self.curves.steps().zip(single.curves.steps()).map(|((own, _), (other, _))| own.abs_diff(other));
        let is_fork = self.was_completed_without(single) || single.was_completed_without(self);
        self.holds_only_restarted_logs
            && single.holds_only_restarted_logs
            && (self.trainer.joining.names_files_itself || (starts.is_some_and(|apart| apart > 1) && !is_fork))
    }

    /// Whether it ran to its end, at a step that `other` does not pass. Then it needed no resume.
    fn was_completed_without(&self, other: &Self) -> bool {
        let spans = self.curves.steps().zip(other.curves.steps());
        spans.is_some_and(|((first, last), (other_first, other_last))| first < other_first && other_last <= last)
            && self.series[0].iter().any(|part| part.run.details.status_is("complete"))
    }

    fn replace_earlier_copy(&mut self, index: usize, mut single: Self) {
        let kept = &mut self.series[0][index];
        let earlier = std::mem::replace(kept, single.series[0].remove(0));
        for file in &earlier.provenance.files {
            note_repeat(&file.path, kept);
        }
        self.take_contents(single, index);
    }
}

/// Shards, and the files of different validation sets, each hold some of a step's rollouts.
fn are_pieces_of_one_step(a: &Part, b: &Part) -> bool {
    a.validation_set != b.validation_set || paths::are_shards(&a.path, &b.path)
}
