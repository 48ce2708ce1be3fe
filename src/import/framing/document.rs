//! One JSON document of any size, read a top-level value or list item at a time.

mod curves;
mod unfold;

use self::unfold::Unfolded;
use super::{Emit, Fault, Place, Record, Unreadable, values};
use crate::base::json::{self, scan};
use crate::run::excerpt;

/// A key is looked at again for each item of its list.
const MAX_KEY_CHARS: usize = 400;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Start,
    Key,
    Value,
    Items,
    /// The items of a document that is itself a list.
    BareItems,
    End,
    Broken,
}

#[derive(Debug, Clone, Default)]
pub struct Document {
    state: State,
    key: String,
    has_items: bool,
    emits_empty_lists: bool,
    unfolds: bool,
}

impl Document {
    /// An empty list has no items to emit, so this one emits it as a value.
    pub fn with_empty_lists() -> Self {
        Self { emits_empty_lists: true, ..Self::default() }
    }

    /// This one waits for the whole document, and emits the rows that [`Self::unfold`] finds in it.
    pub fn unfolding() -> Self {
        Self { unfolds: true, ..Self::default() }
    }

    pub fn is_unfolding(&self) -> bool {
        self.unfolds
    }

    /// The rows that a document holds, in whatever shape; `None` when it holds none, or is one itself.
    pub fn unfold(document: &serde_json::Value) -> Option<Unfolded<'_>> {
        Unfolded::of(document)
    }

    pub fn take(&mut self, bytes: &[u8], place: &mut Place, is_last: bool, emit: Emit) -> Result<usize, Fault> {
        if self.unfolds {
            return values::take(bytes, place, is_last, &mut |record| match record {
                Ok(record) => unfold::emit_rows(&record, emit),
                unreadable => emit(unreadable),
            });
        }
        let mut at = 0;
        while let Some(width) = self.step(&bytes[at..], *place, emit)? {
            place.pass(&bytes[at..at + width]);
            at += width;
        }
        if is_last && !matches!(self.state, State::End | State::Broken) {
            emit(Err(Unreadable::at(*place, "the document is cut off here")))?;
        }
        Ok(at)
    }

    /// Takes one token or record, and returns its width; `None` when more bytes are needed.
    fn step(&mut self, bytes: &[u8], place: Place, emit: Emit) -> Result<Option<usize>, Fault> {
        let Some(&first) = bytes.first() else { return Ok(None) };
        let (state, width) = match (self.state, first) {
            (State::Broken, _) => (State::Broken, bytes.len()),
            (state, b' ' | b'\t' | b'\r' | b'\n') => (state, scan::skip_space(bytes, 0)),
            (State::Items, b']') if self.emits_empty_lists && !self.has_items => {
                emit(Ok(Record { key: &self.key, is_item: false, ..Record::item(b"[]", place) }))?;
                (State::Key, 1)
            }
            (State::Start, b'{') | (State::Key, b',') | (State::Items, b']') => (State::Key, 1),
            (State::Start, b'[') => (State::BareItems, 1),
            (State::Key, b'}') | (State::BareItems, b']') => (State::End, 1),
            (State::Key, b'"') => {
                let Ok(end) = scan::string_end(bytes, 1) else { return Ok(None) };
                self.key = excerpt(&json::text(&bytes[..end]), MAX_KEY_CHARS);
                self.has_items = false;
                (State::Value, end)
            }
            (state @ State::Value, b':') | (state @ (State::Items | State::BareItems), b',') => (state, 1),
            (State::Value, b'[') => (State::Items, 1),
            (state @ (State::Value | State::Items | State::BareItems), _) if !b",]}".contains(&first) => {
                let Some(end) = scan::loose_end(bytes, 0) else { return Ok(None) };
                let is_item = state != State::Value;
                self.has_items = is_item;
                emit(Ok(Record { key: &self.key, is_item, ..Record::item(bytes[..end].trim_ascii_end(), place) }))?;
                (if is_item { state } else { State::Key }, end)
            }
            (state, _) => {
                let cause = if state == State::End { "the document has ended" } else { "the JSON is broken" };
                let lost = format!("everything from byte {} on, where {cause}", place.offset_bytes + 1);
                emit(Err(Unreadable::at(place, lost)))?;
                (State::Broken, bytes.len())
            }
        };
        self.state = state;
        Ok(Some(width))
    }

    /// The top-level keys that the start of a document shows.
    pub fn keys_in(head: &[u8]) -> Vec<String> {
        let mut document = Self::default();
        let mut at = 0;
        let mut keys = Vec::new();
        let place = Place::START;
        while document.state != State::End {
            let before = document.state;
            let Ok(Some(width)) = document.step(&head[at..], place, &mut |_| Ok(())) else { break };
            if (before, document.state) == (State::Key, State::Value) {
                keys.push(document.key.clone());
            }
            at += width;
        }
        keys
    }
}
