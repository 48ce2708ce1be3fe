//! The rows of the Rollouts tab: prompts with their latest match, or the matches themselves.

use std::cmp::Reverse;
use std::ops::Range;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::excerpt::{Outcome, RolloutExcerpt, read_excerpts};
use super::window;
use crate::base::numbers::mean;
use crate::engine::context::{Context, RunQuery};
use crate::engine::failure::Failure;
use crate::engine::open_run::{OpenRun, RolloutKey};
use crate::engine::remote::PromptMeans;
use crate::run::marks::Subject;
use crate::run::{Length, Point, Rollout, Split, collapse_space, excerpt};
use crate::select::{Selection, Sort, contains};

const EXCERPT_CHARS: usize = 240;
const TREND_POINTS: usize = 24;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListWindow {
    pub selection: Selection,
    pub by_prompt: bool,
    pub rows: Range<usize>,
    /// A rollout whose row (or whose prompt's row) is wanted, wherever it is.
    pub locate: Option<RolloutKey>,
    /// The rows that the reader sees. If new steps have moved them, `rows` moves with them.
    pub anchors: Vec<Anchor>,
}

/// A row, where it was in the last listing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Anchor {
    pub key: RolloutKey,
    pub row: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub selection: Selection,
    pub by_prompt: bool,
    pub total: usize,
    pub first_row: usize,
    /// How far down the anchors have moved.
    pub shift_rows: isize,
    pub rows: Vec<ListRow>,
    pub located: Option<usize>,
    pub needles: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListRow {
    /// When listing by prompt, its reward is the mean of the prompt's matches.
    pub rollout: RolloutExcerpt,
    /// The prompt's mean reward over the steps, when listing by prompt.
    pub trend: Vec<f32>,
}

impl RunQuery for ListWindow {
    type Answer = Listing;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<Listing, Failure> {
        let unfetched = open.unfetched_prompts();
        if !unfetched.is_empty() && self.by_prompt && self.selection.split == Some(Split::Train) {
            return Ok(self.of_unfetched(unfetched));
        }
        let selector = &open.selector;
        let selected = selector.select(self.selection.clone()).await?;
        let all = if self.by_prompt { selector.latest_by_prompt(&selected) } else { selector.rollouts(&selected) };
        let shift_rows = self.shift_of_anchors(open, all);
        let first_row = self.rows.start.saturating_add_signed(shift_rows);
        let shown = window(all, &(first_row..first_row + self.rows.len()));
        let mut rows = Vec::new();
        for (&position, mut rollout) in
            shown.iter().zip(read_excerpts(open, shown, &selected.needles, EXCERPT_CHARS).await?)
        {
            let mut trend = Vec::new();
            if self.by_prompt {
                trend = prompt_trend(open, open.rollout(position));
                let reward = selector.prompt_mean(&selected, position);
                rollout.outcome = Outcome { reward, errored: false, superseded: false };
            }
            rows.push(ListRow { rollout, trend });
        }
        Ok(Listing {
            by_prompt: self.by_prompt,
            total: all.len(),
            first_row,
            shift_rows,
            rows,
            located: self.locate.as_ref().and_then(|key| self.row_of(key, open, all)),
            needles: selected.needles.clone(),
            selection: self.selection,
        })
    }
}

impl ListWindow {
    /// The median, since a prompt that has just been trained on jumps to the top, and its neighbours stay.
    fn shift_of_anchors(&self, open: &OpenRun, all: &[u32]) -> isize {
        let shift = |Anchor { key, row }: &Anchor| {
            // Most listings follow a scroll, which moves no row and should not cost a search.
            if self.row_of(key, open, window(all, &(*row..row + 1))).is_some() {
                return Some(0.0);
            }
            Some(self.row_of(key, open, all)? as f64 - *row as f64)
        };
        let mut shifts: Vec<f64> = self.anchors.iter().filter_map(shift).collect();
        shifts.sort_by(f64::total_cmp);
        shifts.get(shifts.len() / 2).map_or(0, |&shift| shift as isize)
    }

