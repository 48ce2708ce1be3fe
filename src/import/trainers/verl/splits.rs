//! verl's dumps do not say whether they are training or validation, so each folder of them is guessed.

use std::collections::{BTreeMap, BTreeSet};

use super::Notes;
use crate::import::join::note_repeat;
use crate::import::part::Part;
use crate::import::{Fault, Options, paths};
use crate::run::{Split, Step};

/// What the dumps that get one guess have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct DumpFolder {
    path: String,
    split_in_path: Option<Split>,
    /// Files picked from two folders arrive with none, and then only their fields tell them apart.
    is_loose_validation: bool,
}

fn has_reward_field(part: &Part) -> bool {
    matches!(part.notes.get(), Some(Notes::Dump { has_reward_field: true }))
}

pub fn guess(parts: &mut [Part], options: &Options) -> Result<(), Fault> {
    let mut folders: BTreeMap<DumpFolder, Vec<&mut Part>> = BTreeMap::new();
    for part in parts.iter_mut().filter(|part| part.rows_without_split > 0) {
        let folder = DumpFolder {
            path: paths::folder_or_dot(&part.path).into(),
            split_in_path: paths::split_in(&part.path),
            is_loose_validation: !part.path.contains('/') && has_reward_field(part),
        };
        folders.entry(folder).or_default().push(part);
    }
    let all_paths: Vec<String> = folders.keys().map(|folder| folder.path.clone()).collect();
    let has_named_validation = folders.keys().any(|folder| folder.split_in_path == Some(Split::Eval));
    for (folder, dumps) in folders {
        let (split, reason) = match folder.split_in_path {
            Some(split) => (split, "It is taken from the name of the folder or file."),
            None => split_by_content(&dumps, has_named_validation),
        };
        let has_several_guesses = all_paths.iter().filter(|path| **path == folder.path).count() > 1;
        let about = if has_several_guesses { dumps[0].path.clone() } else { folder.path };
        for dump in dumps {
            dump.decide_split(&about, split, reason, options)?;
        }
    }
    Ok(())
}

/// The split, and the reason for it.
fn split_by_content(dumps: &[&mut Part], has_named_validation: bool) -> (Split, &'static str) {
    let steps: BTreeSet<Step> = dumps.iter().flat_map(|dump| &dump.run.rollouts).map(|rollout| rollout.step).collect();
    let has_gaps = steps.len() > 1 && steps.iter().zip(steps.iter().skip(1)).all(|(step, next)| next - step > 1);
    let has_reward_fields = dumps.iter().all(|dump| has_reward_field(dump));
    if steps.contains(&0) {
        (Split::Eval, "There is a step 0, and training starts at step 1.")
    } else if has_gaps && has_named_validation && !has_reward_fields {
        (Split::Train, "Another folder is named as validation, and these rows lack its reward field.")
    } else if has_gaps {
        (Split::Eval, "There are gaps between the steps, and training dumps every step.")
    } else if has_reward_fields && steps.len() < 3 {
        (Split::Eval, "The rows have the reward field that validation adds.")
    } else if has_reward_fields && dumps.windows(2).all(|pair| prompt_ids(pair[0]) == prompt_ids(pair[1])) {
        (Split::Eval, "Every step has the same prompts, and a reward field.")
    } else {
        (Split::Train, "Nothing marks these dumps as validation.")
    }
}

fn prompt_ids(part: &Part) -> BTreeSet<&str> {
    part.run.prompts.iter().map(|(_, prompt)| prompt.id.as_str()).collect()
}

/// The W&B table is a few of the validation rollouts over again.
pub fn drop_samples_beside_dumps(parts: &mut Vec<Part>) {
    let samples: Vec<Part> = parts.extract_if(.., |part| is_sample(part)).collect();
    for sample in samples {
        match parts.iter_mut().find(|dump| holds_sample(dump, &sample)) {
            Some(dump) => note_repeat(&sample.path, dump),
            None => parts.push(sample),
        }
    }
}

fn is_sample(part: &Part) -> bool {
    matches!(part.notes.get(), Some(Notes::ValidationSample))
}

fn holds_sample(dump: &Part, sample: &Part) -> bool {
    if is_sample(dump) || !dump.run.rollouts.iter().any(|rollout| rollout.split == Split::Eval) {
        return false;
    }
    let texts: BTreeSet<_> = dump.run.prompts.iter().map(|(_, prompt)| prompt.text_hash).collect();
    sample.run.prompts.iter().all(|(_, prompt)| texts.contains(&prompt.text_hash))
}
