//! Turns the parts that files gave into runs: which files belong together, and what only all of them can tell.
//!
//! What is particular to a trainer comes from its [`super::trainer::JoinRules`].

mod baselines;
mod bundle;
mod grouping;
mod merge;
mod naming;
mod overlap;
mod prompts;
mod saved_folders;
mod weights;

use std::cmp::Reverse;
use std::collections::BTreeSet;

pub use self::overlap::note_repeat;
use super::part::Part;
use super::trainers::TRAINERS;
use super::{Context, Fault, FileSummary, Imported, OpenError, Options, paths, series};
use crate::run::Notices;

/// The runs in `parts`, the fullest first; or else the refusal that says the most.
pub fn runs(mut parts: Vec<Part>, mut refusals: Vec<OpenError>, context: Context) -> Result<Vec<Imported>, OpenError> {
    let first_path = parts.first().map(|part| part.path.clone()).unwrap_or_default();
    let in_first_file = |fault| OpenError { file: first_path.clone(), fault };
    for trainer in TRAINERS {
        if let Some(before_grouping) = trainer.joining.before_grouping {
            let mut own: Vec<Part> = parts.extract_if(.., |part| part.trainer.name == trainer.name).collect();
            before_grouping(&mut own, context).map_err(in_first_file)?;
            parts.append(&mut own);
        }
    }

    let mut joined: Vec<Part> = Vec::new();
    for group in grouping::groups(parts).map_err(|limit| in_first_file(limit.into()))? {
        let file = group.first().map(|part| part.path.clone()).unwrap_or_default();
        match join_group(group, context.options) {
            Ok(Some(part)) => keep_unless_copy(part, &mut joined),
            Ok(None) => {}
            Err(fault @ Fault::Choice(_)) => return Err(OpenError { file, fault }),
            Err(fault) => refusals.push(OpenError { file, fault }),
        }
    }
    if joined.is_empty() {
        let most_informative = refusals.into_iter().min_by_key(|refusal| Reverse(refusal.fault.relevance()));
        return Err(most_informative.unwrap_or_else(|| in_first_file(Fault::Empty)));
    }

    naming::name_all(&mut joined);
    baselines::attach_evaluations(&mut joined, context.options).map_err(in_first_file)?;
    saved_folders::add_checkpoints(&mut joined, &refusals);
    list_refusals(&mut joined, &refusals);
    let mut runs: Vec<Imported> = joined.into_iter().map(with_guesses_as_notices).collect();
    runs.sort_by_cached_key(|Imported { run, .. }| Reverse((run.rollouts.len(), run.scalars.points().count())));
    Ok(runs)
}

/// Makes one part of the parts of one run.
fn join_group(mut group: Vec<Part>, options: &Options) -> Result<Option<Part>, Fault> {
    if group.iter().all(|part| part.is_companion) {
        let cause = "it describes rollouts or curves that are in other files. Open its whole folder";
        return Err(Fault::Broken(cause.into()));
    }
    let trainer = group.iter().map(|part| part.trainer).find(|trainer| !trainer.holds_only_curves());
    if let Some(before_merging) = trainer.and_then(|trainer| trainer.joining.before_merging) {
        before_merging(&mut group, options)?;
    }
    let Some(mut part) = merge::into_one(group)? else { return Ok(None) };
    prompts::resolve(&mut part)?;
    series::rename_logged_curves(&mut part, options)?;
    if part.lacks_total {
        weights::add_totals(&mut part, options)?;
    }
    if let Some(after_merging) = part.trainer.joining.after_merging {
        after_merging(&mut part);
    }
    Ok(Some(part))
}

fn keep_unless_copy(part: Part, joined: &mut Vec<Part>) {
    let Some(kept) = joined.iter_mut().find(|kept| is_same_run(kept, &part)) else {
        joined.push(part);
        return;
    };
    for file in &part.provenance.files {
        note_repeat(&file.path, kept);
    }
}

fn is_same_run(a: &Part, b: &Part) -> bool {
    a.trainer.family() == b.trainer.family()
        && a.label == b.label
        && ["id", "model"].iter().all(|key| a.run.details.text(key) == b.run.details.text(key))
        && a.run.rollouts.len() == b.run.rollouts.len()
        && a.run.scalars == b.run.scalars
        && overlap::begins_with(&a.run, &b.run)
}

/// A file that was passed over is listed with the runs in whose folder it lies, or else with all of them.
fn list_refusals(joined: &mut [Part], refusals: &[OpenError]) {
    let folders: Vec<String> = joined.iter().map(|part| format!("{}/", paths::base_folder(&part.path))).collect();
    for refusal in refusals {
        let is_in_a_run = folders.iter().any(|folder| refusal.file.starts_with(folder));
        for (part, folder) in joined.iter_mut().zip(&folders) {
            if !is_in_a_run || refusal.file.starts_with(folder) {
                list_refusal(part, refusal);
            }
        }
    }
}

fn list_refusal(part: &mut Part, OpenError { file, fault }: &OpenError) {
    let outcome = match fault {
        Fault::Unrelated(what) => format!("it looks like {what}."),
        Fault::Unrecognised { found, .. } => format!("its format is not recognised. {found}"),
        _ => fault.to_string(),
    };
    if !matches!(fault, Fault::Unrelated(_)) {
        part.run.notices.add(file, None, format!("Passed over: {outcome}"));
    }
    if let Fault::Ambiguous { table, .. } = fault {
        part.provenance.tables.push((**table).clone());
    }
    part.provenance.files.push(FileSummary { path: file.clone(), format: None, outcome });
}

fn with_guesses_as_notices(Part { mut run, provenance, .. }: Part) -> Imported {
    let mut notices = Notices::default();
    // A folder of numbered files would otherwise say the same for each.
    let mut said = BTreeSet::new();
    for guess in &provenance.guesses {
        if said.insert((paths::base_folder(&guess.about), guess.message())) {
            notices.add(&guess.about, None, guess.message());
        }
    }
    run.notices.listed.extend(notices.listed);
    Imported { run, provenance }
}
