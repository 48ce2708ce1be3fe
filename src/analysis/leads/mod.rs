//! Leads: hints that the grader is gamed or lenient, each with rollouts to read. Each rule has a module.
//!
//! Unlike findings, they never change the verdict.

mod advantaged;
mod answers;
mod components;
mod credit;
mod length;
mod ngrams;
mod onset;
mod phrases;
mod pull;
mod repeats;
pub mod suspects;
#[cfg(test)]
mod tests;
mod words;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub use self::advantaged::{Advantaged, Trait};
use self::answers::Answer;
pub use self::credit::NonAnswer;
pub use self::length::{Attempt, favours_longer};
use crate::analysis::Analysis;
use crate::analysis::curves::LengthUnit;
use crate::run::{Run, Split, Step};
use crate::store::sampling::Budget;
use crate::store::{ReadError, Store};

const MAX_EXAMPLES: usize = 5;
const TRAINING_BUDGET: Budget = Budget { rollouts: 12_000, bytes: 12 << 20 };
const VALIDATION_BUDGET: Budget = Budget { rollouts: 4000, bytes: 4 << 20 };
/// Added to an example's rank, in shares of the reward scale, when it lacks the reference answer. A high reward for
/// such an answer is the plainest sign of an exploit.
const LACKS_REFERENCE_BONUS: f64 = 0.5;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Leads {
    /// The strongest first.
    pub list: Vec<Lead>,
    /// What training rewards, whether or not that is amiss.
    pub advantaged: Vec<Advantaged>,
    /// The rollouts whose reply was read, and all those that count.
    pub read: usize,
    pub rollouts: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lead {
    pub evidence: Evidence,
    pub split: Split,
    pub began_step: Option<Step>,
    /// From 0 to 1: about the share of answers that show it, once it has begun.
    pub strength: f64,
    /// Positions in [`Run::rollouts`], the most telling first.
    pub examples: Vec<u32>,
    /// An expression for rollouts like these, the split included.
    pub filter: String,
}

/// `hits` of `total`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Proportion {
    pub hits: usize,
    pub total: usize,
}

impl Proportion {
    pub fn share(self) -> f64 {
        self.hits as f64 / self.total.max(1) as f64
    }

    pub fn add(&mut self, is_hit: bool) {
        self.hits += usize::from(is_hit);
        self.total += 1;
    }

    fn of(flags: impl Iterator<Item = bool>) -> Self {
        let mut proportion = Self::default();
        flags.for_each(|is_hit| proportion.add(is_hit));
        proportion
    }

    fn is_majority(self) -> bool {
        self.share() > 0.5
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Evidence {
    Length {
        /// `None` for the total reward.
        component: Option<String>,
        /// The groups in which longer answers scored higher, of those in which length and score both vary.
        groups: Proportion,
        steps: [Step; 2],
        /// The mean length before and after, where it grew.
        growth: Option<[f64; 2]>,
        unit: LengthUnit,
    },
    Phrase {
        phrase: String,
        before: Proportion,
        after: Proportion,
        prompts: usize,
        /// How many times longer answers became; at least 1.
        lengthening: f64,
    },
    Repeat {
        answer: String,
        late: Proportion,
        prompts: usize,
        mean_reward: Option<f64>,
    },
    Components {
        rising: ComponentChange,
        falling: ComponentChange,
        late: Proportion,
    },
    Credit {
        kind: NonAnswer,
        credited: Proportion,
        min_reward: f64,
        prompts: usize,
    },
    Rewarded(Box<Advantaged>),
}

/// A reward component's mean early in the run, and late in it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ComponentChange {
    pub name: String,
    pub start: f64,
    pub end: f64,
}

/// One split of a run, with the answers that were read from it. It is what every rule is given.
struct SplitSample<'a> {
    run: &'a Run,
    analysis: &'a Analysis,
    split: Split,
    /// In step order.
    answers: &'a [Answer],
}

