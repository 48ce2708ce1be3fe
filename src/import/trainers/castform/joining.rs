//! Makes one run of saved files: finds the prompt of each heatmap, and the cell of each transcript.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Draft;
use super::saved::{Saved, Shape};
use super::shapes::{Example, add_transcript, number, rows, step_of};
use crate::base::figures::counted;
use crate::base::json::{self, field};
use crate::import::paths;
use crate::run::{Point, Prompt, Split, collapse_space, excerpt, transcript};

/// Past this many prompts, their means get no charts of their own.
const MAX_CHARTED_PROMPTS: usize = 500;
/// `rollouts --json` saves this many prompts unless it is told otherwise.
const DEFAULT_LIMIT: usize = 50;
/// A summary's means may be rounded.
const SAME_MEAN_WITHIN: f64 = 1e-4;

/// A prompt that a summary lists.
#[derive(Clone)]
struct Listed {
    split: Split,
    example: Example,
}

/// `files` are in the order of [`Shape`], so that each finds what it belongs to.
pub fn join(files: &[&Saved]) -> Draft {
    let mut draft = Draft::default();
    let mut listed: Vec<Listed> = Vec::new();
    let mut seen = BTreeSet::new();
    let folder_name = files[0].folder().rsplit('/').nth(1).filter(|name| !name.trim_matches('.').is_empty());
    draft.describe(&json!({"name": folder_name.unwrap_or("Castform run")}));
    for file in files {
        match (file.shape, Split::named(file.mode())) {
            (Shape::Status, _) => draft.describe(&file.content),
            (Shape::Scalars, _) => draft.add_scalars(file.mode(), &file.content["scalars"]),
            (Shape::Logs, _) => draft.add_logs(json::list(&file.content)),
            (Shape::Summary, Some(split)) => {
                let examples = json::list(&file.content["examples"]).iter().filter_map(Example::from_value);
                // Pages may overlap.
                let unseen = examples.filter(|example| seen.insert((split, example.id.clone())));
                listed.extend(unseen.map(|example| Listed { split, example }));
            }
            (Shape::Summary, None) => {
                let examples = json::list(&file.content["examples"]).iter().filter_map(Example::from_value);
                chart_means(file.mode(), &examples.collect::<Vec<_>>(), &mut draft);
            }
            (Shape::Heatmap, _) => add_heatmap(file, &listed, &mut draft),
            (Shape::Rollout, _) => add_rollout(file, &listed, &mut draft),
        }
    }
    for split in Split::BOTH {
        let examples: Vec<Example> =
            listed.iter().filter(|entry| entry.split == split).map(|entry| entry.example.clone()).collect();
        let cells = draft.rows.iter().filter(|row| row["split"] == split.key() && !row["id"].is_null());
        let with_heatmap: BTreeSet<&str> = cells.filter_map(|row| row["prompt_id"].as_str()).collect();
        let covered = examples.iter().filter(|example| with_heatmap.contains(example.id.as_str())).count();
        if examples.len() == DEFAULT_LIMIT {
            draft.notices.push(format!(
                "The {} summary lists {DEFAULT_LIMIT} prompts, which is all that is saved unless --limit is raised. \
                 If the run has more, means over prompts cover only these.",
                split.key(),
            ));
        }
        if covered < examples.len() {
            draft.add_mean_of_means(split, &examples);
            chart_means(split.key(), &examples, &mut draft);
            draft.notices.push(format!(
                "The {} summary lists {}, and heatmaps are saved for {covered}. Only saved rollouts are counted, and \
                 make the grid, max reward and solve rate.",
                split.key(),
                counted(examples.len(), "prompt"),
            ));
        }
    }
    draft
}

fn chart_means(mode: &str, examples: &[Example], draft: &mut Draft) {
    let series = examples.iter().take(MAX_CHARTED_PROMPTS).map(|example| {
        let text = excerpt(&collapse_space(example.text.as_deref().unwrap_or_default()), 80);
        let points = example.means.iter().map(|point| json!({"step": point.step, "value": point.value}));
        (format!("{text} ({})", example.id), Value::from_iter(points))
    });
    draft.add_scalars(&format!("{mode} mean by prompt"), &series.collect());
}

