//! A sweep as JSON, for other programs. Every key is always present; an unknown value is null.

use serde_json::{Value, json};

use super::{RunView, SettingView, SweepView};
use crate::analysis::sweep::Sweep;
use crate::analysis::sweep::axis::Axis;
use crate::analysis::sweep::ranking::Standing;
use crate::run::Step;

pub fn of(sweep: &Sweep, view: &SweepView) -> Value {
    let mut runs_by_setting = vec![Vec::new(); view.settings.len()];
    for run in &view.runs {
        runs_by_setting[run.setting].push(run.name.as_str());
    }
    let settings = view.settings.iter().zip(runs_by_setting).map(|(each, runs)| setting(each, runs));
    let best = view.settings.first().filter(|setting| setting.mean.is_some());
    let tied = view.settings.iter().skip(1).filter(|setting| setting.standing == Standing::Tied);
    let needed = sweep.ranking.seeds_needed;
    json!({
        "metric": sweep.metric,
        "step": sweep.scores.at.filter(|_| sweep.axis == Axis::Steps).map(|at| at as Step),
        "by": sweep.axis,
        "at": sweep.scores.at,
        "sets": sweep.scores.sets,
        "grouping": {"keys": sweep.grouping.keys, "guessed": sweep.grouping.is_guess},
        "runs": Value::from_iter(view.runs.iter().map(|each| run(each, view))),
        "settings": Value::from_iter(settings),
        "verdict": {
            "outcome": view.outcome,
            "best": best.map(|setting| &setting.name),
            "tied": Value::from_iter(tied.map(|setting| setting.name.as_str())),
            "seed_deviation": sweep.ranking.luck.map(|luck| luck.variance.sqrt()),
            "seeds_needed": needed.map(|needed| needed.seeds),
            "seeds_needed_against": needed.map(|needed| &sweep.grouping.settings[needed.rival].name),
            "headline": view.headline,
            "advice": view.advice,
            "findings": Value::from_iter(view.findings.iter().map(|each| json!({"title": each.title, "message": each.text}))),
            "caveats": view.caveats,
        },
    })
}

fn setting(setting: &SettingView, runs: Vec<&str>) -> Value {
    json!({
        "name": setting.name,
        "runs": runs,
        "seeds": setting.scores.len(),
        "mean": setting.mean,
        "low": setting.interval.map(|[low, _]| low),
        "high": setting.interval.map(|[_, high]| high),
        "standing": setting.standing,
    })
}

fn run(run: &RunView, view: &SweepView) -> Value {
    let or_null = |text: &str| if text.is_empty() { Value::Null } else { text.into() };
    json!({
        "name": run.name,
        "setting": view.settings[run.setting].name,
        "seed": run.seed,
        "status": or_null(&run.status),
        "last_step": run.last_step,
        "score": run.score,
        "low": run.interval.map(|[low, _]| low),
        "high": run.interval.map(|[_, high]| high),
        "note": or_null(&run.note),
        "checkpoint": run.checkpoint,
        "findings": Vec::from_iter(run.findings.iter().map(|sign| sign.kind)),
        "config": Value::from_iter(view.config_keys.iter().zip(&run.config).map(|(key, value)| (key, json!(value)))),
    })
}
