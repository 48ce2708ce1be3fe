//! The Tinker cookbook's rollout summaries and checkpoint list. Its `metrics.jsonl` is a plain metrics log.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::base::json::{self, field, take};
use crate::base::limits::Limit;
use crate::import::Subject;
use crate::import::formats::convert::{self, move_numbers};
use crate::import::formats::{EachRow, Fault, Format, Head, Opened, Reader, Record, Reject, Sink, by_rows, object};
use crate::import::series::{self, Placed};
use crate::import::trainer::{DerivedCurve, JoinRules, MetricNames, Trainer};
use crate::run::{Checkpoint, Point, Scalars, Signal, Split, logged};

pub const TRAINER: Trainer = Trainer {
    name: "Tinker",
    formats: &[
        Format::new("Tinker rollout summaries", detect_summaries),
        Format::new("Tinker checkpoints", detect_checkpoints),
    ],
    metrics: MetricNames {
        rewards: &["env/all/reward/total"],
        derived: &[
            DerivedCurve { name: logged::RESPONSE_LENGTH, inputs: &[TURNS, TOKENS_PER_TURN], compute: response_length },
            DerivedCurve { name: logged::UNIFORM_GROUPS, inputs: &[MIXED_GROUPS], compute: uniform_groups },
        ],
        signals: &[
            (Signal::Entropy, "optim/entropy"),
            (Signal::Kl, "kl_policy_base"),
            (Signal::LearningRate, "optim/lr"),
            (Signal::SamplerMismatch, "optim/kl_sample_train_v2"),
            (Signal::SamplerMismatch, "optim/kl_sample_train_v1"),
            (Signal::StepSeconds, "time/total"),
        ],
        place: Some(place),
        rearrange: Some(drop_repeats_on_other_axes),
        component: Some(component),
        ..MetricNames::NONE
    },
    joining: JoinRules::OWN_NAMES,
    ..Trainer::DEFAULT
};

const MIXED_GROUPS: &str = "env/all/by_group/frac_mixed";
const TURNS: &str = "env/all/turns_per_episode";
const TOKENS_PER_TURN: &str = "env/all/ac_tokens_per_turn";

const WITHIN_STEP: &str = "position within a step";
const ACROSS_CHECKS: &str = "position across checks";

/// A validation metric has its evaluator's name in front, as in `gsm8k/env/all/reward/total`.
fn place(name: &str) -> Option<Placed<'_>> {
    let end = json::scan::find_caseless(name.as_bytes(), b"/env/")?;
    let evaluator = &name[..end];
    if evaluator.eq_ignore_ascii_case("train") || series::after_prefix(name, "time/").is_some() {
        return None;
    }
    Some(Placed::InValidationSet { set: evaluator, name: &name[end + 1..] })
}

/// A check is logged once more for each x axis that a chart may have, as in `eval/by_cost/test/env/all/reward/total`.
fn drop_repeats_on_other_axes(curves: &mut Scalars) -> Result<(), Limit> {
    let mut repeats = Vec::new();
    for mode in curves.modes().filter(|mode| *mode != Split::Train.key()) {
        for name in curves.names(mode) {
            // The axis may have been taken for the start of a set's name.
            let path = format!("{mode}/{name}");
            if ["by_step/", "by_time/", "by_cost/"]
                .iter()
                .any(|axis| path.trim_start_matches("eval/").starts_with(axis))
            {
                repeats.push((mode.to_string(), name.to_string()));
            }
        }
    }
    for (mode, name) in repeats {
        curves.remove(&mode, &name);
    }
    Ok(())
}

fn component(name: &str) -> Option<&str> {
    series::after_prefix(name, "env/all/").filter(|rest| !rest.contains('/') && series::is_component_name(rest))
}

fn response_length(logs: &Scalars, mode: &str) -> Vec<Point> {
    let per_episode = |Point { step, value }| Some(Point { step, value: value * logs.get(mode, TURNS, step)? });
    logs.series(mode, TOKENS_PER_TURN).filter_map(per_episode).collect()
}

fn uniform_groups(logs: &Scalars, mode: &str) -> Vec<Point> {
    logs.series(mode, MIXED_GROUPS).map(|mixed| Point { value: 1.0 - mixed.value, ..mixed }).collect()
}

fn detect_summaries(head: &Head) -> Option<Opened> {
    head.has_all(&["iteration", "group_idx", "traj_idx", "total_reward"]).then(|| by_rows(head, Summaries::default()))
}

#[derive(Clone, Default)]
struct Summaries {
    links_checks: bool,
}

