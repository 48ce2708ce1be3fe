//! Checkpoints that no log lists, found by their folders among the files that were opened.

use std::collections::BTreeMap;

use crate::import::names::words;
use crate::import::part::Part;
use crate::import::{OpenError, paths};
use crate::run::{Checkpoint, Step};

/// verl leaves its data loader's state behind when it deletes an old checkpoint.
const LEFT_BEHIND: &str = "data.pt";

/// The checkpoint folders in one folder.
type Siblings<'a> = BTreeMap<Step, &'a str>;

/// `refusals` are the files that held no run, which is what a model's weights and settings are.
pub fn add_checkpoints(runs: &mut [Part], refusals: &[OpenError]) {
    let mut by_parent: BTreeMap<&str, Siblings> = BTreeMap::new();
    for path in refusals.iter().map(|refusal| refusal.file.as_str()).filter(|path| is_part_of_a_model(path)) {
        if let Some((folder, step)) = checkpoint_folder(path) {
            by_parent.entry(paths::folder(folder)).or_default().insert(step, paths::file_name(folder));
        }
    }
    let mut by_run: BTreeMap<usize, Vec<Siblings>> = BTreeMap::new();
    for (parent, siblings) in by_parent {
        if let Some(owner) = owner(runs, parent) {
            by_run.entry(owner).or_default().push(siblings);
        }
    }
    for (owner, folders) in by_run {
        // Of two sets of checkpoints beside one log, nothing says which is its own.
        let [siblings] = &folders[..] else { continue };
        let run = &mut runs[owner].run;
        for (&step, &name) in siblings {
            if run.checkpoints.iter().all(|listed| listed.step != step) {
                run.add_checkpoint(Checkpoint { step, id: Some(name.into()), ..Checkpoint::default() });
            }
        }
    }
}

fn is_part_of_a_model(path: &str) -> bool {
    let name = paths::file_name(path);
    name != LEFT_BEHIND && (name.ends_with("config.json") || paths::unrelated(path) == Some(paths::WEIGHTS))
}

/// The innermost folder that is named for a saved step: `global_step_80`, `checkpoint-80` or `weights/step_80`.
/// A plain `step_80` elsewhere may hold that step's rollouts.
fn checkpoint_folder(path: &str) -> Option<(&str, Step)> {
    let is_about_saving = |folder: &str| {
        let known = ["global", "checkpoint", "checkpoints", "ckpt", "weights"];
        words(paths::file_name(folder)).iter().any(|word| known.contains(&word.as_str()))
    };
    let mut folder = paths::folder(path);
    while !folder.is_empty() {
        let name = paths::file_name(folder);
        if paths::is_step_folder(name) && (is_about_saving(folder) || is_about_saving(paths::folder(folder))) {
            return Some((folder, paths::labelled_step(name)?));
        }
        folder = paths::folder(folder);
    }
    None
}

/// The one run that the folder is named after, or else the one whose files lie nearest above it.
fn owner(runs: &[Part], parent: &str) -> Option<usize> {
    let run_folders =
        |path: &str| -> Vec<String> { paths::run_folders(path).into_iter().map(|folder| folder.key).collect() };
    let above_checkpoints = run_folders(&format!("{parent}/"));
    let nearness = |part: &Part| {
        let is_named = parent.split('/').any(|name| name == part.run.name());
        let above_run = run_folders(&part.path);
        (is_named || above_checkpoints.starts_with(&above_run)).then_some((is_named, above_run.len()))
    };
    let nearest = runs.iter().filter_map(nearness).max()?;
    let mut owners = (0..runs.len()).filter(|&at| nearness(&runs[at]) == Some(nearest));
    owners.next().filter(|_| owners.next().is_none())
}