pub async fn find(run: &Run, analysis: &Analysis, store: &Store) -> Result<Leads, ReadError> {
    let training_answers = answers::read(run, &analysis.train, store, TRAINING_BUDGET).await?;
    let budget = if training_answers.is_empty() { TRAINING_BUDGET } else { VALIDATION_BUDGET };
    let validation_answers = answers::read(run, &analysis.eval, store, budget).await?;
    let training = SplitSample { run, analysis, split: Split::Train, answers: &training_answers };
    let validation = SplitSample { run, analysis, split: Split::Eval, answers: &validation_answers };

    let rules: [fn(&SplitSample) -> Vec<Lead>; 5] = [
        |sample| Vec::from_iter(length::find(sample)),
        phrases::find,
        |sample| Vec::from_iter(repeats::find(sample)),
        |sample| Vec::from_iter(components::find(sample)),
        credit::find,
    ];
    let mut list = Vec::new();
    for rule in rules {
        let leads = rule(&training);
        // What training shows, validation would mostly repeat.
        list.extend(if leads.is_empty() { rule(&validation) } else { leads });
    }
    let advantaged = advantaged::find(&training);
    // One that has spread has a lead already.
    let is_told = |found: &&Advantaged| {
        let examples = training_answers.iter().filter(|answer| found.examples.contains(&answer.position));
        let has_told_phrase = |answer: &Answer| {
            list.iter().any(
                |lead| matches!(&lead.evidence, Evidence::Phrase { phrase, .. } if answer.written.contains(phrase)),
            )
        };
        Proportion::of(examples.map(has_told_phrase)).is_majority()
    };
    let rewarded = advantaged.iter().filter(|found| !is_told(found)).find_map(|found| found.as_lead(&training));
    list.extend(rewarded);
    list.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    Ok(Leads {
        list,
        advantaged,
        read: training_answers.len() + validation_answers.len(),
        rollouts: run.counted().count(),
    })
}

impl SplitSample<'_> {
    /// A filter expression for the rollouts of this split that meet `condition`.
    fn filter(&self, condition: &str) -> String {
        format!("split = {} and {condition}", self.split.key())
    }

    /// The best paid of `answers`, favouring those that lack the reference.
    fn examples<'a>(&self, answers: impl Iterator<Item = &'a Answer>) -> Vec<u32> {
        let mut candidates = Vec::new();
        for answer in answers {
            let earned = answer.reward.map_or(f64::MIN, |reward| self.analysis.scale.share(reward));
            let bonus = if answer.gives_reference() == Some(false) { LACKS_REFERENCE_BONUS } else { 0.0 };
            candidates.push(Example { position: answer.position, rank: earned + bonus });
        }
        best_examples(self.run, candidates)
    }
}

/// A rollout that could illustrate a lead. The higher its rank, the better it does.
struct Example {
    position: u32,
    rank: f64,
}

/// The positions of the highest ranked, each for another prompt.
fn best_examples(run: &Run, mut candidates: Vec<Example>) -> Vec<u32> {
    candidates.sort_by(|a, b| b.rank.total_cmp(&a.rank).then(b.position.cmp(&a.position)));
    let mut prompts = BTreeSet::new();
    let mut positions = Vec::new();
    for Example { position, .. } in candidates {
        if positions.len() == MAX_EXAMPLES {
            break;
        }
        if prompts.insert(run.rollouts[position as usize].prompt) {
            positions.push(position);
        }
    }
    positions
}

fn distinct_prompts<'a>(answers: impl Iterator<Item = &'a Answer>) -> usize {
    answers.map(|answer| answer.prompt).collect::<BTreeSet<_>>().len()
}

/// The answers whose flag is set.
fn flagged<'a>(answers: &'a [Answer], flags: &'a [bool]) -> impl Iterator<Item = &'a Answer> {
    answers.iter().zip(flags).filter(|(_, is_flagged)| **is_flagged).map(|(answer, _)| answer)
}
