//! Finds the rollouts whose prompt or reply holds some text, in any letter case.
//!
//! The raw JSON is sieved first, and only records that may match are decoded.

use std::cell::RefCell;
use std::ops::{ControlFlow, Range};
use std::rc::{Rc, Weak};

use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};
use memchr::memmem::Finder;

use super::Failure;
use super::opened::Opened;
use crate::base::json::{self, scan};
use crate::run::{PromptText, TextRef};

/// Whether each of a run's rollouts matches, by position.
pub type Hits = Rc<[bool]>;
type Search = Shared<LocalBoxFuture<'static, Result<Hits, Failure>>>;

/// The last few searches, finished or not, so that queries about the same text share one pass.
#[derive(Default)]
pub struct Searches(RefCell<Vec<(String, Search)>>);

pub async fn hits(opened: &Rc<Opened>, text: &str) -> Result<Hits, Failure> {
    const KEPT: usize = 4;
    let search = {
        let mut kept = opened.searches.0.borrow_mut();
        kept.retain(|(known, search)| search.peek().map_or(known == text, Result::is_ok));
        kept.iter().find(|(known, _)| known == text).map(|(_, search)| search.clone()).unwrap_or_else(|| {
            let search = scan_run(Rc::downgrade(opened), Needle::new(text)).boxed_local().shared();
            kept.truncate(KEPT);
            kept.insert(0, (text.into(), search.clone()));
            search
        })
    };
    search.await
}

/// Holds the run weakly while it waits, since the run holds this future.
async fn scan_run(weak: Weak<Opened>, mut needle: Needle) -> Result<Hits, Failure> {
    let upgrade = || weak.upgrade().ok_or("The run was closed.");
    let (store, declared, rows) = {
        let opened = upgrade()?;
        let declared = opened.run.prompts.iter().filter_map(|(index, prompt)| match prompt.text {
            Some(PromptText::Declared(text)) => Some((index, text)),
            _ => None,
        });
        let rows: Vec<TextRef> = opened.run.rollouts.iter().map(|rollout| rollout.text).collect();
        (opened.store.clone(), declared.collect::<(Vec<u32>, Vec<TextRef>)>(), rows)
    };
    let (mut in_prompt, mut in_row) = (vec![false; upgrade()?.run.prompts.len()], vec![Found::default(); rows.len()]);
    let mut visit_prompt = |at: usize, record: &[u8]| {
        let found = needle.find_in(record);
        in_prompt[declared.0[at] as usize] = found.in_prompt || found.in_reply;
        ControlFlow::Continue(())
    };
    store.scan(&declared.1, &mut visit_prompt).await?;
    let mut visit_row = |at: usize, record: &[u8]| {
        in_row[at] = needle.find_in(record);
        ControlFlow::Continue(())
    };
    store.scan(&rows, &mut visit_row).await?;

    let run = &upgrade()?.run;
    // A prompt that one row carries belongs to the rows that only name it, too.
    for (rollout, _) in run.rollouts.iter().zip(&in_row).filter(|(_, found)| found.in_prompt) {
        in_prompt[rollout.prompt as usize] |= run.prompt_of(rollout).text == Some(PromptText::Inline(rollout.text));
    }
    let rows = run.rollouts.iter().zip(in_row);
    Ok(rows.map(|(rollout, found)| found.in_reply || found.in_prompt || in_prompt[rollout.prompt as usize]).collect())
}

#[derive(Debug, Clone, Copy, Default)]
struct Found {
    in_prompt: bool,
    in_reply: bool,
}

struct Needle {
    folded: Finder<'static>,
    is_ascii: bool,
    /// Its longest run of characters that JSON writers leave unescaped.
    sieve: Vec<u8>,
    escape: Finder<'static>,
    scratch: Vec<u8>,
}