impl Reader for Summaries {
    fn begin(&mut self, head: &Head, sink: &mut Sink) -> Result<(), Fault> {
        if head.rows.iter().all(|row| logged_prompt(row).or(logged_question_id(row)).is_none()) {
            let reason =
                "Tinker writes no prompt or prompt id, and a group's position need not be the same prompt twice.";
            let chosen = sink.guess(Subject::PromptIdentity, WITHIN_STEP, reason, &[WITHIN_STEP, ACROSS_CHECKS])?;
            self.links_checks = chosen == ACROSS_CHECKS;
        }
        Ok(())
    }

    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let mut summary = object(record)?;
        let step = convert::step(Some(&take(&mut summary, "iteration")))?;
        // Validation is named after its evaluator, as in `test` or `eval/gsm8k`.
        let name = take(&mut summary, "split").as_str().unwrap_or("train").to_string();
        let split = Split::named(&name).unwrap_or(Split::Eval);
        if split == Split::Eval {
            sink.part.validation_set = Some(name.strip_prefix("eval/").unwrap_or(&name).into());
        }
        let group = take(&mut summary, "group_idx");
        let prompt = logged_prompt(&summary).cloned();
        let position = match split {
            Split::Eval if self.links_checks => format!("{name} group {group}"),
            _ => format!("{name} step {step} group {group}"),
        };
        let id = logged_question_id(&summary).cloned().or_else(|| prompt.is_none().then(|| position.into()));
        let turns = field(&summary, "steps").map_or(&[][..], json::list);
        let lengths = turns.iter().filter_map(|turn| json::number_in(&turn["ac_len"]));
        let replies: Vec<Value> = turns.iter().flat_map(logged_messages).collect();
        let mut row = json!({
            "split": split.key(), "step": step, "group": group,
            "prompt_id": id, "prompt": prompt,
            "messages": (!replies.is_empty()).then_some(replies),
            "tokens": lengths.reduce(|a, b| a + b),
            "metrics": {"turns": turns.len()},
        });
        move_numbers(&mut turn_means(turns), &mut row);
        move_numbers(&mut take(&mut summary, "trajectory_metrics"), &mut row);
        row["reward"] = take(&mut summary, "total_reward");
        row["tags"] = take(&mut summary, "tags");
        convert::add(row, summary, record.place.line, sink)
    }
}

/// Text is there only where the environment logged it.
fn logged_text<'a>(turn: &'a Value, names: &[&str]) -> Option<&'a Value> {
    names.iter().find_map(|name| field(&turn["logs"], name))
}

fn logged_prompt(summary: &Value) -> Option<&Value> {
    logged_text(&field(summary, "steps")?[0], &["prompt", "question", "problem"])
}

fn logged_question_id(summary: &Value) -> Option<&Value> {
    json::list(field(summary, "steps")?).iter().find_map(|turn| logged_text(turn, &["question_id"]))
}

/// What the model said in a turn, and what its tools answered. A call is logged as `name(arguments)`.
fn logged_messages(turn: &Value) -> Vec<Value> {
    let numbered = |kind: &'static str| (0..).map_while(move |index| turn["logs"].get(format!("{kind}_{index}")));
    let id = |index: usize| format!("call_{index}");
    let mut calls = Vec::new();
    for (index, call) in numbered("tool_call").enumerate() {
        let call = json::to_text(call);
        let (name, arguments) = call.strip_suffix(')').and_then(|call| call.split_once('(')).unwrap_or(("tool", &call));
        calls.push(json!({"id": id(index), "function": {"name": name, "arguments": arguments}}));
    }
    let text = logged_text(turn, &["completion", "response", "output", "assistant_content"]);
    let mut messages = Vec::new();
    if !calls.is_empty() {
        messages.push(json!({"role": "assistant", "content": text, "tool_calls": calls}));
    } else if text.is_some() {
        messages.push(json!({"role": "assistant", "content": text}));
    }
    for (index, result) in numbered("tool_result").enumerate() {
        messages.push(json!({"role": "tool", "tool_call_id": id(index), "content": result}));
    }
    messages
}

/// Each metric's mean over the turns that have it, which is how Tinker logs them.
fn turn_means(turns: &[Value]) -> Value {
    let mut sums: BTreeMap<&str, (f64, f64)> = BTreeMap::new();
    for (name, value) in turns.iter().flat_map(|turn| json::entries(&turn["metrics"])) {
        if let Some(number) = json::number_in(value) {
            let (sum, count) = sums.entry(name).or_default();
            *sum += number;
            *count += 1.0;
        }
    }
    sums.into_iter().map(|(name, (sum, count))| (name, sum / count)).collect()
}

fn detect_checkpoints(head: &Head) -> Option<Opened> {
    let is_list = head.has_all(&["name", "batch"]) && head.has_any(&["state_path", "sampler_path"]);
    is_list.then(|| by_rows(head, EachRow(read_checkpoint)))
}

fn read_checkpoint(mut saved: Value, _line: u64, sink: &mut Sink) -> Result<(), Reject> {
    saved["step"] = take(&mut saved, "batch");
    let sampler_path = take(&mut saved, "sampler_path");
    saved["id"] = if sampler_path.is_string() { sampler_path } else { saved["name"].clone() };
    sink.part.is_companion = true;
    sink.part.add_checkpoint(Checkpoint::from_value(&saved)?);
    Ok(())
}
