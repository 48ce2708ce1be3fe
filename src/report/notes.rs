//! Notes beside the findings: a saturated solve rate, the trends of components, and high diagnostic rates.

use serde::{Deserialize, Serialize};

use super::findings::quoted;
use super::{Tone, from_to, listed, metric_name, signed, split_name};
use crate::analysis::Analysis;
use crate::analysis::components::{ComponentTrend, Disagreement, Movement};
use crate::analysis::diagnostics::StepDiagnostics;
use crate::analysis::findings::Kind;
use crate::analysis::gain_parts::{GainParts, Part, Purpose};
use crate::analysis::saturation::{Alternative, Saturation, SolveCriterion};
use crate::analysis::trend::{END_PARTS, MIN_POINTS};
use crate::analysis::variety::LostVariety;
use crate::analysis::verdict::Phase;
use crate::base::figures::{percent, score};
use crate::base::numbers::mean;

const MAX_NAMED_COMPONENTS: usize = 6;
// Every run has some of each of these. From these rates on, they cost it much of its training signal.
const HIGH_UNIFORM_GROUPS: f64 = 0.5;
const HIGH_TRUNCATION_RATE: f64 = 0.2;
const HIGH_ERROR_RATE: f64 = 0.05;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NoteView {
    pub title: String,
    pub tone: Tone,
    pub text: String,
    pub offer: Option<Offer>,
}

/// A link to another way of counting the solve rate.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    pub label: String,
    pub criterion: SolveCriterion,
}

pub fn of(analysis: &Analysis) -> Vec<NoteView> {
    let is_warming_up = analysis.verdict.phase == Some(Phase::WarmingUp);
    let mut notes: Vec<NoteView> = graders_disagree(&analysis.disagreements).into_iter().collect();
    notes.extend(analysis.lost_variety.map(lost_variety));
    notes.extend(analysis.gain_parts.as_ref().map(gain_parts));
    notes.extend(shaped_reward(analysis));
    notes.extend(analysis.saturation.as_ref().map(saturation));
    if !is_warming_up {
        notes.extend(components(analysis));
    }
    notes.extend(rates(analysis));
    notes
}

fn graders_disagree(disagreements: &[Disagreement]) -> Option<NoteView> {
    let scores = |each: &Disagreement| {
        let [training, validation] = [each.training, each.validation].map(score);
        format!("{} ends at {training} in training and {validation} in validation", quoted(&each.name))
    };
    let named: Vec<String> = disagreements.iter().take(MAX_NAMED_COMPONENTS).map(scores).collect();
    let text =
        format!("The two graders disagree: {}. Check that both splits are scored the same way.", named.join("; "));
    (!disagreements.is_empty()).then(|| NoteView { tone: Tone::Warning, ..note("Graders", text) })
}

fn lost_variety(LostVariety { attempts, ends: [from, to] }: LostVariety) -> NoteView {
    let text = format!(
        "The gain was bought with variety: pass@1 rose, while pass@{attempts} fell from {} at step {} to {} at step {}.",
        percent(from.value),
        from.step,
        percent(to.value),
        to.step
    );
    NoteView { tone: Tone::Warning, ..note("Less variety", text) }
}

fn gain_parts(GainParts { parts, total }: &GainParts) -> NoteView {
    let moved = |part: &Part| format!("{} {}", quoted(&part.name), signed(part.change));
    let each = listed(parts.iter().map(moved), MAX_NAMED_COMPONENTS);
    let Some(total) = total else {
        return note("Source of the gain", format!("From the baseline to the last check, before any weights: {each}."));
    };
    let mut shares = Vec::new();
    for (purpose, name) in
        [(Purpose::Correctness, "correctness"), (Purpose::Format, "format"), (Purpose::Length, "length")]
    {
        let change: f64 = parts.iter().filter(|part| part.purpose == purpose).map(|part| part.change).sum();
        if parts.iter().any(|part| part.purpose == purpose) {
            shares.push((name, change / total));
        }
    }
    let mut text = format!("Of the gain of {}: {each}.", score(*total));
    // Parts that pull against each other have no shares to speak of.
    if !shares.is_empty() && parts.iter().all(|part| part.change >= 0.0) {
        let shares = shares.into_iter().map(|(name, share)| format!("{} {name}", percent(share)));
        text += &format!(" By their names, that is {}.", listed(shares, MAX_NAMED_COMPONENTS));
    }
    note("Source of the gain", text)
}