impl Needle {
    fn new(text: &str) -> Self {
        let folded = fold(text);
        let is_plain = |character: char| character.is_ascii_alphanumeric() || " .,:;!?-_()[]{}*#%".contains(character);
        let sieve = folded.split(|character| !is_plain(character)).max_by_key(|run| run.len()).unwrap_or_default();
        let finder = |text: &str| Finder::new(text).into_owned();
        Self {
            folded: finder(&folded),
            is_ascii: folded.is_ascii(),
            sieve: sieve.into(),
            escape: finder("\\u00"),
            scratch: Vec::new(),
        }
    }

    fn find_in(&mut self, record: &[u8]) -> Found {
        let mut found = Found::default();
        if self.may_be_in(record) {
            let _was_valid_on_import = scan::fields(record, |key, value| {
                let is = |name: &str| key.trim_ascii().eq_ignore_ascii_case(name.as_bytes());
                if is("prompt") {
                    found.in_prompt |= self.is_in_value(value);
                } else if is("messages") || is("completion") {
                    found.in_reply |= self.is_in_value(value);
                }
            });
        }
        found
    }

    fn may_be_in(&self, record: &[u8]) -> bool {
        // Any character may be written as an escape, though hardly any writer does that to a letter.
        let escapes_ascii = |at: usize| matches!(record.get(at + 4), Some(b'2'..=b'7'));
        scan::find_caseless(record, &self.sieve).is_some() || self.escape.find_iter(record).any(escapes_ascii)
    }

    fn is_in_value(&mut self, value: &[u8]) -> bool {
        let mut is_found = false;
        let _was_valid_on_import = match value {
            [b'"', inner @ .., b'"'] => return self.is_in_string(inner),
            [b'[', ..] => scan::items(value, |item| is_found = is_found || self.is_in_value(item)),
            [b'{', ..] => scan::fields(value, |key, inner| {
                let is_markup = matches!(key, b"role" | b"type" | b"id" | b"tool_call_id");
                is_found = is_found || (!is_markup && self.is_in_value(inner));
            }),
            _ => return self.is_in_string(value) && !json::is_null(value),
        };
        is_found
    }

    fn is_in_string(&mut self, inner: &[u8]) -> bool {
        // Plain text with no backslash just before it is no part of an escape.
        let is_literal = |at: usize| !inner[at.saturating_sub(5)..at].contains(&b'\\');
        match scan::find_caseless(inner, &self.sieve) {
            Some(at) if self.sieve == self.folded.needle() && is_literal(at) => return true,
            None if !self.may_be_in(inner) => return false,
            _ => self.scratch.clear(),
        }
        json::unescape_into(inner, &mut self.scratch);
        if !self.is_ascii {
            return self.folded.find(fold(&json::utf8(&self.scratch)).as_bytes()).is_some();
        }
        scan::find_caseless(&self.scratch, self.folded.needle()).is_some()
    }
}

/// Lower case, keeping every character's width so that a match's place carries over to the original.
fn fold(text: &str) -> String {
    let lower = |character: char| {
        let mut lower = character.to_lowercase();
        let single = lower.next().filter(|first| lower.next().is_none() && first.len_utf8() == character.len_utf8());
        single.unwrap_or(character)
    };
    text.chars().map(lower).collect()
}

/// Where any of `needles` stands in `text`, in order and without overlaps.
pub fn places(text: &str, needles: &[String]) -> Vec<Range<usize>> {
    let folded = if needles.is_empty() { String::new() } else { fold(text) };
    let mut places = Vec::new();
    for needle in needles.iter().filter(|needle| !needle.is_empty()) {
        places.extend(folded.match_indices(&fold(needle)).map(|(start, found)| start..start + found.len()));
    }
    places.sort_by_key(|place| place.start);
    places.dedup_by(|later, earlier| {
        let overlaps = later.start <= earlier.end;
        earlier.end = earlier.end.max(if overlaps { later.end } else { 0 });
        overlaps
    });
    places
}
