//! Turns what each file gave into runs: which files belong together, and what only all of them can tell.

mod checks;
mod eval_runs;
mod grouping;
mod merge;
mod naming;
mod overlap;
mod verl_splits;
mod weights;

use super::part::{Family, Part};
use super::{Fault, Imported, OpenError, Options, paths, series};
use crate::import::{FileSummary, Guess, Subject};
use crate::run::{Details, Notices, Split};

/// The runs in `parts`, the fullest first; or else the refusal that says the most.
pub fn runs(mut parts: Vec<Part>, mut refusals: Vec<OpenError>, options: &Options) -> Result<Vec<Imported>, OpenError> {
    let first_path = parts.first().map(|part| part.path.clone()).unwrap_or_default();
    let blame = |fault| OpenError { file: first_path.clone(), fault };
    verl_splits::settle(&mut parts, options).map_err(blame)?;
    eval_runs::settle(&mut parts, options).map_err(blame)?;
    let mut joined: Vec<Part> = Vec::new();
    for group in grouping::groups(parts).map_err(|limit| blame(limit.into()))? {
        let file = group.first().map(|part| part.path.clone()).unwrap_or_default();
        match join(group, options) {
            Ok(Some(part)) => keep_unless_copy(part, &mut joined),
            Ok(None) => {}
            Err(fault @ Fault::Choice(_)) => return Err(OpenError { file, fault }),
            Err(fault) => refusals.push(OpenError { file, fault }),
        }
    }
    if joined.is_empty() {
        let most_telling = refusals.into_iter().rev().max_by_key(|refusal| refusal.fault.weight());
        return Err(most_telling.unwrap_or_else(|| blame(Fault::Empty)));
    }
    naming::name_all(&mut joined);
    set_baselines(&mut joined, options).map_err(blame)?;
    list_refusals(&mut joined, &refusals);
    let mut runs: Vec<Imported> = joined.into_iter().map(with_guesses_noticed).collect();
    runs.sort_by_cached_key(|Imported { run, .. }| {
        std::cmp::Reverse((run.rollouts.len(), run.scalars.points().count()))
    });
    Ok(runs)
}

fn join(mut group: Vec<Part>, options: &Options) -> Result<Option<Part>, Fault> {
    if group.iter().all(|part| part.is_companion) {
        return Err(Fault::Broken(
            "it describes rollouts or curves that are in other files. Open its whole folder".into(),
        ));
    }
    checks::settle(&mut group, options)?;
    let Some(mut part) = merge::all(group)? else { return Ok(None) };
    series::settle(&mut part, options)?;
    weights::settle(&mut part, options)?;
    if part.family == Family::Hosted {
        let why =
            "Hosted fine-tuning services do not hand out training rollouts, only validation answers and logged curves.";
        part.run.details.set(Details::NO_TRAINING_ROLLOUTS, why);
        // Events come newest first, and pages of them overlap.
        part.run.logs.sort_by(|a, b| (&a.time, &a.extra).cmp(&(&b.time, &b.extra)));
        part.run.logs.dedup();
    }
    Ok(Some(part))
}

fn keep_unless_copy(part: Part, joined: &mut Vec<Part>) {
    let is_copy = |kept: &&mut Part| {
        let name = |part: &Part| (part.label.clone(), part.run.details.text("id"), part.run.details.text("model"));
        kept.family == part.family
            && name(kept) == name(&part)
            && (kept.run.rollouts.len(), &kept.run.scalars) == (part.run.rollouts.len(), &part.run.scalars)
            && overlap::begins_with(&kept.run, &part.run)
    };
    match joined.iter_mut().find(is_copy) {
        Some(kept) => part.provenance.files.iter().for_each(|file| overlap::note_repeat(&file.path, kept)),
        None => joined.push(part),
    }
}

/// An evaluation with no steps, opened beside a training run, is something to measure that run against.
fn set_baselines(joined: &mut Vec<Part>, options: &Options) -> Result<(), Fault> {
    let is_evaluation =
        |part: &Part| part.is_stepless && part.run.rollouts.iter().all(|rollout| rollout.split == Split::Eval);
    let is_training = |part: &Part| {
        !part.is_stepless && (!part.run.scalars.is_empty() || part.run.rollouts.iter().any(|rollout| rollout.step > 0))
    };
    if !joined.iter().any(is_training) {
        return Ok(());
    }
    for mut evaluation in joined.extract_if(.., |part| is_evaluation(part)).collect::<Vec<_>>() {
        let reason = "It has no steps, and was opened beside a training run.";
        let guess = options.settle(Guess::new(
            Subject::Evaluation,
            &evaluation.path,
            "baseline",
            reason,
            &["baseline", "run"],
        ))?;
        let is_baseline = guess.chosen == "baseline";
        evaluation.provenance.guesses.push(guess);
        if !is_baseline {
            joined.push(evaluation);
            continue;
        }
        for trained in joined.iter_mut().filter(|part| is_training(part)) {
            trained.provenance.append(evaluation.provenance.clone());
            trained.run.notices.append(evaluation.run.notices.clone());
            trained.run.baselines.push(evaluation.run.clone());
        }
    }
    Ok(())
}

/// A file that was passed over is listed with the runs in whose folder it lies, or else with all of them.
fn list_refusals(joined: &mut [Part], refusals: &[OpenError]) {
    let folders: Vec<String> = joined.iter().map(|part| format!("{}/", paths::base(&part.path))).collect();
    for OpenError { file, fault } in refusals {
        let is_anyones = folders.iter().any(|folder| file.starts_with(folder));
        for (Part { run, provenance, .. }, _) in
            joined.iter_mut().zip(&folders).filter(|(_, folder)| !is_anyones || file.starts_with(*folder))
        {
            let outcome = match fault {
                Fault::Unrelated(what) => format!("it looks like {what}."),
                Fault::Unrecognised { found, .. } => format!("its format is not recognised. {found}"),
                _ => fault.to_string(),
            };
            if !matches!(fault, Fault::Unrelated(_)) {
                run.notices.add(file, None, format!("Passed over: {outcome}"));
            }
            if let Fault::Ambiguous { table, .. } = fault {
                provenance.tables.push((**table).clone());
            }
            provenance.files.push(FileSummary { path: file.clone(), format: None, outcome });
        }
    }
}

fn with_guesses_noticed(Part { mut run, provenance, .. }: Part) -> Imported {
    // A folder of numbered files would otherwise say the same for each.
    let (mut said, mut guessed) = (std::collections::BTreeSet::new(), Notices::default());
    for guess in provenance
        .guesses
        .iter()
        .filter(|guess| said.insert((guess.subject.key(), paths::base(&guess.about), &guess.reason, &guess.chosen)))
    {
        guessed.add(&guess.about, None, guess.message());
    }
    run.notices.listed.extend(guessed.listed);
    Imported { run, provenance }
}
