//! Finds which files make a run together.
//!
//! First the files of one folder are bundled, unless they claim the same steps. Then a bundle joins
//! another that it completes, but only when no third is as near: doubt leaves them separate runs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::bundle::{Bundle, Nearness};
use crate::base::limits::{Limit, MAX_BUNDLES};
use crate::import::part::Part;
use crate::import::paths;

/// Two bundles that could be one run, by their positions.
#[derive(Clone, Copy)]
struct Pair {
    first: usize,
    second: usize,
    nearness: Nearness,
}

pub fn groups(parts: Vec<Part>) -> Result<Vec<Vec<Part>>, Limit> {
    let mut bundles = bundle_by_folder(parts)?;
    loop {
        let pairs = nearest_pairs(&bundles);
        if pairs.is_empty() {
            return Ok(bundles.into_iter().map(Bundle::into_parts).collect());
        }
        let mut slots: Vec<Option<Bundle>> = bundles.into_iter().map(Some).collect();
        for pair in pairs {
            if let (Some(second), Some(first)) = (slots[pair.second].take(), &mut slots[pair.first]) {
                first.join(second, pair.nearness);
            }
        }
        bundles = slots.into_iter().flatten().collect();
    }
}

fn bundle_by_folder(parts: Vec<Part>) -> Result<Vec<Bundle>, Limit> {
    let mut bundle_count = 0;
    let mut by_folder: BTreeMap<_, Vec<Bundle>> = BTreeMap::new();
    for part in parts {
        let key = (paths::base_folder(&part.path).to_string(), part.trainer.family(), part.label.clone());
        let bundles = by_folder.entry(key).or_default();
        let mut unplaced = Some(Bundle::of(part));
        for bundle in bundles.iter_mut() {
            unplaced = unplaced.and_then(|single| bundle.offer_neighbour(single));
        }
        if let Some(single) = unplaced {
            bundle_count += 1;
            if bundle_count > MAX_BUNDLES {
                return Err(Limit::Bundles);
            }
            bundles.push(single);
        }
    }
    Ok(by_folder.into_values().flatten().collect())
}

/// The nearest pairs that fit together and have no rival as near. No bundle is in two of them.
fn nearest_pairs(bundles: &[Bundle]) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for first in 0..bundles.len() {
        for second in first + 1..bundles.len() {
            if let Some(nearness) = bundles[first].nearness(&bundles[second]) {
                pairs.push(Pair { first, second, nearness });
            }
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
        rivals.any(|rival| rival != suitor && !bundles[suitor].is_compatible(&bundles[rival]))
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
