//! The pairs of bundles that are worth comparing. Comparing all would cost a sweep the square of its runs.

use std::collections::{BTreeMap, BTreeSet};

use super::bundle::Bundle;
use super::evidence::own_name_key;

/// A stretch of a curve that more logs than this have is a plain one, and says nothing.
const MAX_LOGS_ALIKE: usize = 16;

/// Positions among the bundles, the lower first.
pub type Pairs = BTreeSet<(usize, usize)>;

/// Those that share a folder, a name or a stretch of a curve.
pub fn likely(bundles: &[Bundle]) -> Pairs {
    let mut by_place: BTreeMap<&[String], Vec<usize>> = BTreeMap::new();
    let mut by_folder_name: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    let mut by_curve: BTreeMap<u64, Vec<usize>> = BTreeMap::new();
    for (position, bundle) in joinable(bundles) {
        by_place.entry(&bundle.run_folders).or_default().push(position);
        for key in &bundle.run_folders {
            by_folder_name.entry(key).or_default().push(position);
        }
        for fingerprint in bundle.curves.fingerprints() {
            by_curve.entry(fingerprint).or_default().push(position);
        }
    }

    let mut pairs = Pairs::new();
    for neighbours in by_place.values() {
        add_unlike(neighbours, bundles, &mut pairs);
    }
    for (position, bundle) in joinable(bundles) {
        if let Some(namesakes) = own_name_key(bundle).and_then(|key| by_folder_name.get(key.as_str())) {
            add_across(&[position], namesakes, &mut pairs);
        }
    }
    for alike in by_curve.values().filter(|alike| alike.len() <= MAX_LOGS_ALIKE) {
        add_across(alike, alike, &mut pairs);
    }
    pairs
}

/// Those, wherever they lie, that could complete each other. Few are left once the likely ones are joined.
pub fn remaining(bundles: &[Bundle]) -> Pairs {
    let all: Vec<usize> = joinable(bundles).map(|(position, _)| position).collect();
    let mut pairs = likely(bundles);
    add_unlike(&all, bundles, &mut pairs);
    pairs
}

fn joinable(bundles: &[Bundle]) -> impl Iterator<Item = (usize, &Bundle)> {
    bundles.iter().enumerate().filter(|(_, bundle)| !bundle.stands_alone)
}

/// Two bundles with the same formats and roles are two runs, unless their curves agree.
fn add_unlike(positions: &[usize], bundles: &[Bundle], pairs: &mut Pairs) {
    let mut by_kind: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for &position in positions {
        by_kind.entry((&bundles[position].formats, &bundles[position].roles)).or_default().push(position);
    }
    let kinds: Vec<_> = by_kind.into_iter().collect();
    for (index, ((formats, roles), members)) in kinds.iter().enumerate() {
        if roles.is_empty() {
            add_across(members, members, pairs);
        }
        for ((other_formats, other_roles), others) in &kinds[index + 1..] {
            if formats != other_formats || roles.is_disjoint(other_roles) {
                add_across(members, others, pairs);
            }
        }
    }
}

fn add_across(some: &[usize], others: &[usize], pairs: &mut Pairs) {
    for &one in some {
        pairs.extend(others.iter().filter(|&&other| other != one).map(|&other| (one.min(other), one.max(other))));
    }
}
