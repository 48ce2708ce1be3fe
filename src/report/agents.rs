//! How two agents differ, in words.

use serde::{Deserialize, Serialize};

use super::{interval, signed};
use crate::analysis::compare::agents::{AgentDifferences, Measure, Measured, UnansweredLosses};
use crate::analysis::estimate::Estimate;
use crate::base::figures::{count, counted, fixed, percent};
use crate::run::Run;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AgentsView {
    pub rows: Vec<MeasureRow>,
    pub findings: Vec<LossFinding>,
    /// What was read, and how an error is told.
    pub basis: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MeasureRow {
    pub title: String,
    /// This run's, then the other's.
    pub figures: [String; 2],
    pub difference: String,
    /// Its interval leaves out zero.
    pub is_clear: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LossFinding {
    pub text: String,
    /// The id, in this run, of a question that shows it.
    pub example: String,
}

/// `matched` counts all the matched questions, read or not.
pub fn view(agents: &AgentDifferences, run: &Run, names: &[String; 2], matched: usize) -> AgentsView {
    let finding = |(losses, name): (&Option<UnansweredLosses>, &String)| {
        let losses = losses.as_ref()?;
        Some(LossFinding {
            text: loss_sentence(losses, name),
            example: run.prompts[*losses.prompts.first()?].id.clone(),
        })
    };
    let questions = counted(matched, "matched question");
    let read =
        if agents.questions == matched { questions } else { format!("{} of {questions}", count(agents.questions)) };
    AgentsView {
        rows: agents.measures.iter().map(row).collect(),
        findings: agents.unanswered_losses.iter().zip(names).filter_map(finding).collect(),
        basis: format!(
            "Means for an episode, over {read}. A tool error is a result that is marked as one, or reads as one."
        ),
    }
}

fn row(&Measured { measure, means, difference }: &Measured) -> MeasureRow {
    let is_share = measure == Measure::Unanswered;
    let text = |estimate: Estimate| {
        if is_share {
            let points = |share: f64| format!("{}{}", if share >= 0.005 { "+" } else { "" }, fixed(100.0 * share, 0));
            format!("{} points (95%: {} to {})", points(estimate.value), points(estimate.low), points(estimate.high))
        } else {
            format!("{} ({})", signed(estimate.value), interval(estimate))
        }
    };
    let title = match measure {
        Measure::Turns => "Turns",
        Measure::ToolCalls => "Tool calls",
        Measure::ToolErrors => "Tool errors",
        Measure::Unanswered => "End without an answer",
    };
    MeasureRow {
        title: title.into(),
        figures: means.map(|mean| if is_share { percent(mean) } else { fixed(mean, 2) }),
        difference: difference.filter(|estimate| estimate.low < estimate.high).map(text).unwrap_or_default(),
        is_clear: difference.is_some_and(|estimate| estimate.low > 0.0 || estimate.high < 0.0),
    }
}

fn loss_sentence(UnansweredLosses { losses, prompts, turn_limit }: &UnansweredLosses, name: &str) -> String {
    let opening = format!("{} of {name}’s {} losses end without an answer", count(prompts.len()), count(*losses));
    match turn_limit {
        Some(turns) => {
            format!("{opening}. All stop after {turns} turns, the most that it ever took, as at a turn limit.")
        }
        None => format!("{opening}."),
    }
}
