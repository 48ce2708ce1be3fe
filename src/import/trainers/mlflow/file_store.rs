//! `mlruns/EXPERIMENT/RUN/`, with `meta.yaml` and a file for each of `metrics/KEY`, `params/KEY` and `tags/KEY`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::base::json;
use crate::import::formats::{Fault, Framer, Head, Opened, Reader, Record, Reject, Sink, convert};
use crate::import::part::Part;
use crate::import::trainers::records::parent;
use crate::import::{Context, paths};

const DETAIL_SECTIONS: [&str; 3] = ["meta.yaml", "params", "tags"];
/// Of a time in milliseconds, in any year from 2001 to 2286.
const TIME_DIGITS: usize = 13;

/// What a path says of a file of a run.
struct Location<'a> {
    run_folder: &'a str,
    /// The name of the file or folder that lies right in the run's.
    section: &'a str,
    /// A slash in a key makes a folder.
    key: &'a str,
}

fn locate(path: &str) -> Option<Location<'_>> {
    let path = [".gz", ".zst"].iter().find_map(|end| path.strip_suffix(end)).unwrap_or(path);
    let mut folder = parent(path);
    while !folder.is_empty() && !paths::is_mlflow_id(paths::file_name(folder.trim_end_matches('/'))) {
        folder = parent(folder);
    }
    let within = &path[folder.len()..];
    let (section, key) = within.split_once('/').unwrap_or((within, ""));
    (!folder.is_empty()).then_some(Location { run_folder: folder, section, key })
}

/// A file of points may have been taken out of its run's folder.
fn locate_metric(path: &str) -> Location<'_> {
    locate(path).filter(|location| location.section == "metrics").unwrap_or_else(|| {
        let (run_folder, key) = match paths::above(path, &["metrics"]) {
            Some(above) => (above, &path[above.len() + "metrics/".len()..]),
            None => (parent(path), paths::stem(path)),
        };
        Location { run_folder, section: "metrics", key }
    })
}

pub fn detect_metric(head: &Head) -> Option<Opened> {
    let first_line = head.first_bytes().trim_ascii_start().split(|&byte| byte == b'\n').next()?;
    let is_metric = match json::utf8(first_line).split_whitespace().collect::<Vec<_>>()[..] {
        [time, value, step] | [time, value, step, _, _] => {
            time.parse::<u64>().is_ok()
                && value.parse::<f64>().is_ok()
                && step.parse::<i64>().is_ok()
                && (time.len() == TIME_DIGITS || locate(head.path).is_some())
        }
        _ => false,
    };
    let is_a_detail = locate(head.path).is_some_and(|location| DETAIL_SECTIONS.contains(&location.section));
    (is_metric && !is_a_detail).then(|| Opened::new(Framer::Lines, Points { key: locate_metric(head.path).key.into() }))
}

#[derive(Clone)]
struct Points {
    key: String,
}

impl Reader for Points {
    fn begin(&mut self, head: &Head, sink: &mut Sink) -> Result<(), Fault> {
        if super::is_system_metric(&self.key) {
            return Err(Fault::Unrelated("a curve of the machine's load"));
        }
        sink.part.place_in(locate_metric(head.path).run_folder);
        Ok(())
    }

    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let line = json::utf8(record.bytes);
        let mut cells = line.split_whitespace().skip(1);
        let (Some(Ok(value)), Some(step)) = (cells.next().map(str::parse), cells.next()) else {
            return Err("this line is not a time, a value and a step".to_string().into());
        };
        Ok(super::log(sink.part, &self.key, convert::step(Some(&step.into()))?, value)?)
    }
}

pub fn detect_detail(head: &Head) -> Option<Opened> {
    let Location { section, .. } = locate(head.path)?;
    DETAIL_SECTIONS.contains(&section).then(|| Opened::new(Framer::Whole, Detail))
}

#[derive(Clone)]
struct Detail;

impl Reader for Detail {
    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        let path = sink.part.path.clone();
        let Some(Location { run_folder, section, key }) = locate(&path) else { return Ok(()) };
        sink.part.place_in(run_folder);
        sink.part.is_companion = true;
        let text = json::utf8(record.bytes);
        sink.part.describe(&match section {
            "params" => json!({"config": {key: text.trim_end()}}),
            "tags" if key == "mlflow.runName" => json!({"name": text.trim_end()}),
            "tags" => json!({"tags": {key: text.trim_end()}}),
            _ => read_meta(&text),
        });
        Ok(())
    }
}

/// `meta.yaml` is a flat list of `key: value`.
fn read_meta(text: &str) -> Value {
    let fields = text.lines().filter_map(|line| line.split_once(": "));
    let meta: Value = fields.map(|(key, value)| (key, value.trim().trim_matches(['\'', '"']))).collect();
    super::details(&meta["run_id"], &meta["run_name"], &json::to_text(&meta["status"]), &meta["lifecycle_stage"])
}

/// Makes one part of each run's files. They are one log, as a run in the database is.
pub fn gather_runs(parts: &mut Vec<Part>, _context: Context) -> Result<(), Fault> {
    let mut runs: BTreeMap<String, Part> = BTreeMap::new();
    let mut files: Vec<Part> = parts.extract_if(.., |part| part.is_piece).collect();
    files.sort_by_key(|file| file.is_companion);
    for file in files {
        match runs.get_mut(file.place()) {
            Some(run) => add_file(run, file)?,
            None => {
                runs.insert(file.place().into(), file);
            }
        }
    }
    parts.extend(runs.into_values());
    Ok(())
}

fn add_file(run: &mut Part, file: Part) -> Result<(), Fault> {
    for (mode, name, point) in file.logged.points() {
        run.logged.set(mode, name, point)?;
    }
    for (key, value) in file.run.details.0 {
        match (run.run.details.0.entry(key).or_insert(Value::Null), value) {
            (Value::Object(fields), Value::Object(more)) => fields.extend(more),
            (detail, value) => *detail = value,
        }
    }
    run.run.restarts.extend(file.run.restarts);
    run.run.notices.append(file.run.notices);
    run.provenance.append(file.provenance);
    Ok(())
}
