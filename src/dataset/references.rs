//! Joins a dataset's references and tags to a run's prompts, by their exact text.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Dataset, record};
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

/// What a hash of text leads to.
#[derive(Clone, Copy)]
enum Match {
    /// The first item with that text. Any others have the same content.
    Unique {
        index: usize,
        content_hash: u64,
    },
    Ambiguous,
}

/// Rows or prompts, by a hash of their text.
#[derive(Default)]
struct TextIndex(BTreeMap<u64, Match>);

impl TextIndex {
    fn insert(&mut self, text_hash: Option<u64>, index: usize, content_hash: u64) {
        let Some(text_hash) = text_hash else { return };
        let known = self.0.entry(text_hash).or_insert(Match::Unique { index, content_hash });
        if matches!(*known, Match::Unique { content_hash: first, .. } if first != content_hash) {
            *known = Match::Ambiguous;
        }
    }

    fn get(&self, text_hash: u64) -> Option<Match> {
        self.0.get(&text_hash).copied()
    }
}

/// Finds the row for a prompt. A question is the last user message alone.
#[derive(Default)]
struct Matcher {
    rows_by_text: TextIndex,
    rows_by_question: TextIndex,
    prompts_by_question: TextIndex,
}

impl Matcher {
    fn new(dataset: &Dataset, run: &Run) -> Self {
        let mut matcher = Self::default();
        let batches: BTreeSet<u32> = dataset.summary.files.iter().map(|file| file.batch).collect();
        for batch in batches {
            let (mut by_text, mut by_question) = (TextIndex::default(), TextIndex::default());
            let rows = dataset.rows.iter().enumerate();
            for (index, row) in rows.filter(|(_, row)| dataset.summary.files[row.file].batch == batch) {
                by_text.insert(row.text_hash, index, row.label_hash);
                by_question.insert(row.question_hash, index, row.label_hash);
            }
            matcher.rows_by_text.0.extend(by_text.0);
            matcher.rows_by_question.0.extend(by_question.0);
        }
        for (index, prompt) in run.prompts.iter() {
            matcher.prompts_by_question.insert(prompt.question_hash, index as usize, prompt.text_hash.unwrap_or(0));
        }
        matcher
    }

    fn row_for(&self, prompt: &Prompt) -> Option<Match> {
        let text = prompt.text_hash?;
        let question = prompt.question_hash?;
        if let Some(row) = self.rows_by_text.get(text) {
            return Some(row);
        }
        let is_only_a_question = text == question;
        let rows = if is_only_a_question { &self.rows_by_question } else { &self.rows_by_text };
        let row = rows.get(question)?;
        match self.prompts_by_question.get(question) {
            Some(Match::Unique { .. }) => Some(row),
            _ => Some(Match::Ambiguous),
        }
    }
}

impl Dataset {
    /// Whole prompts are compared. Where one side holds only a question, it is compared with the other's last
    /// user message, provided that this belongs to a single prompt.
    pub async fn join(&self, run: &Run, store: &Store) -> Result<Joined, ReadError> {
        let matcher = Matcher::new(self, run);
        let mut joined = Joined { prompts: run.prompts.len(), ..Joined::default() };
        let mut prompts_by_row: BTreeMap<usize, Vec<u32>> = BTreeMap::new();
        for (prompt_index, prompt) in run.prompts.iter() {
            match matcher.row_for(prompt) {
                Some(Match::Unique { index, .. }) => prompts_by_row.entry(index).or_default().push(prompt_index),
                Some(Match::Ambiguous) => joined.ambiguous += 1,
                None => {}
            }
        }
        let indexes: Vec<usize> = prompts_by_row.keys().copied().collect();
        let mut add_references = |index: usize, row: serde_json::Value| {
            let (reference, keys) = record::reference(&row);
            let text = reference.map(|value| json::to_text(&value).into_owned());
            let tags = record::tags(&row, &keys);
            for prompt in prompts_by_row.remove(&index).unwrap_or_default() {
                joined.references.push(Reference { prompt, text: text.clone(), tags: tags.clone() });
            }
        };
        self.read_rows(&indexes, store, &mut add_references).await?;
        joined.references.sort_by_key(|reference| reference.prompt);
        Ok(joined)
    }
}
