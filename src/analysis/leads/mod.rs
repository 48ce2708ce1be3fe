//! Hints of a gamed or lenient grader. They are leads to read, and make no claim that the verdict does.

mod components;
mod credit;
mod length;
mod onset;
mod phrases;
mod repeats;
mod sample;
#[cfg(test)]
mod tests;
mod words;

use serde::{Deserialize, Serialize};

pub use self::credit::Hollow;
use self::sample::Answer;
use crate::analysis::Analysis;
use crate::run::{Run, Split, Step};
use crate::store::sampling::Budget;
use crate::store::{ReadError, Store};

const MAX_EXAMPLES: usize = 5;
const TRAINING_BUDGET: Budget = Budget { rollouts: 12_000, bytes: 12 << 20 };
const VALIDATION_BUDGET: Budget = Budget { rollouts: 4000, bytes: 4 << 20 };

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Leads {
    /// The strongest first.
    pub list: Vec<Lead>,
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
pub struct Count {
    pub hits: usize,
    pub total: usize,
}

impl Count {
    pub fn share(self) -> f64 {
        self.hits as f64 / self.total.max(1) as f64
    }

    fn of(marks: impl Iterator<Item = bool>) -> Self {
        marks.fold(Self::default(), |Self { hits, total }, is_hit| Self {
            hits: hits + usize::from(is_hit),
            total: total + 1,
        })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Evidence {
    Length {
        /// `None` for the total reward.
        component: Option<String>,
        /// The groups in which longer answers scored higher, of those in which length and score both vary.
        groups: Count,
        steps: [Step; 2],
        /// The mean length before and after, where it grew.
        growth: Option<[f64; 2]>,
        unit: crate::analysis::curves::LengthUnit,
    },
    Phrase {
        phrase: String,
        before: Count,
        after: Count,
        prompts: usize,
        /// How many times longer answers became; at least 1.
        lengthening: f64,
    },
    Repeat {
        answer: String,
        late: Count,
        prompts: usize,
        mean_reward: Option<f64>,
    },
    /// Each component with its early and its late mean.
    Components {
        rising: (String, [f64; 2]),
        falling: (String, [f64; 2]),
        late: Count,
    },
    Credit {
        kind: Hollow,
        credited: Count,
        least_reward: f64,
        prompts: usize,
    },
}

/// A lead before it is put into words. `filter` lacks the split.
struct Found {
    evidence: Evidence,
    began_step: Option<Step>,
    strength: f64,
    examples: Vec<u32>,
    filter: String,
}

/// One split, as each rule sees it.
struct Scene<'a> {
    run: &'a Run,
    analysis: &'a Analysis,
    split: Split,
    /// The sample, in step order.
    answers: &'a [Answer],
}

pub async fn find(run: &Run, analysis: &Analysis, store: &Store) -> Result<Leads, ReadError> {
    let training = sample::read(run, &analysis.train, store, TRAINING_BUDGET).await?;
    let budget = if training.is_empty() { TRAINING_BUDGET } else { VALIDATION_BUDGET };
    let validation = sample::read(run, &analysis.eval, store, budget).await?;
    let scenes = [(Split::Train, &training), (Split::Eval, &validation)];
    let scenes = scenes.map(|(split, answers)| Scene { run, analysis, split, answers });

    let rules: [fn(&Scene) -> Vec<Found>; 5] =
        [length::find, phrases::find, repeats::find, components::find, credit::find];
    let mut list = Vec::new();
    for rule in rules {
        // What training shows, validation would mostly repeat.
        let first = scenes.iter().map(|scene| (scene.split, rule(scene))).find(|(_, found)| !found.is_empty());
        let Some((split, found)) = first else { continue };
        list.extend(found.into_iter().map(|Found { evidence, began_step, strength, examples, filter }| Lead {
            filter: format!("split = {} and {filter}", split.key()),
            evidence,
            split,
            began_step,
            strength,
            examples,
        }));
    }
    list.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    Ok(Leads { list, read: training.len() + validation.len(), rollouts: run.counted().count() })
}

/// The highest ranked of some rollouts, each for another prompt.
fn examples(run: &Run, ranked: impl Iterator<Item = (f64, u32)>) -> Vec<u32> {
    let mut ranked: Vec<(f64, u32)> = ranked.collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
    let mut prompts = std::collections::BTreeSet::new();
    let positions = ranked.into_iter().map(|(_, at)| at);
    positions.filter(|&at| prompts.insert(run.rollouts[at as usize].prompt)).take(MAX_EXAMPLES).collect()
}

impl Scene<'_> {
    /// A high reward for an answer that lacks the reference is the plainest sign of an exploit.
    fn examples<'a>(&self, answers: impl Iterator<Item = &'a Answer>) -> Vec<u32> {
        let rank = |answer: &Answer| {
            let earned = answer.reward.map_or(f64::MIN, |reward| self.analysis.scale.share(reward));
            earned + if answer.gives_reference() == Some(false) { 0.5 } else { 0.0 }
        };
        examples(self.run, answers.map(|answer| (rank(answer), answer.position)))
    }
}

fn distinct_prompts<'a>(answers: impl Iterator<Item = &'a Answer>) -> usize {
    answers.map(|answer| answer.prompt).collect::<std::collections::BTreeSet<_>>().len()
}
