//! A question's answers: those of one check, or a few from every check.

use std::rc::Rc;

use futures::future::try_join_all;
use serde::{Deserialize, Serialize};

use super::attempts::{first_and_last, ranked};
use super::excerpt::{RolloutExcerpt, read_excerpts};
use super::transcript::reference_in;
use super::window;
use crate::base::numbers::mean;
use crate::engine::context::{Context, RunQuery};
use crate::engine::failure::Failure;
use crate::engine::open_run::{OpenRun, RolloutKey};
use crate::report;
use crate::run::{Split, Step};

const ANSWER_CHARS: usize = 600;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct QuestionAnswers {
    pub prompt: String,
    /// `None` asks for the timeline: the best and the worst answer of each check.
    pub step: Option<Step>,
    /// How many answers (of one check) or checks (of the timeline) to read.
    pub limit: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Answers {
    pub question: String,
    pub reference: Option<String>,
    /// Every step at which the question was asked.
    pub steps: Vec<Step>,
    pub checks: Vec<CheckAnswers>,
    pub has_more: bool,
    pub first_and_last: Option<[RolloutKey; 2]>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckAnswers {
    pub step: Step,
    pub mean: Option<f64>,
    /// The name of the component that the mean is of, as the grid's cell is. `None` for the reward.
    pub mean_of: Option<String>,
    pub count: usize,
    /// Highest reward first.
    pub answers: Vec<RolloutExcerpt>,
}

impl RunQuery for QuestionAnswers {
    type Answer = Answers;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<Answers, Failure> {
        let prompt = open.prompt_index(Split::Eval, &self.prompt)?;
        let all_checks = open.steps_of_prompt(prompt, Split::Eval);
        let step_of = |attempts: &[u32]| open.rollout(attempts[0]).step;

        let mut checks = Vec::new();
        let has_more;
        if let Some(step) = self.step {
            let ranked = ranked(open, open.attempts(prompt, Split::Eval, step));
            has_more = ranked.len() > self.limit;
            if all_checks.iter().any(|attempts| step_of(attempts) == step) {
                checks.push(read_check(open, step, &ranked, window(&ranked, &(0..self.limit))).await?);
            }
        } else {
            has_more = all_checks.len() > self.limit;
            let read_ends = async |attempts: &&[u32]| {
                let ranked = ranked(open, attempts);
                read_check(open, step_of(attempts), &ranked, &best_and_worst(open, &ranked)).await
            };
            checks = try_join_all(all_checks.iter().take(self.limit).map(&read_ends)).await?;
        }

        let mut reference = reference_in(&open.prompt_record(prompt).await?);
        if reference.is_none()
            && let Some([first, ..]) = all_checks.first()
        {
            reference = reference_in(&open.record(open.rollout(*first).text).await?);
        }
        Ok(Answers {
            question: open.question(prompt).await?,
            reference,
            steps: all_checks.iter().map(|attempts| step_of(attempts)).collect(),
            checks,
            has_more,
            first_and_last: first_and_last(open, prompt, Split::Eval),
        })
    }
}

/// Only the best, when all score alike.
fn best_and_worst(open: &OpenRun, ranked: &[u32]) -> Vec<u32> {
    match *ranked {
        [] => Vec::new(),
        [best, .., worst] if open.rollout(best).reward != open.rollout(worst).reward => vec![best, worst],
        [best, ..] => vec![best],
    }
}

/// The mean and the count are of `all`, and the answers are those in `shown`.
async fn read_check(open: &OpenRun, step: Step, all: &[u32], shown: &[u32]) -> Result<CheckAnswers, Failure> {
    let analysis = open.analysis();
    let component = analysis.grid.component;
    Ok(CheckAnswers {
        step,
        mean: mean(all.iter().filter_map(|&position| open.run.score(open.rollout(position), component))),
        mean_of: component.map(|_| report::metric_name(&analysis.metric)),
        count: all.len(),
        answers: read_excerpts(open, shown, &[], ANSWER_CHARS).await?,
    })
}
