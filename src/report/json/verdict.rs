//! The report's verdict, of the whole run or of one validation set.

use serde::Serialize;

use crate::analysis::checkpoint::Savings;
use crate::analysis::checks::Basis;
use crate::analysis::metric::Metric;
use crate::analysis::verdict::{Outcome, Phase, RestsOn};
use crate::analysis::{estimate, sets, verdict};
use crate::report::verdict::{VerdictView, view};
use crate::run::{Run, Step};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Verdict {
    outcome: Outcome,
    /// The name of what was judged.
    metric: String,
    /// The last check minus the baseline.
    gain: Estimate,
    /// The change that all the checks together show.
    trend: Estimate,
    /// Which of those two the outcome rests on.
    evidence: Option<RestsOn>,
    best_step: Option<Step>,
    recommended_step: Option<Step>,
    flat_after: Option<Step>,
    max_given_up: Option<f64>,
    /// The first and the last step that are about as good as the recommended one.
    as_good: Option<[Step; 2]>,
    basis: Basis,
    baseline: Option<Check>,
    r#final: Option<Check>,
    paired_questions: Option<usize>,
    /// The saved checkpoint to keep.
    checkpoint: Option<Checkpoint>,
    savings: Option<Savings>,
    /// Only for a live run.
    phase: Option<Phase>,
    headline: String,
    advice: String,
    caveats: Vec<String>,
}

/// A value with its 95% interval.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Estimate {
    value: Option<f64>,
    low: Option<f64>,
    high: Option<f64>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Check {
    step: Step,
    mean: f64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Checkpoint {
    step: Step,
    id: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SetVerdict {
    name: String,
    verdict: Verdict,
}

impl Verdict {
    pub fn of(verdict: &verdict::Verdict, view: VerdictView, metric: &Metric) -> Self {
        // Two single answers have no interval, but they still have their means and their difference.
        let ends = match (verdict.gain, &verdict.curve[..]) {
            (Some(gain), _) => Some((gain.steps, gain.means)),
            (None, [first, .., last]) => Some(([first.step, last.step], [first.value, last.value])),
            (None, _) => None,
        };
        let end = |at: usize| ends.map(|(steps, means)| Check { step: steps[at], mean: means[at] });
        let mut gain = Estimate::of(verdict.gain.map(|gain| gain.estimate));
        gain.value = gain.value.or(ends.map(|(_, [first, last])| last - first));
        Self {
            outcome: verdict.outcome,
            metric: metric.name.clone(),
            gain,
            trend: Estimate::of(verdict.trend),
            evidence: verdict.estimate().map(|_| verdict.rests_on),
            best_step: verdict.best.map(|best| best.step),
            recommended_step: verdict.recommended_step,
            flat_after: verdict.flat_after,
            max_given_up: verdict.max_given_up,
            as_good: verdict.as_good,
            basis: verdict.basis,
            baseline: end(0),
            r#final: end(1),
            paired_questions: verdict.gain.map(|gain| gain.pairs),
            checkpoint: verdict.checkpoint.clone().map(|chosen| Checkpoint { step: chosen.step, id: chosen.id }),
            savings: verdict.savings,
            phase: verdict.phase,
            headline: view.headline,
            advice: view.advice,
            caveats: view.caveats,
        }
    }
}

impl Estimate {
    pub fn of(estimate: Option<estimate::Estimate>) -> Self {
        Self {
            value: estimate.map(|estimate| estimate.value),
            low: estimate.map(|estimate| estimate.low),
            high: estimate.map(|estimate| estimate.high),
        }
    }
}

impl SetVerdict {
    pub fn of(set: &sets::SetVerdict, metric: &Metric, run: &Run) -> Self {
        Self { name: set.name.clone(), verdict: Verdict::of(&set.verdict, view(&set.verdict, metric, run), metric) }
    }
}
