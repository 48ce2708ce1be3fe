//! One pass over a run's text, to find the rollouts whose prompt, reply or logs hold some text.

use std::ops::ControlFlow;
use std::rc::Rc;

use super::needle::{Found, Needle};
use crate::run::{PromptText, Run, TextRef};
use crate::store::{ReadError, Store};

/// Whether each of a run's rollouts matches, by position.
pub type Hits = Rc<[bool]>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Search {
    pub text: String,
    /// A rollout's logs and its error are searched too.
    pub has_logs: bool,
}

pub async fn search(run: &Run, store: &Store, wanted: &Search) -> Result<Hits, ReadError> {
    let mut needle = Needle::new(&wanted.text, wanted.has_logs);

    let mut declared_prompts = Vec::new();
    let mut declarations = Vec::new();
    for (index, prompt) in run.prompts.iter() {
        if let Some(PromptText::Declared(record)) = prompt.text {
            declared_prompts.push(index);
            declarations.push(record);
        }
    }
    let mut prompt_matches = vec![false; run.prompts.len()];
    for (index, found) in declared_prompts.into_iter().zip(find_in_each(&mut needle, &declarations, store).await?) {
        prompt_matches[index as usize] = found.in_prompt || found.in_reply;
    }

    let rows: Vec<TextRef> = run.rollouts.iter().map(|rollout| rollout.text).collect();
    let found_in_rows = find_in_each(&mut needle, &rows, store).await?;

    // A prompt that one row carries belongs to the rows that only name it, too.
    let matching_rows = rows.iter().zip(&found_in_rows).filter(|(_, found)| found.in_prompt);
    let mut matching_rows: Vec<TextRef> = matching_rows.map(|(row, _)| *row).collect();
    matching_rows.sort_unstable();
    for (index, prompt) in run.prompts.iter() {
        if let Some(PromptText::Inline(row)) = prompt.text {
            prompt_matches[index as usize] = matching_rows.binary_search(&row).is_ok();
        }
    }

    let hits = run.rollouts.iter().zip(found_in_rows);
    let hits =
        hits.map(|(rollout, found)| found.in_reply || found.in_prompt || prompt_matches[rollout.prompt as usize]);
    Ok(hits.collect())
}

async fn find_in_each(needle: &mut Needle, records: &[TextRef], store: &Store) -> Result<Vec<Found>, ReadError> {
    let mut found = vec![Found::default(); records.len()];
    let sieve = needle.sieve.clone();
    let mut visit = |position: usize, record: &[u8]| {
        found[position] = needle.find_in(record);
        ControlFlow::Continue(())
    };
    store.scan_if(records, &|record| sieve.may_be_in(record), &mut visit).await?;
    Ok(found)
}
