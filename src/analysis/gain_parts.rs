//! What a validation gain is made of: how much each component of the reward moved from the baseline to the last check.

use super::curves::{Scale, component_curves};
use super::metric::Source;
use super::verdict::{Outcome, Verdict};
use crate::run::{Order, Run, Step};

/// Components whose changes sum to within this of the gain, as a share of the scale, add up to the reward.
const MAX_UNEXPLAINED: f64 = 0.01;

/// What a component rewards, as far as its name tells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Correctness,
    Format,
    Length,
    Unknown,
}

impl Purpose {
    pub fn of(component: &str) -> Self {
        let name = component.to_lowercase();
        let mentions = |stems: &[&str]| {
            name.split(|letter: char| !letter.is_alphabetic())
                .any(|word| stems.iter().any(|stem| word.starts_with(stem)))
        };
        if mentions(&["format", "xml", "json", "tag"]) {
            Self::Format
        } else if mentions(&["len", "concise", "brev", "brief", "overlong", "short", "verbos"]) {
            Self::Length
        } else if mentions(&["acc", "correct", "exact"]) {
            Self::Correctness
        } else {
            Self::Unknown
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct GainParts {
    /// The largest rise first.
    pub parts: Vec<Part>,
    /// The gain, where the parts add up to it. They do not when they were logged before their weights.
    pub total: Option<f64>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Part {
    pub name: String,
    pub purpose: Purpose,
    pub change: f64,
}

/// `None` unless the reward gained, and has several components.
pub fn of(run: &Run, eval: &Order, source: &Source, verdict: &Verdict, scale: Scale) -> Option<GainParts> {
    let gain = verdict.gain.filter(|_| verdict.outcome == Outcome::Gain && *source == Source::Reward)?;
    let mut parts = Vec::new();
    for (name, curve) in component_curves(run, eval) {
        let mean_at = |step: Step| curve.iter().find(|stats| stats.step == step)?.mean_reward;
        if let [Some(first), Some(last)] = gain.steps.map(mean_at) {
            parts.push(Part { name: name.into(), purpose: Purpose::of(name), change: last - first });
        }
    }
    parts.sort_by(|a, b| b.change.total_cmp(&a.change));
    let unexplained = gain.estimate.value - parts.iter().map(|part| part.change).sum::<f64>();
    let adds_up = scale.share(unexplained.abs()) <= MAX_UNEXPLAINED && gain.estimate.value > 0.0;
    (parts.len() > 1).then(|| GainParts { parts, total: adds_up.then_some(gain.estimate.value) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_components_name_tells_its_purpose() {
        let names = ["accuracy_reward", "correct_format", "overlong_penalty", "excellence", "stage"];
        let expected = [Purpose::Correctness, Purpose::Format, Purpose::Length, Purpose::Unknown, Purpose::Unknown];
        assert_eq!(names.map(Purpose::of), expected);
    }
}
