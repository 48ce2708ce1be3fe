//! The run's answers scored by another reward, which is a formula over their numbers.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::analysis::what_if::{self, Reranking};
use crate::engine::context::{Context, RunQuery};
use crate::engine::failure::Failure;
use crate::engine::open_run::{OpenRun, RolloutKey};
use crate::run::Split;
use crate::select::Selection;
use crate::select::filter::{FilterError, Score};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TryReward(pub String);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub formula: String,
    pub outcome: Result<Rescoring, FilterError>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rescoring {
    /// Whose groups are ranked: training's, if the run has any.
    pub split: Split,
    pub reranking: Reranking,
    pub examples: Vec<RolloutKey>,
    /// The scored rollouts of both splits, and those of them that the formula cannot score.
    pub rollouts: usize,
    pub left_out: usize,
}

/// By position, with NaN where the formula cannot be computed.
pub(super) async fn scores(open: &OpenRun, formula: &str) -> Result<Result<Vec<f64>, FilterError>, Failure> {
    Ok(match Score::read(formula, &open.run) {
        Ok(score) => Ok(open.selector.score(&score, &Selection::default()).await?),
        Err(error) => Err(error),
    })
}

impl RunQuery for TryReward {
    type Answer = Trial;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<Trial, Failure> {
        let Self(formula) = self;
        let rescore = |other: Vec<f64>| {
            let split = open.main_split();
            let reranking = what_if::reranking(&open.run, open.order(split), &other);
            let all = open.run.rollouts.iter().zip(&other);
            let scored = all.filter(|(rollout, _)| rollout.reward.is_some() && !rollout.superseded);
            Rescoring {
                split,
                examples: reranking.examples.iter().map(|&position| open.key_of(position)).collect(),
                reranking,
                rollouts: scored.clone().count(),
                left_out: scored.filter(|(_, score)| score.is_nan()).count(),
            }
        };
        Ok(Trial { outcome: scores(open, &formula).await?.map(rescore), formula })
    }
}
