//! Matches the questions of one run with those of another. In doubt a question is left out, never guessed at.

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

/// The prompts of one run's questions, in the grid's order.
struct Prompts<'a> {
    list: Vec<&'a Prompt>,
    by_text: Index,
    by_last_user_message: Index,
}

impl<'a> Prompts<'a> {
    fn of(side: Side<'a>) -> Self {
        let list: Vec<&Prompt> =
            side.analysis.reward_grid().questions.iter().map(|row| &side.run.prompts[row.prompt]).collect();
        Self {
            by_text: index(&list, |prompt| prompt.text_hash),
            by_last_user_message: index(&list, |prompt| prompt.question_hash),
            list,
        }
    }
}

impl<'a> Matching<'a> {
    /// By id; then by the whole text; then by the last user message, since system prompts often differ.
    pub fn of(our_side: Side<'a>, their_side: Side<'a>) -> Self {
        let ours = Prompts::of(our_side);
        let theirs = Prompts::of(their_side);
        let mut partners: Vec<Option<usize>> = vec![None; ours.list.len()];
        let mut is_taken = vec![false; theirs.list.len()];
        let mut id_conflicts = 0;

        let theirs_by_id: HashMap<&str, usize> =
            theirs.list.iter().enumerate().map(|(at, prompt)| (prompt.id.as_str(), at)).collect();
        for (at, prompt) in ours.list.iter().enumerate() {
            if !prompt.has_own_id() && prompt.text_hash.is_none() {
                continue;
            }
            let Some(&other) = theirs_by_id.get(prompt.id.as_str()) else { continue };
            if is_same_question(prompt, theirs.list[other], &ours.by_last_user_message, &theirs.by_last_user_message) {
                partners[at] = Some(other);
                is_taken[other] = true;
            } else {
                id_conflicts += 1;
            }
        }

        for (our_index, their_index) in
            [(&ours.by_text, &theirs.by_text), (&ours.by_last_user_message, &theirs.by_last_user_message)]
        {
            for (hash, &at) in our_index {
                if let (Some(at), Some(&Some(other))) = (at, their_index.get(hash))
                    && partners[at].is_none()
                    && !is_taken[other]
                {
                    partners[at] = Some(other);
                    is_taken[other] = true;
                }
            }
        }

        let mut pairs = Vec::new();
        for (question, partner) in our_side.analysis.reward_grid().questions.iter().zip(partners) {
            if let Some(partner) = partner {
                pairs.push([question, &their_side.analysis.reward_grid().questions[partner]]);
            }
        }
        Self { pairs, id_conflicts }
    }
}

fn index(prompts: &[&Prompt], hash_of: fn(&Prompt) -> Option<u64>) -> Index {
    let mut index = Index::new();
    for (at, prompt) in prompts.iter().enumerate() {
        if let Some(hash) = hash_of(prompt) {
            index.entry(hash).and_modify(|only| *only = None).or_insert(Some(at));
        }
    }
    index
}

/// For two prompts with one id. The id outranks a reworded prompt, unless it is a mere row number or the text turns
/// up under another id. The indexes are by last user message.
fn is_same_question(ours: &Prompt, theirs: &Prompt, our_index: &Index, their_index: &Index) -> bool {
    let (Some(our_question), Some(their_question)) = (ours.question_hash, theirs.question_hash) else { return true };
    let is_row_number = ours.id.trim_start_matches(|c: char| !c.is_ascii_digit()).parse::<u32>().is_ok();
    if our_question == their_question {
        // Conversations that all end in "Go on" are told apart only by what came before.
        let is_unique = our_index.get(&our_question).is_some_and(Option::is_some);
        ours.text_hash == theirs.text_hash || is_unique || !is_row_number
    } else {
        !is_row_number && !their_index.contains_key(&our_question) && !our_index.contains_key(&their_question)
    }
}
