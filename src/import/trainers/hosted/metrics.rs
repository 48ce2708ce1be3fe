//! A hosted job's numbers, flat as in the results CSV or nested as in its events.

use serde_json::Value;

use super::{Reject, Sink};
use crate::base::json;
use crate::import::series::after_prefix;
use crate::run::{Point, Split, Step, logged};

/// Logs every number in `value`. Nested names are joined as the results CSV spells them.
pub fn log_all(path: &str, value: &Value, step: Step, sink: &mut Sink) -> Result<(), Reject> {
    let below = |name: &str| if path.is_empty() { name.trim().into() } else { format!("{path}/{name}") };
    match value {
        Value::Object(fields) => fields.iter().try_for_each(|(name, value)| log_all(&below(name), value, step, sink)),
        Value::Array(graders) => graders.iter().try_for_each(|grader| {
            let [kind, name] = ["type", "name"].map(|key| json::plain_text(grader, key).unwrap_or_default());
            log_all(&below(&format!("{kind}/{name}")), grader, step, sink)
        }),
        Value::Number(_) | Value::String(_)
            if !["step", "total_steps"].contains(&path.to_ascii_lowercase().as_str()) =>
        {
            let Some(value) = json::number_in(value) else { return Ok(()) };
            let (split, name) = place(path);
            Ok(sink.part.logged.set(split.key(), &name, Point { step, value })?)
        }
        _ => Ok(()),
    }
}

/// The split is at the start of a name's last piece. A grader's name may hold slashes of its own.
fn place(path: &str) -> (Split, String) {
    let (folder, last) = path.rsplit_once('/').unwrap_or(("", path));
    let last = last.to_ascii_lowercase().replace(' ', "_");
    let (split, last) = match last.strip_prefix("full_valid_").or(last.strip_prefix("valid_")) {
        Some(rest) => (Split::Eval, rest),
        None => (Split::Train, last.strip_prefix("train_").unwrap_or(&last)),
    };
    let grader = after_prefix(folder, "scores/graders/").and_then(|rest| rest.split_once('/'));
    let name = match (folder, last, grader) {
        ("", "mean_reward", _) => logged::MEAN_REWARD.into(),
        (_, "reward_mean", _) if folder.eq_ignore_ascii_case("scores") => logged::MEAN_REWARD.into(),
        (_, "reward_mean", Some((_, name))) => format!("{}{}", logged::COMPONENT_PREFIX, grader_name(name)),
        ("", _, _) => last.into(),
        // Despite its name, this counts the samples that were graded.
        _ if after_prefix(folder, "errors/").is_some() && last.ends_with("_error_count") => {
            format!("{folder}/graded_samples")
        }
        _ => format!("{folder}/{last}"),
    };
    (split, name)
}

/// Answers name a grader with a uuid at the end, which the job's own numbers lack.
pub fn grader_name(name: &str) -> &str {
    const SUFFIX_BYTES: usize = "-00000000-0000-0000-0000-000000000000".len();
    let is_uuid_suffix = |end: &str| end.split('-').map(str::len).eq([0, 8, 4, 4, 4, 12]);
    match name.split_at_checked(name.len().saturating_sub(SUFFIX_BYTES)) {
        Some((start, end)) if !start.is_empty() && is_uuid_suffix(end) => start,
        _ => name,
    }
}
