//! One run against another: their validation, and how their episodes differ.

use std::ops::Range;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::window;
use crate::analysis::compare::{self, Row, Setting, Side, agents};
use crate::engine::context::{Context, RunQuery};
use crate::engine::failure::Failure;
use crate::engine::open_run::OpenRun;
use crate::engine::runs::RunId;
use crate::report::agents::{self as agents_wording, AgentsView};
use crate::report::compare::{ComparisonView, names, view};
use crate::run::{Split, Step};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Compare {
    pub against: RunId,
    /// This run's, then the other's. `None` is the last complete check.
    pub steps: [Option<Step>; 2],
    pub losses_first: bool,
    pub rows: Range<usize>,
    /// A question of this run whose row is wanted, wherever it is.
    pub pair: String,
}

/// Every pair holds this run's value, then the other's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Compared {
    pub view: ComparisonView,
    pub steps: [Option<Step>; 2],
    pub step_choices: [Vec<Step>; 2],
    /// This run's best check, when that wins and its final one does not.
    pub winning_step: Option<Step>,
    pub settings: Vec<Setting>,
    pub matched: usize,
    pub first_row: usize,
    pub rows: Vec<Pair>,
    pub pair: Option<Pair>,
    pub pair_row: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pair {
    pub ids: [String; 2],
    pub question: String,
    pub means: [f64; 2],
    pub difference: f64,
}

impl RunQuery for Compare {
    type Answer = Compared;

    async fn answer(self, open: &Rc<OpenRun>, context: &Context) -> Result<Compared, Failure> {
        let other = context.run(self.against)?;
        let ours = side(open, self.steps[0]);
        let theirs = side(&other, self.steps[1]);
        let mut comparison = compare::compare(ours, theirs);
        if self.losses_first {
            comparison.rows.reverse();
        }
        let pair = |row: &Row| {
            let prompts = [&open.run.prompts[row.prompts[0]], &other.run.prompts[row.prompts[1]]];
            Pair {
                ids: prompts.map(|prompt| prompt.id.clone()),
                question: prompts[0].title().into(),
                means: row.means,
                difference: row.difference,
            }
        };
        let wanted = open.run.prompts.find_in(Split::Eval, &self.pair);
        let pair_row = comparison.rows.iter().position(|row| Some(row.prompts[0]) == wanted);
        Ok(Compared {
            view: view(&comparison, ours, theirs),
            steps: comparison.steps,
            step_choices: comparison.step_choices.clone(),
            winning_step: comparison.best_only.map(|found| found.best_step),
            matched: comparison.rows.len(),
            first_row: self.rows.start,
            rows: window(&comparison.rows, &self.rows).iter().map(pair).collect(),
            pair: pair_row.map(|at| pair(&comparison.rows[at])),
            pair_row,
            settings: comparison.settings,
        })
    }
}

/// Reads the transcripts of a [`Compare`]. It answers `None` unless they are an agent's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CompareAgents {
    pub against: RunId,
    pub steps: [Option<Step>; 2],
}

impl RunQuery for CompareAgents {
    type Answer = Option<AgentsView>;

    async fn answer(self, open: &Rc<OpenRun>, context: &Context) -> Result<Self::Answer, Failure> {
        let other = context.run(self.against)?;
        let sides = [side(open, self.steps[0]), side(&other, self.steps[1])];
        let comparison = compare::compare(sides[0], sides[1]);
        let differences = agents::differences(&comparison, sides, [&open.store, &other.store]).await?;
        let names = names([&open.run, &other.run]);
        Ok(differences.map(|agents| agents_wording::view(&agents, &open.run, &names, comparison.rows.len())))
    }
}

pub(super) fn side(open: &OpenRun, step: Option<Step>) -> Side<'_> {
    Side { run: &open.run, analysis: open.analysis(), step }
}
