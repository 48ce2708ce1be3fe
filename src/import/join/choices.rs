//! Shows each join as a guess, and lets the user undo it or make one for which there was too little evidence.

use std::collections::BTreeMap;

use super::bundle::Bundle;
use super::{evidence, resumed_logs};
use crate::base::figures::counted;
use crate::import::part::Part;
use crate::import::{Fault, Guess, Options, Subject, paths};

const ONE_RUN: &str = "one run";
const SEPARATE_RUNS: &str = "separate runs";
/// Among more runs than this, one that starts late could be the sequel of too many.
const MAX_RUNS_FOR_A_SEQUEL: usize = 8;
const MAX_NAMED: usize = 4;

/// The parts of each run.
pub fn groups(bundles: Vec<Bundle>, options: &Options) -> Result<Vec<Vec<Part>>, Fault> {
    let mut groups = Vec::new();
    for bundle in offer_sequels(bundles, options)? {
        groups.extend(offer_to_undo(bundle, options)?);
    }
    Ok(groups)
}

/// A run that starts late, beside just one that could have led up to it, may be its resume.
fn offer_sequels(bundles: Vec<Bundle>, options: &Options) -> Result<Vec<Bundle>, Fault> {
    let mut by_place: BTreeMap<Vec<String>, Vec<Bundle>> = BTreeMap::new();
    for bundle in bundles {
        let mut place = bundle.run_folders.clone();
        // A resume may have been given a new id, and so a folder of its own.
        if is_in_wandb_folder(&bundle) {
            place.pop();
        }
        by_place.entry(place).or_default().push(bundle);
    }
    let mut all = Vec::new();
    for mut neighbours in by_place.into_values() {
        if neighbours.len() <= MAX_RUNS_FOR_A_SEQUEL {
            neighbours.sort_by_cached_key(Bundle::steps);
            for later in (1..neighbours.len()).rev() {
                offer_sequel(&mut neighbours, later, options)?;
            }
        }
        all.append(&mut neighbours);
    }
    Ok(all)
}

fn is_in_wandb_folder(bundle: &Bundle) -> bool {
    paths::wandb_folder(&bundle.first_part().path).is_some()
}

fn offer_sequel(neighbours: &mut Vec<Bundle>, later: usize, options: &Options) -> Result<(), Fault> {
    let sequel = &neighbours[later];
    let Some((start, end)) = sequel.steps() else { return Ok(()) };
    let leads_up = |earlier: &Bundle| {
        let fits_in_time = earlier.steps().is_some_and(|(first, last)| first.saturating_add(1) < start && last < end);
        let are_of_wandb = is_in_wandb_folder(earlier) && is_in_wandb_folder(sequel);
        fits_in_time
            && !earlier.roles.is_disjoint(&sequel.roles)
            && (are_of_wandb || evidence::may_be_one_run(earlier, sequel))
    };
    let mut candidates: Vec<usize> = (0..later).filter(|&earlier| leads_up(&neighbours[earlier])).collect();
    let Some(earlier) = candidates.pop() else { return Ok(()) };
    if candidates.last().is_some_and(|&other| neighbours[other].steps() == neighbours[earlier].steps()) {
        return Ok(());
    }

    let reason = format!(
        "{:?} starts at step {start}, and could be a resume of {:?}. Nothing else shows that it is.",
        paths::file_name(&sequel.first_part().path),
        paths::file_name(&neighbours[earlier].first_part().path)
    );
    let guess = Guess::new(Subject::Join, &sequel.first_part().path, SEPARATE_RUNS, &reason, &[ONE_RUN, SEPARATE_RUNS]);
    neighbours[earlier].series[0][0].decide(guess.clone(), options)?;
    if neighbours[later].series[0][0].decide(guess, options)? == ONE_RUN {
        let mut sequel = neighbours.remove(later);
        sequel.series.iter_mut().flatten().for_each(resumed_logs::mark_as_resume);
        // As one series, so that no second guess is made about the same two.
        let parts = sequel.series.into_iter().flatten().map(|part| Part { is_piece: true, ..part });
        let first_series = &mut neighbours[earlier].series[0];
        first_series.extend(parts);
        first_series.iter_mut().for_each(|part| part.is_piece = true);
    }
    Ok(())
}

