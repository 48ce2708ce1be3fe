//! prime-rl's `metrics.jsonl`, and its names: `train/{agg,ENV}/{all,effective}/AGENT/…` and
//! `eval/ENV/{all,effective}/AGENT/…`. `effective` leaves out what failed or was not trained on, so `all` counts.

use serde_json::Value;

use super::layout;
use crate::base::json::{self, take};
use crate::base::limits::Limit;
use crate::import::formats::{EachRow, Head, Opened, Reject, Sink, by_rows, convert};
use crate::import::series::{Placed, after_prefix};
use crate::import::trainer::MetricNames;
use crate::import::trainers::records::parent;
use crate::run::{Point, Scalars, Signal, Split, logged};

pub const NAMES: MetricNames = MetricNames {
    // Before there were subsets.
    curves: &[
        ("decode_len/all/mean", logged::RESPONSE_LENGTH),
        ("is_truncated/all/mean", logged::TRUNCATION_RATE),
        ("error/all/mean", logged::ERROR_RATE),
    ],
    signals: &[
        (Signal::Entropy, "entropy/all/mean"),
        (Signal::Entropy, "entropy/mean"),
        (Signal::GradNorm, "optim/grad_norm"),
        (Signal::SamplerMismatch, "mismatch_kl/all/mean"),
        (Signal::SamplerMismatch, "mismatch_kl/mean"),
        (Signal::StepSeconds, "time/step"),
    ],
    place: Some(place),
    rearrange: Some(name_the_agents_curves),
    is_reward: Some(is_mean_of_answers),
    ..MetricNames::NONE
};

const DEFAULT_AGENT: &str = "agent/";

pub fn detect(head: &Head) -> Option<Opened> {
    let is_prime_rls = |name: &String| after_prefix(name, "train/agg/").is_some() || place(name).is_some();
    let has_own_names = head.columns.iter().any(is_prime_rls);
    let has_producer = head.cells("producer").any(|name| name == "orchestrator" || name == "trainer");
    let is_in_place = parent(head.path).ends_with("monitors/file/");
    (head.is_json() && head.has_all(&["step", "time"]) && (has_own_names || has_producer || is_in_place))
        .then(|| by_rows(head, EachRow(read_entry)))
}

fn read_entry(mut entry: Value, _line: u64, sink: &mut Sink) -> Result<(), Reject> {
    if !sink.part.is_piece {
        let path = sink.part.path.clone();
        sink.part.place_in(layout::above_monitor(parent(&path)));
    }
    let step = take(&mut entry, "step");
    if step.is_null() && json::field(&entry, "time").is_some() {
        sink.part.notice(None, "Lines with no step, which sample the inference server by the clock, are left out.");
        return Ok(());
    }
    take(&mut entry, "time");
    // An environment's name keeps its case, so that it is the set that its rollouts name.
    let is_in_capitals = json::entries(&entry).all(|(name, _)| !name.contains(char::is_lowercase));
    let values = if is_in_capitals { json::with_lower_keys(entry) } else { entry };
    convert::log_numbers(&values, convert::step(Some(&step))?, sink)
}

/// As in `avg@4`.
fn is_mean_of_answers(name: &str) -> bool {
    after_prefix(name, "avg@").is_some_and(|count| count.parse::<u32>().is_ok())
}

fn place(name: &str) -> Option<Placed<'_>> {
    let rest = after_prefix(name, "eval/")?;
    // An environment's name may hold its owner's and a slash.
    let starts = ["/all/", "/effective/", "/avg@", "/pass@"];
    let end = starts.iter().filter_map(|start| json::scan::find_caseless(rest.as_bytes(), start.as_bytes())).min()?;
    Some(Placed::InValidationSet { set: &rest[..end], name: &rest[end + 1..] })
}

/// Gives the curves of the trained agent, over all environments and rollouts, the names that have a meaning.
fn name_the_agents_curves(logs: &mut Scalars) -> Result<(), Limit> {
    for mode in logs.modes().map(String::from).collect::<Vec<_>>() {
        let subset = if mode == Split::Train.key() { "agg/all/" } else { "all/" };
        let names: Vec<String> =
            logs.names(&mode).filter_map(|name| name.strip_prefix(subset)).map(String::from).collect();
        let Some(agent) = trained_agent(&names) else { continue };
        let own = |name: &str| format!("{subset}{agent}{name}");
        let unsolved: Vec<Point> = logs.series(&mode, &own("solved_none")).collect();
        for Point { step, value } in unsolved {
            if let Some(solved) = logs.get(&mode, &own("solved_all"), step) {
                logs.set(&mode, logged::UNIFORM_GROUPS, Point { step, value: value + solved })?;
            }
        }
        for name in &names {
            if let Some(meaning) = meaning(name.strip_prefix(agent).unwrap_or(name)) {
                logs.rename([&mode, &format!("{subset}{name}")], [&mode, &meaning])?;
            }
        }
    }
    Ok(())
}

/// Its name and a slash, or nothing from before agents had names. `None` when there are several to choose from.
fn trained_agent(names: &[String]) -> Option<&str> {
    let mut agents: Vec<&str> = Vec::new();
    for name in names {
        let after_agent = name.find('/').map_or(0, |slash| slash + 1);
        let is_reward = |start: &usize| &name[*start..] == "reward/mean" || is_mean_of_answers(&name[*start..]);
        agents.extend([0, after_agent].into_iter().find(is_reward).map(|start| &name[..start]));
    }
    agents.retain(|agent| !["metrics/", "rewards/"].contains(agent));
    agents.dedup();
    match agents[..] {
        [only] => Some(only),
        _ => agents.into_iter().find(|agent| ["", DEFAULT_AGENT].contains(agent)),
    }
}

fn meaning(name: &str) -> Option<String> {
    Some(match name {
        "reward/mean" => logged::MEAN_REWARD.into(),
        _ if is_mean_of_answers(name) => logged::MEAN_REWARD.into(),
        "num_output_tokens/mean" => logged::RESPONSE_LENGTH.into(),
        "is_truncated/mean" => logged::TRUNCATION_RATE.into(),
        "has_error/mean" => logged::ERROR_RATE.into(),
        _ => format!("{}{}", logged::COMPONENT_PREFIX, name.strip_prefix("rewards/")?.strip_suffix("/mean")?),
    })
}
