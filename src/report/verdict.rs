//! The verdict in words.

use serde::{Deserialize, Serialize};

use super::findings::quoted;
use super::{Tile, Tone, caveats, course, interval, metric_name, signed};
use crate::analysis::Analysis;
use crate::analysis::checkpoint::{Pricing, Savings};
use crate::analysis::checks::Basis;
use crate::analysis::collapse::Recovery;
use crate::analysis::estimate::Estimate;
use crate::analysis::findings::{Evidence, Kind};
use crate::analysis::metric::Metric;
use crate::analysis::verdict::{Outcome, Phase, RestsOn, Verdict, WARM_UP_STEPS};
use crate::base::figures::{counted, measure, percent, score};
use crate::run::{Point, Run, Step};

/// How long to let a live run go on before judging it again.
const LOOK_AGAIN_STEPS: Step = 100;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct VerdictView {
    pub outcome: Outcome,
    pub basis: Basis,
    pub headline: String,
    pub advice: String,
    pub tone: Tone,
    pub tiles: Vec<Tile>,
    /// What the last tile tells of, where stopping early would have saved anything.
    pub savings: Option<Savings>,
    pub caveats: Vec<String>,
    /// How many of them, at the start, say that part of the run was not read.
    pub losses: usize,
    pub live: Option<LiveView>,
    /// There is too little validation to judge, so the headline is about training reward.
    pub is_about_training: bool,
    /// How many there are, judged or left out.
    pub checks: usize,
    pub baseline: Option<Point>,
    /// The step that the advice names, if it names one.
    pub step_to_keep: Option<Step>,
}

impl VerdictView {
    /// Words the saving again, at the user's own figures.
    pub fn price(&mut self, pricing: Pricing) {
        if let Some((savings, tile)) = self.savings.zip(self.tiles.last_mut()) {
            *tile = savings_tile(savings.priced(pricing));
        }
    }

    fn temper(&mut self) {
        if self.tone != Tone::Bad {
            self.tone = Tone::Warning;
        }
    }

