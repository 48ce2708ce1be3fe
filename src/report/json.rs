//! The report as JSON, for other programs. Every key is always present; an unknown value is null.

use serde_json::{Map, Value, json};

use super::findings::FindingView;
use super::verdict::VerdictView;
use super::{compare, readings, summary};
use crate::analysis::Analysis;
use crate::analysis::compare::{Side, compare};
use crate::analysis::curves;
use crate::analysis::estimate::Estimate;
use crate::analysis::grid::Question;
use crate::analysis::metric::Metric;
use crate::analysis::verdict::Verdict;
use crate::run::{Run, Signal};

#[cfg(any(test, fuzzing))]
pub fn to_json(run: &Run, other_runs: &[String]) -> Value {
    to_json_with(run, &Analysis::of(run), other_runs)
}

pub fn to_json_with(run: &Run, analysis: &Analysis, other_runs: &[String]) -> Value {
    let summary = summary(run, analysis);
    let sets = analysis.sets.iter().map(|set| {
        let view = super::verdict::view(&set.verdict, &analysis.metric, run);
        json!({"name": set.name, "verdict": verdict(&set.verdict, &view, &analysis.metric)})
    });
    let comparisons = run.baselines.iter().map(|baseline| comparison(run, analysis, baseline));
    json!({
        "run": {"name": run.name(), "status": run.details.text("status")},
        "other_runs": other_runs,
        "counts": {
            "prompts": run.prompts.len(),
            "rollouts": run.counted().count(),
            "unscored": run.counted().filter(|rollout| rollout.reward.is_none()).count(),
            "errors": run.counted().filter(|rollout| rollout.errored).count(),
            "skipped": run.notices.skipped,
            "damaged_files": run.notices.damaged_files,
        },
        "scale": {"top": analysis.scale.top, "inferred": analysis.scale.is_inferred},
        "curves": {"train": analysis.curves.train, "eval": analysis.curves.eval},
        "components": components(run, analysis),
        "diagnostics": {"train": analysis.diagnostics.train, "eval": analysis.diagnostics.eval},
        "signals": signals(analysis),
        "questions": Value::from_iter(analysis.grid.questions.iter().map(|row| question(row, run, analysis))),
        "verdict": verdict(&analysis.verdict, &summary.verdict, &analysis.metric),
        "sets": Value::from_iter(sets),
        "findings": Value::from_iter(summary.findings.iter().map(finding)),
        // They need the run's text, so whoever can read that fills them in.
        "leads": null,
        "advantaged": null,
        "stories": summary.stories,
        "notes": Value::from_iter(summary.notes.iter().map(|note| note.text.as_str())),
        "comparisons": Value::from_iter(comparisons),
        "restarts": run.restarts,
        "notices": run.notices.listed,
    })
}

fn components(run: &Run, analysis: &Analysis) -> Value {
    let train = curves::component_curves(run, &analysis.train);
    let eval = curves::component_curves(run, &analysis.eval);
    let mut components = Map::new();
    // Both list every component, in the same order.
    for ((name, train), (_, eval)) in train.into_iter().zip(eval) {
        components.insert(name.into(), json!({"train": train, "eval": eval}));
    }
    components.into()
}

fn signals(analysis: &Analysis) -> Value {
    let points =
        |signal: Signal| analysis.signals.iter().find(|curve| curve.signal == signal).map(|curve| &curve.points);
    Signal::ALL.into_iter().map(|signal| (signal.key(), json!(points(signal)))).collect()
}

fn finding(view: &FindingView) -> Value {
    json!({
        "kind": view.kind,
        "steps": view.steps,
        "message": view.evidence,
        "cause": view.cause,
        "action": view.action,
    })
}

fn comparison(run: &Run, analysis: &Analysis, baseline: &Run) -> Value {
    let ours = Side { run, analysis, step: None };
    let theirs = Side { run: baseline, analysis: &Analysis::of(baseline), step: None };
    compare::to_json(&compare(ours, theirs), ours, theirs)
}

fn question(question: &Question, run: &Run, analysis: &Analysis) -> Value {
    let prompt = &run.prompts[question.prompt];
    let text = if prompt.label.is_empty() { None } else { Some(&prompt.label) };
    let scores = question.cells.iter().map(
        |cell| json!({"step": analysis.grid.steps[cell.check as usize], "mean": cell.mean, "answers": cell.answers}),
    );
    json!({
        "id": prompt.id,
        "text": text,
        "scores": Value::from_iter(scores),
        "reading": question.reading,
        "label": readings::label(question, analysis.grid.scale),
        "dips": Value::from_iter(question.dips.iter().map(|dip| dip.step)),
        "levels_off_after": question.levels_off_after,
        "lost_after": question.lost_after,
    })
}

fn verdict(verdict: &Verdict, view: &VerdictView, metric: &Metric) -> Value {
    // Two single answers have no interval, but they still have their means and their difference.
    let ends = match (verdict.gain, &verdict.curve[..]) {
        (Some(gain), _) => Some((gain.steps, gain.means)),
        (None, [first, .., last]) => Some(([first.step, last.step], [first.value, last.value])),
        (None, _) => None,
    };
    let end = |at: usize| ends.map(|(steps, means)| json!({"step": steps[at], "mean": means[at]}));
    let mut gain = estimate(verdict.gain.map(|gain| gain.estimate));
    if let (None, Some((_, [first, last]))) = (verdict.gain, ends) {
        gain["value"] = json!(last - first);
    }
    json!({
        "outcome": verdict.outcome,
        "metric": metric.name,
        "gain": gain,
        "trend": estimate(verdict.trend),
        "evidence": verdict.estimate().map(|_| verdict.rests_on),
        "best_step": verdict.best.map(|best| best.step),
        "recommended_step": verdict.recommended_step,
        "flat_after": verdict.flat_after,
        "max_given_up": verdict.max_given_up,
        "as_good": verdict.as_good,
        "basis": verdict.basis,
        "baseline": end(0),
        "final": end(1),
        "paired_questions": verdict.gain.map(|gain| gain.pairs),
        "checkpoint": verdict.checkpoint.as_ref().map(|chosen| json!({"step": chosen.step, "id": chosen.id})),
        "savings": verdict.savings,
        "phase": verdict.phase,
        "headline": view.headline,
        "advice": view.advice,
        "caveats": view.caveats,
    })
}

pub(super) fn estimate(estimate: Option<Estimate>) -> Value {
    json!({
        "value": estimate.map(|estimate| estimate.value),
        "low": estimate.map(|estimate| estimate.low),
        "high": estimate.map(|estimate| estimate.high),
    })
}
