//! What the page needs to make a mark, and what the marks say of the grader. The page keeps the marks themselves.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::analysis::agreement::Agreement;
use crate::engine::context::{Context, RunQuery};
use crate::engine::failure::Failure;
use crate::engine::open_run::{OpenRun, RolloutKey};
use crate::run::marks::{self, Mark, Subject};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SubjectOf(pub RolloutKey);

impl RunQuery for SubjectOf {
    type Answer = Subject;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<Subject, Failure> {
        let Self(key) = self;
        let open = open.holding(key.split, &key.prompt).await?;
        Ok(Subject::of_rollout(key.clone(), open.rollout_at(&key)?))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TallyMarks(pub Vec<Mark>);

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub marked: usize,
    /// Those that fit nothing in this run, and so are a namesake's or from before a restart.
    pub strays: usize,
    pub agreement: Agreement,
}

impl RunQuery for TallyMarks {
    type Answer = Tally;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<Tally, Failure> {
        let Self(all) = self;
        let placed = marks::placed(&open.run, &all);
        let itself = Subject::of_run(&open.run);
        Ok(Tally {
            marked: placed.len(),
            strays: all.iter().filter(|mark| mark.subject != itself).count() - placed.len(),
            agreement: Agreement::of(&open.run, open.analysis().scale, &placed),
        })
    }
}
