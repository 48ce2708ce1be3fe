//! One validation answer, as the API, Microsoft's downloader or the portal's export gives it.

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::convert::{self, Headline};
use super::metrics::grader_name;
use super::{Reject, Sink, trace};
use crate::base::json::{self, field, take};

#[derive(Default)]
pub struct Answers {
    headline: Headline,
}

impl Answers {
    pub fn read(&mut self, mut answer: Value, line: u64, sink: &mut Sink) -> Result<(), Reject> {
        let item = ["datasource_item", "item"].map(|name| take(&mut answer, name)).into_iter().find(Value::is_object);
        let mut item = item.ok_or_else(|| "this is not a validation answer: it has no dataset item".to_string())?;
        let sample = take(&mut answer, "sample");
        // Each eval run is a part of its own, since its step is in another file.
        if let Some(run) = json::plain_text(&answer, "run_id") {
            sink.switch_to(&run)?;
            sink.part.hints.eval_run = Some(run);
        }
        sink.part.hints.is_export = answer["grades"].is_object();
        let mut scores = json!({});
        let results = json::list(&answer["results"])
            .iter()
            .map(|result| (result["name"].as_str().unwrap_or("grader"), &result["score"]));
        for (name, score) in results.chain(json::entries(&answer["grades"]).map(|(name, score)| (name.as_str(), score)))
        {
            scores[grader_name(name)] = score.clone();
        }
        let outputs = field(&sample, "output").or(field(&sample, "outputs")).unwrap_or(&Value::Null);
        let id = take(&mut answer, "id");
        // `data_source_idx` numbers the answer, not the question.
        let answer_id = [&id, &answer["data_source_idx"]].into_iter().find(|id| !id.is_null());
        let hash = xxh3_64(
            answer_id
                .map_or_else(|| format!("{} {line} {}", sink.part.path, sink.part.run.rollouts.len()), Value::to_string)
                .as_bytes(),
        );
        let prompt =
            Some(take(&mut item, "messages")).filter(Value::is_array).unwrap_or_else(|| sample["input"].clone());
        let error = field(&sample, "error").map(|error| field(error, "message").unwrap_or(error));
        let row = json!({
            "id": id, "split": "eval", "step": 0,
            "prompt": prompt,
            "messages": trace::messages(&take(&mut item, "trace"), outputs),
            "reference": reference(&mut item),
            "reward": self.headline.reward(&scores, sink)?,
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
        sink.part.hints.answer_ids.push(hash);
        Ok(())
    }
}

/// The reference has no fixed name. Where several fields are named like one, it is all of them.
fn reference(item: &mut Value) -> Value {
    let is_reference = |name: &&String| {
        let is_copy_of_prompt = name.ends_with("_message");
        let is_usual = crate::import::names::rank(crate::import::Role::Reference, name).is_some() || *name == "answer";
        is_usual || (name.starts_with("reference") && !is_copy_of_prompt)
    };
    let names: Vec<String> = json::entries(item).map(|(name, _)| name).filter(is_reference).cloned().collect();
    match names.as_slice() {
        [] => Value::Null,
        [only] => take(item, only),
        _ => names.iter().map(|name| (name.clone(), take(item, name))).collect(),
    }
}
