//! The verdict, findings and notes that head the Validation tab.

use serde::{Deserialize, Serialize};

use crate::engine::{Context, Failure, Query};
use crate::report;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Judge;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub summary: report::Summary,
    pub markdown: String,
}

impl Query for Judge {
    type Answer = Judgement;

    async fn answer(self, context: &Context) -> Result<Judgement, Failure> {
        let opened = context.shown()?;
        let mut summary = report::summary(&opened.run, opened.analysis());
        // Charts ask for their own lines, thinned to what they can show.
        summary.verdict.curve.clear();
        summary.sets.iter_mut().for_each(|(_, verdict)| verdict.curve.clear());
        Ok(Judgement { markdown: report::markdown::of(&opened.run.name(), &summary), summary })
    }
}
