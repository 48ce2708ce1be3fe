//! Lists the files that gave nothing. Those that were never a run's take one line together.

use std::collections::BTreeMap;

use crate::base::figures::{count, counted};
use crate::import::part::Part;
use crate::import::{Fault, FileSummary, OpenError, Provenance, paths};
use crate::run::Notices;

/// Every run of a sweep gets a copy of the list.
const MAX_LISTED: usize = 200;
const MAX_NAMES_OF_A_KIND: usize = 3;

/// A file is listed with the runs in whose folder it lies, or else with all of them.
pub fn list(runs: &mut [Part], refusals: &[OpenError]) {
    let mut runs_in: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (position, part) in runs.iter().enumerate() {
        runs_in.entry(home(part).into()).or_default().push(position);
    }
    let mut by_folder: BTreeMap<Option<&str>, Vec<&OpenError>> = BTreeMap::new();
    for refusal in refusals {
        let mut folders = refusal.file.rmatch_indices('/').map(|(slash, _)| &refusal.file[..slash]);
        by_folder.entry(folders.find(|folder| runs_in.contains_key(*folder))).or_default().push(refusal);
    }

    let mut unrelated_to: Vec<Unrelated> = vec![Unrelated::default(); runs.len()];
    let all: Vec<usize> = (0..runs.len()).collect();
    for (folder, refusals) in by_folder {
        let (provenance, notices, unrelated) = describe(&refusals);
        for &position in folder.map_or(&all, |folder| &runs_in[folder]) {
            runs[position].provenance.append(provenance.clone());
            runs[position].run.notices.append(notices.clone());
            unrelated_to[position].add(&unrelated);
        }
    }
    for (part, unrelated) in runs.iter_mut().zip(unrelated_to) {
        part.provenance.files.extend(unrelated.summary());
    }
}

fn home(part: &Part) -> &str {
    let by_layout = paths::base_folder(part.place());
    if part.path.starts_with(by_layout) { by_layout } else { paths::base_folder(&part.path) }
}

fn describe<'a>(refusals: &[&'a OpenError]) -> (Provenance, Notices, Unrelated<'a>) {
    let (mut provenance, mut notices, mut unrelated) =
        (Provenance::default(), Notices::default(), Unrelated::default());
    let mut unlisted = 0;
    for OpenError { file, fault } in refusals {
        if let Some(what) = what_it_is_instead(file, fault) {
            unrelated.add_kind(what, 1, &[file]);
            continue;
        }
        if provenance.files.len() >= MAX_LISTED {
            unlisted += 1;
            continue;
        }
        let outcome = match fault {
            Fault::Unrecognised { found, .. } => format!("its format is not recognised. {found}"),
            _ => fault.to_string(),
        };
        notices.add(file, None, format!("Passed over: {outcome}"));
        if let Fault::Ambiguous { table, .. } = fault {
            provenance.tables.push((**table).clone());
        }
        provenance.files.push(FileSummary { path: file.clone(), format: None, outcome });
    }
    if unlisted > 0 {
        let (path, outcome) = (counted(unlisted, "more file"), "they could not be read either.");
        notices.add(&path, None, format!("Passed over: {outcome}"));
        provenance.files.push(FileSummary { path, format: None, outcome: outcome.into() });
    }
    (provenance, notices, unrelated)
}

fn what_it_is_instead(file: &str, fault: &Fault) -> Option<&'static str> {
    match fault {
        Fault::Unrelated(what) => Some(what),
        Fault::Settings(_) => Some(paths::SETTINGS),
        Fault::Unrecognised { .. } | Fault::Empty | Fault::Ambiguous { .. } => paths::plainly_unrelated(file),
        _ => None,
    }
}

/// For each kind of file, how many there are, and the paths of the first.
#[derive(Clone, Default)]
struct Unrelated<'a>(BTreeMap<&'static str, (usize, Vec<&'a str>)>);

impl<'a> Unrelated<'a> {
    fn add_kind(&mut self, what: &'static str, files: usize, paths: &[&'a str]) {
        let (total, examples) = self.0.entry(what).or_default();
        *total += files;
        for path in paths {
            let is_new = examples.iter().all(|example| paths::file_name(example) != paths::file_name(path));
            if is_new && examples.len() < MAX_NAMES_OF_A_KIND {
                examples.push(path);
            }
        }
    }

    fn add(&mut self, other: &Self) {
        for (what, (files, paths)) in &other.0 {
            self.add_kind(what, *files, paths);
        }
    }

    fn summary(&self) -> Option<FileSummary> {
        let total: usize = self.0.values().map(|(files, _)| files).sum();
        let (what, (_, paths)) = self.0.first_key_value()?;
        if total == 1 {
            return Some(FileSummary {
                path: paths[0].into(),
                format: None,
                outcome: format!("it looks like {what}."),
            });
        }
        let mut kinds = Vec::new();
        for (what, (files, paths)) in &self.0 {
            let mut names: Vec<String> = paths.iter().map(|path| paths::file_name(path).into()).collect();
            if *files > paths.len() {
                names.push(format!("{} more", count(files - paths.len())));
            }
            kinds.push(format!("{what} ({})", names.join(", ")));
        }
        let outcome = format!("they look like {}.", kinds.join("; "));
        Some(FileSummary { path: counted(total, "other file"), format: None, outcome })
    }
}
