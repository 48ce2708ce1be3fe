//! The verdict, findings and notes that head the Validation tab.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::engine::context::{Context, RunQuery};
use crate::engine::failure::Failure;
use crate::engine::open_run::OpenRun;
use crate::report;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Judge;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub summary: report::Summary,
    pub markdown: String,
}

impl RunQuery for Judge {
    type Answer = Judgement;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<Judgement, Failure> {
        let mut summary = report::summary(&open.run, open.analysis());
        // Charts ask for their own lines, thinned to what they can show.
        summary.verdict.curve.clear();
        for (_, verdict) in &mut summary.sets {
            verdict.curve.clear();
        }
        Ok(Judgement { markdown: report::markdown::of(&open.run.name(), &summary), summary })
    }
}
