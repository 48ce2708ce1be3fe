//! One validation answer, as the API, Microsoft's downloader or the portal's export gives it.

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::convert::{self, RewardChoice};
use super::metrics::grader_name;
use super::{Notes, Reject, Sink, trace};
use crate::base::json::{self, field, take};
use crate::import::{Role, names};

#[derive(Clone, Default)]
pub struct Answers {
    reward_choice: RewardChoice,
}

impl Answers {
    pub fn read(&mut self, mut answer: Value, line: u64, sink: &mut Sink) -> Result<(), Reject> {
        let item = ["datasource_item", "item"].map(|name| take(&mut answer, name)).into_iter().find(Value::is_object);
        let mut item = item.ok_or_else(|| "this is not a validation answer: it has no dataset item".to_string())?;
        let sample = take(&mut answer, "sample");
        // Each eval run is a part of its own, since its step is in another file.
        if let Some(run) = json::plain_text(&answer, "run_id") {
            sink.switch_to(&run)?;
            sink.part.notes.edit(|notes: &mut Notes| notes.eval_run = Some(run));
        }
        sink.part.notes.edit(|notes: &mut Notes| notes.is_from_portal = answer["grades"].is_object());
        let mut scores = json!({});
        for result in json::list(&answer["results"]) {
            scores[grader_name(result["name"].as_str().unwrap_or("grader"))] = result["score"].clone();
        }
        for (name, score) in json::entries(&answer["grades"]) {
            scores[grader_name(name)] = score.clone();
        }
        let outputs = field(&sample, "output").or(field(&sample, "outputs")).unwrap_or(&Value::Null);
        let id = take(&mut answer, "id");
        // `data_source_idx` numbers the answer, not the question.
        let answer_id = match [&id, &answer["data_source_idx"]].into_iter().find(|id| !id.is_null()) {
            Some(id) => id.to_string(),
            None => format!("{} {line} {}", sink.part.path, sink.part.run.rollouts.len()),
        };
        let messages = take(&mut item, "messages");
        let prompt = if messages.is_array() { messages } else { sample["input"].clone() };
        let error = field(&sample, "error").map(|error| field(error, "message").unwrap_or(error));
        let row = json!({
            "id": id, "split": "eval", "step": 0,
            "prompt": prompt,
            "messages": trace::messages(&take(&mut item, "trace"), outputs),
            "reference": reference(&mut item),
            "reward": self.reward_choice.reward(&scores, sink)?,
            "components": scores,
            "tokens": sample["usage"]["completion_tokens"],
            "truncated": sample["finish_reason"].as_str().map(|reason| reason == "length"),
            "error": error,
        });
        // The tools' schemas are the same in every answer, and several times its size.
        let tools: Vec<Value> =
            json::list(&take(&mut item, "tools")).iter().map(|tool| tool["function"]["name"].clone()).collect();
        answer["tools"] = (!tools.is_empty()).then_some(tools).into();
        answer["item"] = item;
        convert::add(row, answer, line, sink)?;
        sink.part.notes.edit(|notes: &mut Notes| notes.answer_ids.push(xxh3_64(answer_id.as_bytes())));
        Ok(())
    }
}

/// The reference has no fixed name. Where several fields are named like one, it is all of them.
fn reference(item: &mut Value) -> Value {
    let is_reference = |name: &&String| {
        let is_copy_of_prompt = name.ends_with("_message");
        let is_usual = names::rank(Role::Reference, name).is_some() || *name == "answer";
        is_usual || (name.starts_with("reference") && !is_copy_of_prompt)
    };
    let fields: Vec<String> = json::entries(item).map(|(name, _)| name).filter(is_reference).cloned().collect();
    match fields.as_slice() {
        [] => Value::Null,
        [only] => take(item, only),
        _ => fields.iter().map(|name| (name.clone(), take(item, name))).collect(),
    }
}
