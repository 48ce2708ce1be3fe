//! Two answers to one prompt, word by word.

use serde::{Deserialize, Serialize};

use super::listing::Outcome;
use super::transcript::reference_in;
use crate::analysis::diff::{self, Diff};
use crate::engine::opened::Opened;
use crate::engine::{Context, Failure, Query, RolloutKey};
use crate::run::transcript::{self, Turn};
use crate::run::{Rollout, Split, Step};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Difference(pub [RolloutKey; 2]);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AnswerDiff {
    pub question: String,
    pub reference: Option<String>,
    pub outcomes: [Outcome; 2],
    pub diff: Diff,
    /// Each step at which the prompt has rollouts, and how many.
    pub steps: Vec<(Step, usize)>,
}

impl Query for Difference {
    type Answer = AnswerDiff;

    async fn answer(self, context: &Context) -> Result<AnswerDiff, Failure> {
        let opened = context.holding(self.0[0].split, &self.0[0].prompt).await?;
        let (before, after) =
            (opened.rollout(opened.position_of(&self.0[0])?), opened.rollout(opened.position_of(&self.0[1])?));
        let rows = [opened.record(before.text).await?, opened.record(after.text).await?];
        let [old, new] = rows.each_ref().map(|row| {
            let reply = transcript::conversation(&transcript::prompt_in_row(row), row).reply;
            reply.iter().map(Turn::text).collect::<Vec<_>>().join("\n\n")
        });
        Ok(AnswerDiff {
            question: opened.run.prompt_of(after).title().into(),
            reference: reference_in(&rows[1]).or(reference_in(&opened.prompt_record(after.prompt).await?)),
            outcomes: [before.into(), after.into()],
            diff: diff::words(&old, &new),
            steps: attempts_by_step(&opened, after),
        })
    }
}

pub(super) fn attempts_by_step(opened: &Opened, rollout: &Rollout) -> Vec<(Step, usize)> {
    let steps = opened.steps_of_prompt(rollout.prompt, rollout.split);
    steps.iter().map(|attempts| (opened.rollout(attempts[0]).step, attempts.len())).collect()
}

/// The attempts that count, the highest reward first and the unscored last.
pub(super) fn ranked(opened: &Opened, attempts: &[u32]) -> Vec<u32> {
    let counted = attempts.iter().copied().filter(|&position| !opened.rollout(position).superseded);
    crate::engine::selection::Sort::Highest.apply(opened, counted)
}

/// The middle answer of a prompt's first step, and of its last.
pub(super) fn first_and_last(opened: &Opened, prompt: u32, split: Split) -> Option<[RolloutKey; 2]> {
    let [first, .., last] = opened.steps_of_prompt(prompt, split)[..] else { return None };
    let middle = |attempts| {
        let ranked = ranked(opened, attempts);
        Some(opened.key_of(*ranked.get(ranked.len() / 2)?))
    };
    Some([middle(first)?, middle(last)?])
}

/// Within a rollout's group, when they score differently.
pub(super) fn worst_and_best(opened: &Opened, rollout: &Rollout) -> Option<[RolloutKey; 2]> {
    let mut group = ranked(opened, opened.attempts(rollout.prompt, rollout.split, rollout.step));
    group.retain(|&position| {
        opened.rollout(position).group == rollout.group && opened.rollout(position).reward.is_some()
    });
    let [best, .., worst] = group[..] else { return None };
    (opened.rollout(best).reward != opened.rollout(worst).reward)
        .then(|| [worst, best].map(|position| opened.key_of(position)))
}
