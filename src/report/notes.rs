//! Notes beside the findings: a saturated solve rate, the trends of components, and high diagnostic rates.

use serde::{Deserialize, Serialize};

use super::{Tone, listed, split_name};
use crate::analysis::Analysis;
use crate::analysis::components::{ComponentTrend, Movement};
use crate::analysis::diagnostics::StepDiagnostics;
use crate::analysis::saturation::{Alternative, Saturation, SolveCriterion};
use crate::analysis::trend::{END_PARTS, MIN_POINTS};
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
    let mut notes: Vec<NoteView> = analysis.saturation.iter().map(saturation).collect();
    if !is_warming_up {
        notes.extend(components(&analysis.components));
    }
    notes.extend(rates(&analysis.diagnostics.train));
    notes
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

fn components(components: &[ComponentTrend]) -> Option<NoteView> {
    let [first, _, ..] = components else { return None };
    let movements = [
        (Movement::Improving, "Improving"),
        (Movement::Falling, "Falling"),
        (Movement::Lagging, "No clear change"),
        (Movement::Full, "Near their highest throughout"),
    ];
    let mut text = format!("From the first fifth of {} to the last.", split_name(first.split));
    for (movement, label) in movements {
        let alike = components.iter().filter(|component| component.movement == movement);
        let names = listed(alike.map(name_and_ends), MAX_NAMED_COMPONENTS);
        if !names.is_empty() {
            text += &format!(" {label}: {names}.");
        }
    }
    Some(note("Components", text))
}

fn name_and_ends(component: &ComponentTrend) -> String {
    format!("“{}” ({} → {})", component.name, score(component.trend.start), score(component.trend.end))
}

/// Rates that are high over the last fifth of training.
fn rates(steps: &[StepDiagnostics]) -> Vec<NoteView> {
    if steps.len() < MIN_POINTS {
        return Vec::new();
    }
    let recent = &steps[steps.len() - steps.len().div_ceil(END_PARTS)..];
    let percent_if_high = |rate: fn(&StepDiagnostics) -> Option<f64>, high: f64| {
        mean(recent.iter().filter_map(rate)).filter(|&rate| rate >= high).map(percent)
    };
    let mut notes = Vec::new();
    if let Some(rate) = percent_if_high(|step| step.uniform_groups, HIGH_UNIFORM_GROUPS) {
        let text = format!("Late in training, {rate} of groups score all alike, and so teach nothing.");
        notes.push(note("Idle groups", text));
    }
    if let Some(rate) = percent_if_high(|step| step.truncation_rate, HIGH_TRUNCATION_RATE) {
        notes.push(note("Truncation", format!("Late in training, {rate} of responses are cut off.")));
    }
    if let Some(rate) = percent_if_high(|step| step.error_rate, HIGH_ERROR_RATE) {
        notes.push(note("Errors", format!("Late in training, {rate} of rollouts carry an error.")));
    }
    notes
}
