//! How two agents differ on their matched questions: in turns, tool calls, tool errors and missing answers.

use std::collections::HashMap;

use super::{Comparison, Row, Side};
use crate::analysis::estimate::Estimate;
use crate::base::json;
use crate::base::numbers::{difference, mean};
use crate::run::episode::Episode;
pub use crate::run::episode::Measure;
use crate::run::{Step, TextRef};
use crate::store::{ReadError, Store, sampling};

/// Of both runs together. Past it, an even share of the questions is read.
const BUDGET_BYTES: u64 = 32 << 20;
/// Fewer losses without an answer than this explain nothing.
const MIN_UNANSWERED_LOSSES: usize = 2;

fn mean_over(measure: Measure, episodes: &[Episode]) -> f64 {
    mean(episodes.iter().map(|episode| measure.of(episode))).unwrap_or(0.0)
}

/// Every pair holds this run's value, then the other's.
#[derive(Debug, Clone, PartialEq)]
pub struct AgentDifferences {
    /// Those whose episodes were read on both sides.
    pub questions: usize,
    pub measures: Vec<Measured>,
    pub unanswered_losses: [Option<UnansweredLosses>; 2],
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Measured {
    pub measure: Measure,
    /// For an episode, with each question counting alike.
    pub means: [f64; 2],
    /// Paired by question.
    pub difference: Option<Estimate>,
}

/// The questions that one side lost because its episodes ended without an answer.
#[derive(Debug, Clone, PartialEq)]
pub struct UnansweredLosses {
    pub losses: usize,
    /// Those of them in which half the episodes or more have no answer, as indexes into this run's prompts.
    pub prompts: Vec<u32>,
    /// Set when every such episode stops after this many turns, and none of that side's goes further.
    pub turn_limit: Option<usize>,
}

struct ReadQuestion {
    row: Row,
    episodes: [Vec<Episode>; 2],
}

/// `None` unless some episode uses a tool or takes several turns.
pub async fn differences(
    comparison: &Comparison,
    sides: [Side<'_>; 2],
    stores: [&Store; 2],
) -> Result<Option<AgentDifferences>, ReadError> {
    let [Some(our_step), Some(their_step)] = comparison.steps else { return Ok(None) };
    let texts = [texts_by_prompt(sides[0], our_step), texts_by_prompt(sides[1], their_step)];
    let texts_of = |row: &Row, side: usize| texts[side].get(&row.prompts[side]).map_or(&[][..], Vec::as_slice);
    let all_texts = comparison.rows.iter().flat_map(|row| texts_of(row, 0).iter().chain(texts_of(row, 1)));
    let total_bytes: u64 = all_texts.map(|text| u64::from(text.len_bytes)).sum();
    let stride = total_bytes.div_ceil(BUDGET_BYTES).max(1) as usize;
    let rows = comparison.rows.iter().step_by(stride);
    let mut questions: Vec<ReadQuestion> =
        rows.map(|&row| ReadQuestion { row, episodes: Default::default() }).collect();

    for (side, store) in stores.into_iter().enumerate() {
        let mut owners = Vec::new();
        let mut wanted = Vec::new();
        for (at, question) in questions.iter().enumerate() {
            wanted.extend_from_slice(texts_of(&question.row, side));
            owners.resize(wanted.len(), at);
        }
        let mut visit = |at: usize, record: &[u8]| {
            questions[owners[at]].episodes[side].extend(json::parse(record).ok().as_ref().and_then(Episode::of));
        };
        sampling::read(store, &wanted, &mut visit).await?;
    }
    questions.retain(|question| question.episodes.iter().all(|episodes| !episodes.is_empty()));

    let mut episodes = questions.iter().flat_map(|question| question.episodes.iter().flatten());
    if !episodes.any(Episode::is_agentic) {
        return Ok(None);
    }
    Ok(Some(AgentDifferences {
        questions: questions.len(),
        measures: Measure::ALL.map(|measure| measured(measure, &questions)).into(),
        unanswered_losses: [0, 1].map(|side| unanswered_losses(&questions, side)),
    }))
}

fn texts_by_prompt(Side { run, analysis, .. }: Side, step: Step) -> HashMap<u32, Vec<TextRef>> {
    let mut texts: HashMap<u32, Vec<TextRef>> = HashMap::new();
    for rollout in analysis.eval.at(run, step).rollouts() {
        texts.entry(rollout.prompt).or_default().push(rollout.text);
    }
    texts
}

fn measured(measure: Measure, questions: &[ReadQuestion]) -> Measured {
    let of = |question: &ReadQuestion, side: usize| mean_over(measure, &question.episodes[side]);
    let differences = questions.iter().map(|question| difference(of(question, 1), of(question, 0))).collect();
    Measured {
        measure,
        means: [0, 1].map(|side| mean(questions.iter().map(|question| of(question, side))).unwrap_or(0.0)),
        difference: Estimate::paired(differences, 0.0),
    }
}

fn unanswered_losses(questions: &[ReadQuestion], side: usize) -> Option<UnansweredLosses> {
    let is_loss = |question: &&ReadQuestion| question.row.means[side] < question.row.means[1 - side];
    let is_unanswered = |question: &&ReadQuestion| mean_over(Measure::Unanswered, &question.episodes[side]) >= 0.5;
    let (losses, others): (Vec<&ReadQuestion>, Vec<&ReadQuestion>) = questions.iter().partition(is_loss);
    let unanswered: Vec<&ReadQuestion> = losses.iter().copied().filter(is_unanswered).collect();
    // Where the task is done with tools alone, episodes end that way whether they win or lose.
    let usual_share = others.iter().copied().filter(is_unanswered).count() as f64 / others.len().max(1) as f64;
    if unanswered.len() < MIN_UNANSWERED_LOSSES || (unanswered.len() as f64) < 2.0 * usual_share * losses.len() as f64 {
        return None;
    }
    let most_turns = questions.iter().flat_map(|question| &question.episodes[side]).map(|episode| episode.turns).max();
    let mut stopped = unanswered.iter().flat_map(|question| &question.episodes[side]).filter(|each| each.is_unanswered);
    Some(UnansweredLosses {
        losses: losses.len(),
        prompts: unanswered.iter().map(|question| question.row.prompts[0]).collect(),
        turn_limit: most_turns.filter(|&most| most > 1 && stopped.all(|episode| episode.turns == most)),
    })
}
