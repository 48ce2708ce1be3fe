//! The prompts of one file, as its rows give them.
//!
//! A part has an entry for each way in which an id was seen: with each text, in each validation set, or with
//! neither. Which entries are one prompt depends on splits and on other files, so [`super::join`] decides that.

use std::collections::HashMap;

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::error::Reject;
use super::part::Part;
use crate::base::json::{self, scan};
use crate::run::{Prompt, PromptText, Prompts, Split, TextRef, transcript};

/// The fields of a row that say what its prompt is, as they lie in the file.
pub struct PromptFields<'a> {
    pub whole_row: &'a [u8],
    pub id: Option<&'a [u8]>,
    pub prompt: Option<&'a [u8]>,
    pub messages: Option<&'a [u8]>,
    pub reference: Option<&'a [u8]>,
    pub tags: Option<&'a [u8]>,
}

/// Finds the entry for an id, a text and a validation set that were met together before.
#[derive(Clone, Default)]
pub struct PromptLookup(HashMap<u128, u32>);

impl PromptLookup {
    pub fn of(prompts: &Prompts) -> Self {
        Self(prompts.iter().map(|(index, prompt)| (lookup_key(prompt), index)).collect())
    }

    /// The position of `prompt` in `prompts`, to which it is added if it is new.
    pub fn intern(&mut self, prompt: &Prompt, prompts: &mut Prompts) -> u32 {
        let index = *self.0.entry(lookup_key(prompt)).or_insert_with(|| prompts.push(prompt.clone()));
        if prompts[index].text.is_none() && prompt.text.is_some() {
            prompts[index].clone_from(prompt);
        }
        index
    }
}

fn lookup_key(prompt: &Prompt) -> u128 {
    // A derived id is a hash of the text already.
    let text_hash = if prompt.has_own_id() { prompt.text_hash.unwrap_or(0) } else { 0 };
    let set = prompt.validation_set().unwrap_or_default();
    hash_of(&[prompt.id.as_bytes(), &text_hash.to_le_bytes(), set.as_bytes()])
}

fn hash_of(pieces: &[&[u8]]) -> u128 {
    pieces.iter().fold(0, |hash, piece| xxh3_128_with_seed(piece, hash as u64))
}

impl PromptFields<'_> {
    /// The same for rows whose prompts are written alike. It spares decoding a prompt for each of its rollouts.
    fn raw_hash(&self, id: Option<&str>) -> u128 {
        let text = self.prompt.or_else(|| self.messages.map(before_first_reply)).unwrap_or_default();
        // The first byte tells an id from a reference, and a list of messages in `prompt` from one in `messages`.
        let shape = [u8::from(id.is_some()) + 2 * u8::from(self.prompt.is_some())];
        let identity = id.map(str::as_bytes).or(self.reference).unwrap_or_default();
        let mut set_hash = 0;
        if let Some(tags) = self.tags {
            let _list_or_text_names_no_set = scan::fields(tags, |name, value| {
                if Prompt::SET_TAGS.iter().any(|tag| tag.as_bytes() == name) {
                    set_hash ^= hash_of(&[name, value]);
                }
            });
        }
        hash_of(&[&shape, identity, text]) ^ set_hash
    }

    fn decode(&self, id: Option<&str>, row: TextRef) -> Result<Prompt, Reject> {
        let messages = match (self.prompt, self.messages) {
            (Some(prompt), _) => json::parse(prompt)?,
            (None, Some(_)) => transcript::prompt_in_row(&json::parse(self.whole_row)?),
            (None, None) => Value::Null,
        };
        let turns = transcript::turns(&messages, "user");
        let id = match id {
            Some(id) => id.into(),
            None => Prompt::derived_id(&turns, self.reference.map(json::parse).transpose()?.as_ref()),
        };
        let mut prompt = Prompt { id, ..Prompt::default() };
        if !turns.is_empty() {
            prompt.text = Some(PromptText::Inline(row));
            prompt.describe(&transcript::prompt_turns(&messages));
        }
        if let Some(tags) = self.tags {
            prompt.add_tags(&json::parse(tags)?);
        }
        Ok(prompt)
    }
}

/// The start of a list of messages, up to the first that is plainly the assistant's. The prompt lies within it.
fn before_first_reply(messages: &[u8]) -> &[u8] {
    if !messages.starts_with(b"[") {
        return &[];
    }
    let mut start = scan::skip_space(messages, 1);
    while messages.get(start) == Some(&b'{') {
        let rest = &messages[start..];
        // The usual spellings are told without crossing the reply, which is most of the row.
        if rest.starts_with(br#"{"role":"assistant""#) || rest.starts_with(br#"{"role": "assistant""#) {
            return &messages[..start];
        }
        let Some(len_bytes) = scan::loose_end(rest, 0) else { break };
        let mut is_reply = false;
        let _scanned_with_the_row = scan::fields(&rest[..len_bytes], |name, value| {
            is_reply |= name == b"role" && value == br#""assistant""#;
        });
        if is_reply {
            return &messages[..start];
        }
        let comma = scan::skip_space(messages, start + len_bytes);
        start = scan::skip_space(messages, comma + 1);
    }
    messages
}

impl Part {
    /// The entry for the prompt of the row at `row`.
    pub(super) fn intern_prompt(&mut self, fields: &PromptFields, row: TextRef) -> Result<u32, Reject> {
        let id = fields.id.map(json::text).filter(|id| !id.is_empty());
        let raw_hash = fields.raw_hash(id.as_deref());
        let index = match self.prompts_by_raw_hash.get(&raw_hash) {
            Some(&index) => index,
            None => {
                let prompt = fields.decode(id.as_deref(), row)?;
                let count_before = self.run.prompts.len();
                let index = self.prompt_lookup.intern(&prompt, &mut self.run.prompts);
                if self.run.prompts.len() > count_before {
                    self.hold(prompt.described_bytes());
                }
                self.prompts_by_raw_hash.insert(raw_hash, index);
                index
            }
        };
        // A prompt has the tags of the first of its rows that has any.
        let prompt = &mut self.run.prompts[index];
        if prompt.tags.is_empty()
            && let Some(tags) = fields.tags
        {
            prompt.add_tags(&json::parse(tags)?);
            let tag_bytes = prompt.described_bytes() - prompt.label.len();
            self.hold(tag_bytes);
        }
        Ok(index)
    }

    /// Adds an entry of a run document's `prompts`, which lies at `record`.
    pub(super) fn declare_prompt(&mut self, id: String, declared: &Value, record: TextRef) {
        let text = PromptText::Declared(record);
        let mut prompt = Prompt { id, text: Some(text), ..Prompt::default() };
        prompt.describe(&transcript::prompt_turns(&text.within(declared)));
        prompt.add_tags(json::field(declared, "tags").unwrap_or(&Value::Null));
        self.hold(prompt.described_bytes());
        let index = self.run.prompts.push(prompt);
        if let Some(split) = json::plain_text(declared, "split").and_then(|name| Split::named(&name)) {
            self.declared_splits.insert(index, split);
        }
    }
}
