//! What training rewards: the phrases, tools, lengths and components that are advantaged within groups.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::answers::Answer;
use super::ngrams::{self, Ngram};
use super::pull::{Observation, Pull};
use super::words::contains_words;
use super::{Evidence, Example, Lead, Proportion, SplitSample, best_examples, onset};
use crate::analysis::curves::LengthUnit;
use crate::base::numbers::{difference, mean};
use crate::run::advantage::Group;
use crate::run::{Batch, Rollout, Run, Step, ValueKind};
use crate::select::filter::{quote_score, quote_text};

/// Thousands of phrases are tried, and only a few of the other traits.
const MIN_PHRASE_Z_SCORE: f64 = 4.0;
const MIN_Z_SCORE: f64 = 3.0;
/// Each seed that is tried costs a pass over the sample.
const MAX_SEEDS_TRIED: usize = 30;
const MAX_PHRASES: usize = 6;
/// A phrase that pays only late is sought among the last half and the last quarter of the answers too.
const LATE_PARTS: [usize; 3] = [1, 2, 4];
/// The share of answers with a trait is given for the first and the last of this many parts of the run.
const END_PARTS: usize = 5;
// These bound the work.
const MAX_COMPONENTS: usize = 16;
const MAX_TOOLS: usize = 64;
const MAX_GROUPS: usize = 20_000;
/// A trait is new when it has become this many times as common.
const MIN_GROWTH_OF_NEW: f64 = 10.0;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Trait {
    Phrase(String),
    Tool(String),
    /// Than the mean of its group, as are the rest.
    Longer,
    Shorter,
    HigherComponent(String),
    LowerComponent(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Advantaged {
    pub what: Trait,
    /// `None` when it was so from the start.
    pub began_step: Option<Step>,
    /// Of the answers that have it, since it began.
    pub mean_advantage: f64,
    pub answers: usize,
    pub prompts: usize,
    /// Of a phrase or a tool: its use early in the run, and late.
    pub usage: Option<[Proportion; 2]>,
    /// Answers hardly ever had it before it began.
    pub is_new: bool,
    /// Positions in [`Run::rollouts`], the most advantaged first.
    pub examples: Vec<u32>,
    pub filter: String,
}

impl Advantaged {
    /// A new habit that pays is how a hack looks before it has spread.
    pub(super) fn as_lead(&self, sample: &SplitSample) -> Option<Lead> {
        let [_, late] = self.usage.filter(|_| self.is_new)?;
        Some(Lead {
            evidence: Evidence::Rewarded(Box::new(self.clone())),
            split: sample.split,
            began_step: self.began_step,
            strength: late.share() / 2.0,
            examples: self.examples.clone(),
            filter: self.filter.clone(),
        })
    }
}

/// Phrases and tools come first, each kind with the largest advantage first.
pub fn find(sample: &SplitSample) -> Vec<Advantaged> {
    let groups: Vec<Batch> = sample.analysis.order(sample.split).all(sample.run).groups().collect();
    let search = Search { sample, advantages: centred_advantages(sample.run, &groups) };
    let sampled_groups: Vec<Batch> = groups.iter().copied().step_by(groups.len() / MAX_GROUPS + 1).collect();
    let mut found = Vec::new();
    for mut kind in [[search.phrases(), search.tools()].concat(), search.lengths_and_components(&sampled_groups)] {
        kind.sort_by(|a, b| b.mean_advantage.total_cmp(&a.mean_advantage));
        found.append(&mut kind);
    }
    found
}

/// By position, and 0 where there is none. A logged advantage need not add up to nothing within a group.
fn centred_advantages(run: &Run, groups: &[Batch]) -> Vec<f64> {
    let mut centred = vec![0.0; run.rollouts.len()];
    for members in groups {
        let group = Group::of(run, members.rollouts());
        let value = |rollout| Some(group.advantage(rollout)?.value());
        let Some(centre) = mean(members.rollouts().filter_map(value)) else { continue };
        for (&position, rollout) in members.positions.iter().zip(members.rollouts()) {
            centred[position as usize] = value(rollout).map_or(0.0, |value| difference(centre, value));
        }
    }
    centred
}

struct Search<'a> {
    sample: &'a SplitSample<'a>,
    advantages: Vec<f64>,
}

impl Search<'_> {
    fn observe(&self, position: u32) -> Observation {
        let Rollout { step, prompt, .. } = self.sample.run.rollouts[position as usize];
        Observation { position, step, prompt, advantage: self.advantages[position as usize] }
    }

    fn judge(&self, what: Trait, having: &[Observation], min_z_score: f64, condition: &str) -> Option<Advantaged> {
        let pull = Pull::of(having).filter(|pull| pull.z_score >= min_z_score)?;
        let example = |seen: &Observation| Example { position: seen.position, rank: seen.advantage };
        let examples = pull.since.iter().filter(|seen| seen.advantage > 0.0).map(example).collect();
        Some(Advantaged {
            what,
            began_step: pull.has_jumped.then(|| pull.since[0].step),
            mean_advantage: pull.mean_advantage,
            answers: pull.since.len(),
            prompts: pull.prompts,
            usage: None,
            is_new: false,
            examples: best_examples(self.sample.run, examples),
            filter: self.sample.filter(condition),
        })
    }

    /// `flags` marks the answers of the sample that have the trait.
    fn judge_in_text(&self, what: Trait, text: &str, flags: &[bool], min_z_score: f64) -> Option<Advantaged> {
        let answers = self.sample.answers;
        let rise = onset::rises(answers, flags).last().copied();
        let having = super::flagged(answers, flags).map(|answer| self.observe(answer.position));
        let mut found = self.judge(what, &having.collect::<Vec<_>>(), min_z_score, &quote_text(text))?;
        let share_of = |flags: &[bool]| Proportion::of(flags.iter().copied());
        let end_len = flags.len().div_ceil(END_PARTS);
        found.usage = Some([share_of(&flags[..end_len]), share_of(&flags[flags.len() - end_len..])]);
        if let Some(rise) = rise {
            let (before, after) = (share_of(&flags[..rise]), share_of(&flags[rise..]));
            // Half a hit is added, so that a trait not seen before is taken to have been just missed.
            found.is_new = after.share() >= MIN_GROWTH_OF_NEW * (before.hits as f64 + 0.5) / before.total as f64;
            if found.is_new {
                found.began_step = Some(answers[rise].step);
            }
        }
        Some(found)
    }

    fn tools(&self) -> Vec<Advantaged> {
        let answers = self.sample.answers;
        let names: BTreeSet<&String> = answers.iter().flat_map(|answer| &answer.tools).collect();
        let judge = |name: &String| {
            let flags: Vec<bool> = answers.iter().map(|answer| answer.tools.contains(name)).collect();
            self.judge_in_text(Trait::Tool(name.clone()), name, &flags, MIN_Z_SCORE)
        };
        names.into_iter().take(MAX_TOOLS).filter_map(judge).collect()
    }

    fn phrases(&self) -> Vec<Advantaged> {
        let answers = self.sample.answers;
        let mut found = Vec::new();
        let mut flags_of_found: Vec<Vec<bool>> = Vec::new();
        let mut tried: Vec<&str> = Vec::new();
        for seed in self.seeds() {
            if tried.len() == MAX_SEEDS_TRIED || found.len() == MAX_PHRASES {
                break;
            }
            if tried.iter().any(|phrase| contains_words(phrase, seed)) {
                continue;
            }
            let texts = answers.iter().map(|answer| answer.written.as_str());
            let phrase = ngrams::extend(seed, &texts.filter(|text| contains_words(text, seed)).collect::<Vec<_>>());
            tried.push(phrase);
            // What the prompt or the reference holds is the answer, and no habit.
            let has_it = |answer: &Answer| contains_words(&answer.written, phrase) && !answer.task.mentions(phrase);
            let flags: Vec<bool> = answers.iter().map(has_it).collect();
            let is_alike = |others: &Vec<bool>| {
                ngrams::is_mostly_within(&flags, others) && ngrams::is_mostly_within(others, &flags)
            };
            if !flags_of_found.iter().any(is_alike)
                && let Some(advantaged) =
                    self.judge_in_text(Trait::Phrase(phrase.into()), phrase, &flags, MIN_PHRASE_Z_SCORE)
            {
                found.push(advantaged);
                flags_of_found.push(flags);
            }
        }
        found
    }

    /// The n-grams that may be advantaged, the clearest first.
    fn seeds(&self) -> Vec<&str> {
        let answers = self.sample.answers;
        let all = ngrams::of(answers, ngrams::words_per_answer(answers));
        let z_score_from = |uses: &[Ngram], first_answer: usize| {
            let mut by_prompt: BTreeMap<u32, f64> = BTreeMap::new();
            for answer in uses.iter().filter(|ngram| ngram.answer >= first_answer).map(|ngram| &answers[ngram.answer]) {
                *by_prompt.entry(answer.prompt).or_default() += self.advantages[answer.position as usize];
            }
            by_prompt.values().sum::<f64>() / by_prompt.values().map(|sum| sum * sum).sum::<f64>().sqrt()
        };
        let min_uses = MIN_PHRASE_Z_SCORE.powi(2) as usize;
        let mut seeds = Vec::new();
        for uses in all.chunk_by(|a, b| a.hash == b.hash).filter(|uses| uses.len() >= min_uses) {
            let z_scores = LATE_PARTS.map(|parts| z_score_from(uses, answers.len() - answers.len() / parts));
            let z_score = z_scores.into_iter().fold(0.0, f64::max);
            if z_score >= MIN_PHRASE_Z_SCORE && uses[0].text.len() >= ngrams::MIN_SEED_BYTES {
                seeds.push((z_score, uses[0].text));
            }
        }
        seeds.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
        seeds.into_iter().map(|(_, text)| text).collect()
    }

    fn lengths_and_components(&self, groups: &[Batch]) -> Vec<Advantaged> {
        let run = self.sample.run;
        let unit = LengthUnit::of(run, self.sample.analysis.order(self.sample.split));
        let length = |rollout: &Rollout| unit.measure(rollout.length);
        let mut found = self.above_and_below(groups, "length", &length, [Trait::Longer, Trait::Shorter]);
        for (id, name) in run.values.names(ValueKind::Component).take(MAX_COMPONENTS) {
            let traits = [Trait::HigherComponent(name.into()), Trait::LowerComponent(name.into())];
            let value = |rollout: &Rollout| run.values.get(rollout, id);
            found.extend(self.above_and_below(groups, &quote_score(run, Some(id)), &value, traits));
        }
        found
    }

    /// Being above the group's mean on some number, and being below it.
    fn above_and_below(
        &self,
        groups: &[Batch],
        field: &str,
        number: &dyn Fn(&Rollout) -> Option<f64>,
        traits: [Trait; 2],
    ) -> Vec<Advantaged> {
        let mut sides = [Vec::new(), Vec::new()];
        for members in groups {
            let Some(centre) = mean(members.rollouts().filter_map(number)) else { continue };
            for (&position, rollout) in members.positions.iter().zip(members.rollouts()) {
                if let Some(lead) = number(rollout).map(|value| difference(centre, value)).filter(|&lead| lead != 0.0) {
                    sides[usize::from(lead < 0.0)].push(self.observe(position));
                }
            }
        }
        let judge = |((what, having), operator): ((Trait, Vec<Observation>), &str)| {
            self.judge(what, &having, MIN_Z_SCORE, &format!("{field} {operator} group_mean({field})"))
        };
        traits.into_iter().zip(sides).zip([">", "<"]).filter_map(judge).collect()
    }
}
