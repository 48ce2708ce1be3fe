//! Validation questions of a run that it was also trained on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::json;
use crate::run::{Prompt, Run, Split, TextRef, transcript};
use crate::store::sampling;
use crate::store::{ReadError, Store};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Leak {
    /// Indexes into the run's prompts. They are the same where both splits use one id.
    pub question: u32,
    pub training_prompt: u32,
}

/// One for each question whose whole prompt, white space collapsed, is also a training prompt.
pub async fn leaks_in_run(run: &Run, store: &Store) -> Result<Vec<Leak>, ReadError> {
    let mut firsts: Vec<[Option<TextRef>; 2]> = vec![[None; 2]; run.prompts.len()];
    for rollout in run.counted() {
        firsts[rollout.prompt as usize][usize::from(rollout.split == Split::Eval)].get_or_insert(rollout.text);
    }
    let mut hashes: Vec<[Option<u64>; 2]> = run
        .prompts
        .iter()
        .zip(&firsts)
        .map(|((_, prompt), firsts)| firsts.map(|first| first.and(prompt.text_hash)))
        .collect();

    // Trainers that number each split from 0 give two different prompts one id, and a run keeps one text for it.
    let shared: Vec<usize> = (0..firsts.len()).filter(|&at| hashes[at].iter().all(Option::is_some)).collect();
    let texts: Vec<TextRef> = shared.iter().flat_map(|&at| firsts[at]).flatten().collect();
    let mut correct = |at: usize, record: &[u8]| {
        let mut own = Prompt::default();
        own.describe(&transcript::prompt_turns(&transcript::prompt_in_row(&json::parse(record).unwrap_or_default())));
        let hash = &mut hashes[shared[at / 2]][at % 2];
        *hash = own.text_hash.or(*hash);
    };
    sampling::read(store, &texts, &mut correct).await?;

    let mut trained = BTreeMap::new();
    for (prompt, hash) in (0..).zip(&hashes).filter_map(|(prompt, [training, _])| Some((prompt, (*training)?))) {
        trained.entry(hash).or_insert(prompt);
    }
    let leak = |(question, [_, asked]): (u32, &[Option<u64>; 2])| {
        Some(Leak { question, training_prompt: *trained.get(asked.as_ref()?)? })
    };
    Ok((0..).zip(&hashes).filter_map(leak).collect())
}
