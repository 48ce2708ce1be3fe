//! Where prime-rl puts a run's files, and which of them repeat others.
//!
//! | Until | Below the run's folder |
//! |---|---|
//! | June 2026 | `rollouts/step_N/{train,eval}_rollouts*.jsonl` |
//! | August 2026 | `rollouts/step_N/{train,eval}/{all,effective}/traces.jsonl` |
//! | PR 3465 | `monitors/file/traces/stream.jsonl`, `…/annotations/PRODUCER.jsonl`, `monitors/file/metrics.jsonl` |
//! | Now | `…/stream/00000.jsonl[.zst]`, `…/annotations/PRODUCER/00000.jsonl[.zst]` |

use std::collections::HashMap;

use super::annotations;
use crate::import::join::note_repeat;
use crate::import::part::Part;
use crate::import::paths;
use crate::import::trainers::records::parent;
use crate::run::Step;

/// A folder such as `rollouts/step_7` that a file lies in.
pub struct StepFolder<'a> {
    pub step: Step,
    /// What comes before its name.
    above: &'a str,
    /// What follows its name.
    pub within: &'a str,
}

pub fn step_folder(path: &str) -> Option<StepFolder<'_>> {
    let mut folder = parent(path);
    for _ in 0..3 {
        let name = paths::file_name(folder.trim_end_matches('/'));
        if let Some(step) = name.strip_prefix("step_").and_then(|number| number.parse().ok()) {
            let within = &path[folder.len()..];
            let is_prime_rls = ["train", "eval"].iter().any(|split| within.starts_with(split));
            return is_prime_rls.then(|| StepFolder { step, above: parent(folder), within });
        }
        folder = parent(folder);
    }
    None
}

/// The folder of the run, where the path has one of prime-rl's layouts.
fn run_folder(path: &str) -> Option<&str> {
    if let Some(StepFolder { above, .. }) = step_folder(path) {
        return Some(without_folder(above, "rollouts"));
    }
    let is_single_stream = paths::stem(path) == "stream";
    let traces = paths::above(path, &["stream", "annotations"]).or(is_single_stream.then(|| parent(path)))?;
    Some(above_monitor(without_folder(traces, "traces")))
}

/// The run's folder, given the one that the file monitor writes to.
pub fn above_monitor(folder: &str) -> &str {
    without_folder(without_folder(folder, "file"), "monitors")
}

fn without_folder<'a>(folder: &'a str, name: &str) -> &'a str {
    if paths::file_name(folder.trim_end_matches('/')) == name { parent(folder) } else { folder }
}

/// Makes a file that lies in one of prime-rl's layouts a piece of its run.
pub fn place(part: &mut Part) {
    let path = part.path.clone();
    if let Some(folder) = run_folder(&path) {
        part.place_in(folder);
    }
}

fn is_effective(path: &str) -> bool {
    paths::file_name(paths::folder(path)) == "effective"
}

/// The same for files that hold the same records: `effective` repeats a part of `all`, and while a chunk is being
/// sealed it is there both plain and compressed.
fn contents_key(path: &str) -> String {
    let folder = if is_effective(path) { format!("{}all/", parent(parent(path))) } else { parent(path).into() };
    folder + paths::stem(path)
}

/// Keeps the fullest of the files that hold the same records.
pub fn remove_repeats(parts: &mut Vec<Part>) {
    let fullness = |part: &Part| (!is_effective(&part.path), part.run.rollouts.len() + annotations::count(part));
    let mut kept: Vec<Part> = Vec::new();
    let mut positions: HashMap<String, usize> = HashMap::new();
    for mut part in parts.drain(..) {
        let position =
            if part.is_piece { *positions.entry(contents_key(&part.path)).or_insert(kept.len()) } else { kept.len() };
        let Some(earlier) = kept.get_mut(position) else {
            kept.push(part);
            continue;
        };
        if fullness(&part) > fullness(earlier) {
            std::mem::swap(earlier, &mut part);
        }
        note_repeat(&part.path, earlier);
    }
    if let Some(part) = kept.iter_mut().find(|part| part.is_piece && is_effective(&part.path)) {
        part.notice(None, "An effective folder leaves out rollouts that failed or were not trained on. Add all/ too.");
    }
    *parts = kept;
}
