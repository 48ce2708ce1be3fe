//! lm-evaluation-harness: `results_DATE.json`, and with `--log_samples` a `samples_TASK_DATE.jsonl` for each task.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::evaluation;
use super::records::{list_or_null, message};
use crate::base::json::{self, field, take};
use crate::import::formats::{
    Evidence, Fault, Format, Head, Opened, Reader, Record, Reject, Sink, by_keys, by_rows, convert, object,
};
use crate::import::paths;
use crate::import::trainer::Trainer;
use crate::run::{Point, Split};

pub const TRAINER: Trainer = Trainer {
    name: "lm-eval",
    formats: &[
        Format::new("lm-eval samples", detect_samples).on(Evidence::Signature),
        Format::new("lm-eval results", detect_results),
    ],
    joining: evaluation::JOINING,
    ..Trainer::DEFAULT
};

/// The filter of a task that declares none.
const NO_FILTER: &str = "none";
/// Far more than any task has. It bounds the search among a question's filters.
const MAX_FILTERS: usize = 64;
/// A sample's other fields are its scores. Rows of 2024 do not list those.
const SAMPLE_FIELDS: [&str; 11] = [
    "doc_id",
    "doc",
    "target",
    "arguments",
    "resps",
    "filtered_resps",
    "filter",
    "metrics",
    "doc_hash",
    "prompt_hash",
    "target_hash",
];

fn detect_results(head: &Head) -> Option<Opened> {
    let has_companion_key = ["group_subtasks", "configs", "n-shot", "versions"].iter().any(|key| head.has_key(key));
    let is_results = has_companion_key
        && !head.has_key("config_general")
        && head.values_under("results", 1).iter().flat_map(json::entries).any(|(_, means)| means.is_object());
    is_results.then(|| by_keys(Results::default()))
}

#[derive(Clone, Default)]
struct Results {
    means_by_task: Value,
    /// The groups of tasks that have a mean of their own.
    groups: Value,
    members_by_group: Value,
    shots_by_task: Value,
    config: Value,
}

impl Reader for Results {
    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        match record.key.to_ascii_lowercase().as_str() {
            "results" => self.means_by_task = object(record)?,
            "groups" => self.groups = object(record)?,
            "group_subtasks" => self.members_by_group = object(record)?,
            "n-shot" => self.shots_by_task = object(record)?,
            "config" => self.config = object(record)?,
            "model_name" => {
                sink.part.label = Some(json::text(record.bytes).into_owned()).filter(|name| !name.is_empty());
                sink.part.describe(&json!({"model": sink.part.label}));
            }
            _ => {}
        }
        Ok(())
    }

    fn finish(&mut self, sink: &mut Sink) -> Result<(), Fault> {
        sink.part.describe(&json!({"config": self.config}));
        for (task, fields) in json::entries(&self.means_by_task) {
            let is_group = self.groups[task].is_object() || !json::list(&self.members_by_group[task]).is_empty();
            let mut means = Vec::new();
            for (name, value) in json::entries(fields).filter(|(name, _)| !["alias", "name"].contains(&name.as_str())) {
                if let Some(mean) = json::number_in(value).filter(|_| !name.starts_with("sample")) {
                    means.push((name.strip_suffix(",none").unwrap_or(name).to_string(), mean));
                }
            }
            if !is_group {
                evaluation::add_means(sink.part, task, &means)?;
                if let Some(shots) = self.shots_by_task[task].as_f64() {
                    evaluation::add_shots(sink.part, task, shots)?;
                }
                continue;
            }
            // As a set of its own, a group would count its members twice.
            sink.part.logs_lack_step = true;
            for (name, mean) in means {
                sink.part.logged.set(Split::Eval.key(), &format!("{task}/{name}"), Point { step: 0, value: mean })?;
            }
        }
        Ok(())
    }
}

fn detect_samples(head: &Head) -> Option<Opened> {
    head.has_all(&["doc_id", "resps", "filtered_resps"]).then(|| by_rows(head, Samples::default()))
}

/// A question has a row for each filter, which extracts an answer from the same reply in its own way. The rows of
/// the second filter follow all those of the first, so nothing is added before the file ends.
#[derive(Clone, Default)]
struct Samples {
    questions: Vec<Question>,
    positions_by_id: HashMap<String, usize>,
    held_bytes: usize,
}

#[derive(Clone)]
struct Question {
    /// Its first row, as it lies in the file.
    record: Vec<u8>,
    line: u64,
    gradings: Vec<Grading>,
}

#[derive(Clone)]
struct Grading {
    filter: Option<String>,
    answer: Value,
    scores: Value,
}

