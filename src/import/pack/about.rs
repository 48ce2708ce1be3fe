//! Writes and reads a pack's `about` piece: a run's details, value names, checkpoints, restarts and notices.

use serde_json::Value;
#[cfg(not(target_arch = "wasm32"))]
use serde_json::json;

use crate::base::json;
use crate::import::Fault;
use crate::run::{Checkpoint, Details, Notice, Run, ValueKind, step_from};

/// So that a count from the file can be added to without overflow, on 32-bit targets too.
const MAX_SKIPPED: u64 = 1 << 30;

fn key_of(kind: ValueKind) -> &'static str {
    match kind {
        ValueKind::Component => "component",
        ValueKind::Metric => "metric",
    }
}

const KINDS: [ValueKind; 2] = [ValueKind::Component, ValueKind::Metric];

#[cfg(not(target_arch = "wasm32"))]
pub fn write(run: &Run) -> Value {
    // Rollouts refer to a name by its position in this list.
    let mut ids: Vec<_> = KINDS.into_iter().flat_map(|kind| run.values.names(kind)).map(|(id, _)| id).collect();
    ids.sort_unstable();
    let names = ids.into_iter().map(|id| json!([key_of(run.values.kind(id)), run.values.name(id)]));
    let checkpoints = run.checkpoints.iter().map(|checkpoint| {
        let mut fields = Value::Object(checkpoint.extra.clone());
        fields["step"] = json!(checkpoint.step);
        fields["id"] = json!(checkpoint.id);
        fields["elapsed_seconds"] = json!(checkpoint.elapsed_seconds);
        fields
    });
    let notices = run.notices.listed.iter();
    let notices = notices.map(|notice| json!({"file": notice.file, "line": notice.line, "message": notice.message}));
    let mut about = json!({
        "run": run.details.0,
        "extra": run.extra,
        "names": Value::from_iter(names),
        "checkpoints": Value::from_iter(checkpoints),
        "restarts": run.restarts,
        "skipped": run.notices.skipped,
        "notices": Value::from_iter(notices),
    });
    if run.notices.damaged_files > 0 {
        about["damaged_files"] = run.notices.damaged_files.into();
    }
    about
}

/// A run with no rollouts, prompts, scalars or logs yet.
pub fn read(about: &Value) -> Result<Run, Fault> {
    let object = |key: &str| about[key].as_object().cloned().unwrap_or_default();
    let list = |key: &str| json::list(&about[key]).iter();
    let mut run = Run { details: Details(object("run")), extra: object("extra"), ..Run::default() };
    for (position, entry) in list("names").enumerate() {
        let invalid = || Fault::Broken(format!("entry {} of its names is not a new component or metric", position + 1));
        let kind = KINDS.into_iter().find(|&kind| entry[0] == key_of(kind)).ok_or_else(invalid)?;
        let name = entry[1].as_str().ok_or_else(invalid)?;
        if usize::from(run.values.intern(kind, name)?) != position {
            return Err(invalid());
        }
    }
    for checkpoint in list("checkpoints") {
        run.add_checkpoint(Checkpoint::from_value(checkpoint).map_err(Fault::Broken)?);
    }
    run.restarts = list("restarts").filter_map(|step| step_from(step.as_f64()?).ok()).collect();
    run.notices.skipped = about["skipped"].as_u64().unwrap_or(0).min(MAX_SKIPPED) as usize;
    run.notices.damaged_files = about["damaged_files"].as_u64().unwrap_or(0).min(MAX_SKIPPED) as usize;
    for notice in list("notices") {
        let text = |key| json::plain_text(notice, key).unwrap_or_default();
        run.notices.listed.push(Notice { file: text("file"), line: notice["line"].as_u64(), message: text("message") });
    }
    Ok(run)
}
