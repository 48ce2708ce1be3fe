//! Two answers to one prompt, word by word.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::attempts::{self, StepAttempts};
use super::excerpt::{Outcome, labelled_text, reply_of};
use super::transcript::reference_in;
use crate::analysis::diff::{self, Diff};
use crate::engine::context::{Context, RunQuery};
use crate::engine::failure::Failure;
use crate::engine::open_run::{OpenRun, RolloutKey};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Difference(pub [RolloutKey; 2]);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AnswerDiff {
    pub question: String,
    pub reference: Option<String>,
    pub outcomes: [Outcome; 2],
    pub diff: Diff,
    /// Each step at which the prompt has rollouts, and how many.
    pub steps: Vec<StepAttempts>,
}

impl RunQuery for Difference {
    type Answer = AnswerDiff;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<AnswerDiff, Failure> {
        let Self([before_key, after_key]) = &self;
        let open = open.holding(before_key.split, &before_key.prompt).await?;
        let before = open.rollout_at(before_key)?;
        let after = open.rollout_at(after_key)?;
        let rows = [open.literal_record(before.text).await?, open.literal_record(after.text).await?];
        let [old, new] = rows.each_ref().map(|row| labelled_text(&reply_of(row)));
        Ok(AnswerDiff {
            question: open.question(after.prompt).await?,
            reference: reference_in(&rows[1]).or(reference_in(&open.prompt_record(after.prompt).await?)),
            outcomes: [before.into(), after.into()],
            diff: diff::words(&old, &new),
            steps: attempts::by_step(&open, after),
        })
    }
}
