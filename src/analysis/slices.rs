//! Curves, gain and readings for each value of a tag.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::analysis::Analysis;
use crate::analysis::checks::{Change, Checks};
use crate::analysis::curves::{points, rollout_curve};
use crate::analysis::grid::Question;
use crate::analysis::reading::Reading;
use crate::analysis::verdict::{Context, Outcome, Verdict};
use crate::run::{Order, Point, Run};
use crate::select::filter::quote_tag;

/// A tag may take a value for every prompt, and each slice costs a verdict and two curves.
const MAX_SLICES: usize = 24;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tag {
    pub name: String,
    /// How many distinct values it takes, and how many prompts have it.
    pub values: usize,
    pub prompts: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Slices {
    /// Those with the most questions first.
    pub list: Vec<Slice>,
    /// Smaller slices that are not listed.
    pub left_out: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Slice {
    /// `None` for the prompts that lack the tag.
    pub value: Option<String>,
    pub questions: usize,
    pub training_prompts: usize,
    /// The mean reward of the slice's scored rollouts.
    pub validation: Vec<Point>,
    pub training: Vec<Point>,
    pub gain: Option<Change>,
    pub outcome: Outcome,
    /// The readings that any of its questions has.
    pub readings: Vec<(Reading, usize)>,
    pub filter: String,
}

/// The tags that divide the prompts into two slices or more, those with the fewest values first.
pub fn tags(run: &Run) -> Vec<Tag> {
    let mut counts: BTreeMap<&str, BTreeMap<&str, usize>> = BTreeMap::new();
    for (name, value) in run.prompts.iter().flat_map(|(_, prompt)| &prompt.tags) {
        *counts.entry(name).or_default().entry(value).or_default() += 1;
    }
    let all = counts.into_iter().map(|(name, values)| Tag {
        name: name.into(),
        values: values.len(),
        prompts: values.values().sum(),
    });
    let mut tags: Vec<Tag> = all.filter(|tag| tag.values > 1 || tag.prompts < run.prompts.len()).collect();
    tags.sort_by_key(|tag| tag.values);
    tags
}

/// The prompts that have one value of the tag.
struct Members<'a> {
    value: Option<&'a str>,
    prompts: Vec<u32>,
    questions: Vec<&'a Question>,
}

pub fn by_tag(run: &Run, analysis: &Analysis, tag: &str) -> Slices {
    let mut members = members_by_value(run, analysis, tag);
    let left_out = members.len().saturating_sub(MAX_SLICES);
    members.truncate(MAX_SLICES);

    let training = partition(run, &analysis.train, &members);
    let validation = partition(run, &analysis.eval, &members);
    let mean_rewards = |order: &Order| points(&rollout_curve(run, order, None, 0.0), |stats| stats.mean_reward);
    let last_step = run.counted().map(|rollout| rollout.step).max().unwrap_or(0);
    let context = Context { run, scale: analysis.scale, last_step, is_resumed: analysis.is_resumed };
    let mut list = Vec::new();
    for (at, Members { value, questions, .. }) in members.iter().enumerate() {
        let training_prompts = count_prompts(run, &training[at]);
        if questions.is_empty() && training_prompts == 0 {
            continue;
        }
        let checks = Checks::of_questions(questions, &analysis.grid.steps, analysis.scale, run.details.is_live());
        let gain = Verdict::of(&checks, context).gain;
        list.push(Slice {
            value: value.map(String::from),
            questions: questions.len(),
            training_prompts,
            validation: mean_rewards(&validation[at]),
            training: mean_rewards(&training[at]),
            gain,
            outcome: Outcome::of(gain.map(|gain| gain.estimate)),
            readings: count_readings(questions),
            filter: quote_tag(tag, *value),
        });
    }
    Slices { list, left_out }
}

/// The largest first, and the prompts that lack the tag last.
fn members_by_value<'a>(run: &'a Run, analysis: &'a Analysis, tag: &str) -> Vec<Members<'a>> {
    let mut prompts_by_value: BTreeMap<Option<&str>, Vec<u32>> = BTreeMap::new();
    for (index, prompt) in run.prompts.iter() {
        prompts_by_value.entry(prompt.tag(tag)).or_default().push(index);
    }
    let mut all = Vec::new();
    for (value, prompts) in prompts_by_value {
        let questions = prompts.iter().filter_map(|&prompt| analysis.reward_grid().question(prompt)).collect();
        all.push(Members { value, prompts, questions });
    }
    all.sort_by_key(|members| {
        (members.value.is_none(), Reverse(members.questions.len()), Reverse(members.prompts.len()))
    });
    all
}

/// The rollouts of each of `slices`.
fn partition(run: &Run, order: &Order, slices: &[Members]) -> Vec<Order> {
    let mut slice_of_prompt = vec![None; run.prompts.len()];
    for (slice, members) in slices.iter().enumerate() {
        for &prompt in &members.prompts {
            slice_of_prompt[prompt as usize] = Some(slice);
        }
    }
    let mut parts = vec![Order { split: order.split, positions: Vec::new() }; slices.len()];
    for &position in &order.positions {
        let prompt = run.rollouts[position as usize].prompt;
        if let Some(slice) = slice_of_prompt[prompt as usize] {
            parts[slice].positions.push(position);
        }
    }
    parts
}

fn count_prompts(run: &Run, order: &Order) -> usize {
    let mut prompts: Vec<u32> = order.all(run).rollouts().map(|rollout| rollout.prompt).collect();
    prompts.sort_unstable();
    prompts.dedup();
    prompts.len()
}

fn count_readings(questions: &[&Question]) -> Vec<(Reading, usize)> {
    let mut counts = Vec::new();
    for reading in Reading::ALL {
        let count = questions.iter().filter(|question| question.reading == reading).count();
        if count > 0 {
            counts.push((reading, count));
        }
    }
    counts
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::analysis::fixtures::{FOUR_QUESTIONS, assert_near, grid_rows};
    use crate::testing::run_of;

    #[test]
    fn each_value_has_its_own_curve_gain_and_readings() {
        let mut rows = grid_rows(&FOUR_QUESTIONS);
        for row in &mut rows {
            let is_hard = row["prompt_id"] == "q0" || row["prompt_id"] == "q1";
            row["tags"] = json!({"kind": if is_hard { "hard" } else { "easy" }});
        }
        rows.push(json!({"step": 3, "prompt_id": "t", "reward": 0.25}));
        let run = run_of(rows);
        assert_eq!(tags(&run), [Tag { name: "kind".into(), values: 2, prompts: 4 }]);
        let slices = by_tag(&run, &Analysis::of(&run), "kind").list;
        let [easy, hard, untagged] = &slices[..] else { panic!("{slices:?}") };
        assert_eq!(
            (hard.questions, hard.validation[0].value, &hard.readings[..]),
            (2, 0.375, &[(Reading::Learning, 2)][..])
        );
        assert_near(hard.gain.unwrap().estimate.value, (0.56 + 0.44) / 2.0);
        assert_near(easy.gain.unwrap().estimate.value, 0.19 / 2.0);
        assert_eq!((&untagged.training[..], untagged.gain), (&[Point { step: 3, value: 0.25 }][..], None));
        assert_eq!([&hard.filter, &untagged.filter], ["tags.kind = \"hard\"", "tags.kind = null"]);
    }
}
