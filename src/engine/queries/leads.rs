//! Hints of a gamed grader, and questions that training has seen.

use serde::{Deserialize, Serialize};

use crate::analysis::leads;
use crate::dataset::leaks_in_run;
use crate::engine::{Context, Failure, Query, RolloutKey};
use crate::run::{Split, Step};
use crate::select::filter::quote_text;

const MAX_LISTED_LEAKS: usize = 50;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FindLeads;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LeadsView {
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
    type Answer = LeadsView;

    async fn answer(self, context: &Context) -> Result<LeadsView, Failure> {
        let opened = context.shown()?;
        if let Some(known) = opened.explained.leads.borrow().clone() {
            return Ok(known);
        }
        let found = leads::find(&opened.run, opened.analysis(), &opened.store).await?;
        let leaks = leaks_in_run(&opened.run, &opened.store).await?;
        let mut leaked: Vec<u32> =
            leaks.iter().take(MAX_LISTED_LEAKS).flat_map(|leak| [leak.question, leak.training_prompt]).collect();
        leaked.dedup();
        let is_prompt = |&index: &u32| format!("prompt_id = {}", quote_text(&opened.run.prompts[index].id));
        let view = |lead: &leads::Lead| LeadView {
            title: crate::report::leads::title(lead),
            sentence: crate::report::leads::sentence(lead),
            split: lead.split,
            began_step: lead.began_step,
            examples: lead.examples.iter().map(|&position| opened.key_of(position)).collect(),
            filter: lead.filter.clone(),
        };
        let leads = LeadsView {
            basis: crate::report::leads::basis(&found),
            leads: found.list.iter().map(view).collect(),
            leaked_questions: leaks.len(),
            leak_filter: leaked.iter().map(is_prompt).collect::<Vec<_>>().join(" or "),
        };
        opened.explained.leads.replace(Some(leads.clone()));
        Ok(leads)
    }
}
