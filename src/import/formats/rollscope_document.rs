//! Rollscope's run document. Its keys come in any order, and it is read an item at a time.

use serde_json::Value;

use super::{Fault, Format, Framer, Head, Opened, Reader, Record, Reject, Sink};
use crate::base::json::{self, scan};
use crate::base::limits::{Limit, MAX_RUNS_IN_FILE};
use crate::import::Context;
use crate::import::framing::Document;
use crate::import::part::Part;
use crate::import::sink::FileOutput;
use crate::import::trainer::{FileKind, JoinRules, Trainer};
use crate::run::{Checkpoint, LogEntry, Notice, Notices, Point, Split, step_from};

pub const TRAINER: Trainer = Trainer {
    name: "Rollscope run documents and rows",
    formats: &[Format::new("Rollscope run document", detect)],
    joining: JoinRules { kind: FileKind::WholeRun, ..JoinRules::DEFAULT },
    ..Trainer::DEFAULT
};

const NEWEST_VERSION: u32 = 1;
/// More than an import ever lists.
const MAX_IMPORTED_NOTICES: usize = 2000;
/// The optional keys. Null or an empty list under one of them is as good as its absence.
const OWN_KEYS: [&str; 8] = ["run", "prompts", "rollouts", "scalars", "checkpoints", "baselines", "logs", "imported"];

fn detect(head: &Head) -> Option<Opened> {
    let names_itself = head.has_key("format") && memchr::memmem::find(head.bytes, b"\"rollscope\"").is_some();
    let has_own_keys = ["rollouts", "prompts", "scalars", "baselines"].iter().any(|key| head.has_key(key));
    let is_row = ["step", "reward", "rewards", "score", "completions", "mode"].iter().any(|key| head.has_key(key));
    (names_itself || (has_own_keys && !is_row))
        .then(|| Opened::new(Framer::Document(Document::with_empty_lists()), RunDocument))
}

#[derive(Clone)]
struct RunDocument;

impl Reader for RunDocument {
    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        // Nearly every record is one, so it is spared the copy of its key.
        if record.key.eq_ignore_ascii_case("rollouts") && record.is_item {
            return sink.own_row(record);
        }
        match (record.key.to_ascii_lowercase().as_str(), record.is_item) {
            (key, false) if OWN_KEYS.contains(&key) && (json::is_null(record.bytes) || record.bytes == b"[]") => {}
            ("format", false) if json::text(record.bytes).eq_ignore_ascii_case("rollscope") => {}
            ("format", _) => {
                let cause = format!("its format is not recognised: it calls itself {:?}", json::text(record.bytes));
                return Err(Fault::Broken(cause).into());
            }
            ("version", _) => check_version(record.bytes)?,
            ("run" | "scalars" | "imported", is_item) if is_item || !record.bytes.starts_with(b"{") => {
                return Err(format!("{:?} is not an object", record.key).into());
            }
            ("run", false) => sink.part.update_details(&json::parse(record.bytes)?),
            ("prompts", true) => sink.own_prompt(record)?,
            ("scalars", false) => read_scalars(record, sink.part)?,
            ("checkpoints", true) => sink.part.add_checkpoint(Checkpoint::from_value(&json::parse(record.bytes)?)?),
            ("baselines", true) => read_baseline(record, sink)?,
            ("logs", true) => sink.part.add_log(LogEntry::from_value(&json::parse(record.bytes)?)),
            ("imported", false) => read_import_record(&json::parse(record.bytes)?, sink.part),
            ("rollouts" | "prompts" | "checkpoints" | "baselines" | "logs", false) => {
                return Err(format!("{:?} is not a list", record.key).into());
            }
            _ => keep_unknown_field(record, sink.part)?,
        }
        Ok(())
    }
}

fn keep_unknown_field(record: &Record, part: &mut Part) -> Result<(), Reject> {
    let value = json::parse(record.bytes)?;
    part.hold(record.key.len() + json::held_bytes(&value));
    match part.run.extra.get_mut(record.key) {
        Some(Value::Array(items)) if record.is_item => items.push(value),
        _ => {
            let value = if record.is_item { Value::Array(vec![value]) } else { value };
            part.run.extra.insert(record.key.into(), value);
        }
    }
    Ok(())
}

