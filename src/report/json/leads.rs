//! The report's leads, and what training rewards.

use serde::Serialize;

use crate::analysis::leads::{self, Evidence, Trait};
use crate::report::{advantaged, leads as wording};
use crate::run::{Run, Split, Step};

/// A hint of a gamed or lenient grader, to check by reading.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Lead {
    kind: LeadKind,
    title: String,
    message: String,
    split: Split,
    began_step: Option<Step>,
    /// Lists the rollouts that are like the examples.
    filter: String,
    examples: Vec<ExampleRollout>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
enum LeadKind {
    Length,
    Phrase,
    Repeat,
    Components,
    Credit,
    Rewarded,
}

/// A trait of the answers that do better than the others in their groups.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Advantaged {
    kind: AdvantagedKind,
    /// Of the phrase, the tool or the component.
    name: Option<String>,
    message: String,
    began_step: Option<Step>,
    mean_advantage: f64,
    filter: String,
    examples: Vec<ExampleRollout>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
enum AdvantagedKind {
    Phrase,
    Tool,
    Longer,
    Shorter,
    HigherComponent,
    LowerComponent,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct ExampleRollout {
    split: Split,
    step: Step,
    prompt_id: String,
    reward: Option<f64>,
}

impl Lead {
    pub fn of(lead: &leads::Lead, run: &Run) -> Self {
        let kind = match lead.evidence {
            Evidence::Length { .. } => LeadKind::Length,
            Evidence::Phrase { .. } => LeadKind::Phrase,
            Evidence::Repeat { .. } => LeadKind::Repeat,
            Evidence::Components { .. } => LeadKind::Components,
            Evidence::Credit { .. } => LeadKind::Credit,
            Evidence::Rewarded(_) => LeadKind::Rewarded,
        };
        Self {
            kind,
            title: wording::title(lead),
            message: wording::sentence(lead),
            split: lead.split,
            began_step: lead.began_step,
            filter: lead.filter.clone(),
            examples: examples(&lead.examples, run),
        }
    }
}

impl Advantaged {
    pub fn of(found: &leads::Advantaged, run: &Run) -> Self {
        let (kind, name) = match &found.what {
            Trait::Phrase(phrase) => (AdvantagedKind::Phrase, Some(phrase)),
            Trait::Tool(tool) => (AdvantagedKind::Tool, Some(tool)),
            Trait::Longer => (AdvantagedKind::Longer, None),
            Trait::Shorter => (AdvantagedKind::Shorter, None),
            Trait::HigherComponent(component) => (AdvantagedKind::HigherComponent, Some(component)),
            Trait::LowerComponent(component) => (AdvantagedKind::LowerComponent, Some(component)),
        };
        Self {
            kind,
            name: name.cloned(),
            message: format!("{}. {}", advantaged::name(&found.what), advantaged::sentence(found)),
            began_step: found.began_step,
            mean_advantage: found.mean_advantage,
            filter: found.filter.clone(),
            examples: examples(&found.examples, run),
        }
    }
}

fn examples(positions: &[u32], run: &Run) -> Vec<ExampleRollout> {
    let example = |&position: &u32| {
        let rollout = &run.rollouts[position as usize];
        let prompt_id = run.prompt_of(rollout).id.clone();
        ExampleRollout { split: rollout.split, step: rollout.step, prompt_id, reward: rollout.reward }
    };
    positions.iter().map(example).collect()
}
