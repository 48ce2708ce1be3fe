//! The run document, streamed. It reopens to the same report, whatever the run was imported from.

use std::collections::HashMap;
use std::ops::ControlFlow;

use serde_json::{Map, Value, json};

use super::rows::{Transcripts, write_rows};
use crate::base::json;
use crate::run::marks::{self, Mark};
use crate::run::{Checkpoint, LogEntry, Notice, Prompt, PromptText, Run, TextRef, transcript};
use crate::select::marked;
use crate::store::{ReadError, Store};

/// The detail that an export without training transcripts carries.
pub const LEFT_OUT_KEY: &str = "training_transcripts";

type Write<'a> = &'a mut dyn FnMut(&[u8]);

pub async fn write_document(
    run: &Run,
    store: &Store,
    transcripts: Transcripts,
    write: Write<'_>,
) -> Result<(), ReadError> {
    write_under_head(head(run), run, store, transcripts, write).await
}

/// One run of several that are saved together.
pub struct SweepMember<'a> {
    pub run: &'a Run,
    pub store: &'a Store,
    /// What tells it from the others.
    pub name: String,
    /// Besides its own.
    pub notices: Vec<Notice>,
}

pub async fn write_sweep_member(
    SweepMember { run, store, name, notices }: SweepMember<'_>,
    transcripts: Transcripts,
    write: Write<'_>,
) -> Result<(), ReadError> {
    let mut head = head(run);
    head["run"]["name"] = name.into();
    if let Some(listed) = head["imported"]["notices"].as_array_mut() {
        listed.extend(notices.iter().map(notice));
    }
    write_under_head(head, run, store, transcripts, write).await
}

async fn write_under_head(
    mut head: Value,
    run: &Run,
    store: &Store,
    transcripts: Transcripts,
    write: Write<'_>,
) -> Result<(), ReadError> {
    if transcripts == Transcripts::ValidationOnly {
        head["run"][LEFT_OUT_KEY] = json!("left out of this export");
        if let marks @ [_, ..] = &marks::without_training_text(run)[..] {
            head[marks::DOCUMENT_KEY] = marks.iter().map(Mark::to_json).collect();
        }
    }
    write_open_object(&head, write);
    write(b",\n\"prompts\":[");
    let mut separator = "\n";
    for prompt in declared_prompts(run, store).await? {
        write(format!("{}{prompt}", std::mem::replace(&mut separator, ",\n")).as_bytes());
    }
    write(b"]");
    write_rollouts(run, store, transcripts, &[], write).await?;
    write(b",\n\"baselines\":[");
    for (index, baseline) in run.baselines.iter().enumerate() {
        write(if index == 0 { b"" } else { b"," });
        let mut details = baseline.details.0.clone();
        details.insert("name".into(), baseline.name().into());
        write_open_object(&details.into(), write);
        write_rollouts(baseline, store, Transcripts::All, &declared_prompts(baseline, store).await?, write).await?;
        write(b"}");
    }
    write(b"]}\n");
    Ok(())
}

/// Writes an object without its closing brace, so that more fields can follow.
fn write_open_object(object: &Value, write: Write) {
    let text = object.to_string();
    write(text.strip_suffix('}').unwrap_or(&text).as_bytes());
}

/// With `inline_prompts`, each row carries its prompt.
async fn write_rollouts(
    run: &Run,
    store: &Store,
    transcripts: Transcripts,
    inline_prompts: &[Value],
    write: Write<'_>,
) -> Result<(), ReadError> {
    write(b",\n\"rollouts\":[");
    let positions: Vec<u32> = (0..run.rollouts.len() as u32).collect();
    let mut separator: &[u8] = b"\n";
    let mut write_row = |row: &[u8]| {
        write(std::mem::replace(&mut separator, b",\n"));
        write(row);
    };
    let added = |position: u32| {
        inline_prompts.get(run.rollouts[position as usize].prompt as usize).map(inline).unwrap_or_default()
    };
    write_rows(run, store, &positions, transcripts, &added, &mut write_row).await?;
    write(b"]");
    Ok(())
}

/// Calls `write` with each of these rollouts as a row that carries its own prompt, and any mark and note on it.
pub async fn write_rows_with_prompts(
    run: &Run,
    store: &Store,
    positions: &[u32],
    write: Write<'_>,
) -> Result<(), ReadError> {
    let prompts = declared_prompts(run, store).await?;
    let all_marks = marks::in_file(run);
    let marked: HashMap<u32, &Mark> = marked::placed(run, store, &all_marks).await?.into_iter().collect();
    let added = |position: u32| {
        let mut fields = inline(&prompts[run.rollouts[position as usize].prompt as usize]);
        if let Some(mark) = marked.get(&position) {
            fields.extend(mark.judgement.map(|judgement| ("mark".into(), judgement.key().into())));
            fields.extend((!mark.note.is_empty()).then(|| ("note".into(), mark.note.as_str().into())));
        }
        fields
    };
    write_rows(run, store, positions, Transcripts::All, &added, write).await
}

/// The fields with which a row carries a declared prompt.
fn inline(declared: &Value) -> Map<String, Value> {
    let names =
        [("messages", "prompt"), ("reference", "reference"), ("tags", "tags"), ("gold_sources", "gold_sources")];
    names.into_iter().filter_map(|(from, to)| Some((to.into(), json::field(declared, from)?.clone()))).collect()
}

