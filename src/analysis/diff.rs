//! A word diff of two answers, in bounded time and memory.

use std::hash::Hash;

use serde::{Deserialize, Serialize};
use similar::algorithms::IdentifyDistinct;
use similar::{Algorithm, DiffOp, DiffTag};

/// The most tokens, or sentences, that are matched in one diff, counting both texts. Unrelated texts of this size
/// take about half a second. The bound is on size because the deadline of `similar` needs a clock, which wasm lacks.
const MAX_MATCHED: usize = 100_000;
/// Bounds the memory of one text's tokens. It is more than 5 MB of prose has.
const MAX_TOKENS: usize = 3_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Edit {
    Same,
    Removed,
    Added,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Diff {
    /// Without the added runs they spell the first text, and without the removed ones the second.
    pub runs: Vec<(Edit, String)>,
    /// The texts differ too much to match word by word, so a stretch is shown as replaced whole.
    pub is_coarse: bool,
}

pub fn words(before: &str, after: &str) -> Diff {
    let before = tokens(before);
    let after = tokens(after);
    let prefix_len = count_equal(before.iter(), after.iter());
    let suffix_len = count_equal(before[prefix_len..].iter().rev(), after[prefix_len..].iter().rev());
    let old = &before[prefix_len..before.len() - suffix_len];
    let new = &after[prefix_len..after.len() - suffix_len];

    let mut builder = Builder::default();
    builder.keep(&before[..prefix_len]);
    if old.len() + new.len() <= MAX_MATCHED {
        builder.match_words(old, new);
    } else {
        builder.match_sentences(old, new);
    }
    builder.keep(&before[before.len() - suffix_len..]);

    let mut diff = builder.finish();
    let has_unsplit_rest = before.len().max(after.len()) > MAX_TOKENS;
    diff.is_coarse |= has_unsplit_rest && !old.is_empty() && !new.is_empty();
    diff
}

/// Collects the runs of a [`Diff`], joining neighbouring changes into one removal and one addition.
#[derive(Default)]
struct Builder {
    diff: Diff,
    /// The two sides of the change that is being collected.
    removed: String,
    added: String,
    /// A lone space has followed that change. If another change follows the space, the three become one:
    /// a space that changed words happen to share would else chop one change into many.
    has_pending_space: bool,
    /// Counts towards [`MAX_MATCHED`].
    matched_tokens: usize,
}

impl Builder {
    /// For long texts: matches whole sentences first, and words only within the sentences that differ.
    fn match_sentences(&mut self, old: &[&str], new: &[&str]) {
        let old_sentences = sentences(old);
        let new_sentences = sentences(new);
        if old_sentences.len() + new_sentences.len() > MAX_MATCHED {
            self.replace_unmatched(old, new);
            return;
        }
        for operation in myers(&old_sentences, &new_sentences) {
            let old = old_sentences[operation.old_range()].concat();
            if operation.tag() == DiffTag::Equal {
                self.keep(&old);
            } else {
                self.match_words(&old, &new_sentences[operation.new_range()].concat());
            }
        }
    }

    fn match_words(&mut self, old: &[&str], new: &[&str]) {
        let matched_tokens = self.matched_tokens + old.len() + new.len();
        if old.is_empty() || new.is_empty() || matched_tokens > MAX_MATCHED {
            self.replace_unmatched(old, new);
            return;
        }
        self.matched_tokens = matched_tokens;
        for operation in myers(old, new) {
            if operation.tag() == DiffTag::Equal {
                self.keep(&old[operation.old_range()]);
            } else {
                self.replace(&old[operation.old_range()], &new[operation.new_range()]);
            }
        }
    }

    fn replace_unmatched(&mut self, old: &[&str], new: &[&str]) {
        self.diff.is_coarse |= !old.is_empty() && !new.is_empty();
        self.replace(old, new);
    }

    fn replace(&mut self, old: &[&str], new: &[&str]) {
        if std::mem::take(&mut self.has_pending_space) {
            self.removed.push(' ');
            self.added.push(' ');
        }
        self.removed.extend(old.iter().copied());
        self.added.extend(new.iter().copied());
    }

    fn keep(&mut self, tokens: &[&str]) {
        let follows_change = !self.removed.is_empty() || !self.added.is_empty();
        if tokens == [" "] && follows_change && !self.has_pending_space {
            self.has_pending_space = true;
        } else if !tokens.is_empty() {
            self.end_change();
            self.diff.push(Edit::Same, tokens.concat());
        }
    }

    fn end_change(&mut self) {
        self.diff.push(Edit::Removed, std::mem::take(&mut self.removed));
        self.diff.push(Edit::Added, std::mem::take(&mut self.added));
        if std::mem::take(&mut self.has_pending_space) {
            self.diff.push(Edit::Same, " ".into());
        }
    }

    fn finish(mut self) -> Diff {
        self.end_change();
        self.diff
    }
}

impl Diff {
    fn push(&mut self, edit: Edit, text: String) {
        if text.is_empty() {
            return;
        }
        match self.runs.last_mut() {
            Some((last_edit, run)) if *last_edit == edit => run.push_str(&text),
            _ => self.runs.push((edit, text)),
        }
    }
}

/// Items are numbered first, so that comparing two costs the same however long they are.
fn myers<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<DiffOp> {
    let ids = IdentifyDistinct::<u32>::new(old, 0..old.len(), new, 0..new.len());
    similar::capture_diff(Algorithm::Myers, ids.old_lookup(), ids.old_range(), ids.new_lookup(), ids.new_range())
}

/// How many items are equal before the first that differ.
fn count_equal<T: PartialEq>(old: impl Iterator<Item = T>, new: impl Iterator<Item = T>) -> usize {
    old.zip(new).take_while(|(old, new)| old == new).count()
}

/// Words, and each other character by itself. Past [`MAX_TOKENS`], the rest is one token.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let end = if tokens.len() == MAX_TOKENS {
            text.len()
        } else if is_word_character(first) {
            text.find(|next| !is_word_character(next)).unwrap_or(text.len())
        } else {
            first.len_utf8()
        };
        tokens.push(&text[..end]);
        text = &text[end..];
    }
    tokens
}

