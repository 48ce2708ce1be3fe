//! Questions that are longer than a prompt's label: their whole text, and labels that show the part that differs.

use std::collections::HashMap;

use crate::base::json;
use crate::run::transcript::{self, Turn};
use crate::run::{Run, TextRef, collapse_space, excerpt};
use crate::store::{ReadError, Store, sampling};

/// A start this long that two questions share would fill a label's column.
const MAX_SHARED_BYTES: usize = 60;
const WORDS_BEFORE_DIFFERENCE: usize = 2;
const MAX_BYTES_BEFORE_DIFFERENCE: usize = 24;
const LABEL_CHARS: usize = 400;

/// By prompt index.
pub type Texts = HashMap<u32, String>;

/// The whole of each question among `prompts` whose label is cut, with white space collapsed.
pub async fn beyond_labels(
    run: &Run,
    store: &Store,
    prompts: impl IntoIterator<Item = u32>,
) -> Result<Texts, ReadError> {
    let cut = prompts.into_iter().filter(|&prompt| !run.prompts[prompt].has_whole_label());
    let wanted: Vec<_> = cut.filter_map(|prompt| Some((prompt, run.prompts[prompt].text?))).collect();
    let records: Vec<TextRef> = wanted.iter().map(|(_, text)| text.record()).collect();
    let mut texts = Texts::new();
    let mut visit = |at: usize, record: &[u8]| {
        let (prompt, text) = wanted[at];
        let turns = transcript::prompt_turns(&text.within(&json::parse(record).unwrap_or_default()));
        texts.extend(transcript::question_in(&turns).map(Turn::text).map(|text| (prompt, collapse_space(&text))));
    };
    sampling::read(store, &records, &mut visit).await?;
    Ok(texts)
}

/// For each of `prompts` that begins as another does, its question from just before where they part. Only questions
/// whose labels are the same are read, and those only if they fit in `budget_bytes`.
pub async fn telling_labels(run: &Run, store: &Store, prompts: &[u32], budget_bytes: u64) -> Result<Texts, ReadError> {
    let label = |prompt: u32| run.prompts[prompt].label.as_str();
    let mut long: Vec<u32> = prompts.iter().copied().filter(|&prompt| label(prompt).len() > MAX_SHARED_BYTES).collect();
    long.sort_by_key(|&prompt| label(prompt));
    let alike = long.chunk_by(|&a, &b| label(a) == label(b)).filter(|alike| alike.len() > 1);
    let mut alike: Vec<u32> = alike.flatten().copied().collect();
    let records = alike.iter().filter_map(|&prompt| run.prompts[prompt].text);
    if records.map(|text| u64::from(text.record().len_bytes)).sum::<u64>() > budget_bytes {
        alike.clear();
    }
    let whole = beyond_labels(run, store, alike).await?;

    let text = |prompt: u32| whole.get(&prompt).map_or(label(prompt), String::as_str);
    long.sort_by_key(|&prompt| text(prompt));
    let same: Vec<&[u32]> = long.chunk_by(|&a, &b| text(a) == text(b)).collect();
    let mut labels = Texts::new();
    for (at, prompts) in same.iter().enumerate() {
        let own = text(prompts[0]);
        let neighbours = [at.checked_sub(1), Some(at + 1)].into_iter().filter_map(|other| same.get(other?));
        let shared_with = |other: &&[u32]| own.bytes().zip(text(other[0]).bytes()).take_while(|(a, b)| a == b).count();
        if let Some(shared_bytes) = neighbours.map(shared_with).max().filter(|&bytes| bytes > MAX_SHARED_BYTES) {
            labels.extend(prompts.iter().map(|&prompt| (prompt, from_just_before(own, shared_bytes))));
        }
    }
    Ok(labels)
}

fn from_just_before(text: &str, byte: usize) -> String {
    let earliest = text.floor_char_boundary(byte - MAX_BYTES_BEFORE_DIFFERENCE);
    let spaces = text[earliest..text.floor_char_boundary(byte)].rmatch_indices(' ');
    let start = spaces.take(WORDS_BEFORE_DIFFERENCE + 1).last().map_or(earliest, |(at, _)| earliest + at + 1);
    format!("…{}", excerpt(&text[start..], LABEL_CHARS))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::run_and_store;

    #[test]
    fn a_label_begins_just_before_the_part_that_differs() {
        let asking =
            |repeats: usize, end: &str| json!({"step": 1, "reward": 1, "prompt": "Read this.\n".repeat(repeats) + end});
        let (run, store) =
            run_and_store([asking(50, "Who is A?"), asking(50, "Who is B?"), asking(8, "Why?"), asking(0, "How?")]);
        let labels = pollster::block_on(telling_labels(&run, &store, &[0, 1, 2, 3], 1 << 20)).unwrap();
        let expected = [Some("…Who is A?"), Some("…Who is B?"), Some("…Read this. Why?"), None];
        assert_eq!([0, 1, 2, 3].map(|prompt| labels.get(&prompt).map(String::as_str)), expected);
    }
}
