//! A run broken down: by how well answers scored, by a tag, and by what became of gold sources.

use serde::{Deserialize, Serialize};

use crate::analysis::retrieval::{self, SourceFields};
use crate::analysis::{buckets, slices};
use crate::base::figures::{count, score};
use crate::engine::{Context, Failure, Query};
use crate::run::{Split, Step, ValueKind};

const MAX_STACKS: usize = 100;

/// Three counts, one above the other, for each stretch of steps.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Stacks {
    pub stacks: Vec<Stack>,
    /// Each band's name, and the filter that lists its rollouts.
    pub bands: [(String, String); 3],
    pub split: Split,
    pub note: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stack {
    pub steps: (Step, Step),
    pub counts: [usize; 3],
}

fn stacks(by_step: Vec<(Step, [usize; 3])>) -> Vec<Stack> {
    let stack = |steps: &[(Step, [usize; 3])]| Stack {
        steps: (steps[0].0, steps[steps.len() - 1].0),
        counts: [0, 1, 2].map(|band| steps.iter().map(|(_, counts)| counts[band]).sum()),
    };
    by_step.chunks(by_step.len().div_ceil(MAX_STACKS).max(1)).map(stack).collect()
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Buckets {
    pub split: Split,
    /// Empty for the total reward.
    pub component: String,
}

impl Query for Buckets {
    type Answer = Stacks;

    async fn answer(self, context: &Context) -> Result<Stacks, Failure> {
        let opened = context.shown()?;
        let component = opened.run.values.find(ValueKind::Component, &self.component);
        if component.is_none() && !self.component.is_empty() {
            return Err(format!("The rollouts have no scores for {:?}.", self.component).into());
        }
        let found = buckets::of(&opened.run, opened.order(self.split), opened.analysis().scale, component);
        let inferred = if found.is_top_inferred { ", going by the highest score seen" } else { "" };
        Ok(Stacks {
            stacks: stacks(found.steps.iter().map(|at| (at.step, at.counts.map(|count| count as usize))).collect()),
            bands: [0, 1, 2].map(|band| (buckets::BANDS[band].into(), found.filters[band].clone())),
            split: self.split,
            note: format!(
                "Fully correct is {} or more{inferred}; wrong is {} or less.",
                score(found.full_from),
                score(found.wrong_up_to)
            ),
        })
    }
}

/// Whether any tag parts the prompts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HasTags;

impl Query for HasTags {
    type Answer = bool;

    async fn answer(self, context: &Context) -> Result<bool, Failure> {
        Ok(!slices::tags(&context.shown()?.run).is_empty())
    }
}

/// By this tag; or by the first that parts the prompts, when the run has no such tag.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Slice(pub String);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SlicesView {
    pub tags: Vec<String>,
    pub tag: String,
    /// Without their curves, which a chart asks for.
    pub slices: slices::Slices,
}

impl Query for Slice {
    type Answer = Option<SlicesView>;

    async fn answer(self, context: &Context) -> Result<Self::Answer, Failure> {
        let opened = context.shown()?;
        let tags: Vec<String> = slices::tags(&opened.run).into_iter().map(|tag| tag.name).collect();
        let Some(tag) = tags.iter().find(|tag| **tag == self.0).or(tags.first()).cloned() else { return Ok(None) };
        let mut slices = slices::by_tag(&opened.run, opened.analysis(), &tag);
        slices.list.iter_mut().for_each(|slice| (slice.validation, slice.training) = Default::default());
        Ok(Some(SlicesView { tags, tag, slices }))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Retrieval(pub SourceFields);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Retrieved {
    /// The fields that could hold sources.
    pub list_fields: Vec<String>,
    pub stacks: Option<Stacks>,
}

impl Query for Retrieval {
    type Answer = Retrieved;

    async fn answer(self, context: &Context) -> Result<Retrieved, Failure> {
        let opened = context.shown()?;
        let split = if opened.order(Split::Eval).positions.is_empty() { Split::Train } else { Split::Eval };
        let survey = retrieval::survey(&opened.run, opened.order(split), &opened.store, &self.0).await?;
        if !survey.has_sources {
            return Ok(Retrieved { list_fields: survey.list_fields, stacks: None });
        }
        let found = retrieval::by_step(&opened.run, opened.order(split), &opened.store, &self.0).await?;
        let middle = if found.has_citations { "Retrieved, not cited" } else { "Retrieved (citations unknown)" };
        let sample = if found.read < found.rollouts {
            format!(" From {} of {} rollouts.", count(found.read), count(found.rollouts))
        } else {
            String::new()
        };
        let stacks = Stacks {
            stacks: stacks(
                found.steps.iter().map(|at| (at.step, [at.cited, at.retrieved_only, at.never_retrieved])).collect(),
            ),
            bands: ["Cited", middle, "Never retrieved"].map(|name| (name.into(), String::new())),
            split,
            note: format!(
                "What became of the gold sources. Never retrieved points at search; retrieved and not cited points at the answer.{sample}"
            ),
        };
        Ok(Retrieved { list_fields: survey.list_fields, stacks: Some(stacks) })
    }
}

/// One rollout's gold sources.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RolloutSources(pub crate::engine::RolloutKey, pub SourceFields);

impl Query for RolloutSources {
    type Answer = Option<retrieval::Sources>;

    async fn answer(self, context: &Context) -> Result<Self::Answer, Failure> {
        let opened = context.holding(self.0.split, &self.0.prompt).await?;
        let rollout = opened.rollout(opened.position_of(&self.0)?);
        Ok(retrieval::of_rollout(
            &opened.record(rollout.text).await?,
            &opened.prompt_record(rollout.prompt).await?,
            &self.1,
        ))
    }
}
