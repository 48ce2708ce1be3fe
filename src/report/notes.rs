//! Things worth knowing that are not warnings about the run's course.

use serde::{Deserialize, Serialize};

use super::{Tone, listed, split_name};
use crate::analysis::Analysis;
use crate::analysis::components::{ComponentTrend, Movement};
use crate::analysis::diagnostics::StepDiagnostics;
use crate::analysis::saturation::{Instead, Saturation};
use crate::analysis::trend::MIN_POINTS;
use crate::analysis::verdict::Phase;
use crate::base::figures::{percent, score};
use crate::base::numbers::mean;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NoteView {
    pub title: String,
    pub tone: Tone,
    pub text: String,
    /// The words of a link, and the solve rate that it switches to.
    pub offer: Option<(String, Instead)>,
}

pub fn of(analysis: &Analysis) -> Vec<NoteView> {
    let is_warming_up = analysis.verdict.phase == Some(Phase::WarmingUp);
    let mut notes: Vec<NoteView> = analysis.saturation.iter().map(saturation).collect();
    notes.extend(components(&analysis.components).filter(|_| !is_warming_up));
    notes.extend(rates(&analysis.diagnostics.train));
    notes
}

fn note(title: &str, text: String) -> NoteView {
    NoteView { title: title.into(), tone: Tone::Info, text, offer: None }
}

fn saturation(saturation: &Saturation) -> NoteView {
    let rate = percent(saturation.solve_rate);
    let text = format!("Weak answers still earn some reward, so solve rate ({rate}) says little.");
    let Some((instead, rate)) = &saturation.instead else { return note("Solve rate", text) };
    let (name, rate) = match instead {
        Instead::Component(name) => (format!("“{name}”"), percent(*rate)),
        Instead::Threshold(threshold) => (format!("a threshold of {}", score(*threshold)), percent(*rate)),
    };
    let offer = Some((format!("Use {name} instead"), instead.clone()));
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
    let sentences = movements.into_iter().filter_map(|(movement, label)| {
        let named = components.iter().filter(|component| component.movement == movement).map(|component| {
            format!("“{}” ({} → {})", component.name, score(component.trend.start), score(component.trend.end))
        });
        Some(listed(named, 6)).filter(|names| !names.is_empty()).map(|names| format!("{label}: {names}."))
    });
    let sentences = sentences.collect::<Vec<_>>().join(" ");
    Some(note("Components", format!("From the first fifth of {} to the last. {sentences}", split_name(first.split))))
}

/// Rates that are high over the last fifth of training.
fn rates(steps: &[StepDiagnostics]) -> Vec<NoteView> {
    let recent = &steps[steps.len() - steps.len().div_ceil(5)..];
    let high = |rate: fn(&StepDiagnostics) -> Option<f64>, least: f64| {
        mean(recent.iter().filter_map(rate)).filter(|&rate| rate >= least && steps.len() >= MIN_POINTS).map(percent)
    };
    let idle = high(|step| step.uniform_groups, 0.5).map(|rate| {
        note("Idle groups", format!("Late in training, {rate} of groups score all alike, and so teach nothing."))
    });
    let cut = high(|step| step.truncation_rate, 0.2)
        .map(|rate| note("Truncation", format!("Late in training, {rate} of responses are cut off.")));
    let errors = high(|step| step.error_rate, 0.05)
        .map(|rate| note("Errors", format!("Late in training, {rate} of rollouts carry an error.")));
    [idle, cut, errors].into_iter().flatten().collect()
}
