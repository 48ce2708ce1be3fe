//! The line of a rows file that logs curves: `{"step": 7, "split": "train", "scalars": {"kl": 0.01}}`.

use serde_json::Value;

use super::error::Reject;
use super::formats::convert;
use super::part::Part;
use super::series::{self, Metric};
use crate::base::json;
use crate::run::{Point, Split};

/// Whether a row is such a line, and names its split. Any other with a `scalars` field may be a trainer's own log.
pub fn is_plain(row: &Value) -> bool {
    json::field(row, "scalars").is_some_and(Value::is_object)
        && ["step", "split"].iter().all(|name| json::field(row, name).is_some())
        && json::entries(row).count() == 3
}

/// Does nothing for a row without `scalars`.
pub fn read(row: &Value, part: &mut Part, line: u64) -> Result<(), Reject> {
    let Some(scalars) = json::field(row, "scalars") else { return Ok(()) };
    if !scalars.is_object() {
        return Err("its scalars are not an object of numbers".to_string().into());
    }
    let step = convert::step(json::field(row, "step"))?;
    let split = json::plain_text(row, "split");
    for (name, value) in json::entries(scalars) {
        // Strict JSON has no NaN, so a writer gives null or text.
        let number = match value {
            Value::Null => Some(f64::NAN),
            Value::String(text) => text.trim().parse().ok(),
            _ => json::number_in(value),
        };
        let Some(value) = number else {
            part.notice(Some(line), format!("Scalar {name:?} is not a number, and is left out."));
            continue;
        };
        let metric = match split.as_deref().filter(|split| Split::named(split) != Some(Split::Train)) {
            Some(mode) => Metric { mode: mode.into(), name: name.clone() },
            // A trainer's name, such as `eval_reward`, may say otherwise.
            None => series::place(name),
        };
        // Several writers may each log one step, so a repeat is no restart.
        part.log_placed(&metric, false, Point { step, value })?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::testing::run_of;

    #[test]
    fn lines_of_scalars_are_a_run_with_or_without_rollouts() {
        let curves = [
            json!({"step": 7, "split": "train", "scalars": {"kl": 0.01, "grad_norm": null, "note": "high"}}),
            json!({"step": 7, "split": "val", "scalars": {"reward": 0.5}}),
            json!({"step": 7, "split": "profile", "scalars": {"memory": "0.25"}}),
        ];
        let rollout = json!({"step": 1, "prompt": "Why?", "completion": "So.", "reward": 1});
        for rollouts in [0, 1] {
            let run = run_of(std::iter::repeat_n(rollout.clone(), rollouts).chain(curves.clone()));
            let at_7 = |mode, name| run.scalars.get(mode, name, 7);
            assert_eq!([at_7("train", "kl"), at_7("train", "not_finite/grad_norm")], [Some(0.01), Some(1.0)]);
            assert_eq!([at_7("eval", "mean_reward"), at_7("profile", "memory")], [Some(0.5), Some(0.25)]);
            assert_eq!((run.rollouts.len(), run.notices.skipped), (rollouts, 0));
            assert!(run.notices.listed.iter().any(|notice| notice.message.starts_with("Scalar \"note\" is not")));
        }
    }

    #[test]
    fn a_line_of_scalars_needs_a_step() {
        let run = run_of([
            json!({"run": {"name": "a"}}),
            json!({"scalars": {"kl": 1}}),
            json!({"step": 2, "scalars": {"kl": 2}}),
        ]);
        assert_eq!((run.notices.skipped, run.scalars.get("train", "kl", 2)), (1, Some(2.0)));
    }
}
