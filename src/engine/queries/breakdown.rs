//! Breakdowns of a run: by score band, by a tag, by an agent's episodes, and by whether gold sources were retrieved and cited.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::analysis::retrieval::{self, SourceFields};
use crate::analysis::{buckets, episodes, slices};
use crate::engine::context::{Context, RunQuery};
use crate::engine::failure::Failure;
use crate::engine::open_run::{OpenRun, RolloutKey};
use crate::report;
use crate::report::scope;
use crate::run::episode::Measure;
use crate::run::{Split, Step, ValueKind};
use crate::select::Selection;
use crate::select::filter::{NumericField, SOURCE_BANDS, quote_derived};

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

impl RunQuery for Buckets {
    type Answer = Stacks;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<Stacks, Failure> {
        let component = open.run.values.find(ValueKind::Component, &self.component);
        if component.is_none() && !self.component.is_empty() {
            return Err(format!("The rollouts have no scores for {:?}.", self.component).into());
        }
        let found = buckets::of(&open.run, open.order(self.split), open.analysis().scale, component);
        Ok(Stacks {
            stacks: stacks(found.steps.iter().map(|at| (at.step, at.counts.map(|count| count as usize))).collect()),
            bands: [0, 1, 2].map(|band| (report::BAND_NAMES[band].into(), found.filters[band].clone())),
            split: self.split,
            note: scope::buckets(&found),
        })
    }
}

/// Whether any tag parts the prompts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HasTags;

impl RunQuery for HasTags {
    type Answer = bool;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<bool, Failure> {
        Ok(!slices::tags(&open.run).is_empty())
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

impl RunQuery for Slice {
    type Answer = Option<SlicesView>;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<Self::Answer, Failure> {
        let tags: Vec<String> = slices::tags(&open.run).into_iter().map(|tag| tag.name).collect();
        let Some(tag) = tags.iter().find(|tag| **tag == self.0).or(tags.first()).cloned() else { return Ok(None) };
        let mut slices = slices::by_tag(&open.run, open.analysis(), &tag);
        for slice in &mut slices.list {
            slice.validation.clear();
            slice.training.clear();
        }
        Ok(Some(SlicesView { tags, tag, slices }))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Retrieval(pub SourceFields);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Retrieved {
    /// The fields that could hold sources.
    pub list_fields: Vec<String>,
    pub may_apply: bool,
    pub stacks: Option<Stacks>,
}

impl RunQuery for Retrieval {
    type Answer = Retrieved;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<Retrieved, Failure> {
        let split = if open.order(Split::Eval).positions.is_empty() { Split::Train } else { Split::Eval };
        let survey = retrieval::survey(&open.run, open.order(split), &open.store, &self.0).await?;
        if !survey.has_sources {
            return Ok(Retrieved {
                may_apply: survey.may_be_retrieval(),
                list_fields: survey.list_fields,
                stacks: None,
            });
        }
        let found = retrieval::by_step(&open.run, open.order(split), &open.store, &self.0).await?;
        let names = scope::retrieval_bands(&found);
        let filter = |band: usize| format!("{} > 0", quote_derived(&open.run, SOURCE_BANDS[band]));
        let stacks = Stacks {
            stacks: stacks(
                found.steps.iter().map(|at| (at.step, [at.cited, at.retrieved_only, at.never_retrieved])).collect(),
            ),
            bands: [0, 1, 2].map(|band| (names[band].into(), filter(band))),
            split,
            note: scope::retrieval(&found),
        };
        Ok(Retrieved { may_apply: true, list_fields: survey.list_fields, stacks: Some(stacks) })
    }
}

/// One rollout's gold sources.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RolloutSources(pub RolloutKey, pub SourceFields);

impl RunQuery for RolloutSources {
    type Answer = Option<retrieval::Sources>;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<Self::Answer, Failure> {
        let Self(key, fields) = self;
        let open = open.holding(key.split, &key.prompt).await?;
        let rollout = open.rollout_at(&key)?;
        let record = open.record(rollout.text).await?;
        let prompt_record = open.prompt_record(rollout.prompt).await?;
        Ok(fields.sources(&record, fields.gold_in(&prompt_record).as_ref()))
    }
}

/// Whether the run is an agent's, going by a few of its rollouts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HasEpisodes;

impl RunQuery for HasEpisodes {
    type Answer = bool;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<bool, Failure> {
        Ok(episodes::has_any(&open.run, open.order(open.main_split()), &open.store).await?)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SliceEpisodes(pub Measure, pub Split);

impl RunQuery for SliceEpisodes {
    /// Each with the filter that lists its rollouts.
    type Answer = Vec<(episodes::Slice, String)>;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<Self::Answer, Failure> {
        let Self(measure, split) = self;
        let column = open.selector.read_column(NumericField::Episode(measure), &Selection::default()).await?;
        let advantages = open.selector.column(NumericField::Advantage);
        let name = quote_derived(&open.run, measure.key());
        let with_filter = |slice: episodes::Slice| match slice.values {
            (only, _) if measure == Measure::Unanswered => (slice, format!("{name} = {}", only == 1)),
            (least, most) if least == most => (slice, format!("{name} = {least}")),
            (least, most) => (slice, format!("{least} <= {name} <= {most}")),
        };
        Ok(episodes::slices(&open.run, open.order(split), &column, &advantages).into_iter().map(with_filter).collect())
    }
}
