//! Looks for a text, in any letter case, in a rollout's JSON record or in plain text. Any stretch of white space
//! matches any other, so that words are found across a line break.
//!
//! A record's raw bytes are searched first, and it is decoded only if it may match.

use std::ops::Range;

use memchr::memmem::Finder;

use crate::base::json::{self, scan};

/// The longest escape in JSON, `\uXXXX`, less its last byte.
const MAX_ESCAPE_PREFIX_BYTES: usize = 5;

/// Which parts of a record hold the text.
#[derive(Debug, Clone, Copy, Default)]
pub struct Found {
    pub in_prompt: bool,
    pub in_reply: bool,
}

pub struct Needle {
    /// The text in lower case.
    folded: String,
    has_logs: bool,
    pub sieve: Sieve,
    /// Reused for each string that has to be unescaped.
    unescaped: Vec<u8>,
}

/// Rules out most records by their raw bytes.
#[derive(Clone)]
pub struct Sieve {
    /// The text's longest run of characters that JSON writers leave unescaped, within one word.
    literal_part: Vec<u8>,
    escape: Finder<'static>,
}

impl Sieve {
    pub fn may_be_in(&self, raw: &[u8]) -> bool {
        // Any character may be written as an escape, though hardly any writer does that to a letter.
        let escapes_ascii = |at: usize| matches!(raw.get(at + 4), Some(b'2'..=b'7'));
        scan::find_caseless(raw, &self.literal_part).is_some() || self.escape.find_iter(raw).any(escapes_ascii)
    }
}

impl Needle {
    pub fn new(text: &str, has_logs: bool) -> Self {
        let folded = fold_case(text);
        let is_literal = |letter: char| letter.is_ascii_alphanumeric() || ".,:;!?-_()[]{}*#%".contains(letter);
        let literal_part = folded.split(|letter| !is_literal(letter)).max_by_key(|part| part.len());
        Self {
            has_logs,
            sieve: Sieve {
                literal_part: literal_part.unwrap_or_default().into(),
                escape: Finder::new("\\u00").into_owned(),
            },
            unescaped: Vec::new(),
            folded,
        }
    }

    pub fn find_in(&mut self, record: &[u8]) -> Found {
        let mut found = Found::default();
        let _was_valid_on_import = scan::fields(record, |key, value| {
            let is = |name: &str| key.trim_ascii().eq_ignore_ascii_case(name.as_bytes());
            if is("prompt") {
                found.in_prompt |= self.is_in_value(value);
            } else if is("messages")
                || is("completion")
                || (self.has_logs && (is("logs") || (is("error") && value != b"false")))
            {
                found.in_reply |= self.is_in_value(value);
            }
        });
        found
    }

    fn is_in_value(&mut self, value: &[u8]) -> bool {
        let mut is_found = false;
        let _was_valid_on_import = match value {
            [b'"', inner @ .., b'"'] => return self.is_in_string(inner),
            [b'[', ..] => scan::items(value, |item| is_found = is_found || self.is_in_value(item)),
            [b'{', ..] => scan::fields(value, |key, inner| {
                let is_markup = matches!(key, b"role" | b"type" | b"id" | b"tool_call_id" | b"level");
                is_found = is_found || (!is_markup && self.is_in_value(inner));
            }),
            _ => return self.is_in_string(value) && !json::is_null(value),
        };
        is_found
    }

    /// `raw` is a JSON string without its quotes.
    fn is_in_string(&mut self, raw: &[u8]) -> bool {
        match scan::find_caseless(raw, &self.sieve.literal_part) {
            Some(at) => {
                let may_be_in_escape = raw[at.saturating_sub(MAX_ESCAPE_PREFIX_BYTES)..at].contains(&b'\\');
                if self.sieve.literal_part == self.folded.as_bytes() && !may_be_in_escape {
                    return true;
                }
            }
            None if !self.sieve.may_be_in(raw) => return false,
            None => {}
        }
        self.unescaped.clear();
        json::unescape_into(raw, &mut self.unescaped);
        if self.folded.is_ascii() {
            find_words(&self.unescaped, &self.folded).is_some()
        } else {
            find_words(fold_case(&json::utf8(&self.unescaped)).as_bytes(), &self.folded).is_some()
        }
    }
}

/// Where `needle`, which is in lower case and not empty, first stands in `text`.
fn find_words(text: &[u8], needle: &str) -> Option<Range<usize>> {
    let needle = needle.as_bytes();
    let first_word = &needle[..needle.iter().position(u8::is_ascii_whitespace).unwrap_or(needle.len())];
    let mut start = 0;
    while start < text.len() {
        start += scan::find_caseless(&text[start..], first_word)?;
        if let Some(len_bytes) = match_at_start(&text[start..], needle) {
            return Some(start..start + len_bytes);
        }
        start += 1;
    }
    None
}

/// How many bytes at the start of `text` spell `needle`.
fn match_at_start(text: &[u8], needle: &[u8]) -> Option<usize> {
    let mut rest = text;
    for piece in needle.chunk_by(|a, b| a.is_ascii_whitespace() == b.is_ascii_whitespace()) {
        if piece[0].is_ascii_whitespace() {
            rest.first().filter(|byte| byte.is_ascii_whitespace())?;
            rest = rest.trim_ascii_start();
        } else {
            let (word, after) = rest.split_at_checked(piece.len())?;
            rest = word.eq_ignore_ascii_case(piece).then_some(after)?;
        }
    }
    Some(text.len() - rest.len())
}

/// Lower case, keeping every character's width so that a match's range carries over to the original.
fn fold_case(text: &str) -> String {
    let fold = |letter: char| {
        let mut lower = letter.to_lowercase();
        match (lower.next(), lower.next()) {
            (Some(only), None) if only.len_utf8() == letter.len_utf8() => only,
            _ => letter,
        }
    };
    text.chars().map(fold).collect()
}

/// Whether `text` holds `needle`, in any letter case. Every text holds the empty one.
pub fn contains(text: &str, needle: &str) -> bool {
    needle.is_empty() || find_words(fold_case(text).as_bytes(), &fold_case(needle)).is_some()
}

/// The byte ranges at which any of `needles` stands in `text`, in order, with those that touch merged.
pub fn match_ranges(text: &str, needles: &[String]) -> Vec<Range<usize>> {
    if needles.is_empty() {
        return Vec::new();
    }
    let folded = fold_case(text);
    let mut ranges = Vec::new();
    for needle in needles.iter().filter(|needle| !needle.is_empty()) {
        let needle = fold_case(needle);
        let mut done = 0;
        while let Some(found) = find_words(&folded.as_bytes()[done..], &needle) {
            ranges.push(done + found.start..done + found.end);
            done += found.end;
        }
    }
    ranges.sort_by_key(|range| range.start);

    let mut merged: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        match merged.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => merged.push(range),
        }
    }
    merged
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_that_overlap_are_one_range_of_the_original_text() {
        let needles = ["école", "LE d", "x"].map(String::from);
        assert_eq!(match_ranges("İ École de x", &needles), [3..11, 13..14]);
    }
}
