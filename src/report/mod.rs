//! The report, and the wording that the page and the command line share.

use serde_json::{Value, json};

use crate::analysis::curves::{self, StepStats};
use crate::analysis::order::Order;
use crate::run::{Run, Split};

pub fn to_json(run: &Run, other_runs: &[String]) -> Value {
    let [train, eval] = Split::BOTH.map(|split| Order::new(run, split));
    let points = |curve: Vec<StepStats>| json!(curve);
    let components = curves::component_names(run).into_iter().map(|name| {
        let curve = |order| points(curves::component_curve(run, order, name, 0.0));
        (name, json!({"train": curve(&train), "eval": curve(&eval)}))
    });
    json!({
        "run": {"name": run.name(), "status": run.details.text("status")},
        "other_runs": other_runs,
        "counts": {
            "prompts": run.prompts.len(),
            "rollouts": run.counted().count(),
            "unscored": run.counted().filter(|rollout| rollout.reward.is_none()).count(),
            "errors": run.counted().filter(|rollout| rollout.errored).count(),
            "skipped": run.notices.skipped,
        },
        "curves": {"train": points(curves::reward_curve(run, &train, 0.0)), "eval": points(curves::reward_curve(run, &eval, 0.0))},
        "components": Value::from_iter(components),
        "restarts": run.restarts,
        "notices": run.notices.listed,
    })
}
