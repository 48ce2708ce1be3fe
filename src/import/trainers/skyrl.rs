//! SkyRL's validation dumps, `dumped_evals/global_step_N_evals/SOURCE.jsonl`, and its names for metrics.

use serde_json::{Value, json};

use super::records::{parent, sum};
use crate::base::json::{self, field, take};
use crate::import::formats::{EachRow, Format, Head, Opened, Reject, Sink, by_rows, convert};
use crate::import::part::Part;
use crate::import::paths;
use crate::import::series::{Placed, after_prefix};
use crate::import::trainer::{JoinRules, MetricNames, Trainer};
use crate::run::{Signal, Split, Step, logged};

pub const TRAINER: Trainer = Trainer {
    name: "SkyRL",
    formats: &[Format::new("SkyRL validation dump", detect_dump), Format::new("SkyRL validation means", detect_means)],
    metrics: MetricNames {
        rewards: &["reward/avg_raw_reward", "avg_score"],
        // The other count, `generate/avg_num_tokens`, includes what the environment said.
        curves: &[("generate/avg_assistant_tokens", logged::RESPONSE_LENGTH)],
        signals: &[
            (Signal::Entropy, "policy/policy_entropy"),
            (Signal::Kl, "policy/policy_kl"),
            (Signal::Kl, "loss/avg_kl"),
            (Signal::GradNorm, "policy/grad_norm"),
            (Signal::GradNorm, "policy/raw_grad_norm"),
            (Signal::ClipFraction, "policy/loss_metrics/clip_ratio"),
            (Signal::ClipFraction, "policy/ppo_clip_ratio"),
            (Signal::LearningRate, "policy/policy_lr"),
            (Signal::SamplerMismatch, "policy/rollout_train_logprobs_abs_diff_mean"),
            (Signal::StepSeconds, "timing/step"),
        ],
        step_columns: &["trainer/global_step"],
        place: Some(place_metric),
        ..MetricNames::NONE
    },
    joining: JoinRules::OWN_NAMES,
    ..Trainer::DEFAULT
};

/// Validation's names are `eval/SOURCE/STATISTIC`, where the source `all` is over all of them.
fn place_metric(name: &str) -> Option<Placed<'_>> {
    let (set, name) = after_prefix(name, "eval/")?.split_once('/')?;
    let is_statistic = ["avg_score", "mean_positive_reward"].iter().any(|known| known.eq_ignore_ascii_case(name))
        || after_prefix(name, "pass_at_").is_some();
    let is_whole = set.eq_ignore_ascii_case("all");
    is_statistic.then_some(if is_whole {
        Placed::InSplit { split: Split::Eval, name }
    } else {
        Placed::InValidationSet { set, name }
    })
}

/// The step of the folder that the file lies in, whose neighbours are then of the same run. `eval_only` has none.
fn place(part: &mut Part) -> Option<Step> {
    let path = part.path.clone();
    let name = paths::file_name(paths::folder(&path));
    let step = name.strip_prefix("global_step_").and_then(|rest| rest.strip_suffix("_evals")?.parse().ok());
    if !part.is_piece && (step.is_some() || name == "eval_only") {
        part.place_in(parent(if step.is_some() { parent(&path) } else { &path }));
    }
    step
}

fn detect_dump(head: &Head) -> Option<Opened> {
    head.has_all(&["input_prompt", "output_response", "score"]).then(|| by_rows(head, EachRow(read_answer)))
}

fn read_answer(mut record: Value, line: u64, sink: &mut Sink) -> Result<(), Reject> {
    // A list has the reward of each token, which is 0 but at the end of a turn.
    let by_token = field(&record, "score").filter(|score| score.is_array());
    let tokens = by_token.map(|scores| json::list(scores).len());
    let reward = match by_token {
        Some(scores) => sum(scores).into(),
        None => take(&mut record, "score"),
    };
    let extras = field(&record, "env_extras").unwrap_or(&Value::Null);
    let reference =
        ["reward_spec", "reward_model"].iter().find_map(|name| field(&extras[name], "ground_truth")).cloned();
    // As in the names of its metrics.
    let source = json::plain_text(&record, "data_source").map(|source| source.replace('/', "_"));
    let row = json!({
        "split": "eval", "step": place(sink.part),
        "prompt": take(&mut record, "input_prompt"),
        "completion": take(&mut record, "output_response"),
        "reference": reference, "reward": reward, "tokens": tokens,
        "truncated": field(&record, "stop_reason").map(|reason| reason == "length"),
        "tags": {"validation_set": source},
    });
    convert::add(row, record, line, sink)
}

fn detect_means(head: &Head) -> Option<Opened> {
    let has_step = head.columns.iter().any(|name| name.to_ascii_lowercase().ends_with("step"));
    (head.has("eval/all/avg_score") && head.rows.len() == 1 && !has_step).then(|| by_rows(head, EachRow(read_means)))
}

fn read_means(means: Value, _line: u64, sink: &mut Sink) -> Result<(), Reject> {
    let step = place(sink.part);
    sink.part.logs_lack_step = step.is_none();
    convert::log_numbers(&means, step.unwrap_or(0), sink)
}
