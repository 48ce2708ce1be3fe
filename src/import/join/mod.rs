//! Turns the parts that files gave into runs: which files belong together, and what only all of them can tell.
//!
//! What is particular to a trainer comes from its [`super::trainer::JoinRules`].

mod baselines;
mod bundle;
mod candidates;
mod choices;
mod curve_sample;
mod evidence;
mod grouping;
mod merge;
mod naming;
mod numbered_names;
mod overlap;
mod passed_over;
mod path_steps;
mod prompts;
mod resumed_logs;
mod saved_folders;
mod sets_in_names;
mod status;
mod weights;

use std::cmp::Reverse;
use std::collections::BTreeMap;

pub use self::overlap::note_repeat;
use super::part::Part;
use super::trainers::TRAINERS;
use super::{Context, Fault, Guess, Imported, OpenError, Options, series};
use crate::base::figures::counted;
use crate::run::Notices;

const IDLE_MAPPING: &str = "the mapping changes nothing, since no file here is read by the columns or curves that it \
    names. Leave it out, or check the names";

/// The runs in `parts`, the fullest first; or else the refusal that says the most.
pub fn runs(mut parts: Vec<Part>, mut refusals: Vec<OpenError>, context: Context) -> Result<Vec<Imported>, OpenError> {
    let options = context.options;
    let first_path = parts.first().map(|part| part.path.clone()).unwrap_or_default();
    let in_first_file = |fault| OpenError { file: first_path.clone(), fault };
    prepare(&mut parts, &mut refusals, context).map_err(in_first_file)?;
    let bundles = grouping::bundles(parts).map_err(|limit| in_first_file(limit.into()))?;

    let mut joined: Vec<Part> = Vec::new();
    for group in choices::groups(bundles, options).map_err(in_first_file)? {
        let file = group.first().map(|part| part.path.clone()).unwrap_or_default();
        match join_group(group, options) {
            Ok(part) => joined.extend(part),
            Err(fault @ Fault::Choice(_)) => return Err(OpenError { file, fault }),
            Err(fault) => refusals.push(OpenError { file, fault }),
        }
    }
    if joined.is_empty() {
        let most_informative = refusals.into_iter().min_by_key(|refusal| Reverse(refusal.fault.relevance()));
        return Err(most_informative.unwrap_or_else(|| in_first_file(Fault::Empty)));
    }
    if !options.mappings.is_empty() && !joined.iter().any(|part| part.provenance.is_mapped) {
        let unclear = refusals.into_iter().find(|refusal| matches!(refusal.fault, Fault::Ambiguous { .. }));
        return Err(unclear.unwrap_or_else(|| in_first_file(Fault::Choice(IDLE_MAPPING.into()))));
    }

    let mut joined = overlap::without_copies(joined);
    naming::name_all(&mut joined);
    baselines::attach_evaluations(&mut joined, options).map_err(in_first_file)?;
    saved_folders::add_checkpoints(&mut joined, &refusals);
    passed_over::list(&mut joined, &refusals);
    let mut runs: Vec<Imported> = joined.into_iter().map(with_guesses_as_notices).collect();
    runs.sort_by_cached_key(|Imported { run, .. }| Reverse((run.rollouts.len(), run.scalars.point_count())));
    Ok(runs)
}

/// Settles what a file's neighbours say about it.
fn prepare(parts: &mut Vec<Part>, refusals: &mut Vec<OpenError>, context: Context) -> Result<(), Fault> {
    for pass_over in TRAINERS.iter().filter_map(|trainer| trainer.joining.pass_over) {
        refusals.extend(pass_over(parts));
    }
    path_steps::settle(parts, context.options)?;
    sets_in_names::settle(parts)?;
    for part in parts.extract_if(.., |part| part.is_stepless && part.fault_if_alone.is_some()) {
        refusals.extend(part.fault_if_alone.map(|fault| OpenError { file: part.path, fault }));
    }
    for trainer in TRAINERS {
        if let Some(before_grouping) = trainer.joining.before_grouping {
            let mut own: Vec<Part> = parts.extract_if(.., |part| part.trainer.name == trainer.name).collect();
            before_grouping(&mut own, context)?;
            parts.append(&mut own);
        }
    }
    Ok(())
}

/// Makes one part of the parts of one run.
fn join_group(mut group: Vec<Part>, options: &Options) -> Result<Option<Part>, Fault> {
    if group.iter().all(Part::only_describes) {
        let cause = "it describes rollouts or curves that are in other files. Open its whole folder";
        return Err(group.into_iter().find_map(|part| part.fault_if_alone).unwrap_or(Fault::Unusable(cause.into())));
    }
    resumed_logs::settle(&mut group, options)?;
    status::settle(&mut group);
    let has_several_files = group.len() > 1;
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
    if has_several_files {
        overlap::note_log_unlike_answers(&mut part);
    }
    part.run.scalars.shrink_to_fit();
    Ok(Some(part))
}

fn with_guesses_as_notices(Part { mut run, provenance, .. }: Part) -> Imported {
    // A folder of numbered files would otherwise say much the same for each.
    let mut alike: Vec<Vec<&Guess>> = Vec::new();
    let mut positions = BTreeMap::new();
    for guess in provenance.guesses.iter().filter(|guess| guess.is_worth_a_notice()) {
        let chosen = if guess.choices.is_empty() && !guess.is_overridden { "" } else { &guess.chosen };
        let position = *positions.entry((guess.subject.key(), chosen, &guess.reason)).or_insert(alike.len());
        match alike.get_mut(position) {
            Some(guesses) => guesses.push(guess),
            None => alike.push(vec![guess]),
        }
    }
    let mut notices = Notices::default();
    for guesses in alike {
        let message = match guesses.len() - 1 {
            0 => guesses[0].message(),
            others => format!("{} The same guess is made {}.", guesses[0].message(), counted(others, "more time")),
        };
        notices.add(&guesses[0].about, None, message);
    }
    run.notices.listed.extend(notices.listed);
    Imported { run, provenance }
}
