//! The rows of the Rollouts tab: prompts with their latest match, or the matches themselves.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::window;
use crate::base::numbers::mean;
use crate::engine::castform::Unfetched;
use crate::engine::opened::Opened;
use crate::engine::selection::{Selected, Selection, places};
use crate::engine::{Context, Failure, Query, RolloutKey};
use crate::import::castform::Example;
use crate::run::transcript::{self, Turn};
use crate::run::{Length, Point, Rollout, Split, Step, collapse_space, excerpt};
use crate::select::filter::{self, FilterError, Number};

const EXCERPT_CHARS: usize = 240;
const TREND_POINTS: usize = 24;
const HIT_BINS: u64 = 100;

/// How a rollout scored, as a cell shows it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub reward: Option<f64>,
    pub errored: bool,
    pub superseded: bool,
}

impl From<&Rollout> for Outcome {
    fn from(rollout: &Rollout) -> Self {
        Self { reward: rollout.reward, errored: rollout.errored, superseded: rollout.superseded }
    }
}

/// A rollout in a list.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RolloutExcerpt {
    pub key: RolloutKey,
    pub outcome: Outcome,
    pub length: Length,
    pub prompt: String,
    /// The start of the answer, or the stretch around the first match.
    pub answer: String,
}

impl RolloutExcerpt {
    pub(super) async fn of_each(
        opened: &Opened,
        positions: &[u32],
        needles: &[String],
        max_chars: usize,
    ) -> Result<Vec<Self>, Failure> {
        let rows = positions.iter().zip(opened.records(positions).await?);
        Ok(rows.map(|(&position, row)| Self::of(opened, position, row, needles, max_chars)).collect())
    }

