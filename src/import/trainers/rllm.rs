//! rLLM's episode logs: a file for each rollout, in `episodes/{train,val}_step_N_epoch_E/`.

use serde_json::{Value, json};

use super::records::{into_list, list_or_null, mean, message, parent};
use crate::base::json::{self, field, take};
use crate::import::formats::convert::{self, move_numbers};
use crate::import::formats::{EachRow, Evidence, Fault, Format, Framer, Head, Opened, Reject, Sink};
use crate::import::trainer::{JoinRules, Trainer};
use crate::import::{Subject, paths};
use crate::run::Split;

pub const TRAINER: Trainer = Trainer {
    name: "rLLM",
    formats: &[Format::new("rLLM episode", detect).on(Evidence::Signature)],
    joining: JoinRules::OWN_NAMES,
    ..Trainer::DEFAULT
};

fn detect(head: &Head) -> Option<Opened> {
    let is_episode = head.has_key("task_hash") && head.has_key("trajectories");
    let is_summary = head.has_key("episode_files");
    (head.has_key("training_step") && (is_episode || is_summary))
        .then(|| Opened::new(Framer::Values, EachRow(read_episode)))
}

/// Places the file by its folder, and gives the split that the folder is named for.
fn place(sink: &mut Sink) -> Result<Split, Fault> {
    let path = sink.part.path.clone();
    let folder = paths::file_name(paths::folder(&path));
    if let Some(split) = folder.split_once("_step_").and_then(|(mode, _)| Split::named(mode)) {
        let episodes = parent(parent(&path));
        let is_in_place = paths::file_name(episodes.trim_end_matches('/')) == "episodes";
        sink.part.place_in(if is_in_place { parent(episodes) } else { episodes });
        return Ok(split);
    }
    sink.part.place_in(parent(&path));
    let reason = "Only a folder such as val_step_5_epoch_0 gives the split, and these files are in none.";
    Ok(Split::named(&sink.guess(Subject::Split, "train", reason, &["train", "eval"])?).unwrap_or(Split::Train))
}

fn read_episode(episode: Value, line: u64, sink: &mut Sink) -> Result<(), Reject> {
    let mut episode = json::with_lower_keys(episode);
    if field(&episode, "episode_files").is_some() {
        return Err(Fault::Unrelated("a summary of the episodes beside it").into());
    }
    let mut trajectories = into_list(take(&mut episode, "trajectories"));
    let rewards: Option<Vec<f64>> = trajectories.iter().map(reward_of).collect();
    let mut messages: Vec<Value> = trajectories.iter_mut().flat_map(take_messages).collect();
    let reply = messages.split_off(messages.iter().take_while(|message| message["role"] != "assistant").count());
    let task = &episode["task"];
    let question = ["question", "prompt", "problem"].iter().find_map(|name| field(task, name)).unwrap_or(task);
    let ending = json::plain_text(&episode, "termination_reason").unwrap_or_default();
    let split = place(sink)?;
    let mut row = json!({
        "split": split.key(),
        "step": convert::step(field(&episode, "training_step"))?,
        "prompt_id": episode["task_hash"],
        "prompt": if messages.is_empty() { question.clone() } else { messages.into() },
        "messages": list_or_null(reply),
        "reference": field(task, "ground_truth").or(field(task, "answer")),
        // An episode has no reward of its own, and one of several agents has several trajectories.
        "reward": rewards.and_then(|rewards| mean(&rewards)),
        "components": {"is_correct": json::number_in(&episode["is_correct"])},
        "truncated": ending.starts_with("max_") && ending.ends_with("_exceeded"),
        "error": (ending == "error").then_some(&ending),
        "tags": {"data_source": field(task, "data_source")},
    });
    move_numbers(&mut take(&mut episode, "metrics"), &mut row);
    take(&mut episode, "training_step");
    row["id"] = take(&mut episode, "episode_id");
    episode["trajectories"] = trajectories.into();
    convert::add(row, episode, line, sink)
}

/// Its own, or else the sum of its turns'.
fn reward_of(trajectory: &Value) -> Option<f64> {
    let by_turn = json::list(&trajectory["steps"]).iter().filter_map(|turn| json::number_in(&turn["reward"]));
    json::number_in(&trajectory["reward"]).or_else(|| by_turn.reduce(|sum, reward| sum + reward))
}

fn take_messages(trajectory: &mut Value) -> Vec<Value> {
    let Some(Value::Array(turns)) = trajectory.get_mut("steps") else { return Vec::new() };
    let mut messages = Vec::new();
    // Where the conversation that is going on begins.
    let mut start = 0;
    for turn in turns {
        let is_listed = json::list(&turn["chat_completions"]).iter().any(|message| field(message, "role").is_some());
        let mut seen = if is_listed { into_list(take(turn, "chat_completions")) } else { Vec::new() };
        if seen.is_empty() {
            seen.extend(field(turn, "observation").map(|said| message("user", json::to_text(said).into())));
        }
        if seen.last().is_none_or(|last| last["role"] != "assistant") {
            seen.extend(json::plain_text(turn, "model_response").map(|said| message("assistant", said.into())));
        }
        // A turn usually repeats those before it, perhaps without their reasoning.
        let earlier = &messages[start..];
        if seen.len() > earlier.len() && seen.first() == earlier.first() {
            seen.drain(..earlier.len());
        } else {
            start = messages.len();
        }
        messages.append(&mut seen);
    }
    messages
}
