//! Lists the files that gave nothing. Those that were never a run's take one line together.

use std::collections::{BTreeMap, HashMap};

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
        let positions = folder.map_or(&all, |folder| &runs_in[folder]);
        let losses = Losses::among(&refusals);
        for &position in positions {
            runs[position].run.notices.damaged_files += losses.of(&runs[position], positions.len() == 1);
            runs[position].provenance.append(provenance.clone());
            runs[position].run.notices.append(notices.clone());
            unrelated_to[position].add(&unrelated);
        }
    }
    for (part, unrelated) in runs.iter_mut().zip(unrelated_to) {
        part.provenance.files.extend(unrelated.summary());
    }
}

/// The files that gave nothing, and may have been a run's, by their paths without digits.
struct Losses(HashMap<String, Loss>);

#[derive(Default)]
struct Loss {
    files: usize,
    /// How many are plainly damaged, and not merely empty or unknown.
    damaged: usize,
}

impl Losses {
    fn among(refusals: &[&OpenError]) -> Self {
        let mut by_shape: HashMap<String, Loss> = HashMap::new();
        for OpenError { file, fault } in refusals {
            let is_damaged =
                matches!(fault, Fault::Broken(_) | Fault::Read(_) | Fault::Limit(_) | Fault::TooNew { .. });
            if is_damaged || matches!(fault, Fault::Empty | Fault::Unrecognised { .. } | Fault::Ambiguous { .. }) {
                let loss = by_shape.entry(without_digits(file)).or_default();
                loss.files += 1;
                loss.damaged += usize::from(is_damaged);
            }
        }
        Self(by_shape)
    }

    /// A file is missed by a run that has a numbered series of such files. One that is plainly damaged is also
    /// missed by the only run in its folder.
    fn of(&self, run: &Part, is_only_run: bool) -> usize {
        let mut own: HashMap<String, usize> = HashMap::new();
        for file in run.provenance.files.iter().filter(|file| file.format.is_some()) {
            *own.entry(without_digits(&file.path)).or_default() += 1;
        }
        let missed = |(shape, loss): (&String, &Loss)| match own.get(shape) {
            Some(2..) => loss.files,
            _ if is_only_run => loss.damaged,
            _ => 0,
        };
        self.0.iter().map(missed).sum()
    }
}

fn without_digits(path: &str) -> String {
    path.replace(|letter: char| letter.is_ascii_digit(), "")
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
        notices.pass_over(file, &outcome);
        if let Fault::Ambiguous { table, .. } = fault {
            provenance.tables.push((**table).clone());
        }
        provenance.files.push(FileSummary { path: file.clone(), format: None, outcome });
    }
    if unlisted > 0 {
        let (path, outcome) = (counted(unlisted, "more file"), "they could not be read either.");
        notices.pass_over(&path, outcome);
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
