//! The run on screen against another.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::window;
use crate::analysis::compare::{self, Row, Setting, Side};
use crate::engine::opened::Opened;
use crate::engine::{Context, Failure, Query};
use crate::report::compare::{ComparisonView, view};
use crate::run::Step;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Compare {
    pub rival: String,
    /// This run's, then the rival's. `None` is the last complete check.
    pub steps: [Option<Step>; 2],
    pub losses_first: bool,
    pub rows: Range<usize>,
    /// A question of this run whose row is wanted, wherever it is.
    pub pair: String,
}

/// Every pair holds this run's value, then the rival's.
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
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pair {
    pub ids: [String; 2],
    pub question: String,
    pub means: [f64; 2],
    pub difference: f64,
}

impl Query for Compare {
    type Answer = Compared;

    async fn answer(self, context: &Context) -> Result<Compared, Failure> {
        fn side(opened: &Opened, step: Option<Step>) -> Side<'_> {
            let latest = Side { run: &opened.run, analysis: opened.analysis(), step: None };
            // A step from a link, or from another rival, may not be a check here.
            Side { step: step.filter(|&step| latest.steps().any(|check| check == step)), ..latest }
        }
        let (own, rival) = (context.shown()?, context.side(Some(&self.rival))?);
        let (ours, theirs) = (side(&own, self.steps[0]), side(&rival, self.steps[1]));
        let mut comparison = compare::compare(ours, theirs);
        if self.losses_first {
            comparison.rows.reverse();
        }
        let pair = |row: &Row| {
            let prompts = [&own.run.prompts[row.prompts[0]], &rival.run.prompts[row.prompts[1]]];
            Pair {
                ids: prompts.map(|prompt| prompt.id.clone()),
                question: prompts[0].title().into(),
                means: row.means,
                difference: row.difference,
            }
        };
        let wanted = own.run.prompts.find_in(crate::run::Split::Eval, &self.pair);
        Ok(Compared {
            view: view(&comparison, ours, theirs),
            steps: comparison.steps,
            step_choices: [ours, theirs].map(|side| side.steps().collect()),
            winning_step: comparison.best_only.map(|found| found.best_step),
            matched: comparison.rows.len(),
            first_row: self.rows.start,
            rows: window(&comparison.rows, &self.rows).iter().map(pair).collect(),
            pair: comparison.rows.iter().find(|row| Some(row.prompts[0]) == wanted).map(pair),
            settings: comparison.settings,
        })
    }
}
