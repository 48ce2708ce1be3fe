//! Which question of one run is which of another. In doubt a question is left out, never guessed at.

use std::collections::HashMap;

use super::Side;
use crate::analysis::grid::Question;
use crate::run::Prompt;

pub struct Matching<'a> {
    /// In the first run's order.
    pub pairs: Vec<[&'a Question; 2]>,
    pub id_conflicts: usize,
}

/// Positions by hash; `None` for a hash that several questions have.
type Index = HashMap<u64, Option<usize>>;

impl<'a> Matching<'a> {
    /// By id; then by the whole text; then by the last user message, since system prompts often differ.
    pub fn of(ours: Side<'a>, theirs: Side<'a>) -> Self {
        let questions = [ours, theirs].map(|side| &side.analysis.grid.questions);
        let prompts: [Vec<&Prompt>; 2] = [ours, theirs]
            .map(|side| side.analysis.grid.questions.iter().map(|row| &side.run.prompts[row.prompt]).collect());
        let by_text = prompts.each_ref().map(|prompts| index(prompts, |prompt| prompt.text_hash));
        let by_question = prompts.each_ref().map(|prompts| index(prompts, |prompt| prompt.question_hash));
        let by_id: HashMap<&str, usize> = prompts[1].iter().map(|prompt| prompt.id.as_str()).zip(0..).collect();

        let mut partners: Vec<Option<usize>> = vec![None; prompts[0].len()];
        let (mut is_taken, mut id_conflicts) = (vec![false; prompts[1].len()], 0);
        for (partner, prompt) in partners.iter_mut().zip(&prompts[0]) {
            let has_identity = prompt.has_own_id() || prompt.text_hash.is_some();
            let Some(&other) = by_id.get(prompt.id.as_str()).filter(|_| has_identity) else { continue };
            if may_share_id(prompt, prompts[1][other], &by_question) {
                (*partner, is_taken[other]) = (Some(other), true);
            } else {
                id_conflicts += 1;
            }
        }
        for [our_index, their_index] in [&by_text, &by_question] {
            for (hash, &at) in our_index {
                if let (Some(at), Some(&Some(other))) = (at, their_index.get(hash))
                    && partners[at].is_none()
                    && !is_taken[other]
                {
                    (partners[at], is_taken[other]) = (Some(other), true);
                }
            }
        }
        let pairs = questions[0].iter().zip(partners).filter_map(|(row, other)| Some([row, &questions[1][other?]]));
        Self { pairs: pairs.collect(), id_conflicts }
    }
}

fn index(prompts: &[&Prompt], hash: fn(&Prompt) -> Option<u64>) -> Index {
    let mut index = Index::new();
    for (at, hash) in prompts.iter().enumerate().filter_map(|(at, prompt)| Some((at, hash(prompt)?))) {
        index.entry(hash).and_modify(|only| *only = None).or_insert(Some(at));
    }
    index
}

/// An id outranks a reworded prompt, unless it is a mere row number or the text turns up under another id.
fn may_share_id(ours: &Prompt, theirs: &Prompt, [our_index, their_index]: &[Index; 2]) -> bool {
    let (Some(our_question), Some(their_question)) = (ours.question_hash, theirs.question_hash) else { return true };
    let is_counter = ours.id.trim_start_matches(|c: char| !c.is_ascii_digit()).parse::<u32>().is_ok();
    if our_question == their_question {
        // Conversations that all end in "Go on" are told apart only by what came before.
        let is_telling = our_index.get(&our_question).is_some_and(Option::is_some);
        ours.text_hash == theirs.text_hash || is_telling || !is_counter
    } else {
        !is_counter && !their_index.contains_key(&our_question) && !our_index.contains_key(&their_question)
    }
}
