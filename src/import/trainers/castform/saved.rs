//! The files that Castform's command line writes with `--json`. They name neither their run nor, mostly, each other.

use std::collections::BTreeMap;
use std::rc::Rc;

use memchr::memmem;
use serde_json::Value;

use super::joining::join;
use crate::base::json;
use crate::import::content::Content;
use crate::import::formats::{Evidence, Fault, Format, Framer, Head, Opened, Reader, Record, Reject, Sink};
use crate::import::part::Part;
use crate::import::sink::FileOutput;
use crate::import::{Context, FileSummary};

const FORMAT_NAME: &str = "Castform command line";
pub const FORMAT: Format = Format::new(FORMAT_NAME, detect).on(Evidence::Signature).needs_whole_file_if(may_be_saved);

/// Which command a file is the output of. Each may refer to those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shape {
    Status,
    Scalars,
    Logs,
    Summary,
    Heatmap,
    Rollout,
}

impl Shape {
    fn of(content: &Value) -> Option<Self> {
        let has = |object: &Value, keys: &[&str]| keys.iter().all(|key| object.get(key).is_some());
        let names_examples = has(content, &["mode_average"]) || has(&content["examples"][0], &["promptMessageId"]);
        if has(content, &["latestStep", "modes"]) || has(content, &["latestStep", "status"]) {
            Some(Self::Status)
        } else if content["mode"].is_string() && content["scalars"].is_object() {
            Some(Self::Scalars)
        } else if content["examples"].is_array() && names_examples {
            Some(Self::Summary)
        } else if has(content, &["promptMessages", "messages"]) {
            Some(Self::Rollout)
        } else if has(&content[0], &["id", "step", "totalReward"]) {
            Some(Self::Heatmap)
        } else if has(&content[0], &["createdAt", "level", "content"]) {
            Some(Self::Logs)
        } else {
            None
        }
    }

    /// What such a file gives, for the import summary.
    fn outcome(self) -> &'static str {
        match self {
            Self::Status => "The run's details",
            Self::Scalars => "Curves",
            Self::Logs => "Log lines",
            Self::Summary => "Prompts' means",
            Self::Heatmap => "Rollouts' scores",
            Self::Rollout => "A transcript",
        }
    }
}

/// One file. It is held whole until the others have been seen.
#[derive(Clone)]
pub(super) struct Saved {
    pub path: String,
    pub shape: Shape,
    pub content: Rc<Value>,
}

/// Whether a file that begins so is worth parsing whole.
fn may_be_saved(head: &Head) -> bool {
    const SIGNS: [&[&str]; 6] = [
        &["latestStep"],
        &["mode", "scalars"],
        &["createdAt", "content"],
        &["mode", "examples"],
        &["totalReward"],
        &["promptMessages"],
    ];
    let has = |word: &&str| memmem::find(head.first_bytes(), format!("\"{word}\"").as_bytes()).is_some();
    head.is_one_json_value() && SIGNS.iter().any(|words| words.iter().all(has)) && !has(&"rollscope")
}

fn detect(head: &Head) -> Option<Opened> {
    if !may_be_saved(head) {
        return None;
    }
    let content = json::parse(head.bytes).ok()?;
    let saved = Saved { path: String::new(), shape: Shape::of(&content)?, content: Rc::new(content) };
    Some(Opened::new(Framer::Whole, saved))
}

impl Reader for Saved {
    fn record(&mut self, _record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        sink.part.is_companion = true;
        sink.part.notes.set(Self { path: sink.part.path.clone(), ..self.clone() });
        Ok(())
    }
}

impl Saved {
    pub(super) fn folder(&self) -> &str {
        self.path.rfind('/').map_or("", |slash| &self.path[..=slash])
    }

    pub(super) fn mode(&self) -> &str {
        self.content["mode"].as_str().unwrap_or_default()
    }

    /// Whether its name holds this id as a whole word.
    pub(super) fn is_named_for(&self, id: &str) -> bool {
        let name = &self.path[self.folder().len()..];
        let is_apart = |at: usize| {
            !name[..at].ends_with(char::is_alphanumeric) && !name[at + id.len()..].starts_with(char::is_alphanumeric)
        };
        // A short number in a name is more likely a count of files.
        id.len() > 1 && id.parse::<u16>().is_err() && name.match_indices(id).any(|(at, _)| is_apart(at))
    }
}

/// Replaces the files' parts with a run document for each run that they make.
pub fn into_runs(parts: &mut Vec<Part>, context: Context) -> Result<(), Fault> {
    let saved_parts = std::mem::take(parts);
    let mut files: Vec<&Saved> = saved_parts.iter().filter_map(|part| part.notes.get()).collect();
    files.sort_by_key(|file| (file.shape, &file.path));
    for files in group_by_run(&files) {
        let first_path = &files[0].path;
        let mut content = Content::new(FileOutput::new(Part::new(first_path), None), false);
        content.push(&join(&files).into_document(first_path), context)?;
        let summary = |file: &&Saved| FileSummary {
            path: file.path.clone(),
            format: Some(FORMAT_NAME.into()),
            outcome: file.shape.outcome().into(),
        };
        for mut run in content.finish(None, context)? {
            run.provenance.files = files.iter().map(summary).collect();
            for part in saved_parts.iter().filter(|part| !part.run.notices.listed.is_empty()) {
                if files.iter().any(|file| file.path == part.path) {
                    run.run.notices.append(part.run.notices.clone());
                }
            }
            parts.push(run);
        }
    }
    Ok(())
}

/// The files make one run, unless two folders each have what a run has only one of.
fn group_by_run<'a>(files: &[&'a Saved]) -> Vec<Vec<&'a Saved>> {
    let is_one_per_run = |file: &&Saved| matches!(file.shape, Shape::Status | Shape::Scalars | Shape::Summary);
    let singles: Vec<&Saved> = files.iter().copied().filter(is_one_per_run).collect();
    let are_rivals = |a: &Saved, b: &Saved| a.shape == b.shape && a.mode() == b.mode() && a.folder() != b.folder();
    let with_rivals = singles.iter().filter(|a| singles.iter().any(|b| are_rivals(a, b)));
    let run_folders: Vec<&str> = with_rivals.map(|file| file.folder()).collect();
    let mut groups: BTreeMap<&str, Vec<&Saved>> = BTreeMap::new();
    for &file in files {
        let around = run_folders.iter().copied().filter(|folder| file.path.starts_with(folder));
        groups.entry(around.min_by_key(|folder| folder.len()).unwrap_or_default()).or_default().push(file);
    }
    groups.into_values().collect()
}
