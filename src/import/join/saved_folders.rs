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
    let owners = Owners::of(if by_parent.is_empty() { &[] } else { runs });
    for (parent, siblings) in by_parent {
        if let Some(owner) = owners.find(parent) {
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

fn run_folders(path: &str) -> Vec<String> {
    paths::run_folders(path).into_iter().map(|folder| folder.key).collect()
}

/// The positions of the runs, by their names and by their folders.
#[derive(Default)]
struct Owners {
    by_name: BTreeMap<String, usize>,
    by_folders: BTreeMap<Vec<String>, Vec<usize>>,
}

impl Owners {
    fn of(runs: &[Part]) -> Self {
        let mut owners = Self::default();
        for (position, part) in runs.iter().enumerate() {
            owners.by_name.insert(part.run.name(), position);
            let above = paths::wandb_folder(&part.path).map_or(part.path.as_str(), |folder| folder.parent);
            owners.by_folders.entry(run_folders(above)).or_default().push(position);
        }
        owners
    }

    /// The run that the folder is named after, or else the one whose files lie nearest above it.
    fn find(&self, parent: &str) -> Option<usize> {
        if let Some(&named) = parent.rsplit('/').find_map(|name| self.by_name.get(name)) {
            return Some(named);
        }
        let above = run_folders(&format!("{parent}/"));
        match (0..=above.len()).rev().find_map(|depth| self.by_folders.get(&above[..depth]))?[..] {
            [only] => Some(only),
            _ => None,
        }
    }
}