fn is_word_character(character: char) -> bool {
    // These are written without spaces, so each character is matched by itself.
    let is_chinese_or_japanese = ('\u{3040}'..='\u{9fff}').contains(&character);
    character.is_alphanumeric() && !is_chinese_or_japanese
}

fn sentences<'a>(tokens: &'a [&'a str]) -> Vec<&'a [&'a str]> {
    tokens.split_inclusive(|token| matches!(*token, "." | "。" | "\n")).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn without(diff: &Diff, edit: Edit) -> String {
        diff.runs.iter().filter(|(own, _)| *own != edit).map(|(_, text)| text.as_str()).collect()
    }

    /// Too many words to match one by one.
    fn numbered_words(letter: &str, separator: &str) -> String {
        (0..MAX_MATCHED / 3).map(|at| format!("{letter}{at}{separator}")).collect()
    }

    #[test]
    fn long_texts_that_differ_at_both_ends_are_still_matched_by_word() {
        let middle = numbered_words("a", ". ");
        let diff = words(&format!("One cat. {middle}The end"), &format!("One dog. {middle}The start"));
        let changed = diff.runs.iter().filter(|(edit, _)| *edit != Edit::Same).map(|(_, text)| text);
        assert_eq!(changed.collect::<Vec<_>>(), ["cat", "dog", "end", "start"]);
        assert!(!diff.is_coarse);
    }

    #[test]
    fn changed_words_form_one_run() {
        let diff = words("It is New York, I think.", "It is Los Angeles, I know.");
        let marked = |(edit, text): &(Edit, String)| match edit {
            Edit::Same => text.clone(),
            Edit::Removed => format!("[-{text}]"),
            Edit::Added => format!("[+{text}]"),
        };
        assert_eq!(
            diff.runs.iter().map(marked).collect::<String>(),
            "It is [-New York][+Los Angeles], I [-think][+know]."
        );
    }

    #[test]
    fn long_unlike_texts_are_replaced_whole() {
        let [before, after] = ["a", "b"].map(|letter| numbered_words(letter, " "));
        let diff = words(&before, &after);
        assert!(diff.is_coarse && diff.runs.len() == 3);
        assert_eq!(without(&diff, Edit::Removed), after);
    }

    proptest! {
        #![proptest_config(seeded(512))]

        #[test]
        fn the_runs_spell_both_texts(before in "[ab é字.]{0,24}", after in "[ab é字.]{0,24}") {
            let diff = words(&before, &after);
            prop_assert!(!diff.is_coarse);
            prop_assert_eq!([without(&diff, Edit::Added), without(&diff, Edit::Removed)], [before, after]);
        }
    }
}