impl Reader for Samples {
    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let mut sample = object(record)?;
        let id = json::plain_text(&sample, "doc_id").ok_or_else(|| "this row has no doc_id".to_string())?;
        let grading = take_grading(&mut sample);
        let mut held_bytes = 256 + json::held_bytes(&grading.answer) + json::held_bytes(&grading.scores);
        // A filter that comes again is of another attempt, in files that were joined end to end.
        let is_new_filter = |question: &&mut Question| {
            let is_taken = |other: &Grading| other.filter.is_some() && other.filter == grading.filter;
            question.gradings.len() < MAX_FILTERS && !question.gradings.iter().any(is_taken)
        };
        match self.positions_by_id.get(&id).map(|&position| &mut self.questions[position]).filter(is_new_filter) {
            Some(question) => question.gradings.push(grading),
            None => {
                held_bytes += record.bytes.len();
                self.positions_by_id.insert(id, self.questions.len());
                let line = record.place.line;
                self.questions.push(Question { record: record.bytes.into(), line, gradings: vec![grading] });
            }
        }
        self.held_bytes += held_bytes;
        sink.part.hold(held_bytes);
        Ok(())
    }

    fn finish(&mut self, sink: &mut Sink) -> Result<(), Fault> {
        sink.part.also_held.held_bytes = sink.part.also_held.held_bytes.saturating_sub(self.held_bytes);
        let task = evaluation::task_in_name(paths::stem(&sink.part.path), "samples_").to_string();
        for question in std::mem::take(&mut self.questions) {
            let line = question.line;
            let outcome = add_question(question, &task, sink);
            sink.skip_if_rejected(line, outcome)?;
        }
        evaluation::end_samples(sink.part, &task);
        Ok(())
    }
}

fn take_grading(sample: &mut Value) -> Grading {
    let is_score = |name: &&String| !SAMPLE_FIELDS.iter().any(|known| known.eq_ignore_ascii_case(name));
    let names: Vec<String> = match take(sample, "metrics") {
        Value::Array(names) => names.iter().map(|name| json::to_text(name).into()).collect(),
        _ => json::entries(sample).map(|(name, _)| name).filter(is_score).map(|name| name.to_lowercase()).collect(),
    };
    Grading {
        filter: take(sample, "filter").as_str().map(String::from),
        answer: take(sample, "filtered_resps"),
        scores: names.iter().map(|name| (name, take(sample, name))).collect(),
    }
}

fn add_question(Question { record, line, gradings }: Question, task: &str, sink: &mut Sink) -> Result<(), Reject> {
    let mut sample = json::with_lower_keys(json::parse(&record)?);
    take_grading(&mut sample);
    let mut scores = json!({});
    for (Grading { filter, answer, scores: own_scores }, number) in gradings.into_iter().zip(1..) {
        let suffix = match filter {
            Some(filter) if filter != NO_FILTER => format!(",{filter}"),
            None if number > 1 => format!(",filter {number}"),
            _ => String::new(),
        };
        sample[format!("filtered_resps{suffix}")] = answer;
        for (name, score) in json::entries(&own_scores) {
            // A score of the whole task, such as an F1, leaves only its inputs here.
            match json::number_in(score) {
                Some(number) => scores[format!("{name}{suffix}")] = number.into(),
                None => sample[format!("{name}{suffix}")] = score.clone(),
            }
        }
    }
    let requests = requests_of(&sample["arguments"]);
    let row = json!({
        "split": "eval",
        "prompt_id": format!("{task}/{}", json::to_text(&sample["doc_id"])),
        "prompt": requests.first().map(|request| request[0]),
        "messages": list_or_null(replies(&requests, &sample["resps"])),
        "reference": reference(&requests, &sample),
        "reward": evaluation::likely_reward(&scores),
        "components": scores,
    });
    convert::add(row, sample, line, sink)
}

/// Each request's context, and its continuation or its settings. Older files have lists, and newer ones objects.
fn requests_of(arguments: &Value) -> Vec<[&Value; 2]> {
    let requests = json::list(arguments).iter().chain(json::entries(arguments).map(|(_, request)| request));
    requests.map(|request| [0, 1].map(|at| field(request, &format!("arg_{at}")).unwrap_or(&request[at]))).collect()
}

/// What the model wrote, or in multiple choice the continuation that it found likeliest.
fn replies(requests: &[[&Value; 2]], responses: &Value) -> Vec<Value> {
    if !is_multiple_choice(requests) {
        let texts = json::list(responses).iter().flat_map(json::list).filter(|text| text.is_string());
        return texts.map(|text| message("assistant", text.clone())).collect();
    }
    let choices = requests.iter().zip(json::list(responses));
    let likelihoods = choices.filter_map(|(request, response)| Some((request[1], json::number_in(&response[0][0])?)));
    let likeliest = likelihoods.reduce(|best, next| if next.1 > best.1 { next } else { best });
    likeliest.map(|(choice, _)| message("assistant", choice.clone())).into_iter().collect()
}

fn is_multiple_choice(requests: &[[&Value; 2]]) -> bool {
    requests.len() > 1 && requests.iter().all(|request| request[1].is_string())
}

/// In multiple choice the target is usually the number of the right continuation.
fn reference<'a>(requests: &[[&'a Value; 2]], sample: &'a Value) -> &'a Value {
    let target = &sample["target"];
    let is_a_choice = requests.iter().any(|request| json::to_text(request[1]).trim() == json::to_text(target));
    let position = json::to_text(target).parse::<usize>().ok().filter(|_| is_multiple_choice(requests) && !is_a_choice);
    position.and_then(|position| requests.get(position)).map_or(target, |request| request[1])
}
