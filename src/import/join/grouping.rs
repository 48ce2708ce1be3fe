//! Finds which files make a run together.
//!
//! First the files of one place are bundled, if their names differ only by a step, a shard or a split, and they do
//! not claim the same steps. Then a bundle joins another on [`evidence`], but only when no third is as near: doubt
//! leaves them separate runs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::bundle::Bundle;
use super::candidates::{self, Pairs};
use super::evidence::{self, Nearness};
use crate::base::limits::{Limit, MAX_BUNDLES};
use crate::import::part::Part;

/// A file is offered to this many of the latest bundles of its place and name.
const MAX_OFFERS: usize = 8;

/// Two bundles that could be one run, by their positions.
#[derive(Clone, Copy)]
struct Pair {
    first: usize,
    second: usize,
    nearness: Nearness,
}

pub fn bundles(parts: Vec<Part>) -> Result<Vec<Bundle>, Limit> {
    let mut bundles = bundle_by_place(parts)?;
    loop {
        let mut pairs = nearest_pairs(&bundles, candidates::likely(&bundles));
        if pairs.is_empty() {
            if bundles.len() > MAX_BUNDLES {
                return Err(Limit::Bundles);
            }
            pairs = nearest_pairs(&bundles, candidates::remaining(&bundles));
        }
        if pairs.is_empty() {
            return Ok(bundles);
        }
        let mut slots: Vec<Option<Bundle>> = bundles.into_iter().map(Some).collect();
        for pair in pairs {
            if let (Some(second), Some(first)) = (slots[pair.second].take(), &mut slots[pair.first]) {
                first.join(second, pair.nearness.reason());
            }
        }
        bundles = slots.into_iter().flatten().collect();
    }
}

fn bundle_by_place(parts: Vec<Part>) -> Result<Vec<Bundle>, Limit> {
    let mut counts_by_folders: HashMap<Vec<String>, usize> = HashMap::new();
    let mut by_place: BTreeMap<_, Vec<Bundle>> = BTreeMap::new();
    for part in parts {
        let (family, label) = (part.trainer.family(), part.label.clone());
        // Any two loggers' curves are of one family, and only their numbers can show that they are of one run.
        let logger = if part.trainer.holds_only_curves() { part.trainer.name } else { "" };
        let single = Bundle::of(part);
        let key = (single.run_folders.clone(), family, logger, label, single.name_key.clone());
        let bundles = by_place.entry(key).or_default();
        let mut unplaced = Some(single);
        let first_offered = bundles.len().saturating_sub(MAX_OFFERS);
        for bundle in &mut bundles[first_offered..] {
            unplaced = unplaced.and_then(|single| bundle.offer_neighbour(single));
        }
        if let Some(single) = unplaced {
            let count = counts_by_folders.entry(single.run_folders.clone()).or_default();
            *count += 1;
            if *count > MAX_BUNDLES {
                return Err(Limit::Bundles);
            }
            bundles.push(single);
        }
    }
    Ok(by_place.into_values().flatten().collect())
}

/// The nearest pairs that fit together and have no rival as near. No bundle is in two of them.
fn nearest_pairs(bundles: &[Bundle], candidates: Pairs) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for (first, second) in candidates {
        if let Some(nearness) = evidence::nearness(&bundles[first], &bundles[second]) {
            pairs.push(Pair { first, second, nearness });
        }
    }
    pairs.sort_by_key(|pair| Reverse(pair.nearness));
    let mut pairs_by_bundle = vec![Vec::new(); bundles.len()];
    for pair in &pairs {
        pairs_by_bundle[pair.first].push(pair);
        pairs_by_bundle[pair.second].push(pair);
    }
    // Whether `wanted` is as near to a bundle that cannot be in one run with `suitor`.
    let has_rival = |wanted: usize, suitor: usize, nearness: Nearness| {
        let as_near = pairs_by_bundle[wanted].iter().take_while(|pair| pair.nearness >= nearness);
        let mut rivals = as_near.map(|pair| if pair.first == wanted { pair.second } else { pair.first });
        rivals.any(|rival| rival != suitor && !evidence::could_both_join(&bundles[suitor], &bundles[rival], nearness))
    };

    let mut chosen = Vec::new();
    let mut taken = BTreeSet::new();
    for equally_near in pairs.chunk_by(|a, b| a.nearness == b.nearness) {
        for &pair in equally_near {
            let Pair { first, second, nearness } = pair;
            let is_free = !taken.contains(&first) && !taken.contains(&second);
            if is_free && !has_rival(first, second, nearness) && !has_rival(second, first, nearness) {
                taken.extend([first, second]);
                chosen.push(pair);
            }
        }
        if !chosen.is_empty() {
            break;
        }
    }
    chosen
}
