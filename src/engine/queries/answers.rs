//! A question's answers: those of one check, or a few from every check.

use futures::future::try_join_all;
use serde::{Deserialize, Serialize};

use super::difference::{first_and_last, ranked};
use super::listing::RolloutExcerpt;
use super::transcript::reference_in;
use crate::base::numbers::mean;
use crate::engine::opened::Opened;
use crate::engine::{Context, Failure, Query};
use crate::run::{Split, Step};

const ANSWER_CHARS: usize = 600;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct QuestionAnswers {
    pub rival: Option<String>,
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
    pub first_and_last: Option<[crate::engine::RolloutKey; 2]>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckAnswers {
    pub step: Step,
    pub mean: Option<f64>,
    pub count: usize,
    /// Highest reward first.
    pub answers: Vec<RolloutExcerpt>,
}

impl Query for QuestionAnswers {
    type Answer = Answers;

    async fn answer(self, context: &Context) -> Result<Answers, Failure> {
        let opened = context.side(self.rival.as_deref())?;
        let prompt = opened.prompt_index(&self.prompt)?;
        let all = opened.steps_of_prompt(prompt, Split::Eval);
        let steps: Vec<Step> = all.iter().map(|attempts| opened.rollout(attempts[0]).step).collect();
        let wanted =
            all.iter().zip(&steps).filter(|&(_, &step)| self.step.is_none_or(|wanted| step == wanted)).take(self.limit);
        let checks = try_join_all(
            wanted.map(|(attempts, &step)| read_check(&opened, attempts, step, self.step.map(|_| self.limit))),
        )
        .await?;
        let mut reference = reference_in(&opened.prompt_record(prompt).await?);
        if let (None, Some([first, ..])) = (&reference, all.first()) {
            reference = reference_in(&opened.record(opened.rollout(*first).text).await?);
        }
        let available = if self.step.is_some() { checks.first().map_or(0, |check| check.count) } else { steps.len() };
        Ok(Answers {
            question: opened.run.prompts[prompt].title().into(),
            reference,
            steps,
            checks,
            has_more: available > self.limit,
            first_and_last: first_and_last(&opened, prompt, Split::Eval),
        })
    }
}

async fn read_check(
    opened: &Opened,
    attempts: &[u32],
    step: Step,
    limit: Option<usize>,
) -> Result<CheckAnswers, Failure> {
    let reward = |&position: &u32| opened.rollout(position).reward;
    let mut ranked = ranked(opened, attempts);
    let (count, mean) = (ranked.len(), mean(ranked.iter().filter_map(reward)));
    match (limit, ranked.as_slice()) {
        (Some(limit), _) => ranked.truncate(limit),
        (None, [best, .., worst]) if reward(best) != reward(worst) => ranked = vec![*best, *worst],
        (None, _) => ranked.truncate(1),
    }
    let answers = RolloutExcerpt::of_each(opened, &ranked, &[], ANSWER_CHARS).await?;
    Ok(CheckAnswers { step, mean, count, answers })
}
