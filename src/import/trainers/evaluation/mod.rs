//! What lm-eval and lighteval share: tasks that each have several scores and no total, in a file of means and in
//! files of samples. Which score is a task's reward is settled once for the whole run.

mod repeats;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::base::json;
use crate::base::limits::Limit;
use crate::import::part::Part;
use crate::import::trainer::JoinRules;
use crate::import::{Context, Fault, Guess, Options, Subject, names, paths};
use crate::run::{Point, ValueKind, logged};

pub const JOINING: JoinRules = JoinRules {
    before_grouping: Some(before_grouping),
    before_merging: Some(choose_rewards),
    after_merging: Some(note_changed_shots),
    ..JoinRules::EVALUATIONS
};

const SHOTS: &str = "num_fewshot";
/// Words in the name of a score that is the share of right answers.
const ACCURACY_WORDS: [&str; 8] = ["acc", "accuracy", "match", "em", "qem", "pass", "avg", "verify"];
/// Words in the name of a score that falls as a model gets better.
const LOSS_WORDS: [&str; 8] = ["perplexity", "ppl", "bits", "brier", "loss", "ter", "wer", "distance"];

/// The note on a part: the names of each task's scores, in the harness's order.
#[derive(Clone, Default)]
struct ScoreNames(BTreeMap<String, Vec<String>>);

fn has_word(name: &str, words: &[&str]) -> bool {
    names::words(metric_of(name)).iter().any(|word| words.contains(&word.as_str()))
}

/// lm-eval's names are a metric, a comma and a filter.
fn metric_of(name: &str) -> &str {
    name.split(',').next().unwrap_or(name)
}

fn likeliest_reward(names: &[String]) -> Option<&String> {
    let rising = || names.iter().filter(|name| !has_word(name, &LOSS_WORDS));
    rising().find(|name| has_word(name, &ACCURACY_WORDS)).or(rising().next())
}

fn mode_of(task: &str) -> String {
    format!("{}{task}", logged::SET_MODE_PREFIX)
}

fn curve_of(score: &str) -> String {
    format!("{}{score}", logged::COMPONENT_PREFIX)
}

/// Takes a task's means, which have no step of their own. One of them is the `reward`, if any is.
pub fn log_means(part: &mut Part, task: &str, means: &[(String, f64)], reward: Option<&String>) -> Result<(), Limit> {
    part.logs_lack_step = true;
    for (name, value) in means {
        let point = Point { step: 0, value: *value };
        let curve = if name.contains("stderr") { name.clone() } else { curve_of(name) };
        part.logged.set(&mode_of(task), &curve, point)?;
        if reward == Some(name) {
            part.logged.set(&mode_of(task), logged::MEAN_REWARD, point)?;
        }
    }
    Ok(())
}

/// Takes a task's means, and leaves open which is the reward.
pub fn add_means(part: &mut Part, task: &str, means: &[(String, f64)]) -> Result<(), Limit> {
    let names: Vec<String> =
        means.iter().map(|(name, _)| name.clone()).filter(|name| !name.contains("stderr")).collect();
    log_means(part, task, means, likeliest_reward(&names))?;
    part.notes.edit(|note: &mut ScoreNames| {
        note.0.insert(task.into(), names);
    });
    Ok(())
}

/// The reward of a sample that has these scores, until the run's files are joined.
pub fn likely_reward(scores: &Value) -> Value {
    let names: Vec<String> = json::entries(scores).map(|(name, _)| name.clone()).collect();
    likeliest_reward(&names).map(|name| scores[name].clone()).unwrap_or_default()
}

/// Completes a file of one task's samples, whose scores are their components.
pub fn end_samples(part: &mut Part, task: &str) {
    let names = part.run.values.names(ValueKind::Component).map(|(_, name)| name.into()).collect();
    part.notes.set(ScoreNames([(task.into(), names)].into()));
    part.validation_set = Some(task.into());
}

fn before_grouping(parts: &mut Vec<Part>, _context: Context) -> Result<(), Fault> {
    label_samples(parts);
    repeats::keep_latest(parts);
    Ok(())
}

