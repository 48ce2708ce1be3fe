//! The components and metrics of a run's rollouts. They are stored sparsely, since rollouts may differ in which
//! they have.

use std::collections::HashMap;
use std::ops::Range;

use super::Rollout;
use crate::base::limits::{Limit, MAX_NAMES};

pub type NameId = u16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ValueKind {
    /// A part of the reward.
    Component,
    /// A counter or a timing.
    Metric,
}

#[derive(Debug, Clone, Default)]
pub struct Values {
    /// By [`NameId`].
    names: Vec<Name>,
    ids_by_kind: [HashMap<String, NameId>; 2],
    name_bytes: usize,
    /// Two parallel columns, of which each rollout has a range.
    entry_names: Vec<NameId>,
    entry_numbers: Vec<f64>,
}

#[derive(Debug, Clone)]
struct Name {
    kind: ValueKind,
    text: String,
}

impl Values {
    pub fn intern(&mut self, kind: ValueKind, name: &str) -> Result<NameId, Limit> {
        if let Some(id) = self.find(kind, name) {
            return Ok(id);
        }
        if self.names.len() >= MAX_NAMES {
            return Err(Limit::Names);
        }
        let id = self.names.len() as NameId;
        self.name_bytes += name.len();
        self.names.push(Name { kind, text: name.into() });
        self.ids_by_kind[kind as usize].insert(name.into(), id);
        Ok(id)
    }

    pub fn entry_count(&self) -> usize {
        self.entry_names.len()
    }

    /// About how much memory the names take.
    pub fn held_bytes(&self) -> usize {
        2 * self.name_bytes
    }

    pub fn find(&self, kind: ValueKind, name: &str) -> Option<NameId> {
        self.ids_by_kind[kind as usize].get(name).copied()
    }

    pub fn name(&self, id: NameId) -> &str {
        &self.names[usize::from(id)].text
    }

    pub fn kind(&self, id: NameId) -> ValueKind {
        self.names[usize::from(id)].kind
    }

    /// The names of one kind, in the order first met.
    pub fn names(&self, kind: ValueKind) -> impl Iterator<Item = (NameId, &str)> {
        (0..self.names.len() as NameId).filter(move |&id| self.kind(id) == kind).map(|id| (id, self.name(id)))
    }

    /// Stores one rollout's entries, and returns its [`Rollout::values`].
    pub fn push(&mut self, entries: impl IntoIterator<Item = (NameId, f64)>) -> Range<u32> {
        let start = self.entry_names.len() as u32;
        for (name, number) in entries {
            self.entry_names.push(name);
            self.entry_numbers.push(number);
        }
        start..self.entry_names.len() as u32
    }

    /// Forgets the names that none of `rollouts` has, such as those of a row that was skipped.
    pub fn remove_unused_names(&mut self, rollouts: &mut [Rollout]) -> Result<(), Limit> {
        let mut is_used = vec![false; self.names.len()];
        for rollout in rollouts.iter() {
            for (id, _) in self.of(rollout) {
                is_used[usize::from(id)] = true;
            }
        }
        if is_used.contains(&false) {
            let all = std::mem::take(self);
            for rollout in rollouts {
                self.adopt(rollout, &all)?;
            }
        }
        Ok(())
    }

    /// Copies in the entries that `rollout` has in `other`, and points it at the copies.
    pub fn adopt(&mut self, rollout: &mut Rollout, other: &Self) -> Result<(), Limit> {
        let mut entries = Vec::new();
        for (id, number) in other.of(rollout) {
            entries.push((self.intern(other.kind(id), other.name(id))?, number));
        }
        rollout.values = self.push(entries);
        Ok(())
    }

    /// A rollout's components and metrics, in the order of its row.
    pub fn of(&self, rollout: &Rollout) -> impl Iterator<Item = (NameId, f64)> + use<'_> {
        let range = rollout.values.start as usize..rollout.values.end as usize;
        range.map(|entry| (self.entry_names[entry], self.entry_numbers[entry]))
    }

    /// A rollout's entries of one kind, by name.
    pub fn named(&self, rollout: &Rollout, kind: ValueKind) -> impl Iterator<Item = (&str, f64)> + use<'_> {
        self.of(rollout).filter(move |&(id, _)| self.kind(id) == kind).map(|(id, number)| (self.name(id), number))
    }

    /// Filters call this for every rollout. It is a `while` loop because the wasm build is optimised for size, which
    /// leaves iterators as calls.
    #[inline(always)]
    pub fn get(&self, rollout: &Rollout, name: NameId) -> Option<f64> {
        let mut entry = rollout.values.start as usize;
        while entry < rollout.values.end as usize {
            if self.entry_names[entry] == name {
                return Some(self.entry_numbers[entry]);
            }
            entry += 1;
        }
        None
    }
}