/// The candidate, when there is exactly one.
fn only<T>(mut candidates: impl Iterator<Item = T>) -> Option<T> {
    match (candidates.next(), candidates.next()) {
        (first, None) => first,
        _ => None,
    }
}

/// For a file that matches nothing in a summary.
fn guess_split(file: &Saved, draft: &mut Draft) -> Split {
    let (split, reason) = match paths::splits_in_name(&file.path).pop() {
        Some(split) => (split, "its path says so"),
        None => (Split::Train, "nothing gives its mode"),
    };
    draft.notices.push(format!(
        "{:?} matches no one prompt of a summary. It is taken as {}: {reason}.",
        file.path,
        split.key()
    ));
    split
}

fn add_heatmap(file: &Saved, listed: &[Listed], draft: &mut Draft) {
    let cells = json::list(&file.content);
    let agrees = |example: &Example| {
        let is_same = |point: &Point| {
            let at_step = cells.iter().filter(|cell| step_of(cell) == Some(point.step));
            let rewards: Vec<f64> = at_step.filter_map(|cell| number(cell, "totalReward")).collect();
            (rewards.iter().sum::<f64>() / rewards.len() as f64 - point.value).abs() < SAME_MEAN_WITHIN
        };
        !example.means.is_empty() && example.means.iter().all(is_same)
    };
    let found = only(listed.iter().filter(|entry| file.is_named_for(&entry.example.id)))
        .or_else(|| only(listed.iter().filter(|entry| agrees(&entry.example))));
    let Listed { split, example } = found.cloned().unwrap_or_else(|| Listed {
        split: guess_split(file, draft),
        example: Example { id: file.path.clone(), ..Example::default() },
    });
    // The same heatmap may have been saved twice.
    let ids: BTreeSet<String> = cells.iter().filter_map(|cell| json::plain_text(cell, "id")).collect();
    draft.rows.retain(|row| json::plain_text(row, "id").is_none_or(|id| !ids.contains(&id)));
    draft.rows.extend(rows(split.key(), &example, cells));
}

fn add_rollout(file: &Saved, listed: &[Listed], draft: &mut Draft) {
    let details = &*file.content;
    let mut asked = Prompt::default();
    asked.describe(&transcript::prompt_turns(&details["promptMessages"]));
    let is_asked = |shortened: &str| {
        let start = collapse_space(shortened.trim_end_matches(['…', '.']));
        !start.is_empty()
            && (asked.label.starts_with(&start)
                || asked.label.strip_suffix('…').is_some_and(|label| start.starts_with(label)))
    };
    let has_its_id = |row: &Value| {
        json::plain_text(row, "id").is_some_and(|id| details["id"] == row["id"] || file.is_named_for(&id))
    };
    let has_its_score = |row: &Value| {
        (step_of(row), number(row, "reward")) == (step_of(details), number(details, "totalReward"))
            && field(row, "messages").is_none()
            && (row["prompt"].as_str().is_none_or(is_asked)
                && (!row["prompt"].is_array() || row["prompt"] == details["promptMessages"]))
    };
    let by_id = draft.rows.iter().position(has_its_id);
    let alike: Vec<usize> = (0..draft.rows.len()).filter(|&at| has_its_score(&draft.rows[at])).collect();
    // Cells of one prompt with one score are alike, so any will do; cells of several prompts are not.
    let is_unclear = alike.iter().any(|&at| draft.rows[at]["prompt_id"] != draft.rows[alike[0]]["prompt_id"]);
    match by_id.or(alike.first().copied()) {
        Some(_) if by_id.is_none() && is_unclear => draft.notices.push(format!(
            "{:?} could be any of several saved rollouts, so its text is left out. Put the rollout's id in its name.",
            file.path
        )),
        Some(position) => add_transcript(&mut draft.rows[position], details),
        None => {
            let found = only(listed.iter().filter(|entry| entry.example.text.as_deref().is_some_and(is_asked)));
            let split = found.map_or_else(|| guess_split(file, draft), |entry| entry.split);
            let mut row = json!({"split": split.key(), "prompt_id": found.map(|entry| &entry.example.id)});
            if let Some(total) = details.get("totalReward") {
                row["reward"] = total.clone();
            }
            add_transcript(&mut row, details);
            draft.rows.push(row);
        }
    }
}
