//! Curves, gain and readings for each value of a tag.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::analysis::Analysis;
use crate::analysis::checks::{Change, Checks};
use crate::analysis::curves::{points, rollout_curve};
use crate::analysis::grid::Question;
use crate::analysis::reading::Reading;
use crate::analysis::verdict::{Context, Outcome, Verdict};
use crate::run::Order;
use crate::run::{Point, Run};
use crate::select::filter::quote_tag;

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

/// The tags that part the prompts in some way, those with the fewest values first.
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

pub fn by_tag(run: &Run, analysis: &Analysis, tag: &str) -> Slices {
    let mut members: BTreeMap<Option<&str>, Vec<u32>> = BTreeMap::new();
    for (index, prompt) in run.prompts.iter() {
        members.entry(prompt.tag(tag)).or_default().push(index);
    }
    let questions =
        |prompts: &[u32]| -> Vec<&Question> { prompts.iter().filter_map(|&at| analysis.grid.question(at)).collect() };
    let mut members: Vec<_> =
        members.into_iter().map(|(value, prompts)| (value, questions(&prompts), prompts)).collect();
    members.sort_by_key(|(value, questions, prompts)| {
        (value.is_none(), std::cmp::Reverse((questions.len(), prompts.len())))
    });
    let left_out = members.len().saturating_sub(MAX_SLICES);
    members.truncate(MAX_SLICES);

    let mut slice_of = vec![usize::MAX; run.prompts.len()];
    for (slice, (_, _, prompts)) in members.iter().enumerate() {
        prompts.iter().for_each(|&prompt| slice_of[prompt as usize] = slice);
    }
    let parted = |order: &Order| {
        let mut parts = vec![Order { split: order.split, positions: Vec::new() }; members.len()];
        for &at in &order.positions {
            if let Some(part) = parts.get_mut(slice_of[run.rollouts[at as usize].prompt as usize]) {
                part.positions.push(at);
            }
        }
        parts
    };
    let (training, validation) = (parted(&analysis.train), parted(&analysis.eval));
    let curve = |order: &Order| points(&rollout_curve(run, order, None, 0.0), |stats| stats.mean_reward);
    let last_step = run.counted().map(|rollout| rollout.step).max().unwrap_or(0);
    let context = Context { run, scale: analysis.scale, last_step };
    let list = members.iter().enumerate().map(|(at, (value, questions, _))| {
        let verdict = Verdict::of(&Checks::of_questions(questions, &analysis.grid.steps, analysis.scale), context);
        let count = |reading| (reading, questions.iter().filter(|question| question.reading == reading).count());
        let mut trained: Vec<u32> = training[at].all(run).rollouts().map(|rollout| rollout.prompt).collect();
        trained.sort_unstable();
        trained.dedup();
        Slice {
            value: value.map(String::from),
            questions: questions.len(),
            training_prompts: trained.len(),
            validation: curve(&validation[at]),
            training: curve(&training[at]),
            gain: verdict.gain,
            outcome: verdict.outcome,
            readings: Reading::ALL.into_iter().map(count).filter(|(_, count)| *count > 0).collect(),
            filter: quote_tag(tag, *value),
        }
    });
    Slices { list: list.filter(|slice| slice.questions + slice.training_prompts > 0).collect(), left_out }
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
