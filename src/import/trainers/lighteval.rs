//! lighteval: `results/MODEL/results_DATE.json`, and with `--save-details`
//! `details/MODEL/DATE/details_TASK_DATE.parquet`.

use serde_json::{Value, json};

use super::evaluation;
use super::records::{decoded, into_list, list_or_null, mean, message, take_within};
use crate::base::json::{self, field, take};
use crate::import::formats::{
    Evidence, Fault, Format, Head, Opened, Reader, Record, Reject, Sink, by_keys, by_rows, convert, object,
};
use crate::import::part::Part;
use crate::import::paths;
use crate::import::trainer::Trainer;

pub const TRAINER: Trainer = Trainer {
    name: "lighteval",
    formats: &[
        Format::new("lighteval results", detect_results).on(Evidence::Signature),
        Format::new("lighteval details", detect_details),
    ],
    joining: evaluation::JOINING,
    ..Trainer::DEFAULT
};

/// Gives one model's results and details the same place.
fn place(part: &mut Part) {
    let name = paths::file_name(&part.path);
    let is_its_date = |folder: &str| folder.starts_with("20") && folder.contains('T') && name.contains(folder);
    let pieces = part.path.split('/');
    let kept =
        pieces.filter(|&piece| piece == name || !(["results", "details"].contains(&piece) || is_its_date(piece)));
    part.layout_path = Some(kept.collect::<Vec<_>>().join("/"));
}

/// A task's name is `suite|task|shots`, or later `task|shots`.
fn set_name(task: &str) -> String {
    match task.split('|').collect::<Vec<_>>()[..] {
        [.., name, "0"] => name.into(),
        [.., name, shots] => format!("{name} ({shots}-shot)"),
        _ => task.into(),
    }
}

fn detect_results(head: &Head) -> Option<Opened> {
    (head.has_key("config_general") && head.has_key("results")).then(|| by_keys(Results))
}

#[derive(Clone)]
struct Results;

impl Reader for Results {
    fn begin(&mut self, _head: &Head, sink: &mut Sink) -> Result<(), Fault> {
        place(sink.part);
        Ok(())
    }

    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        if record.key.eq_ignore_ascii_case("config_general") {
            let config = object(record)?;
            sink.part.label = json::plain_text(&config, "model_name");
            sink.part.describe(&json!({"model": config["model_name"], "config": config}));
        } else if record.key.eq_ignore_ascii_case("results") {
            let results = object(record)?;
            // `all` and each `:_average` are means of the others.
            for (task, fields) in
                json::entries(&results).filter(|(task, _)| *task != "all" && !task.contains(":_average"))
            {
                let means =
                    json::entries(fields).filter_map(|(name, mean)| Some((name.clone(), json::number_in(mean)?)));
                evaluation::add_means(sink.part, &set_name(task), &means.collect::<Vec<_>>())?;
            }
        }
        Ok(())
    }
}

fn detect_details(head: &Head) -> Option<Opened> {
    let is_details = head.has_all(&["doc", "metric", "model_response"])
        // Older versions have flat columns.
        || head.has_all(&["example", "full_prompt", "predictions", "metrics"]);
    is_details.then(|| by_rows(head, Details::default()))
}

#[derive(Clone, Default)]
struct Details {
    task: String,
}

impl Reader for Details {
    fn begin(&mut self, head: &Head, sink: &mut Sink) -> Result<(), Fault> {
        place(sink.part);
        let in_name = evaluation::task_in_name(paths::stem(head.path), "details_");
        let in_rows = head.cells("doc").find_map(|doc| json::plain_text(doc, "task_name"));
        self.task = set_name(&in_rows.filter(|_| !in_name.contains('|')).unwrap_or_else(|| in_name.into()));
        Ok(())
    }

    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let mut detail = json::with_lower_keys(object(record)?);
        let is_nested = detail["doc"].is_object();
        let mut row = if is_nested { nested_row(&mut detail, &self.task) } else { flat_row(&mut detail) };
        let name = if is_nested { "metric" } else { "metrics" };
        let given = scores_of(&detail[name]);
        let scores: Value =
            json::entries(&given).filter_map(|(name, score)| Some((name, json::number_in(score)?))).collect();
        // The inputs of a score of the whole task, such as BLEU, stay as they are.
        if given.is_object() && json::entries(&scores).count() == json::entries(&given).count() {
            take(&mut detail, name);
        }
        row["split"] = "eval".into();
        row["reward"] = evaluation::likely_reward(&scores);
        row["components"] = scores;
        convert::add(row, detail, record.place.line, sink)
    }

    fn finish(&mut self, sink: &mut Sink) -> Result<(), Fault> {
        evaluation::end_samples(sink.part, &self.task);
        Ok(())
    }
}

/// Some versions write every column as Python prints it, as in `{'acc': 1.0}`.
fn scores_of(cell: &Value) -> Value {
    match cell.as_str() {
        Some(printed) => decoded(printed.replace('\'', "\"").replace("np.float64(", "").replace(')', "").into()),
        None => cell.clone(),
    }
}

/// The scores are of all a question's answers together, so those make one rollout.
fn as_replies(texts: Value) -> Value {
    let texts = if texts.is_string() { vec![texts] } else { into_list(texts) };
    let texts = texts.into_iter().flat_map(|text| if text.is_array() { into_list(text) } else { vec![text] });
    list_or_null(texts.filter(Value::is_string).map(|text| message("assistant", text)).collect())
}

fn nested_row(detail: &mut Value, task: &str) -> Value {
    let replies = as_replies(take_within(detail, "model_response", "text"));
    let doc = &detail["doc"];
    let choice = |index: &Value| doc["choices"].get(json::number_in(index)? as usize).cloned();
    let reference = match &doc["gold_index"] {
        Value::Array(indices) => list_or_null(indices.iter().filter_map(choice).collect()),
        index => choice(index).into(),
    };
    let token_lists = json::list(&detail["model_response"]["output_tokens"]).iter().map(json::list);
    let lengths: Vec<f64> = token_lists.filter(|ids| !ids.is_empty()).map(|ids| ids.len() as f64).collect();
    json!({
        "prompt_id": json::plain_text(doc, "id").map(|id| format!("{task}/{id}")),
        "prompt": field(doc, "query"),
        "reference": reference,
        "tokens": mean(&lengths).filter(|_| !replies.is_null()),
        "messages": replies,
    })
}

fn flat_row(detail: &mut Value) -> Value {
    let replies = as_replies(detail["predictions"].clone());
    if !replies.is_null() {
        take(detail, "predictions");
    }
    json!({"prompt": take(detail, "example"), "reference": take(detail, "gold"), "messages": replies})
}
