//! The verdict in words.

use serde::{Deserialize, Serialize};

use super::{Tile, Tone, caveats, interval, signed};
use crate::analysis::Analysis;
use crate::analysis::checkpoint::Savings;
use crate::analysis::checks::Basis;
use crate::analysis::curves::Scale;
use crate::analysis::findings::Kind;
use crate::analysis::verdict::{Outcome, Phase, Verdict, WARM_UP_STEPS};
use crate::base::figures::{counted, measure, percent, score};
use crate::run::{Point, Step};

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
    pub caveats: Vec<String>,
    pub live: Option<LiveView>,
    /// The checks that were judged. Where only sets were logged, this is the only overall curve.
    pub curve: Vec<Point>,
    pub baseline: Option<Point>,
    pub flat_after: Option<Step>,
    pub best_step: Option<Step>,
    pub recommended_step: Option<Step>,
}

impl VerdictView {
    /// "Real gain. 0.47 → 0.80, +0.33 (95%: +0.27 to +0.39)", for a row of a list of sets.
    pub fn in_one_line(&self) -> String {
        match &self.tiles[..] {
            [means, gain, ..] => format!("{}. {}, {} ({})", self.headline, means.figure, gain.figure, gain.label),
            _ => self.headline.clone(),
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
pub fn overall(analysis: &Analysis) -> VerdictView {
    let mut view = view(&analysis.verdict, analysis.scale);
    let has = |kind| analysis.findings.iter().any(|finding| finding.kind() == kind);
    let doubt = if has(Kind::AlwaysZero) {
        "Rewards are all 0, so check the grader before anything else."
    } else if has(Kind::InstantMax) {
        "Reward reached the top at once, so read the top-scoring answers before trusting it."
    } else {
        return view;
    };
    view.advice = doubt.into();
    if view.tone != Tone::Bad {
        view.tone = Tone::Warning;
    }
    if let Some(live) = &mut view.live {
        live.advice = doubt.into();
        live.suggests_stopping = has(Kind::AlwaysZero);
    }
    view
}

pub fn view(verdict: &Verdict, scale: Scale) -> VerdictView {
    let (headline, tone) = headline(verdict);
    VerdictView {
        outcome: verdict.outcome,
        basis: verdict.basis,
        headline,
        advice: advice(verdict),
        tone,
        tiles: tiles(verdict),
        caveats: caveats::of(verdict, scale),
        live: verdict.phase.map(|phase| live(verdict, phase)),
        curve: verdict.curve.clone(),
        baseline: verdict.curve.first().copied(),
        flat_after: verdict.flat_after,
        best_step: verdict.best.map(|best| best.step),
        recommended_step: verdict.recommended_step,
    }
}

fn headline(verdict: &Verdict) -> (String, Tone) {
    let peak = match verdict.decline {
        Some(fall) if verdict.has_improved() => Some(fall.steps[0]),
        _ => None,
    };
    match (verdict.outcome, peak, verdict.flat_after) {
        (Outcome::Undecided, ..) if verdict.basis == Basis::None => ("No validation scores".into(), Tone::Neutral),
        (Outcome::Undecided, ..) if verdict.curve.len() < 2 => ("One check; no verdict yet".into(), Tone::Neutral),
        (Outcome::Undecided, ..) => ("Too little to judge".into(), Tone::Neutral),
        (Outcome::Gain, Some(peak), _) => (format!("Real gain, but down from its peak at {peak}"), Tone::Warning),
        (Outcome::Gain, None, Some(step)) => (format!("Real gain; flat after {step}"), Tone::Good),
        (Outcome::Gain, None, None) => ("Real gain".into(), Tone::Good),
        (Outcome::NoGain, Some(peak), _) => (format!("Peaked at {peak}, then lost the gain"), Tone::Bad),
        (Outcome::NoGain, None, _) => ("No clear gain".into(), Tone::Warning),
        (Outcome::Worse, Some(peak), _) => (format!("Peaked at {peak}, then fell below the baseline"), Tone::Bad),
        (Outcome::Worse, None, _) => ("Worse than the baseline".into(), Tone::Bad),
    }
}

/// The step to keep: the listed checkpoint if there is one. `None` when no check beats the baseline.
pub(super) fn step_to_keep(verdict: &Verdict) -> Option<Step> {
    if !verdict.has_improved() {
        return None;
    }
    verdict.checkpoint.as_ref().map(|checkpoint| checkpoint.step).or(verdict.recommended_step)
}

fn advice(verdict: &Verdict) -> String {
    let latest = if verdict.phase.is_some() { "latest" } else { "final" };
    let Some(keep) = step_to_keep(verdict) else {
        return match verdict.outcome {
            Outcome::Undecided if verdict.basis == Basis::None => {
                "Training reward alone cannot show a gain: score held-out questions at step 0 and every few steps."
            }
            Outcome::Undecided if verdict.curve.len() < 2 => "A gain needs two checks: a baseline and a later one.",
            Outcome::Undecided => "The checks hold too few answers to tell a change from noise.",
            Outcome::Worse => "No checkpoint is shown to beat the baseline, so keep the model you started with.",
            Outcome::Gain | Outcome::NoGain => "The change since the baseline is within noise.",
        }
        .into();
    };
    let is_last = verdict.curve.last().is_some_and(|last| last.step <= keep);
    match verdict.recommended_step {
        Some(wanted) if wanted != keep => {
            format!("Step {wanted} is the one to want, but it was not saved: the best saved choice is step {keep}.")
        }
        _ if verdict.decline.is_some() => format!("Use the step-{keep} checkpoint, not the {latest} model."),
        _ if verdict.outcome != Outcome::Gain => {
            format!("The step-{keep} checkpoint beats the baseline; the {latest} model is not shown to.")
        }
        _ if is_last && verdict.flat_after.is_some() => format!("Keep the step-{keep} checkpoint."),
        _ if is_last => format!("Keep the step-{keep} checkpoint; no plateau shows yet, so more steps may help."),
        _ => format!("The step-{keep} checkpoint is likely as good as the {latest} model."),
    }
}

fn tiles(verdict: &Verdict) -> Vec<Tile> {
    let label = match verdict.basis {
        Basis::None | Basis::Rollouts => "validation reward",
        Basis::Logged | Basis::LoggedBesideSample => "validation reward, as logged",
        Basis::MeanOfSets => "validation reward, mean of sets",
    };
    let Some(gain) = verdict.gain else {
        let Some(point) = verdict.curve.last() else { return Vec::new() };
        return vec![Tile::plain(score(point.value), format!("{label} at step {}", point.step))];
    };
    let mut tiles = vec![
        Tile::plain(format!("{} → {}", score(gain.means[0]), score(gain.means[1])), label),
        Tile { figure: signed(gain.estimate.value), label: interval(gain.estimate), tone: tone_of(verdict.outcome) },
    ];
    if let Some(keep) = step_to_keep(verdict) {
        tiles.push(Tile::plain(format!("Step {keep}"), "checkpoint to keep"));
        if let Some(best) = verdict.best
            && verdict.decline.is_some()
        {
            tiles.push(Tile::plain(score(best.value), format!("best, at step {}", best.step)));
        }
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
    Tile::plain(percent(savings.share), format!("of the run to save ({})", parts.join(", ")))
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
    let keep = step_to_keep(verdict).map_or("the starting model".into(), |step| format!("the step-{step} checkpoint"));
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
