//! Harbor's jobs. A trial is one rollout in two files: `TRIAL/result.json` has its reward, and
//! `TRIAL/agent/trajectory.json` its conversation. A job is one check, and has no step.

mod trajectory;

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use serde_json::{Value, json};

use self::trajectory::Trajectory;
use super::records::parent;
use crate::base::json::{self, field, take};
use crate::import::formats::convert::RewardChoice;
use crate::import::formats::{EachRow, Evidence, Fault, Format, Framer, Head, Opened, Reject, Sink};
use crate::import::part::Part;
use crate::import::row::Row;
use crate::import::trainer::{JoinRules, Trainer};
use crate::import::{Context, paths};
use crate::run::TextRef;

pub const TRAINER: Trainer = Trainer {
    name: "Harbor",
    formats: &[
        Format::new("Harbor result", detect_result).on(Evidence::Signature),
        Format::new("ATIF trajectory", trajectory::detect).on(Evidence::Signature),
    ],
    joining: JoinRules { before_grouping: Some(add_trajectories), ..JoinRules::EVALUATIONS },
    ..Trainer::DEFAULT
};

/// The note on a trial's result.
#[derive(Clone)]
struct Trial {
    row: Rc<Value>,
    /// The row with its conversation. Files are joined for each look at a growing import, and it is spooled once.
    whole_row: Rc<OnceCell<TextRef>>,
}

fn detect_result(head: &Head) -> Option<Opened> {
    let is_trial = head.has_key("task_name") && head.has_key("trial_name") && head.has_key("agent_info");
    let is_job = head.has_key("n_total_trials") && head.has_key("stats");
    (is_trial || is_job).then(|| Opened::new(Framer::Values, EachRow(read_result)))
}

fn read_result(result: Value, line: u64, sink: &mut Sink) -> Result<(), Reject> {
    let mut result = json::with_lower_keys(result);
    if field(&result, "n_total_trials").is_some() {
        return Err(Fault::Unrelated("the summary of a Harbor job, whose trials are in the folders beside it").into());
    }
    place(&result, sink.part);
    let rewards = result["verifier_result"]["rewards"].clone();
    let reward = match field(&rewards, "reward") {
        Some(reward) => reward.clone(),
        None => choose_reward(&rewards, sink)?,
    };
    let task = json::plain_text(&result, "task_name").unwrap_or_default();
    let source = json::plain_text(&result, "source");
    let exception = &result["exception_info"];
    let said = ["exception_type", "exception_message"].iter().filter_map(|name| json::plain_text(exception, name));
    // In a task of several stages, each has a count of its own.
    let stages = [&result].into_iter().chain(json::list(&result["step_results"]));
    let counts: Vec<Option<f64>> =
        stages.map(|stage| json::number_in(&stage["agent_result"]["n_output_tokens"])).collect();
    let components: Value = json::entries(&rewards)
        .filter(|(name, _)| *name != "reward")
        .map(|(name, value)| (name, value.clone()))
        .collect();
    let mut row = json!({
        "split": "eval",
        "prompt_id": source.as_ref().map_or(task.clone(), |source| format!("{source}/{task}")),
        // The agent's first message differs between trials, with the state of the terminal, so it is in the reply.
        "prompt": task,
        "reward": reward,
        "components": components,
        "tokens": counts[0].or_else(|| counts.into_iter().flatten().reduce(|sum, count| sum + count)),
        "error": said.reduce(|kind, message| format!("{kind}: {message}")),
        "tags": {"validation_set": source},
        "id": take(&mut result, "trial_name"),
    });
    row["result"] = result;
    sink.row(&row, line)?;
    sink.part.hold(json::held_bytes(&row));
    sink.part.notes.set(Trial { row: Rc::new(row), whole_row: Rc::default() });
    Ok(())
}

/// The trials of one job make one choice, so it is asked about the job's folder.
fn choose_reward(rewards: &Value, sink: &mut Sink) -> Result<Value, Fault> {
    let in_job = format!("{}result.json", parent(parent(&sink.part.path)));
    let path = std::mem::replace(&mut sink.part.path, in_job);
    let reward = RewardChoice::default().reward(rewards, sink);
    sink.part.path = path;
    reward
}

/// A job may try several agents and models, and the model's name may be all that gives a checkpoint's step.
fn place(result: &Value, part: &mut Part) {
    let agent = &result["agent_info"];
    let model = json::plain_text(&agent["model_info"], "name");
    let contestant = format!("{}__{}", json::to_text(&agent["name"]), model.as_deref().unwrap_or_default());
    let job = parent(parent(&part.path)).to_string();
    part.place_in(&format!("{job}{}/", contestant.replace('/', "__")));
    part.describe(&json!({"model": model, "agent": agent["name"]}));
    part.label = Some(format!("{} · {}", json::to_text(&agent["name"]), model.unwrap_or_default()));
}

/// The folder of the trial that a trajectory is of. Each stage of a task has its own `steps/NAME/agent/`.
fn trial_folder(path: &str) -> &str {
    let folder = paths::above(path, &["agent"]).unwrap_or(parent(path));
    let above_stage = parent(folder);
    if paths::file_name(above_stage.trim_end_matches('/')) == "steps" { parent(above_stage) } else { folder }
}

fn add_trajectories(parts: &mut Vec<Part>, context: Context) -> Result<(), Fault> {
    let mut trajectories: HashMap<String, Vec<Part>> = HashMap::new();
    for part in parts.extract_if(.., |part| part.notes.get::<Trajectory>().is_some()) {
        trajectories.entry(trial_folder(&part.path).into()).or_default().push(part);
    }
    let mut unscored_jobs = HashSet::new();
    for part in parts.iter_mut() {
        if part.run.rollouts.iter().any(|rollout| rollout.reward.is_none())
            && unscored_jobs.insert(part.place().to_string())
        {
            part.notice(
                None,
                "Trials that have no reward are left out of the mean. Harbor's own mean counts them as 0.",
            );
        }
        if let (Some(trial), [_]) = (part.notes.get::<Trial>().cloned(), &part.run.rollouts[..])
            && let Some(files) = trajectories.remove(parent(&part.path))
        {
            add_conversation(part, &trial, files, context)?;
        }
    }
    // Those of trials that have not ended are passed over, as files that describe others.
    let mut unfinished: Vec<Part> = trajectories.into_values().flatten().collect();
    unfinished.sort_by(|a, b| a.path.cmp(&b.path));
    parts.append(&mut unfinished);
    Ok(())
}

fn add_conversation(part: &mut Part, trial: &Trial, files: Vec<Part>, context: Context) -> Result<(), Fault> {
    let mut row = (*trial.row).clone();
    trajectory::add_to_row(&files, &mut row);
    let bytes = row.to_string().into_bytes();
    let text = match trial.whole_row.get() {
        Some(&text) => text,
        None => context.store.spool(&bytes)?,
    };
    trial.whole_row.get_or_init(|| text);

    let mut whole = Part::new(&part.path);
    match Row::scan(&bytes).and_then(|row| row.add_to(&mut whole, text, 1)) {
        Ok(()) => {
            part.run.rollouts[0].text = text;
            part.run.rollouts[0].length = whole.run.rollouts[0].length;
        }
        Err(Reject::Record(cause)) => part.notice(None, format!("Its conversation is left out: {cause}.")),
        Err(Reject::File(fault)) => return Err(fault),
    }
    for file in files {
        part.run.notices.append(file.run.notices);
        part.provenance.append(file.provenance);
    }
    Ok(())
}
