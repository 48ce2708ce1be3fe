//! TRL and ms-swift save their latest batch of completions at every log call. A check is such a call, so a second
//! table or line at one step ends with validation answers. It may begin with the end of the first, or repeat it.

use std::collections::BTreeMap;
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::splits::Stretch;
use crate::import::part::Part;
use crate::import::{names, paths};
use crate::run::{Run, Step};

/// The positions of the rollouts that a reader found in a second line at one step.
#[derive(Clone, Default)]
pub struct ValidationRows(pub Vec<Range<usize>>);

/// The validation answers in second logs. What a second W&B table repeats is removed from it.
pub fn find(group: &mut [Part]) -> Vec<Stretch> {
    let mut stretches = Vec::new();
    let mut tables_by_step: BTreeMap<Step, BTreeMap<u64, usize>> = BTreeMap::new();
    for (index, part) in group.iter().enumerate() {
        if let Some(ValidationRows(rows)) = part.notes.get() {
            stretches.extend(rows.iter().map(|positions| Stretch { part: index, positions: positions.clone() }));
        } else if let Some(number) = table_number(part)
            && let Some((first, others)) = part.run.rollouts.split_first()
            && others.iter().all(|rollout| rollout.step == first.step)
        {
            tables_by_step.entry(first.step).or_default().insert(number, index);
        }
    }
    for (step, tables) in tables_by_step {
        let mut earlier: Option<Vec<u64>> = None;
        for index in tables.into_values() {
            let part = &mut group[index];
            let own = hashes(&part.run);
            let repeated = earlier.as_ref().map_or(0, |earlier| overlap(earlier, &own));
            if repeated > 0 {
                part.run.rollouts.drain(..repeated);
                part.notice(None, "This table repeats rollouts of the table before it. Each counts once.");
            }
            // Nothing is trained before step 1.
            if (earlier.is_some() || step == 0) && part.has_rollouts() {
                stretches.push(Stretch { part: index, positions: 0..part.run.rollouts.len() });
            }
            earlier = Some(own);
        }
    }
    stretches
}

/// W&B's own step, as in `completions_15_<hash>.table.json`. Old versions of TRL, whose tables have a total, log
/// several tables of training at a step, so theirs say nothing.
fn table_number(part: &Part) -> Option<u64> {
    if !part.path.ends_with(".table.json") || !part.lacks_total || part.rows_without_split == 0 {
        return None;
    }
    names::words(paths::file_name(&part.path)).iter().find_map(|word| word.parse().ok())
}

fn hashes(run: &Run) -> Vec<u64> {
    let described = run.rollouts.iter().map(|rollout| {
        let numbers: Vec<f64> = run.values.of(rollout).map(|(_, number)| number).collect();
        format!("{} {:?} {numbers:?}", run.prompt_of(rollout).id, rollout.length)
    });
    described.map(|text| xxh3_64(text.as_bytes())).collect()
}

/// The length of the longest end of `earlier` that `later` begins with.
pub fn overlap(earlier: &[u64], later: &[u64]) -> usize {
    // Knuth, Morris and Pratt's prefix function, of `later`, a gap and `earlier`.
    let joined: Vec<Option<&u64>> = later.iter().map(Some).chain([None]).chain(earlier.iter().map(Some)).collect();
    let mut borders = vec![0; joined.len()];
    for at in 1..joined.len() {
        let mut length = borders[at - 1];
        while length > 0 && joined[at] != joined[length] {
            length = borders[length - 1];
        }
        borders[at] = length + usize::from(joined[at] == joined[length]);
    }
    borders[joined.len() - 1]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overlap_is_the_longest_end_that_comes_again() {
        assert_eq!(overlap(&[1, 2, 1, 2], &[1, 2, 1, 2]), 4);
        assert_eq!(overlap(&[3, 1, 1, 2], &[1, 2, 4, 5]), 2);
        assert_eq!(overlap(&[1, 2], &[1, 3]), 0);
        assert_eq!(overlap(&[], &[]), 0);
    }
}
