//! A logger starts a file for each attempt. This takes out of the earlier ones what later ones redid.

use std::collections::BTreeMap;

use crate::import::attempts::{self, Attempt, Fate};
use crate::import::part::Part;
use crate::import::{Fault, Options, paths, series};
use crate::run::{Scalars, Split};

pub fn settle(group: &mut [Part], options: &Options) -> Result<(), Fault> {
    let has_purge_step = |format| group.iter().any(|part| part.format == format && part.purge_step.is_some());
    let mut by_format: BTreeMap<&str, Vec<(usize, Attempt)>> = BTreeMap::new();
    let mut is_purged: BTreeMap<&str, bool> = BTreeMap::new();
    for (position, part) in group.iter().enumerate() {
        let is_attempt = (part.trainer.joining.is_restarted_log)(part)
            || *is_purged.entry(part.format).or_insert_with(|| has_purge_step(part.format));
        if is_attempt && let Some(attempt) = attempt_in(part) {
            by_format.entry(part.format).or_default().push((position, attempt));
        }
    }
    for mut logs in by_format.into_values().filter(|logs| logs.len() > 1) {
        // A logger's names hold the time. The user's may not.
        if group[logs[0].0].trainer.joining.names_files_itself {
            logs.sort_by_cached_key(|&(position, _)| start_order(&group[position].path));
        } else {
            logs.sort_by_key(|(_, attempt)| attempt.first_step);
        }
        // Every rank may write the same log.
        logs.dedup_by(|(later, _), (earlier, _)| group[*later].logged == group[*earlier].logged);
        let attempts: Vec<Attempt> = logs.iter().map(|&(_, attempt)| attempt).collect();
        let fates = attempts::settle(&attempts, &mut group[logs[0].0], options)?;
        for ((position, _), fate) in logs.into_iter().zip(fates) {
            apply(fate, position, group);
        }
    }
    Ok(())
}

/// For a log that the user says goes on from another.
pub fn mark_as_resume(part: &mut Part) {
    part.purge_step = attempt_in(part).map(|attempt| attempt.first_step);
}

/// An event file has its time in its name, and a W&B run in its folder's.
fn start_order(path: &str) -> (Vec<u8>, Vec<u8>) {
    let folder = paths::file_name(paths::folder(path)).trim_start_matches("offline-");
    (paths::natural_key(paths::file_name(path)), paths::natural_key(folder))
}

/// A file with no training reward is some other writer's, unless it says where it resumes.
fn attempt_in(part: &Part) -> Option<Attempt> {
    let mode = Split::Train.key();
    let reward = part.logged.names(mode).find(|name| series::is_reward(name)).unwrap_or_default();
    let logged = Attempt::of(part.logged.series(mode, reward).map(|point| point.step));
    let Some(first_step) = part.purge_step else { return logged };
    Some(Attempt { first_step, ..logged.or_else(|| Attempt::of([first_step].into_iter()))? })
}

fn apply(fate: Fate, position: usize, group: &mut [Part]) {
    let log = &mut group[position];
    match fate {
        Fate::Last => return,
        Fate::ResumedFrom(first_redone) => {
            log.logged.remove_from(first_redone);
            log.run.details.0.retain(|key, _| !["status", "error"].contains(&key.as_str()));
        }
        Fate::OtherLaunch => {
            log.logged = Scalars::default();
            log.run.details.0.clear();
            log.run.logs.clear();
        }
    }
    let path = log.path.clone();
    // So it is with the errors of `job.err`, beside `job.out`.
    let is_its_stream = |part: &Part| paths::without_extensions(&part.path) == paths::without_extensions(&path);
    for stream in group.iter_mut().filter(|part| part.only_describes() && is_its_stream(part)) {
        stream.run.details.0.shift_remove("status");
    }
    // The tables in a W&B folder are those of its attempt.
    if paths::wandb_folder(&path).is_some() {
        let folder = format!("{}/", paths::folder(&path));
        for table in group.iter_mut().filter(|part| part.path.starts_with(&folder)) {
            table.run.rollouts.retain(|rollout| fate.keeps(rollout.step));
        }
    }
}