/// Only the file of means names the model. Samples are of the one beside them that has their date, or else the last.
fn label_samples(parts: &mut [Part]) {
    let keys = |part: &Part| {
        let folder = paths::folder(part.place());
        [format!("{folder}/{}", paths::stem(&part.path).rsplit('_').next().unwrap_or_default()), format!("{folder}/")]
    };
    let mut labels = BTreeMap::new();
    for part in parts.iter() {
        labels.extend(keys(part).into_iter().filter_map(|key| Some((key, part.label.clone()?))));
    }
    for part in parts.iter_mut().filter(|part| part.label.is_none()) {
        part.label = keys(part).iter().find_map(|key| labels.get(key)).cloned();
    }
}

/// Takes the number of examples that a task's prompts had.
pub fn add_shots(part: &mut Part, task: &str, shots: f64) -> Result<(), Limit> {
    part.logged.set(&mode_of(task), SHOTS, Point { step: 0, value: shots })
}

fn note_changed_shots(part: &mut Part) {
    let scalars = &part.run.scalars;
    let counts_in = |mode| scalars.series(mode, SHOTS).map(|point| point.value as u32).collect::<BTreeSet<_>>();
    if scalars.modes().any(|mode| counts_in(mode).len() > 1) {
        let message = "The checkpoints were evaluated with different numbers of examples in the prompt (num_fewshot), \
            so a change in score may not be the model's.";
        part.notice(None, message);
    }
}

fn choose_rewards(parts: &mut [Part], options: &Options) -> Result<(), Fault> {
    // Samples come first: a score that only the whole task has, such as an F1, can be no answer's reward.
    let mut order: Vec<usize> = (0..parts.len()).collect();
    order.sort_by_key(|&index| !parts[index].has_rollouts());
    let mut chosen_by_task: BTreeMap<String, Option<String>> = BTreeMap::new();
    for index in order {
        let part = &mut parts[index];
        let Some(ScoreNames(tasks)) = part.notes.get().cloned() else { continue };
        for (task, names) in tasks.into_iter().filter(|(_, names)| !names.is_empty()) {
            if !chosen_by_task.contains_key(&task) {
                chosen_by_task.insert(task.clone(), choose(part, &task, &names, options)?);
            }
            let Some(chosen) = &chosen_by_task[&task] else { continue };
            // Samples of 2024 do not name their filters, and their first is the file of means' first.
            let of_first_filter = || names.iter().find(|name| metric_of(name) == chosen);
            let own_name = names.iter().find(|name| *name == chosen).or_else(of_first_filter);
            if own_name.is_none() {
                part.notice(None, format!("{task} has no score named {chosen} here, so it is unscored in this file."));
            }
            set_reward(part, &task, own_name)?;
        }
    }
    Ok(())
}

fn choose(part: &mut Part, task: &str, names: &[String], options: &Options) -> Result<Option<String>, Fault> {
    let Some(likeliest) = likeliest_reward(names) else {
        part.notice(None, format!("Lower is better for each score of {task}, so none is taken as its reward."));
        return Ok(None);
    };
    if names.len() == 1 {
        return Ok(Some(likeliest.clone()));
    }
    let reason = format!("{task} has several scores and no total.");
    let choices: Vec<&str> = names.iter().map(String::as_str).collect();
    part.decide(Guess::new(Subject::RewardField, task, likeliest, &reason, &choices), options).map(Some)
}

fn set_reward(part: &mut Part, task: &str, score: Option<&String>) -> Result<(), Limit> {
    let run = &mut part.run;
    let id = score.and_then(|name| run.values.find(ValueKind::Component, name));
    for rollout in &mut run.rollouts {
        rollout.reward = id.and_then(|id| run.values.get(rollout, id));
    }
    let mode = mode_of(task);
    part.logged.remove(&mode, logged::MEAN_REWARD);
    let points: Vec<Point> = score.into_iter().flat_map(|name| part.logged.series(&mode, &curve_of(name))).collect();
    points.into_iter().try_for_each(|point| part.logged.set(&mode, logged::MEAN_REWARD, point))
}

/// The task in a file's name such as `samples_gsm8k_2030-01-01T10-00-00.5.jsonl`.
pub fn task_in_name<'a>(stem: &'a str, prefix: &str) -> &'a str {
    let name = stem.strip_prefix(prefix).unwrap_or(stem);
    let is_date = |text: &str| text.starts_with("20") && text.as_bytes().get(4) == Some(&b'-');
    name.rsplit_once('_').filter(|(_, end)| is_date(end)).map_or(name, |(task, _)| task)
}
