//! The verdict, findings and notes that head the Validation tab.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::analysis::checkpoint::Pricing;
use crate::engine::context::{Context, RunQuery};
use crate::engine::failure::Failure;
use crate::engine::open_run::OpenRun;
use crate::report;
use crate::run::{Prompt, Run};
use crate::select::filter::quote_tag;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Judge {
    /// One of several validation sets, or empty for the whole run.
    pub set: String,
    pub pricing: Pricing,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub summary: report::Summary,
    pub markdown: String,
    /// The set that the summary's verdict is of, if it is of one.
    pub set: Option<String>,
    /// The filter that lists the rollouts of that set. Empty for the whole run.
    pub set_filter: String,
    /// The one that was judged, and those that could be.
    pub metric: String,
    pub metrics: Vec<String>,
}

impl RunQuery for Judge {
    type Answer = Judgement;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<Judgement, Failure> {
        let analysis = open.analysis();
        let mut summary = report::summary(&open.run, analysis);
        let mut title = open.run.name();
        let set = summary.sets.iter().find(|set| set.name == self.set).cloned();
        if let Some(set) = &set {
            title += &format!(", {}", set.name);
            // The findings and notes are of the whole run.
            let sets = summary.sets;
            let verdict = set.verdict.clone();
            summary = report::Summary { verdict, sets, findings: Vec::new(), stories: Vec::new(), notes: Vec::new() };
        }
        summary.verdict.price(self.pricing);
        Ok(Judgement {
            markdown: report::markdown::of(&title, &summary),
            summary,
            set_filter: set.as_ref().and_then(|set| set_filter(&open.run, &set.name)).unwrap_or_default(),
            set: set.map(|set| set.name),
            metric: analysis.metric.name.clone(),
            metrics: open.metric_names().into(),
        })
    }
}

/// `None` for a set that was only logged.
fn set_filter(run: &Run, set: &str) -> Option<String> {
    let names_it = |tag: &&str| run.prompts.iter().any(|(_, prompt)| prompt.tag(tag) == Some(set));
    Prompt::SET_TAGS.into_iter().find(names_it).map(|tag| quote_tag(tag, Some(set)))
}
