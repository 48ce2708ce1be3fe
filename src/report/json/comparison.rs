//! The report's comparisons with baselines and other runs.

use serde::Serialize;

use super::verdict::Estimate;
use crate::analysis::compare::agents::{self, Measure};
use crate::analysis::compare::{self, Row, Setting, Side};
use crate::analysis::metric::REWARD;
use crate::analysis::verdict::Outcome;
use crate::report::compare::{logged, view, whole_names};
use crate::run::{Run, Step};

/// Every pair holds this run's value, then the other's.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Comparison {
    run: ComparedRun,
    against: ComparedRun,
    basis: ComparisonBasis,
    metric: String,
    outcome: Outcome,
    difference: Estimate,
    matched: usize,
    wins: usize,
    ties: usize,
    losses: usize,
    /// This run's best check, where that wins and the final one does not.
    only_best_wins_at: Option<Step>,
    questions: Vec<ComparedQuestion>,
    /// Those that differ.
    settings: Vec<Setting>,
    headline: String,
    caveats: Vec<String>,
    /// Only from the command line, and where the transcripts are an agent's.
    agents: Option<AgentDifferences>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct ComparedRun {
    name: String,
    step: Option<Step>,
    mean: Option<f64>,
    unmatched: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
enum ComparisonBasis {
    Questions,
    Logged,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct ComparedQuestion {
    ids: [String; 2],
    means: [f64; 2],
    difference: f64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct AgentDifferences {
    questions: usize,
    unanswered_losses: [Option<UnansweredLosses>; 2],
    turns: Option<ComparedMeasure>,
    tool_calls: Option<ComparedMeasure>,
    tool_errors: Option<ComparedMeasure>,
    unanswered: Option<ComparedMeasure>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct UnansweredLosses {
    losses: usize,
    ids: Vec<String>,
    turn_limit: Option<usize>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct ComparedMeasure {
    means: [f64; 2],
    difference: Estimate,
}

impl Comparison {
    pub fn of(
        comparison: &compare::Comparison,
        ours: Side,
        theirs: Side,
        agents: Option<&agents::AgentDifferences>,
    ) -> Self {
        let view = view(comparison, ours, theirs);
        let side = |at: usize| ComparedRun {
            name: whole_names([ours.run, theirs.run])[at].clone(),
            step: comparison.steps[at],
            mean: comparison.means.map(|means| means[at]),
            unmatched: comparison.unmatched[at],
        };
        let question = |row: &Row| ComparedQuestion {
            ids: [ours.run.prompts[row.prompts[0]].id.clone(), theirs.run.prompts[row.prompts[1]].id.clone()],
            means: row.means,
            difference: row.difference,
        };
        Self {
            run: side(0),
            against: side(1),
            basis: if comparison.logged.is_some() { ComparisonBasis::Logged } else { ComparisonBasis::Questions },
            metric: logged(comparison).map_or(REWARD, |logged| &logged.metric).into(),
            outcome: comparison.outcome,
            difference: Estimate::of(comparison.difference),
            matched: comparison.rows.len(),
            wins: comparison.wins,
            ties: comparison.ties,
            losses: comparison.losses,
            only_best_wins_at: comparison.best_only.map(|found| found.best_step),
            questions: comparison.rows.iter().map(question).collect(),
            settings: comparison.settings.clone(),
            headline: view.headline,
            caveats: view.judged_metric.into_iter().chain(view.caveats).collect(),
            agents: agents.map(|agents| AgentDifferences::of(agents, ours.run)),
        }
    }
}

impl AgentDifferences {
    fn of(agents: &agents::AgentDifferences, run: &Run) -> Self {
        let losses = |losses: &agents::UnansweredLosses| UnansweredLosses {
            losses: losses.losses,
            ids: losses.prompts.iter().map(|&prompt| run.prompts[prompt].id.clone()).collect(),
            turn_limit: losses.turn_limit,
        };
        let measured = |measure: Measure| {
            let measured = agents.measures.iter().find(|measured| measured.measure == measure)?;
            Some(ComparedMeasure { means: measured.means, difference: Estimate::of(measured.difference) })
        };
        Self {
            questions: agents.questions,
            unanswered_losses: agents.unanswered_losses.each_ref().map(|side| side.as_ref().map(losses)),
            turns: measured(Measure::Turns),
            tool_calls: measured(Measure::ToolCalls),
            tool_errors: measured(Measure::ToolErrors),
            unanswered: measured(Measure::Unanswered),
        }
    }
}