/// Where the verdict goes by the trainer's accuracy, what the reward did beside it.
fn shaped_reward(analysis: &Analysis) -> Option<NoteView> {
    let reward = analysis.reward_verdict.as_ref().filter(|_| analysis.metric.is_declared)?;
    let [first, .., last] = reward.curve[..] else { return None };
    let text = format!(
        "The verdict goes by {}, which the trainer declares. Validation reward, with any format or length terms, went {}.",
        metric_name(&analysis.metric),
        from_to([first.value, last.value])
    );
    Some(note("Metric", text))
}

fn note(title: &str, text: String) -> NoteView {
    NoteView { title: title.into(), tone: Tone::Info, text, offer: None }
}

fn saturation(saturation: &Saturation) -> NoteView {
    let rate = percent(saturation.solve_rate);
    let text = format!("Weak answers still earn some reward, so solve rate ({rate}) says little.");
    let Some(Alternative { criterion, solve_rate }) = &saturation.alternative else { return note("Solve rate", text) };
    let name = match criterion {
        SolveCriterion::Component(name) => format!("“{name}”"),
        SolveCriterion::Threshold(threshold) => format!("a threshold of {}", score(*threshold)),
    };
    let rate = percent(*solve_rate);
    let offer = Some(Offer { label: format!("Use {name} instead"), criterion: criterion.clone() });
    NoteView { offer, ..note("Solve rate", format!("{text} With {name} it is {rate}.")) }
}

fn components(analysis: &Analysis) -> Option<NoteView> {
    let [first, _, ..] = &analysis.components[..] else { return None };
    // Training's word on those is not to be trusted.
    let is_agreed = |component: &&ComponentTrend| analysis.disagreements.iter().all(|each| each.name != component.name);
    let components: Vec<&ComponentTrend> = analysis.components.iter().filter(is_agreed).collect();
    if components.is_empty() {
        return None;
    }
    let movements = [
        (Movement::Collapsed, "Collapsed (best, worst and last stretch)"),
        (Movement::Improving, "Improving"),
        (Movement::Falling, "Falling"),
        (Movement::Lagging, "No clear change"),
        (Movement::Full, "Near their highest throughout"),
    ];
    let mut text = format!("From the first fifth of {} to the last.", split_name(first.split));
    for (movement, label) in movements {
        let alike = components.iter().copied().filter(|component| component.movement == movement);
        let names = listed(alike.map(name_and_ends), MAX_NAMED_COMPONENTS);
        if !names.is_empty() {
            text += &format!(" {label}: {names}.");
        }
    }
    Some(note("Components", text))
}

fn name_and_ends(component: &ComponentTrend) -> String {
    let levels = match component.collapse {
        Some(collapse) => vec![collapse.held, collapse.lowest, collapse.end],
        None => vec![component.trend.start, component.trend.end],
    };
    format!("{} ({})", quoted(&component.name), levels.into_iter().map(score).collect::<Vec<_>>().join(" → "))
}

/// Rates that are high over the last fifth of training, unless a finding has said so.
fn rates(analysis: &Analysis) -> Vec<NoteView> {
    let steps = &analysis.diagnostics.train;
    if steps.len() < MIN_POINTS {
        return Vec::new();
    }
    let recent = &steps[steps.len() - steps.len().div_ceil(END_PARTS)..];
    let percent_if_high = |rate: fn(&StepDiagnostics) -> Option<f64>, high: f64| {
        mean(recent.iter().filter_map(rate)).filter(|&rate| rate >= high).map(percent)
    };
    let mut notes = Vec::new();
    if let Some(rate) = percent_if_high(|step| step.uniform_groups, HIGH_UNIFORM_GROUPS)
        && analysis.finding(Kind::NoLearningSignal).is_none()
    {
        let text = format!("Late in training, {rate} of groups score all alike, and so teach nothing.");
        notes.push(note("Idle groups", text));
    }
    if let Some(rate) = percent_if_high(|step| step.truncation_rate, HIGH_TRUNCATION_RATE)
        && analysis.finding(Kind::Truncation).is_none()
    {
        notes.push(note("Truncation", format!("Late in training, {rate} of responses are cut off.")));
    }
    if let Some(rate) = percent_if_high(|step| step.error_rate, HIGH_ERROR_RATE) {
        notes.push(note("Errors", format!("Late in training, {rate} of rollouts carry an error.")));
    }
    notes
}
