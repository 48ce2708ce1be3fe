//! The files that Castform's command line writes with `--json`. They name neither their run nor, mostly, each other.

use std::collections::BTreeMap;

use memchr::memmem;
use serde_json::Value;

use super::Draft;
use super::joining::join;
use crate::import::FileSummary;
use crate::import::Imported;
use crate::import::OpenError;
use crate::store::Store;

const FORMAT: &str = "Castform command line";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shape {
    Status,
    Scalars,
    Logs,
    Summary,
    Heatmap,
    Rollout,
}

pub struct Saved {
    pub path: String,
    pub(super) shape: Shape,
    pub(super) content: Value,
}

/// Whether a file that begins so is worth parsing whole.
pub fn may_begin(head: &[u8]) -> bool {
    let has = |word: &&str| memmem::find(head, format!("\"{word}\"").as_bytes()).is_some();
    let signs: [&[&str]; 6] = [
        &["latestStep"],
        &["mode", "scalars"],
        &["createdAt", "content"],
        &["mode", "examples"],
        &["totalReward"],
        &["promptMessages"],
    ];
    signs.iter().any(|words| words.iter().all(has)) && !has(&"rollscope")
}

impl Saved {
    pub fn new(path: &str, content: Value) -> Option<Self> {
        let has = |object: &Value, keys: &[&str]| keys.iter().all(|key| object.get(key).is_some());
        let shape = match &content {
            it if has(it, &["latestStep", "modes"]) || has(it, &["latestStep", "status"]) => Shape::Status,
            it if it["mode"].is_string() && it["scalars"].is_object() => Shape::Scalars,
            it if it["examples"].is_array()
                && (has(it, &["mode_average"]) || has(&it["examples"][0], &["promptMessageId"])) =>
            {
                Shape::Summary
            }
            it if has(it, &["promptMessages", "messages"]) => Shape::Rollout,
            it if has(&it[0], &["id", "step", "totalReward"]) => Shape::Heatmap,
            it if has(&it[0], &["createdAt", "level", "content"]) => Shape::Logs,
            _ => return None,
        };
        Some(Self { path: path.into(), shape, content })
    }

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

/// The files make one run, unless two folders each have what a run has only one of.
pub async fn runs(mut files: Vec<Saved>, store: &Store) -> Result<Vec<Imported>, OpenError> {
    files.sort_by(|a, b| (a.shape, &a.path).cmp(&(b.shape, &b.path)));
    let singles = || files.iter().filter(|file| matches!(file.shape, Shape::Status | Shape::Scalars | Shape::Summary));
    let is_rival = |a: &Saved, b: &Saved| (a.shape, a.mode()) == (b.shape, b.mode()) && a.folder() != b.folder();
    let roots: Vec<&str> = singles().filter(|a| singles().any(|b| is_rival(a, b))).map(Saved::folder).collect();
    let mut groups: BTreeMap<&str, Vec<&Saved>> = BTreeMap::new();
    for file in &files {
        let root = roots.iter().filter(|root| file.path.starts_with(**root)).min_by_key(|root| root.len());
        groups.entry(root.map_or("", |root| root)).or_default().push(file);
    }
    let mut runs = Vec::new();
    for files in groups.into_values() {
        let first = &files[0].path;
        let mut run = Draft::open(join(&files).into_document(first), first, FORMAT, store).await?;
        let summary = |file: &&Saved| {
            let gives =
                ["The run's details", "Curves", "Log lines", "Prompts' means", "Rollouts' scores", "A transcript"];
            FileSummary {
                path: file.path.clone(),
                format: Some(FORMAT.into()),
                outcome: gives[file.shape as usize].into(),
            }
        };
        run.provenance.files = files.iter().map(summary).collect();
        runs.push(run);
    }
    Ok(runs)
}