    fn of(opened: &Opened, position: u32, row: Value, needles: &[String], max_chars: usize) -> Self {
        let rollout = opened.rollout(position);
        let reply = transcript::conversation(&transcript::prompt_in_row(&row), &row).reply;
        let whole = || reply.iter().map(Turn::text).collect::<Vec<_>>().join("\n");
        let around_match = || {
            let whole = whole();
            let start = places(&whole, needles).first()?.start;
            let lead = whole[..start].char_indices().rev().nth(24).map_or(0, |(at, _)| at);
            Some(format!("{}{}", if lead > 0 { "…" } else { "" }, excerpt(&whole[lead..], max_chars)))
        };
        let opening =
            || Some(transcript::final_answer(&reply)).filter(|answer| !answer.is_empty()).unwrap_or_else(whole);
        let answer =
            if needles.is_empty() { None } else { around_match() }.unwrap_or_else(|| excerpt(&opening(), max_chars));
        Self {
            key: opened.key_of(position),
            outcome: rollout.into(),
            length: rollout.length,
            prompt: opened.run.prompt_of(rollout).title().into(),
            answer: collapse_space(&answer),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListWindow {
    pub selection: Selection,
    pub by_prompt: bool,
    pub rows: Range<usize>,
    /// A rollout whose row (or whose prompt's row) is wanted, wherever it is.
    pub locate: Option<RolloutKey>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub by_prompt: bool,
    pub total: usize,
    pub first_row: usize,
    /// Each with its prompt's mean reward over the steps, when listing by prompt.
    pub rows: Vec<(RolloutExcerpt, Vec<f32>)>,
    pub located: Option<usize>,
    pub needles: Vec<String>,
}

impl Query for ListWindow {
    type Answer = Listing;

    async fn answer(self, context: &Context) -> Result<Listing, Failure> {
        let opened = context.shown()?;
        let unfetched = opened.served.as_ref().map(|served| &served.unfetched).filter(|it| !it.examples.is_empty());
        if let Some(unfetched) = unfetched.filter(|_| self.by_prompt && self.selection.split == Some(Split::Train)) {
            return Ok(self.of_summaries(unfetched));
        }
        let selected = Selected::of(&opened, self.selection).await?;
        let all = if self.by_prompt { selected.prompts(&opened) } else { selected.rollouts(&opened) };
        let located = self.locate.and_then(|key| {
            if !self.by_prompt {
                let wanted = opened.position_of(&key).ok()?;
                return all.iter().position(|&position| position == wanted);
            }
            let wanted = (opened.run.prompts.find(&key.prompt)?, key.split);
            all.iter()
                .map(|&position| opened.rollout(position))
                .position(|rollout| (rollout.prompt, rollout.split) == wanted)
        });
        let shown = window(all, &self.rows);
        let excerpt_rows = RolloutExcerpt::of_each(&opened, shown, &selected.needles, EXCERPT_CHARS).await?;
        let trends = shown
            .iter()
            .map(|&position| if self.by_prompt { trend(&opened, opened.rollout(position)) } else { Vec::new() });
        Ok(Listing {
            by_prompt: self.by_prompt,
            total: all.len(),
            first_row: self.rows.start,
            rows: excerpt_rows.into_iter().zip(trends).collect(),
            located,
            needles: selected.needles.clone(),
        })
    }
}

impl ListWindow {
    fn of_summaries(self, unfetched: &Unfetched) -> Listing {
        let all = unfetched.selected(&self.selection);
        let row = |&(example, Point { step, value }): &(&Example, Point)| {
            let excerpt_row = RolloutExcerpt {
                key: RolloutKey { split: Split::Train, prompt: example.id.clone(), step, attempt: 0 },
                outcome: Outcome { reward: Some(value), errored: false, superseded: false },
                length: Length::Unknown,
                prompt: collapse_space(&excerpt(example.text.as_ref().unwrap_or(&example.id), EXCERPT_CHARS)),
                answer: "(not fetched; the reward is the step’s mean)".into(),
            };
            (excerpt_row, trend_points(&example.means, |points| mean(points.iter().map(|point| point.value))))
        };
        Listing {
            by_prompt: true,
            total: all.len(),
            first_row: self.rows.start,
            rows: window(&all, &self.rows).iter().map(row).collect(),
            located: self.locate.and_then(|key| all.iter().position(|(example, _)| example.id == key.prompt)),
            needles: Vec::from_iter(Some(self.selection.text).filter(|text| !text.is_empty())),
        }
    }
}

fn trend(opened: &Opened, latest: &Rollout) -> Vec<f32> {
    let steps = opened.steps_of_prompt(latest.prompt, latest.split);
    let mean_of = |steps: &[&[u32]]| {
        let rollouts = steps.iter().copied().flatten().map(|&position| opened.rollout(position));
        mean(rollouts.filter(|rollout| !rollout.superseded).filter_map(|rollout| rollout.reward))
    };
    trend_points(&steps, mean_of)
}

/// The means of equal stretches of steps, few enough for a sparkline.
fn trend_points<T>(steps: &[T], mean_of: impl Fn(&[T]) -> Option<f64>) -> Vec<f32> {
    steps.chunks(steps.len().div_ceil(TREND_POINTS).max(1)).filter_map(mean_of).map(|mean| mean as f32).collect()
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CountMatches(pub Selection);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Matches {
    pub count: usize,
    /// Only the stretches of steps that have rollouts.
    pub bins: Vec<HitBin>,
    /// The expression, and what is wrong with it.
    pub error: Option<(String, FilterError)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct HitBin {
    pub steps: (Step, Step),
    pub hits: usize,
    pub rollouts: usize,
}

impl Query for CountMatches {
    type Answer = Matches;

    async fn answer(self, context: &Context) -> Result<Matches, Failure> {
        let (opened, split, text) = (context.shown()?, self.0.split, self.0.text.clone());
        let selected = Selected::of(&opened, self.0).await?;
        Ok(Matches {
            count: selected.positions.len(),
            bins: bins(&opened, split, &selected),
            error: Some(text).zip(selected.error.clone()),
        })
    }
}

/// The totals come from the sorted splits, so that only the matches are visited.
fn bins(opened: &Opened, split: Option<Split>, selected: &Selected) -> Vec<HitBin> {
    let (steps, has_superseded): (&[f64], _) = (&opened.column(Number::Step), opened.has_superseded());
    let step_of = |&position: &u32| steps[position as usize] as Step;
    let splits = Split::BOTH.into_iter().filter(|&each| split.is_none_or(|split| split == each));
    let mut orders: Vec<&[u32]> = splits.map(|split| &opened.order(split).positions[..]).collect();
    let span = |lists: &[&[u32]]| {
        let ends = lists.iter().flat_map(|list| list.first().into_iter().chain(list.last())).map(step_of);
        ends.fold((Step::MAX, 0), |(first, last), step| (first.min(step), last.max(step)))
    };
    let (first, last) = span(&orders);
    let steps_per_bin = (u64::from(last.saturating_sub(first)) / HIT_BINS + 1) as Step;
    let bin_of = |position: &u32| ((step_of(position) - first) / steps_per_bin) as usize;
    let mut bins = Vec::from_iter((0..HIT_BINS as usize).map(|bin| {
        let held = Vec::from_iter(
            orders
                .iter_mut()
                .filter_map(|rest| rest.split_off(..rest.partition_point(|position| bin_of(position) <= bin))),
        );
        HitBin { steps: span(&held), hits: 0, rollouts: held.iter().map(|list| list.len()).sum() }
    }));
    for position in &selected.positions {
        if !(has_superseded && opened.rollout(*position).superseded) {
            bins[bin_of(position)].hits += 1;
        }
    }
    bins.retain(|bin| bin.rollouts > 0);
    bins
}

/// Answers with ways to finish the name or value at the end of a filter: each whole text, and the kind of its last word.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Complete(pub String);

impl Query for Complete {
    type Answer = Vec<(String, String)>;

    async fn answer(self, context: &Context) -> Result<Self::Answer, Failure> {
        let completions = filter::complete(&self.0, self.0.len(), &context.shown()?.run);
        let before = self.0.get(..completions.range_bytes.start).unwrap_or_default();
        Ok(completions.items.into_iter().map(|item| (format!("{before}{}", item.text), item.kind)).collect())
    }
}
