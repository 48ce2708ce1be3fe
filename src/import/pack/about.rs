//! The piece that holds whatever a run has little of: details, checkpoints, notices and names.

use serde_json::Value;
#[cfg(not(target_arch = "wasm32"))]
use serde_json::json;

use crate::base::json;
use crate::import::Fault;
use crate::run::{Checkpoint, Details, Notice, Run, ValueKind, step_from};

const KINDS: [(ValueKind, &str); 2] = [(ValueKind::Component, "component"), (ValueKind::Metric, "metric")];

#[cfg(not(target_arch = "wasm32"))]
pub fn write(run: &Run) -> Value {
    let named = |(kind, key)| run.values.names(kind).map(move |(id, name)| (id, json!([key, name])));
    let mut names: Vec<_> = KINDS.into_iter().flat_map(named).collect();
    names.sort_by_key(|&(id, _)| id);
    let checkpoints = run.checkpoints.iter().map(|checkpoint| {
        let mut fields = Value::Object(checkpoint.extra.clone());
        fields["step"] = json!(checkpoint.step);
        fields["id"] = json!(checkpoint.id);
        fields["elapsed_seconds"] = json!(checkpoint.elapsed_seconds);
        fields
    });
    let notices = run.notices.listed.iter();
    let notices = notices.map(|notice| json!({"file": notice.file, "line": notice.line, "message": notice.message}));
    json!({
        "run": run.details.0,
        "extra": run.extra,
        "names": Value::from_iter(names.into_iter().map(|(_, name)| name)),
        "checkpoints": Value::from_iter(checkpoints),
        "restarts": run.restarts,
        "skipped": run.notices.skipped,
        "notices": Value::from_iter(notices),
    })
}

/// A run with no rollouts, prompts, scalars or logs yet.
pub fn read(about: &Value) -> Result<Run, Fault> {
    let object = |key: &str| about[key].as_object().cloned().unwrap_or_default();
    let list = |key: &str| json::list(&about[key]).iter();
    let mut run = Run { details: Details(object("run")), extra: object("extra"), ..Run::default() };
    for (position, entry) in list("names").enumerate() {
        let named = KINDS.into_iter().find(|(_, key)| entry[0] == *key).zip(entry[1].as_str());
        let id = named.map(|((kind, _), name)| run.values.intern(kind, name)).transpose()?;
        if id.map(usize::from) != Some(position) {
            return Err(Fault::Broken(format!("entry {} of its names is not a new component or metric", position + 1)));
        }
    }
    for checkpoint in list("checkpoints") {
        run.add_checkpoint(Checkpoint::from_value(checkpoint).map_err(Fault::Broken)?);
    }
    run.restarts = list("restarts").filter_map(|step| step_from(step.as_f64()?).ok()).collect();
    run.notices.skipped = about["skipped"].as_u64().unwrap_or(0).min(1 << 30) as usize;
    run.notices.listed.extend(list("notices").map(|notice| {
        let text = |key| json::plain_text(notice, key).unwrap_or_default();
        Notice { file: text("file"), line: notice["line"].as_u64(), message: text("message") }
    }));
    Ok(run)
}
