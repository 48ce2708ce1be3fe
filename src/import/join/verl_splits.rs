//! verl's dumps do not say whether they are training or validation, so each folder of them is guessed.

use std::collections::{BTreeMap, BTreeSet};

use super::overlap::note_repeat;
use crate::import::part::{Family, Part};
use crate::import::{Fault, Options, paths};
use crate::run::{Split, Step};

pub fn settle(parts: &mut Vec<Part>, options: &Options) -> Result<(), Fault> {
    let mut folders: BTreeMap<(String, Option<Split>, bool), Vec<usize>> = BTreeMap::new();
    let is_dump = |part: &Part| part.family == Family::Verl && part.splitless > 0;
    for (index, part) in parts.iter().enumerate().filter(|(_, part)| is_dump(part)) {
        // Files picked from two folders arrive with none, and then only their fields tell them apart.
        let is_marked = !part.path.contains('/') && part.hints.has_validation_fields;
        let key = (paths::folder_or_file(&part.path).into(), paths::split_in(&part.path), is_marked);
        folders.entry(key).or_default().push(index);
    }
    for ((folder, named, _), indices) in &folders {
        let steps: BTreeSet<Step> =
            indices.iter().flat_map(|&index| &parts[index].run.rollouts).map(|rollout| rollout.step).collect();
        let has_gaps = steps.len() > 1 && steps.iter().zip(steps.iter().skip(1)).all(|(step, next)| next - step > 1);
        let has_fields = indices.iter().all(|&index| parts[index].hints.has_validation_fields);
        let (split, reason) = match named {
            Some(split) => (*split, "It is taken from the name of the folder or file."),
            None if steps.contains(&0) => (Split::Eval, "There is a step 0, and training starts at step 1."),
            None if has_gaps => (Split::Eval, "There are gaps between the steps, and training dumps every step."),
            None if has_fields && steps.len() < 3 => {
                (Split::Eval, "The rows have the reward field that validation adds.")
            }
            None if has_fields && repeats_prompts(parts, indices) => {
                (Split::Eval, "Every step has the same prompts, and a reward field.")
            }
            None => (Split::Train, "Nothing marks these dumps as validation."),
        };
        let is_shared = folders.keys().filter(|(other, ..)| other == folder).count() > 1;
        let about = if is_shared { parts[indices[0]].path.clone() } else { folder.clone() };
        indices.iter().try_for_each(|&index| parts[index].decide_split(&about, split, reason, options))?;
    }
    drop_samples_beside_dumps(parts);
    Ok(())
}

fn repeats_prompts(parts: &[Part], indices: &[usize]) -> bool {
    let prompts = |index: usize| parts[index].run.prompts.iter().map(|(_, prompt)| &prompt.id).collect::<BTreeSet<_>>();
    indices.windows(2).all(|pair| prompts(pair[0]) == prompts(pair[1]))
}

/// The W&B table is a few of the validation rollouts over again.
fn drop_samples_beside_dumps(parts: &mut Vec<Part>) {
    let is_full_set = |part: &Part| {
        part.family == Family::Verl
            && !part.hints.is_sample
            && part.run.rollouts.iter().any(|rollout| rollout.split == Split::Eval)
    };
    let holds = |full: &Part, sample: &Part| {
        let labels: BTreeSet<_> = full.run.prompts.iter().map(|(_, prompt)| prompt.text_hash).collect();
        is_full_set(full) && sample.run.prompts.iter().all(|(_, prompt)| labels.contains(&prompt.text_hash))
    };
    for sample in parts.extract_if(.., |part| part.hints.is_sample).collect::<Vec<_>>() {
        match parts.iter_mut().find(|full| holds(full, &sample)) {
            Some(full) => note_repeat(&sample.path, full),
            None => parts.push(sample),
        }
    }
}
