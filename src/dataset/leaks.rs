//! Finds the validation questions of a run that it was also trained on.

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

/// A prompt as the rollouts of one split have it.
#[derive(Clone, Copy)]
struct Usage {
    first_rollout: TextRef,
    text_hash: u64,
}

/// One for each question whose whole prompt, white space collapsed, is also a training prompt.
pub async fn leaks_in_run(run: &Run, store: &Store) -> Result<Vec<Leak>, ReadError> {
    let mut training = usages(run, Split::Train);
    let mut validation = usages(run, Split::Eval);

    // A saved export or pack may hold one prompt for an id that has another text in each split.
    let mut shared: Vec<&mut Usage> = Vec::new();
    for usages in training.iter_mut().zip(&mut validation) {
        if let (Some(in_training), Some(in_validation)) = usages {
            shared.extend([in_training, in_validation]);
        }
    }
    let texts: Vec<TextRef> = shared.iter().map(|usage| usage.first_rollout).collect();
    let mut rehash = |at: usize, record: &[u8]| {
        if let Some(hash) = prompt_hash_in(record) {
            shared[at].text_hash = hash;
        }
    };
    sampling::read(store, &texts, &mut rehash).await?;

    let mut trained_by_hash = BTreeMap::new();
    for (prompt, usage) in training.iter().enumerate() {
        if let Some(usage) = usage {
            trained_by_hash.entry(usage.text_hash).or_insert(prompt as u32);
        }
    }
    let mut leaks = Vec::new();
    for (question, usage) in validation.iter().enumerate() {
        if let Some(usage) = usage
            && let Some(&training_prompt) = trained_by_hash.get(&usage.text_hash)
        {
            leaks.push(Leak { question: question as u32, training_prompt });
        }
    }
    Ok(leaks)
}

/// By prompt index. `None` for a prompt that has no text, or no rollout in the split.
fn usages(run: &Run, split: Split) -> Vec<Option<Usage>> {
    let mut usages = vec![None; run.prompts.len()];
    for rollout in run.counted().filter(|rollout| rollout.split == split) {
        if let Some(text_hash) = run.prompt_of(rollout).text_hash {
            usages[rollout.prompt as usize].get_or_insert(Usage { first_rollout: rollout.text, text_hash });
        }
    }
    usages
}

fn prompt_hash_in(record: &[u8]) -> Option<u64> {
    let row = json::parse(record).unwrap_or_default();
    let mut prompt = Prompt::default();
    prompt.describe(&transcript::prompt_turns(&transcript::prompt_in_row(&row)));
    prompt.text_hash
}
