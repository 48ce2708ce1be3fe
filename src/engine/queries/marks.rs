//! What the page needs to make a mark, and what the marks say of the grader. The page keeps the marks themselves.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::analysis::agreement::Agreement;
use crate::base::json;
use crate::engine::context::{Context, RunQuery};
use crate::engine::failure::Failure;
use crate::engine::open_run::{OpenRun, RolloutKey};
use crate::run::marks::{Mark, Subject};
use crate::select::marked;

/// `None` is the run itself.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SubjectOf(pub Option<RolloutKey>);

impl RunQuery for SubjectOf {
    type Answer = Subject;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<Subject, Failure> {
        match self.0 {
            Some(key) => subject_of(&*open.holding(key.split, &key.prompt).await?, &key).await,
            None => Ok(marked::subject_of_run(&open.run, &open.store).await?),
        }
    }
}

pub(super) async fn subject_of(open: &OpenRun, key: &RolloutKey) -> Result<Subject, Failure> {
    let rollout = open.rollout_at(key)?;
    let row = json::parse(&open.store.read(rollout.text).await?).unwrap_or_default();
    Ok(Subject::of_rollout(key.clone(), rollout, &row))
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
        let placed = marked::placed(&open.run, &open.store, &all).await?;
        let itself = marked::subject_of_run(&open.run, &open.store).await?;
        Ok(Tally {
            marked: placed.len(),
            strays: all.iter().filter(|mark| mark.subject != itself).count() - placed.len(),
            agreement: Agreement::of(&open.run, open.analysis().scale, &placed),
        })
    }
}
