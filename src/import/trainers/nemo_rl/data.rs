//! NeMo-RL's `train_data_stepN.jsonl` and `val_data_stepN.jsonl`. A line is a batch of one rollout.

use serde_json::{Value, json};

use crate::base::json::{self, field, take};
use crate::import::formats::{EachRow, Head, Opened, Reject, Sink, by_rows, convert};
use crate::import::paths;
use crate::import::trainers::records::{into_list, list_or_null, message, sum};
use crate::run::Split;

/// These are padded to the length of the batch's longest.
const TOKEN_LISTS: [&str; 5] = ["token_ids", "token_loss_mask", "advantages", "generation_logprobs", "prev_logprobs"];

pub fn detect(head: &Head) -> Option<Opened> {
    let is_data = head.has_all(&["idx", "rewards"]) && head.cells("content").any(Value::is_array);
    is_data.then(|| by_rows(head, EachRow(read_rollout)))
}

fn read_rollout(record: Value, line: u64, sink: &mut Sink) -> Result<(), Reject> {
    let mut record = without_batch(json::with_lower_keys(record));
    if let Some(length) = json::number_in(&record["input_lengths"]) {
        for name in TOKEN_LISTS {
            if let Some(Value::Array(numbers)) = record.get_mut(name) {
                numbers.truncate(length as usize);
            }
        }
    }
    let content = into_list(take(&mut record, "content"));
    let has_roles = content.iter().any(Value::is_object);
    let name = paths::stem(&sink.part.path);
    // Only validation is written with roles.
    let split = paths::splits_in_name(name).pop().unwrap_or(if has_roles { Split::Eval } else { Split::Train });
    let step = paths::labelled_step(name);
    let mut messages = if has_roles { content } else { in_turns(content) };
    let reply = messages.split_off(messages.iter().take_while(|message| message["role"] != "assistant").count());

    // With dynamic sampling, `rewards` is of the batch before it was filtered, and so of other rollouts.
    let is_filtered = field(&record, "filtered_rewards").is_some();
    if is_filtered && !sink.part.has_rollouts() {
        sink.part.notice(None, "Dynamic sampling was on, so these are only the groups that were trained on.");
    }
    let row = json!({
        "split": split.key(), "step": step,
        "prompt": list_or_null(messages), "messages": list_or_null(reply),
        "reward": take(&mut record, if is_filtered { "filtered_rewards" } else { "rewards" }),
        "tokens": sum(&record["token_loss_mask"]).filter(|&count| count > 0.0),
        "advantage": shared_advantage(&record),
    });
    convert::add(row, record, line, sink)
}

/// GRPO gives one advantage to all the tokens that it trains on.
fn shared_advantage(record: &Value) -> Option<f64> {
    let masked = json::list(&record["advantages"]).iter().zip(json::list(&record["token_loss_mask"]));
    let mut trained =
        masked.filter(|(_, mask)| json::number_in(mask) == Some(1.0)).map(|(value, _)| json::number_in(value));
    let first = trained.next()?;
    first.filter(|_| trained.all(|value| value == first))
}

/// Takes each value out of its list of one.
fn without_batch(mut record: Value) -> Value {
    for (name, value) in record.as_object_mut().into_iter().flatten() {
        if let Value::Array(batch) = value
            && batch.len() == 1
            && (name != "content" || batch[0].is_array())
        {
            *value = batch.remove(0);
        }
    }
    record
}

/// The first text is the prompt, with its chat template. Then the model and the environment take turns.
fn in_turns(texts: Vec<Value>) -> Vec<Value> {
    let roles = ["user"].into_iter().chain(["assistant", "environment"].into_iter().cycle());
    roles.zip(texts).map(|(role, text)| message(role, text)).collect()
}
