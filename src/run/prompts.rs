//! Prompts, interned: a short label and hashes in memory, and the full text behind a reference.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::transcript::{self, Turn};
use super::{Rollout, Split, TextRef};
use crate::base::json;

const MAX_LABEL_CHARS: usize = 400;
const MAX_TAGS: usize = 256;

/// The record that holds a prompt's messages.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum PromptText {
    /// An entry of a run document's `prompts`.
    Declared(TextRef),
    /// The first rollout that carried the prompt.
    Inline(TextRef),
}

impl PromptText {
    pub fn record(self) -> TextRef {
        let (Self::Declared(text) | Self::Inline(text)) = self;
        text
    }

    /// The prompt's messages (or plain text) within its record.
    pub fn within(self, record: &Value) -> Value {
        match self {
            Self::Declared(_) => {
                ["messages", "prompt"].iter().find_map(|name| json::field(record, name)).cloned().unwrap_or_default()
            }
            Self::Inline(_) => transcript::prompt_in_row(record),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Prompt {
    /// The `prompt_id`, or else `#` and a hash of the text and reference. It is stable across opens, and no
    /// other prompt of the same split has it. The two splits may use one id for two prompts.
    pub id: String,
    /// The start of the last user message, white space collapsed.
    pub label: String,
    /// A hash of every message's text, white space collapsed; `None` when there is no text.
    pub text_hash: Option<u64>,
    /// The same for the last user message alone.
    pub question_hash: Option<u64>,
    pub tags: Vec<(String, String)>,
    pub text: Option<PromptText>,
}

impl Prompt {
    /// The tags that name a prompt's validation set, surest first.
    pub const SET_TAGS: [&str; 2] = ["validation_set", "data_source"];

    /// The id of a prompt that has no `prompt_id`.
    pub fn derived_id(turns: &[Turn], reference: Option<&Value>) -> String {
        let reference = reference.map(json::to_text).unwrap_or_default();
        let text: String = turns.iter().map(|turn| turn.text() + "\0").collect();
        format!("#{:016x}", xxh3_64(format!("{text}\0{reference}").as_bytes()))
    }

    pub fn has_own_id(&self) -> bool {
        !(self.id.len() == 17 && self.id.starts_with('#'))
    }

    /// The label, or the id of a prompt with no text.
    pub fn title(&self) -> &str {
        match (self.label.is_empty(), self.has_own_id()) {
            (false, _) => &self.label,
            (true, true) => &self.id,
            (true, false) => "(no prompt text)",
        }
    }

    pub fn tag(&self, name: &str) -> Option<&str> {
        self.tags.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn validation_set(&self) -> Option<&str> {
        Self::SET_TAGS.iter().find_map(|name| self.tag(name))
    }

    /// Whether the label is all of the last user message.
    pub fn has_whole_label(&self) -> bool {
        self.label.chars().count() <= MAX_LABEL_CHARS
    }

    /// Sets the label and the hashes.
    pub fn describe(&mut self, turns: &[Turn]) {
        let hash = |text: &str| if text.is_empty() { None } else { Some(xxh3_64(text.as_bytes())) };
        let asked = super::transcript::question_in(turns);
        let question = collapse_space(&asked.map(Turn::text).unwrap_or_default());
        self.question_hash = hash(&question);
        self.text_hash = match turns {
            [_only] => self.question_hash,
            _ => hash(&collapse_space(&turns.iter().map(|turn| turn.text() + " ").collect::<String>())),
        };
        self.label = excerpt(&question, MAX_LABEL_CHARS);
    }

    /// Adds the tags it lacks, from an object, or from a list whose items become tags set to "true".
    pub fn add_tags(&mut self, tags: &Value) {
        let text = |value| json::to_text(value).into_owned();
        match tags {
            Value::Object(map) => {
                let given = map.iter().filter(|(_, value)| !value.is_null());
                self.add_tag_pairs(given.map(|(name, value)| (name.clone(), text(value))));
            }
            Value::Array(names) => self.add_tag_pairs(names.iter().map(|name| (text(name), "true".into()))),
            Value::String(value) => self.add_tag_pairs([("tag".into(), value.clone())]),
            _ => {}
        }
    }

    /// Adds the tags it lacks, each a name and a value.
    pub fn add_tag_pairs(&mut self, tags: impl IntoIterator<Item = (String, String)>) {
        for (name, value) in tags.into_iter().take(MAX_TAGS) {
            let name = excerpt(&name, MAX_LABEL_CHARS);
            if self.tags.len() < MAX_TAGS && self.tag(&name).is_none() {
                self.tags.push((name, excerpt(&value, MAX_LABEL_CHARS)));
            }
        }
    }

    /// About how much memory its label and tags take.
    pub fn described_bytes(&self) -> usize {
        self.label.len() + self.tags.iter().map(|(name, value)| 96 + name.len() + value.len()).sum::<usize>()
    }
}

/// Prompts in the order first met.
#[derive(Debug, Clone, Default)]
pub struct Prompts {
    list: Vec<Prompt>,
    /// The first prompt with each id.
    by_id: HashMap<String, u32>,
    /// For each split, the prompts of its rollouts that are not the first with their id.
    later_by_split: [HashMap<String, u32>; 2],
    id_bytes: usize,
}

impl Prompts {
    /// Adds a prompt, even if another has its id, and returns its index.
    pub fn push(&mut self, prompt: Prompt) -> u32 {
        let index = self.list.len() as u32;
        self.id_bytes += prompt.id.len();
        self.by_id.entry(prompt.id.clone()).or_insert(index);
        self.list.push(prompt);
        index
    }

    /// Notes which prompt each split means by an id that two prompts have.
    pub(super) fn index_shared_ids(&mut self, rollouts: &[Rollout]) {
        if !self.has_repeated_ids() {
            return;
        }
        let first_with_id = self.first_with_same_id();
        for rollout in rollouts.iter().filter(|rollout| first_with_id[rollout.prompt as usize] != rollout.prompt) {
            let id = &self.list[rollout.prompt as usize].id;
            let later = &mut self.later_by_split[rollout.split as usize];
            if !later.contains_key(id) {
                later.insert(id.clone(), rollout.prompt);
            }
        }
    }

    pub fn has_id(&self, id: &str) -> bool {
        self.by_id.contains_key(id)
    }

    pub fn has_repeated_ids(&self) -> bool {
        self.by_id.len() < self.list.len()
    }

    /// For each prompt, the index of the first one with its id.
    pub fn first_with_same_id(&self) -> Vec<u32> {
        self.iter().map(|(index, prompt)| self.by_id.get(&prompt.id).copied().unwrap_or(index)).collect()
    }

    /// About how much memory they take, without [`Prompt::described_bytes`].
    pub fn held_bytes(&self) -> usize {
        200 * self.list.len() + 2 * self.id_bytes
    }

    /// The prompt that the rollouts of `split` know by this id. If none of them has it, any prompt that does.
    pub fn find_in(&self, split: Split, id: &str) -> Option<u32> {
        self.later_by_split[split as usize].get(id).or_else(|| self.by_id.get(id)).copied()
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &Prompt)> {
        (0..).zip(&self.list)
    }
}

impl Index<u32> for Prompts {
    type Output = Prompt;

    fn index(&self, index: u32) -> &Prompt {
        &self.list[index as usize]
    }
}

impl IndexMut<u32> for Prompts {
    fn index_mut(&mut self, index: u32) -> &mut Prompt {
        &mut self.list[index as usize]
    }
}

pub fn collapse_space(text: &str) -> String {
    let mut collapsed = String::with_capacity(text.len());
    let mut rest = text.trim();
    while let Some(at) = first_space_to_collapse(rest) {
        collapsed.push_str(&rest[..at]);
        collapsed.push(' ');
        rest = rest[at..].trim_start();
    }
    collapsed + rest
}

/// Passes over a single space between two words, which is nearly all the white space of prose.
fn first_space_to_collapse(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut at = 0;
    while at < bytes.len() {
        let is_plain = matches!(bytes[at..], [b'!'..=b'~', ..] | [b' ', b'!'..=b'~', ..]);
        if !is_plain && text.get(at..).is_some_and(|rest| rest.starts_with(char::is_whitespace)) {
            return Some(at);
        }
        at += 1;
    }
    None
}

/// The start of `text`, with an ellipsis when that is not all of it.
pub fn excerpt(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// A control character, or a mark that reorders the text around it.
pub fn is_control_code(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn any_white_space_becomes_one_space(text in "[aé𝒳 \n\t\u{1}\u{85}\u{a0}\u{3000}]{0,20}") {
            prop_assert_eq!(collapse_space(&text), Vec::from_iter(text.split_whitespace()).join(" "));
        }
    }
}