fn check_version(raw: &[u8]) -> Result<(), Fault> {
    match json::number(raw) {
        Ok(Some(version)) if version <= f64::from(NEWEST_VERSION) => Ok(()),
        _ => Err(Fault::TooNew { found: crate::run::excerpt(&json::text(raw), 20), newest: NEWEST_VERSION }),
    }
}

fn read_scalars(record: &Record, part: &mut Part) -> Result<(), Reject> {
    let mut modes = Vec::new();
    let mut all_series = Vec::new();
    scan::fields(record.bytes, |mode, names| modes.push((json::key(mode), names)))?;
    for (mode, names) in &modes {
        if scan::fields(names, |name, points| all_series.push((mode, json::key(name), points))).is_err() {
            part.skip(record.place.line, &format!("the scalars of mode {mode:?} are not an object"));
        }
    }
    for (mode, name, points) in all_series {
        let mut raw_points = Vec::new();
        if scan::items(points, |point| raw_points.push(point)).is_err() {
            part.skip(record.place.line, &format!("scalar {name:?} is not a list of points"));
        }
        for raw in raw_points {
            match read_point(raw) {
                Ok(Some(point)) => part.run.scalars.set(mode, &name, point)?,
                Ok(None) => {}
                Err(cause) => part.skip(record.place.line, &format!("a point of scalar {name:?}, since {cause}")),
            }
        }
    }
    Ok(())
}

fn read_point(raw: &[u8]) -> Result<Option<Point>, String> {
    let mut step = Ok(None);
    let mut value = Ok(None);
    let read = scan::fields(raw, |key, raw| match key {
        key if key.eq_ignore_ascii_case(b"step") => step = json::number(raw),
        key if key.eq_ignore_ascii_case(b"value") => value = json::number(raw),
        _ => {}
    });
    read.map_err(|_| "it is not an object")?;
    let step = step_from(step?.ok_or("it has no step")?)?;
    Ok(value?.map(|value| Point { step, value }))
}

fn read_baseline(record: &Record, sink: &mut Sink) -> Result<(), Reject> {
    if sink.part.run.baselines.len() >= MAX_RUNS_IN_FILE {
        return Err(Limit::Runs.into());
    }
    let mut fields = Vec::new();
    scan::fields(record.bytes, |key, raw| fields.push((json::key(key), raw)))?;
    let mut output = FileOutput::new(Part { default_split: Some(Split::Eval), ..Part::new(&sink.part.path) }, None);
    let mut baseline = output.sink(Context { store: sink.store, options: sink.options });
    for (key, raw) in fields {
        if !key.eq_ignore_ascii_case("rollouts") {
            baseline.part.set_detail(&key, json::parse(raw)?);
            baseline.part.footprint().check()?;
            continue;
        }
        let mut rows = Vec::new();
        if !json::is_null(raw) {
            scan::items(raw, |row| rows.push(row))?;
        }
        for bytes in rows {
            match baseline.own_row(&Record::item(bytes, record.place)) {
                Err(Reject::Record(cause)) => {
                    sink.skip_if_rejected(record.place.line, Err(format!("in a baseline, {cause}").into()))?;
                }
                outcome => baseline.skip_if_rejected(record.place.line, outcome)?,
            }
        }
    }
    sink.part.also_held = sink.part.also_held + baseline.part.footprint();
    sink.part.run.notices.append(std::mem::take(&mut baseline.part.run.notices));
    sink.part.run.baselines.push(output.part.run);
    Ok(())
}

/// What an export remembers of the import behind it, so that it reopens to the same report.
fn read_import_record(imported: &Value, part: &mut Part) {
    let list = |name| imported[name].as_array().into_iter().flatten();
    let steps = list("restarts").filter_map(|step| step_from(json::number_in(step)?).ok());
    part.run.restarts = steps.collect();
    let [skipped, damaged_files] =
        ["skipped", "damaged_files"].map(|name| json::number_in(&imported[name]).unwrap_or(0.0).min(1e9) as usize);
    part.run.notices.append(Notices { skipped, damaged_files, listed: Vec::new() });
    part.hold(json::held_bytes(imported));
    for notice in list("notices").take(MAX_IMPORTED_NOTICES) {
        if let Some(file) = json::plain_text(notice, "file")
            && let Some(message) = json::plain_text(notice, "message")
        {
            let line = json::number_in(&notice["line"]).map(|line| line as u64);
            part.run.notices.listed.push(Notice { file, line, message });
        }
    }
    part.is_export = true;
}