    fn row_of(&self, key: &RolloutKey, open: &OpenRun, all: &[u32]) -> Option<usize> {
        if self.by_prompt {
            let prompt = open.prompt_index(key.split, &key.prompt).ok()?;
            let mut rollouts = all.iter().map(|&position| open.rollout(position));
            rollouts.position(|rollout| rollout.prompt == prompt && rollout.split == key.split)
        } else {
            let wanted = open.position_of(key).ok()?;
            all.iter().position(|&position| position == wanted)
        }
    }

    fn of_unfetched(self, prompts: &[PromptMeans]) -> Listing {
        let all = select_unfetched(prompts, &self.selection);
        let row = |&(prompt, latest): &(&PromptMeans, Point)| ListRow {
            rollout: RolloutExcerpt {
                key: RolloutKey { split: Split::Train, prompt: prompt.id.clone(), step: latest.step, attempt: 0 },
                subject: Subject { rollout: None, fingerprint: 0 },
                outcome: Outcome { reward: Some(latest.value), errored: false, superseded: false },
                length: Length::Unknown,
                prompt: collapse_space(&excerpt(prompt.text.as_ref().unwrap_or(&prompt.id), EXCERPT_CHARS)),
                answer: "(not fetched; the reward is the step’s mean)".into(),
            },
            trend: trend_points(&prompt.means, |points| mean(points.iter().map(|point| point.value))),
        };
        Listing {
            by_prompt: true,
            total: all.len(),
            first_row: self.rows.start,
            shift_rows: 0,
            rows: window(&all, &self.rows).iter().map(row).collect(),
            located: self.locate.and_then(|key| all.iter().position(|(prompt, _)| prompt.id == key.prompt)),
            needles: if self.selection.text.is_empty() { Vec::new() } else { vec![self.selection.text.clone()] },
            selection: self.selection,
        }
    }
}

/// The prompts that `selection` leaves, in its order, each with its latest mean. Only that and their text are known.
fn select_unfetched<'a>(prompts: &'a [PromptMeans], selection: &Selection) -> Vec<(&'a PromptMeans, Point)> {
    let is_in_steps = |point: &&Point| selection.steps.is_none_or(|(first, last)| (first..=last).contains(&point.step));
    let mut selected = Vec::new();
    for prompt in prompts {
        if let Some(&latest) = prompt.means.iter().filter(is_in_steps).max_by_key(|point| point.step)
            && selection.admits_reward(latest.value)
            && contains(prompt.text.as_deref().unwrap_or_default(), &selection.text)
        {
            selected.push((prompt, latest));
        }
    }
    match selection.sort {
        Sort::Latest => selected.sort_by_key(|(_, latest)| Reverse(latest.step)),
        Sort::Highest => selected.sort_by(|(_, a), (_, b)| b.value.total_cmp(&a.value)),
        Sort::Lowest => selected.sort_by(|(_, a), (_, b)| a.value.total_cmp(&b.value)),
        Sort::Earliest | Sort::Longest => {}
    }
    selected
}

fn prompt_trend(open: &OpenRun, rollout: &Rollout) -> Vec<f32> {
    let mean_of = |steps: &[&[u32]]| {
        let rollouts = steps.iter().copied().flatten().map(|&position| open.rollout(position));
        mean(rollouts.filter(|rollout| !rollout.superseded).filter_map(|rollout| rollout.reward))
    };
    trend_points(&open.steps_of_prompt(rollout.prompt, rollout.split), mean_of)
}

/// The means of equal stretches of steps, few enough for a sparkline.
fn trend_points<T>(steps: &[T], mean_of: impl Fn(&[T]) -> Option<f64>) -> Vec<f32> {
    let steps_per_point = steps.len().div_ceil(TREND_POINTS).max(1);
    steps.chunks(steps_per_point).filter_map(mean_of).map(|mean| mean as f32).collect()
}
