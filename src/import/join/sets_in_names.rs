//! Validation sets that only the names of files tell apart. As one set, their checks would make a false trend.

use std::collections::{BTreeMap, BTreeSet};

use super::numbered_names;
use crate::base::limits::Limit;
use crate::import::names::words;
use crate::import::part::Part;
use crate::import::paths;
use crate::import::trainer::FileKind;
use crate::run::{Split, logged};

const TEST: &str = "test";
const VALIDATION: &str = "validation";

pub fn settle(parts: &mut [Part]) -> Result<(), Limit> {
    name_sets_in_step_folders(parts);
    keep_test_from_validation(parts)
}

fn is_named_by_user(part: &Part) -> bool {
    let is_users = matches!(part.kind(), FileKind::Rows | FileKind::Table | FileKind::Curves);
    is_users && !part.trainer.joining.names_files_itself && part.validation_set.is_none() && !part.is_piece
}

/// `step_10/gsm8k.jsonl` and `step_10/math.jsonl`. With a question in common they would be two models' answers.
fn name_sets_in_step_folders(parts: &mut [Part]) {
    let mut by_folder: BTreeMap<String, Vec<&mut Part>> = BTreeMap::new();
    for part in parts.iter_mut().filter(|part| is_named_by_user(part) && part.holds_only_checks()) {
        if paths::is_step_folder(paths::file_name(paths::folder(&part.path))) && !part.is_stepless {
            by_folder.entry(paths::base_folder(part.place()).into()).or_default().push(part);
        }
    }
    let set_of =
        |part: &Part| numbered_names::without_step(paths::stem(&part.path), part.only_step().unwrap_or_default());
    for files in by_folder.into_values() {
        let mut set_by_question = BTreeMap::new();
        let are_disjoint = files.iter().all(|part| {
            let set = set_of(part);
            let mut questions = part.run.prompts.iter().map(|(_, prompt)| prompt.text_hash);
            questions.all(|question| *set_by_question.entry(question).or_insert_with(|| set.clone()) == set)
        });
        let sets: BTreeSet<String> = set_by_question.into_values().collect();
        let folders: BTreeSet<&str> = files.iter().map(|part| paths::folder(&part.path)).collect();
        if !are_disjoint || sets.len() < 2 || sets.contains("") || folders.len() == files.len() {
            continue;
        }
        for part in files {
            part.validation_set = Some(set_of(part));
            part.layout_path = Some(format!("{}/files", paths::folder(&part.path)).trim_start_matches('/').into());
            part.join_reason = Some("each step's folder has a file for each set of questions");
        }
    }
}

/// `ppo_val.jsonl` and `ppo_test.jsonl`.
fn keep_test_from_validation(parts: &mut [Part]) -> Result<(), Limit> {
    let set_in_name = |part: &Part| {
        let word = words(paths::stem(&part.path)).into_iter().rfind(|word| Split::named(word).is_some())?;
        (Split::named(&word) == Some(Split::Eval)).then_some(if word == TEST { TEST } else { VALIDATION })
    };
    let mut by_name: BTreeMap<(String, String), Vec<(&str, &mut Part)>> = BTreeMap::new();
    for part in parts.iter_mut().filter(|part| is_named_by_user(part)) {
        let has_checks = part.holds_only_checks() || part.logged.modes().eq([Split::Eval.key()]);
        if let Some(set) = set_in_name(part).filter(|_| has_checks) {
            let name = paths::name_key(&part.path, |step| Some(step) == part.only_step());
            by_name.entry((paths::base_folder(&part.path).into(), name)).or_default().push((set, part));
        }
    }
    for files in by_name.into_values().filter(|files| files.iter().any(|(set, _)| *set != files[0].0)) {
        for (set, part) in files {
            part.validation_set = Some(set.into());
            if set == TEST {
                let mode = format!("{}{TEST}", logged::SET_MODE_PREFIX);
                for name in part.logged.names(Split::Eval.key()).map(String::from).collect::<Vec<_>>() {
                    part.logged.rename([Split::Eval.key(), &name], [&mode, &name])?;
                }
            }
        }
    }
    Ok(())
}
