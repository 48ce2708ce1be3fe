//! Hints of a gamed grader, and validation questions that training has seen.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::analysis::leads::{Advantaged, Lead};
use crate::dataset::Leak;
use crate::engine::context::{Context, RunQuery};
use crate::engine::failure::Failure;
use crate::engine::open_run::{LeadsAndLeaks, OpenRun, RolloutKey};
use crate::report;
use crate::run::{Run, Split, Step};
use crate::select::filter::quote_text;

pub const MAX_LISTED_LEAKS: usize = 50;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FindLeads;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LeadsView {
    /// The strongest first.
    pub leads: Vec<LeadView>,
    pub advantaged: Vec<LeadView>,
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

impl RunQuery for FindLeads {
    type Answer = LeadsView;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<LeadsView, Failure> {
        let LeadsAndLeaks { leads, leaks } = open.leads().await?;
        let view = |lead: &Lead| LeadView {
            title: report::leads::title(lead),
            sentence: report::leads::sentence(lead),
            split: lead.split,
            began_step: lead.began_step,
            examples: lead.examples.iter().map(|&position| open.key_of(position)).collect(),
            filter: lead.filter.clone(),
        };
        let advantaged = |found: &Advantaged| LeadView {
            title: report::advantaged::name(&found.what),
            sentence: report::advantaged::sentence(found),
            split: Split::Train,
            began_step: found.began_step,
            examples: found.examples.iter().map(|&position| open.key_of(position)).collect(),
            filter: found.filter.clone(),
        };
        Ok(LeadsView {
            advantaged: leads.advantaged.iter().map(advantaged).collect(),
            leads: leads.list.iter().map(view).collect(),
            basis: report::leads::basis(leads),
            leaked_questions: leaks.len(),
            leak_filter: leak_filter(&open.run, leaks),
        })
    }
}

fn leak_filter(run: &Run, leaks: &[Leak]) -> String {
    let prompts = leaks.iter().take(MAX_LISTED_LEAKS).flat_map(|leak| [leak.question, leak.training_prompt]);
    let mut tests: Vec<String> =
        prompts.map(|index| format!("prompt_id = {}", quote_text(&run.prompts[index].id))).collect();
    tests.dedup();
    tests.join(" or ")
}