    /// "Real gain. 0.47 → 0.80, +0.33 (trend, 95%: +0.27 to +0.39)", for a row of a list of sets.
    pub fn in_one_line(&self) -> String {
        match &self.tiles[..] {
            [means, gain, ..] => format!("{}. {}, {} ({})", self.headline, means.figure, gain.figure, gain.label),
            [only] => format!("{}. {}", self.headline, only.figure),
            [] => self.headline.clone(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LiveView {
    pub phase: Phase,
    pub label: String,
    pub advice: String,
    pub suggests_stopping: bool,
}

/// The run's own verdict, which must not cheer over a finding that undermines it.
pub fn overall(run: &Run, analysis: &Analysis) -> VerdictView {
    let mut view = view(&analysis.verdict, &analysis.metric, run);
    view.caveats.extend(caveats::of_run(run, analysis));
    if analysis.verdict.curve.len() < 2
        && let Some(course) = analysis.course
    {
        course::lead_with(course, analysis.is_resumed, &mut view);
    }
    for finding in &analysis.findings {
        match &finding.evidence {
            Evidence::SetRegression(falls) => {
                let sets = match &falls[..] {
                    [only] => quoted(&only.name),
                    _ => counted(falls.len(), "set"),
                };
                view.headline += &format!("; {sets} got worse");
                if let Some(step) = view.step_to_keep {
                    view.advice =
                        format!("The mean favours the step-{step} checkpoint. Weigh that against what {sets} lost.");
                }
                view.temper();
            }
            Evidence::TrainingCollapse(collapse) if collapse.recovery == Recovery::None => {
                view.temper();
                if let Some(live) = &mut view.live {
                    live.label = "Collapsed".into();
                    live.advice = format!("Training reward fell from step {}, and has not come back.", collapse.onset);
                    live.suggests_stopping = true;
                }
            }
            _ => {}
        }
    }

    let has = |kind| analysis.finding(kind).is_some();
    let doubt = if has(Kind::AlwaysZero) {
        "Rewards are all 0, so find out why before anything else."
    } else if has(Kind::InstantMax) {
        "Reward reached the top at once, so read the top-scoring answers before trusting it."
    } else {
        return view;
    };
    view.advice = doubt.into();
    view.temper();
    if let Some(live) = &mut view.live {
        live.advice = doubt.into();
        live.suggests_stopping = has(Kind::AlwaysZero);
    }
    view
}

pub fn view(verdict: &Verdict, metric: &Metric, run: &Run) -> VerdictView {
    let (headline, tone) = headline(verdict);
    let losses = Vec::from_iter(caveats::losses(&run.notices, "the run"));
    VerdictView {
        outcome: verdict.outcome,
        basis: verdict.basis,
        headline,
        advice: advice(verdict),
        tone,
        tiles: tiles(verdict, metric),
        savings: verdict.savings,
        losses: losses.len(),
        caveats: losses.into_iter().chain(caveats::of(verdict, metric)).collect(),
        live: verdict.phase.map(|phase| live(verdict, phase)),
        is_about_training: false,
        checks: verdict.all_levels().len(),
        baseline: verdict.curve.first().copied(),
        step_to_keep: verdict.step_to_keep(),
    }
}

fn headline(verdict: &Verdict) -> (String, Tone) {
    let peak = match verdict.decline {
        Some(fall) if verdict.has_improved() => Some(fall.steps[0]),
        _ => None,
    };
    let resumed_at = verdict.curve.first().filter(|_| verdict.is_resumed).map(|first| first.step);
    let since = resumed_at.map(|step| format!(" since step {step}")).unwrap_or_default();
    let baseline = resumed_at.map_or("the baseline".into(), |step| format!("step {step}"));
    match (verdict.outcome, peak, verdict.flat_after) {
        (Outcome::Undecided, ..) if verdict.basis == Basis::None => ("No validation scores".into(), Tone::Neutral),
        (Outcome::Undecided, ..) if verdict.all_levels().len() < 2 => {
            ("One check; no verdict yet".into(), Tone::Neutral)
        }
        (Outcome::Undecided, ..) => ("Too little to judge".into(), Tone::Neutral),
        (Outcome::Gain, Some(peak), _) => {
            (format!("Real gain{since}, but down from its peak at {peak}"), Tone::Warning)
        }
        (Outcome::Gain, None, Some(step)) => (format!("Real gain{since}; flat after {step}"), Tone::Good),
        (Outcome::Gain, None, None) => (format!("Real gain{since}"), Tone::Good),
        (Outcome::NoGain, Some(peak), _) => (format!("Peaked at {peak}, then lost the gain"), Tone::Bad),
        (Outcome::NoGain, None, _) => (format!("No clear gain{since}"), Tone::Warning),
        (Outcome::Worse, Some(peak), _) => (format!("Peaked at {peak}, then fell below {baseline}"), Tone::Bad),
        (Outcome::Worse, None, _) => (format!("Worse than {baseline}"), Tone::Bad),
    }
}

/// "the step-40 checkpoint", or what the baseline is.
pub(super) fn model_to_keep(verdict: &Verdict) -> String {
    let resumed_at = verdict.curve.first().filter(|_| verdict.is_resumed).map(|first| first.step);
    match verdict.step_to_keep().or(resumed_at) {
        Some(step) => format!("the step-{step} checkpoint"),
        None => "the model you started with".into(),
    }
}

fn advice(verdict: &Verdict) -> String {
    let latest = if verdict.phase.is_some() { "latest" } else { "final" };
    let Some(keep) = verdict.step_to_keep() else { return advice_without_checkpoint(verdict) };
    let is_last = verdict.curve.last().is_some_and(|last| last.step <= keep);
    let choice = match verdict.recommended_step {
        _ if !verdict.has_improved() => {
            return format!(
                "No checkpoint is shown to beat the baseline. If you keep one, the trend favours step {keep}."
            );
        }
        Some(wanted) if wanted != keep => {
            return format!("Keep the step-{keep} checkpoint: the checks favour step {wanted}, which was not saved.");
        }
        _ if verdict.decline.is_some() => format!("Use the step-{keep} checkpoint, not the {latest} model."),
        _ if verdict.outcome != Outcome::Gain => {
            format!("The step-{keep} checkpoint beats the baseline; the {latest} model is not shown to.")
        }
        _ if is_last && verdict.flat_after.is_some() => format!("Keep the step-{keep} checkpoint."),
        _ if is_last => format!("Keep the step-{keep} checkpoint; no plateau shows yet, so more steps may help."),
        _ => return format!("The step-{keep} checkpoint is likely as good as the {latest} model."),
    };
    match verdict.as_good {
        Some([first, last]) => format!("{choice} The checks from step {first} to {last} are about as good."),
        None => choice,
    }
}

fn advice_without_checkpoint(verdict: &Verdict) -> String {
    if let Some(wanted) = verdict.recommended_step.filter(|_| verdict.has_only_worse_saved) {
        let keep = model_to_keep(verdict);
        return format!("Step {wanted} was not saved, and no checkpoint that was beats the baseline, so keep {keep}.");
    }
    match verdict.outcome {
        Outcome::Undecided if verdict.basis == Basis::None => {
            "Training reward alone cannot show a gain: score held-out questions at step 0 and every few steps.".into()
        }
        Outcome::Undecided if verdict.curve.len() < 2 => "A gain needs two checks: a baseline and a later one.".into(),
        Outcome::Undecided => "The checks hold too few answers to tell a change from noise.".into(),
        Outcome::Worse => format!("No checkpoint is shown to beat the baseline, so keep {}.", model_to_keep(verdict)),
        Outcome::Gain | Outcome::NoGain => "The change since the baseline is within noise.".into(),
    }
}

fn tiles(verdict: &Verdict, metric: &Metric) -> Vec<Tile> {
    let name = metric_name(metric);
    let label = match verdict.basis {
        Basis::None | Basis::Rollouts => format!("validation {name}"),
        Basis::Logged | Basis::LoggedBesideSample => format!("validation {name}, as logged"),
        Basis::MeanOfSets => format!("validation {name}, mean of sets"),
    };
    let mut tiles = match verdict.curve[..] {
        [] => return Vec::new(),
        [only] => return vec![Tile::plain(score(only.value), format!("{label} at step {}", only.step))],
        [first, .., last] => vec![Tile::plain(format!("{} → {}", score(first.value), score(last.value)), label)],
    };
    let change = |what: &str, estimate: Estimate, tone| Tile {
        figure: signed(estimate.value),
        label: format!("{what}, {}", interval(estimate)),
        tone,
    };
    let has_questions = verdict.basis == Basis::Rollouts && verdict.questions > 1;
    let ends_label = if has_questions { "on new questions" } else { "last check against first" };
    let trend_label = if has_questions { "fitted trend on these questions" } else { "fitted trend" };
    if let Some(estimate) = verdict.estimate() {
        let label = if verdict.rests_on == RestsOn::Trend { trend_label } else { ends_label };
        tiles.push(change(label, estimate, tone_of(verdict.outcome)));
    }
    if let Some(gain) = verdict.gain.filter(|_| has_questions && verdict.rests_on == RestsOn::Trend) {
        tiles.push(change(ends_label, gain.estimate, Tone::Neutral));
    }
    if let Some(keep) = verdict.step_to_keep() {
        let label = if verdict.has_improved() { "checkpoint to keep" } else { "best bet" };
        tiles.push(Tile::plain(format!("Step {keep}"), label));
    }
    tiles.extend(verdict.savings.map(savings_tile));
    tiles
}

pub(super) fn tone_of(outcome: Outcome) -> Tone {
    match outcome {
        Outcome::Gain => Tone::Good,
        Outcome::Worse => Tone::Bad,
        Outcome::NoGain | Outcome::Undecided => Tone::Neutral,
    }
}

fn savings_tile(savings: Savings) -> Tile {
    let mut parts = vec![counted(savings.steps as usize, "step")];
    if let Some(hours) = savings.hours {
        parts.push(duration(hours));
    }
    if let Some(cost) = savings.cost {
        parts.push(format!("costing {}", measure(cost)));
    }
    Tile::plain(percent(savings.share), format!("of the steps were not needed ({})", parts.join(", ")))
}

/// "25 min", "1.5 h".
fn duration(hours: f64) -> String {
    let minutes = (hours * 60.0).round();
    if minutes < 60.0 {
        return format!("{} min", measure(minutes.max(1.0)));
    }
    let hours = measure((hours * 10.0).round() / 10.0);
    format!("{} h", hours.trim_end_matches(".0"))
}

fn live(verdict: &Verdict, phase: Phase) -> LiveView {
    let again = format!("look again in about {LOOK_AGAIN_STEPS} steps");
    let keep = model_to_keep(verdict);
    let flat_steps = match (verdict.flat_after, verdict.curve.last()) {
        (Some(flat_after), Some(last)) => last.step - flat_after,
        _ => 0,
    };
    let go_on = |label: &str, advice: String| LiveView { phase, label: label.into(), advice, suggests_stopping: false };
    let stop = |label: &str, advice: String| LiveView { phase, label: label.into(), advice, suggests_stopping: true };
    match phase {
        Phase::WarmingUp => go_on(
            "Warming up",
            format!("Training curves are noisy for about {WARM_UP_STEPS} steps, so warnings from them are held back."),
        ),
        Phase::Learning => go_on("Learning", format!("Let it run, and {again}.")),
        Phase::Plateau if flat_steps >= LOOK_AGAIN_STEPS => {
            stop("Plateau", format!("Validation has been flat for {flat_steps} steps. Stop, and keep {keep}."))
        }
        Phase::Plateau => go_on("Plateau", format!("Keep {keep}, and {again}: stop if it is still flat.")),
        Phase::Declining if verdict.decline.is_some() => stop("Declining", format!("Stop, and keep {keep}.")),
        Phase::Declining => go_on("Declining", "Stop if the next check is below the baseline too.".into()),
        Phase::Waiting => go_on("No gain shown yet", format!("Keep a checkpoint, and {again}.")),
    }
}