/// Everything in the document but its prompts, rollouts and baselines.
pub fn head(run: &Run) -> Value {
    let series =
        |mode, name| run.scalars.series(mode, name).map(|point| json!({"step": point.step, "value": point.value}));
    let of_mode =
        |mode| Value::from_iter(run.scalars.names(mode).map(|name| (name, Value::from_iter(series(mode, name)))));
    let notices = run.notices.listed.iter().map(notice);
    let mut head = json!({
        "format": "rollscope",
        "version": 1,
        "run": run.details.0,
        "scalars": Value::from_iter(run.scalars.modes().map(|mode| (mode, of_mode(mode)))),
        "checkpoints": Value::from_iter(run.checkpoints.iter().map(checkpoint)),
        "logs": Value::from_iter(run.logs.iter().map(log_entry)),
        "imported": {
            "restarts": run.restarts,
            "skipped": run.notices.skipped,
            "damaged_files": run.notices.damaged_files,
            "notices": Value::from_iter(notices),
        },
    });
    for (key, value) in &run.extra {
        head[key] = value.clone();
    }
    head
}

fn notice(notice: &Notice) -> Value {
    json!({"file": notice.file, "line": notice.line, "message": notice.message})
}

fn checkpoint(checkpoint: &Checkpoint) -> Value {
    let known = json!({"step": checkpoint.step, "id": checkpoint.id, "elapsed_seconds": checkpoint.elapsed_seconds});
    without_nulls(known, checkpoint.extra.clone())
}

fn log_entry(entry: &LogEntry) -> Value {
    let known =
        json!({"time": entry.time, "level": entry.level, "message": entry.message, "traceback": entry.traceback});
    let extra = entry.extra.as_ref().and_then(|extra| json::parse(extra.as_bytes()).ok()?.as_object().cloned());
    without_nulls(known, extra.unwrap_or_default())
}

fn without_nulls(known: Value, extra: Map<String, Value>) -> Value {
    let Value::Object(mut fields) = known else { return known };
    fields.retain(|_, value| !value.is_null());
    for (key, value) in extra {
        fields.entry(key).or_insert(value);
    }
    fields.into()
}

/// Each prompt as an entry of `prompts`, by index.
pub async fn declared_prompts(run: &Run, store: &Store) -> Result<Vec<Value>, ReadError> {
    read_prompts(run, store, |prompt, record| declare(prompt, &json::parse(record).unwrap_or_default())).await
}

/// [`declared_prompts`] for training on: with the tools on offer, and with numbers for [`json::strict`] to write.
pub(super) async fn dataset_prompts(run: &Run, store: &Store) -> Result<Vec<Value>, ReadError> {
    let read = |prompt: &Prompt, record: &[u8]| {
        let record = json::parse_literal(record).unwrap_or_default();
        let mut declared = declare(prompt, &record);
        if let Some(tools) = json::field(&record, "tools") {
            declared["tools"] = tools.clone();
        }
        declared
    };
    read_prompts(run, store, read).await
}

async fn read_prompts(run: &Run, store: &Store, read: fn(&Prompt, &[u8]) -> Value) -> Result<Vec<Value>, ReadError> {
    let mut declared: Vec<Value> = run.prompts.iter().map(|(_, prompt)| declare(prompt, &Value::Null)).collect();
    let with_text = run.prompts.iter().filter_map(|(index, prompt)| Some((index, prompt.text?.record())));
    let (indices, texts): (Vec<u32>, Vec<TextRef>) = with_text.collect();
    let mut visit = |at: usize, record: &[u8]| {
        declared[indices[at] as usize] = read(&run.prompts[indices[at]], record);
        ControlFlow::Continue(())
    };
    store.scan(&texts, &mut visit).await?;
    add_splits_of_shared_ids(run, &mut declared);
    Ok(declared)
}

/// Where the two splits use one id for two prompts, each declaration says whose it is.
fn add_splits_of_shared_ids(run: &Run, declared: &mut [Value]) {
    if !run.prompts.has_repeated_ids() {
        return;
    }
    let first_with_id = run.prompts.first_with_same_id();
    let mut prompts_with_id = vec![0_u32; run.prompts.len()];
    for &first in &first_with_id {
        prompts_with_id[first as usize] += 1;
    }
    for rollout in &run.rollouts {
        let index = rollout.prompt as usize;
        if prompts_with_id[first_with_id[index] as usize] > 1 {
            declared[index]["split"] = rollout.split.key().into();
        }
    }
}

fn declare(prompt: &Prompt, record: &Value) -> Value {
    let field = |name| json::field(record, name);
    let mut tags = field("tags").and_then(Value::as_object).cloned().unwrap_or_default();
    for (name, value) in &prompt.tags {
        tags.entry(name).or_insert(json!(value));
    }
    let is_declared = matches!(prompt.text, Some(PromptText::Declared(_)));
    let known = json!({
        "id": prompt.id,
        "split": if is_declared { field("split") } else { None },
        "messages": prompt.text.map(|text| text.within(record)),
        "reference": field("reference"),
        "tags": (!tags.is_empty()).then_some(tags),
        "gold_sources": field("gold_sources"),
    });
    without_nulls(known, if is_declared { transcript::unknown_fields(record) } else { Map::new() })
}
