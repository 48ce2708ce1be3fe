//! A word diff of two answers, in bounded time and memory.

use serde::{Deserialize, Serialize};

/// The search keeps about half the square of this many numbers.
const MAX_EDITS: usize = 3000;
/// Comparisons of words, over one whole diff.
const MAX_WORK: usize = 30_000_000;
/// Spaces and signs count too. It is more than 5 MB of prose has.
const MAX_WORDS: usize = 3_000_000;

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
    let (a, b) = (tokens(before), tokens(after));
    let head = a.iter().zip(&b).take_while(|(a, b)| a == b).count();
    let tail = a[head..].iter().rev().zip(b[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (old, new) = (&a[head..a.len() - tail], &b[head..b.len() - tail]);
    let script = if old.is_empty() || new.is_empty() { None } else { shortest_script(old, new) };
    let is_coarse = !old.is_empty() && !new.is_empty() && (script.is_none() || a.len().max(b.len()) > MAX_WORDS);
    let script = script.unwrap_or_else(|| [vec![Edit::Removed; old.len()], vec![Edit::Added; new.len()]].concat());

    let mut diff = Diff { runs: Vec::new(), is_coarse };
    let (mut removed, mut added) = (String::new(), String::new());
    let (mut a, mut b) = (a.iter().copied(), b.iter().copied());
    let same = |count| std::iter::repeat_n(Edit::Same, count);
    let mut edits = same(head).chain(script).chain(same(tail)).peekable();
    while let Some(edit) = edits.next() {
        let old = if edit == Edit::Added { "" } else { a.next().unwrap_or_default() };
        let new = if edit == Edit::Removed { "" } else { b.next().unwrap_or_default() };
        // A space that two changed words happen to share would chop one change into many.
        let is_amid_changes =
            !(removed.is_empty() && added.is_empty()) && edits.peek().is_some_and(|next| *next != Edit::Same);
        if edit != Edit::Same || (old == " " && is_amid_changes) {
            removed += old;
            added += new;
        } else {
            diff.push(Edit::Removed, &std::mem::take(&mut removed));
            diff.push(Edit::Added, &std::mem::take(&mut added));
            diff.push(Edit::Same, old);
        }
    }
    diff.push(Edit::Removed, &removed);
    diff.push(Edit::Added, &added);
    diff
}

impl Diff {
    fn push(&mut self, edit: Edit, text: &str) {
        match self.runs.last_mut() {
            _ if text.is_empty() => {}
            Some((last, run)) if *last == edit => *run += text,
            _ => self.runs.push((edit, text.into())),
        }
    }
}

/// Words, and each other character by itself. Past [`MAX_WORDS`], the rest is one token.
fn tokens(mut text: &str) -> Vec<&str> {
    // Chinese and Japanese are written without spaces.
    let joins = |character: char| character.is_alphanumeric() && !('\u{3040}'..='\u{9fff}').contains(&character);
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let end = match joins(first) {
            _ if tokens.len() == MAX_WORDS => text.len(),
            true => text.find(|next| !joins(next)).unwrap_or(text.len()),
            false => first.len_utf8(),
        };
        tokens.push(&text[..end]);
        text = &text[end..];
    }
    tokens
}

/// Myers's greedy search, given up when it has cost too much.
fn shortest_script(old: &[&str], new: &[&str]) -> Option<Vec<Edit>> {
    // `rows[edits][removals]` is how far into `old` a script with that many of each can reach.
    let mut rows: Vec<Vec<usize>> = Vec::new();
    let is_addition =
        |row: &[usize], removals: usize| removals == 0 || (removals < row.len() && row[removals - 1] < row[removals]);
    let start =
        |row: &[usize], removals| if is_addition(row, removals) { row[removals] } else { row[removals - 1] + 1 };
    let mut work = 0;
    let mut removals = 'search: loop {
        let edits = rows.len();
        let mut row = Vec::with_capacity(edits + 1);
        for removals in 0..=edits {
            let x = rows.last().map_or(0, |previous| start(previous, removals));
            let y = x + edits - 2 * removals;
            let rest = old.iter().skip(x).zip(new.iter().skip(y));
            let alike = rest.take_while(|(a, b)| a == b).count();
            work += alike + 1;
            row.push(x + alike);
            if (x + alike, y + alike) == (old.len(), new.len()) {
                break 'search removals;
            }
            if work > MAX_WORK || edits > MAX_EDITS {
                return None;
            }
        }
        rows.push(row);
    };
    let (mut script, mut x) = (Vec::new(), old.len());
    for row in rows.iter().rev() {
        script.extend(std::iter::repeat_n(Edit::Same, x - start(row, removals)));
        let edit = if is_addition(row, removals) { Edit::Added } else { Edit::Removed };
        script.push(edit);
        removals -= usize::from(edit == Edit::Removed);
        x = row[removals];
    }
    script.extend(std::iter::repeat_n(Edit::Same, x));
    script.reverse();
    Some(script)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn without(diff: &Diff, edit: Edit) -> String {
        diff.runs.iter().filter(|(own, _)| *own != edit).map(|(_, text)| text.as_str()).collect()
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
        let [before, after] = ["a", "b"].map(|letter| (0..5000).map(|at| format!("{letter}{at} ")).collect::<String>());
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
