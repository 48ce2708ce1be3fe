//! Hints of a gamed grader, and questions that training has seen.

use serde::{Deserialize, Serialize};

use crate::dataset::leaks_in_run;
use crate::engine::{Context, Failure, Query, RolloutKey};
use crate::explain::filter::quote_text;
use crate::explain::leads;
use crate::run::{Split, Step};

const MAX_LISTED_LEAKS: usize = 50;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FindLeads;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Suspicions {
    /// The strongest first.
    pub leads: Vec<LeadView>,
    pub basis: String,
    pub leaked_questions: usize,
    /// An expression for the first of them, in both splits.
    pub leak_filter: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LeadView {
    pub title: String,
    pub sentence: String,
    pub split: Split,
    pub began_step: Option<Step>,
    pub examples: Vec<RolloutKey>,
    pub filter: String,
}

impl Query for FindLeads {
    type Answer = Suspicions;

    async fn answer(self, context: &Context) -> Result<Suspicions, Failure> {
        let opened = context.shown()?;
        if let Some(known) = opened.explained.suspicions.borrow().clone() {
            return Ok(known);
        }
        let found = leads::find(&opened.run, opened.analysis(), &opened.store).await?;
        let leaks = leaks_in_run(&opened.run, &opened.store).await?;
        let mut leaked: Vec<u32> =
            leaks.iter().take(MAX_LISTED_LEAKS).flat_map(|leak| [leak.question, leak.training_prompt]).collect();
        leaked.dedup();
        let is_prompt = |&index: &u32| format!("prompt_id = {}", quote_text(&opened.run.prompts[index].id));
        let view = |leads::Lead { title, sentence, split, began_step, examples, filter, .. }| {
            let examples = examples.into_iter().map(|position| opened.key_of(position)).collect();
            LeadView { title, sentence, split, began_step, examples, filter }
        };
        let suspicions = Suspicions {
            basis: found.basis(),
            leads: found.list.into_iter().map(view).collect(),
            leaked_questions: leaks.len(),
            leak_filter: leaked.iter().map(is_prompt).collect::<Vec<_>>().join(" or "),
        };
        opened.explained.suspicions.replace(Some(suspicions.clone()));
        Ok(suspicions)
    }
}