fn offer_to_undo(bundle: Bundle, options: &Options) -> Result<Vec<Vec<Part>>, Fault> {
    let mut reasons = bundle.reasons;
    let is_only_series = bundle.series.len() == 1;
    let mut units: Vec<Vec<Part>> = Vec::new();
    for series in bundle.series {
        if series.len() == 1 || is_laid_out_by_trainer(&series) || (!is_only_series && is_a_file_per_step(&series)) {
            units.push(series);
        } else {
            let own_reason = series.iter().find_map(|part| part.join_reason);
            let named = series[0].label.as_ref().map(|_| "they name the same run");
            reasons.push(own_reason.or(named).unwrap_or("their names differ only by a step, a number or a split"));
            units.extend(smallest_units(series));
        }
    }
    // A file that only describes the others is no run without them.
    if units.iter().filter(|unit| !unit.iter().all(Part::only_describes)).count() < 2 {
        return Ok(vec![units.into_iter().flatten().collect()]);
    }

    reasons.sort_unstable();
    reasons.dedup();
    let joined_paths = || units.iter().flatten().map(|part| part.path.as_str());
    let named_by_user =
        joined_paths().find(|path| options.overrides.contains_key(&format!("{}:{path}", Subject::Join.key())));
    let about = named_by_user.or_else(|| units.iter().map(|unit| unit[0].path.as_str()).min()).unwrap_or_default();
    let reason = format!("{} are read together, since {}.", list(&units), reasons.join(", or "));
    let guess = Guess::new(Subject::Join, about, ONE_RUN, &reason, &[ONE_RUN, SEPARATE_RUNS]);
    if units[0][0].decide(guess.clone(), options)? == ONE_RUN {
        return Ok(vec![units.into_iter().flatten().collect()]);
    }
    for unit in &mut units {
        unit[0].decide(guess.clone(), options)?;
    }
    Ok(units)
}

/// The files of one checkpoint's evaluation stay together.
fn smallest_units(series: Vec<Part>) -> Vec<Vec<Part>> {
    if !series[0].trainer.joining.evaluates_checkpoints {
        return series.into_iter().map(|part| vec![part]).collect();
    }
    let mut by_step: BTreeMap<_, Vec<Part>> = BTreeMap::new();
    for part in series {
        by_step.entry(part.only_step()).or_default().push(part);
    }
    by_step.into_values().collect()
}

/// Which files the trainer writes is no guess. Which of a logger's files are one run's attempts is.
fn is_laid_out_by_trainer(series: &[Part]) -> bool {
    series.iter().all(|part| {
        let rules = &part.trainer.joining;
        let is_fixed = part.is_piece || (rules.names_files_itself && !(rules.is_restarted_log)(part));
        is_fixed && part.join_reason.is_none()
    })
}

fn is_a_file_per_step(series: &[Part]) -> bool {
    series.iter().all(|part| part.only_step().is_some())
}

fn list(units: &[Vec<Part>]) -> String {
    let name = |unit: &Vec<Part>| match unit.len() {
        1 => format!("{:?}", last_two_names(&unit[0].path)),
        count => format!("{} such as {:?}", counted(count, "file"), last_two_names(&unit[0].path)),
    };
    let mut names: Vec<String> = units.iter().take(MAX_NAMED).map(name).collect();
    if units.len() > MAX_NAMED {
        names.push(counted(units[MAX_NAMED..].iter().map(Vec::len).sum(), "more file"));
    }
    let last = names.pop().unwrap_or_default();
    format!("{} and {last}", names.join(", "))
}

fn last_two_names(path: &str) -> &str {
    path.rmatch_indices('/').nth(1).map_or(path, |(slash, _)| &path[slash + 1..])
}
