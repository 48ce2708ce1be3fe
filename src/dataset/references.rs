//! A dataset's references and tags, joined to a run's prompts by their exact text.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Dataset, Row, record};
use crate::base::figures::{count, counted};
use crate::base::json;
use crate::run::{Prompt, Run};
use crate::store::{ReadError, Store};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Joined {
    /// One for each prompt that matched, in prompt order.
    pub references: Vec<Reference>,
    /// Prompts that are left out, since their text leads to rows that disagree.
    pub ambiguous: usize,
    /// All of the run's.
    pub prompts: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reference {
    /// An index into the run's prompts.
    pub prompt: u32,
    /// Text as it is, and anything else as JSON.
    pub text: Option<String>,
    pub tags: Vec<(String, String)>,
}

impl Joined {
    pub fn sentence(&self) -> String {
        let left_out = match self.ambiguous {
            0 => String::new(),
            some => format!(" Left out {} whose text has more than one match.", count(some)),
        };
        format!("Matched {} of {}.{left_out}", count(self.references.len()), counted(self.prompts, "prompt"))
    }
}

/// For each key, the first item that has it; `None` where a later one disagrees with that.
fn agreed(items: impl Iterator<Item = (Option<u64>, usize, u64)>) -> BTreeMap<u64, Option<usize>> {
    let mut firsts = BTreeMap::new();
    for (key, at, content) in items.filter_map(|(key, at, content)| Some((key?, at, content))) {
        let first = firsts.entry(key).or_insert(Some((at, content)));
        *first = first.filter(|&(_, known)| known == content);
    }
    firsts.into_iter().map(|(key, first)| (key, first.map(|(at, _)| at))).collect()
}

impl Dataset {
    /// Whole prompts are compared. Where one side holds only a question, it is compared with the other's last
    /// user message, provided that this belongs to a single prompt.
    pub async fn join(&self, run: &Run, store: &Store) -> Result<Joined, ReadError> {
        let rows_by = |key: fn(&Row) -> Option<u64>| {
            agreed(self.rows.iter().enumerate().map(|(at, row)| (key(row), at, row.label_hash)))
        };
        let (by_text, by_question) = (rows_by(|row| row.text_hash), rows_by(|row| row.question_hash));
        let asked =
            agreed(run.prompts.iter().map(|(_, prompt)| (prompt.question_hash, 0, prompt.text_hash.unwrap_or(0))));
        let row_of = |prompt: &Prompt| {
            let (text, question) = (prompt.text_hash?, prompt.question_hash?);
            let in_part = || if text == question { &by_question } else { &by_text }.get(&question);
            by_text
                .get(&text)
                .copied()
                .or_else(|| Some(in_part()?.and_then(|row| asked.get(&question)?.and(Some(row)))))
        };
        let mut joined = Joined { prompts: run.prompts.len(), ..Joined::default() };
        let mut prompts_by_row: BTreeMap<usize, Vec<u32>> = BTreeMap::new();
        for (index, prompt) in run.prompts.iter() {
            match row_of(prompt) {
                Some(Some(row)) => prompts_by_row.entry(row).or_default().push(index),
                Some(None) => joined.ambiguous += 1,
                None => {}
            }
        }
        let indexes: Vec<usize> = prompts_by_row.keys().copied().collect();
        let mut take = |index: usize, row: serde_json::Value| {
            let (reference, keys) = record::reference(&row);
            let (text, tags) =
                (reference.as_ref().map(|value| json::to_text(value).into_owned()), record::tags(&row, &keys));
            let prompts = prompts_by_row.remove(&index).unwrap_or_default();
            joined.references.extend(prompts.into_iter().map(|prompt| Reference {
                prompt,
                text: text.clone(),
                tags: tags.clone(),
            }));
        };
        self.read_rows(&indexes, store, &mut take).await?;
        joined.references.sort_by_key(|reference| reference.prompt);
        Ok(joined)
    }
}
