//! A diff as the page shows it: in passages that are quick to lay out, with the middle of each equal stretch folded.

use crate::analysis::diff::Edit;

const MAX_PASSAGE_BYTES: usize = 4000;
/// Of an equal stretch, on each side of its fold.
const CONTEXT_BYTES: usize = 240;

#[derive(Debug, Clone, PartialEq)]
pub enum Passage {
    Shown(Edit, String),
    /// The same in both answers.
    Folded(String),
}

pub fn passages(runs: &[(Edit, String)]) -> Vec<Passage> {
    let mut passages = Vec::new();
    for (edit, text) in runs {
        if *edit == Edit::Same && text.len() > 4 * CONTEXT_BYTES {
            let (start, end) = (word_start(text, CONTEXT_BYTES), word_start(text, text.len() - CONTEXT_BYTES));
            let shown = |text: &str| Passage::Shown(Edit::Same, text.into());
            passages.extend([shown(&text[..start]), Passage::Folded(text[start..end].into()), shown(&text[end..])]);
            continue;
        }
        let mut rest = text.as_str();
        while !rest.is_empty() {
            let (first, later) = rest.split_at(rest.floor_char_boundary(MAX_PASSAGE_BYTES));
            passages.push(Passage::Shown(*edit, first.into()));
            rest = later;
        }
    }
    passages
}

/// How many passages from one end fit in `bytes`. Each costs an element, however short it is.
pub fn fitting<'a>(passages: impl Iterator<Item = &'a Passage>, bytes: usize) -> usize {
    const ELEMENT_BYTES: usize = 40;

    let mut left = Some(bytes);
    let fits = |passage: &&Passage| {
        let size = if let Passage::Shown(_, text) = passage { text.len() } else { 0 };
        left = left.and_then(|left| left.checked_sub(ELEMENT_BYTES + size));
        left.is_some()
    };
    passages.take_while(fits).count()
}

/// Just after a space shortly before `byte`, if there is one.
fn word_start(text: &str, byte: usize) -> usize {
    const MAX_WORD_BYTES: usize = 30;

    let end = text.floor_char_boundary(byte);
    text[..end].rfind([' ', '\n']).filter(|space| end - space <= MAX_WORD_BYTES).map_or(end, |space| space + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_equal_stretch_is_folded_and_a_long_change_is_whole() {
        let (same, added) = ("word ".repeat(1000), "é".repeat(5000));
        let all = passages(&[(Edit::Same, same.clone()), (Edit::Added, added.clone())]);
        let texts: Vec<&str> =
            all.iter().map(|(Passage::Shown(_, text) | Passage::Folded(text))| text.as_str()).collect();
        assert_eq!(texts.iter().map(|text| text.len()).collect::<Vec<_>>(), [240, 4520, 240, 4000, 4000, 2000]);
        assert_eq!(texts.concat(), same + &added);
        assert_eq!([600, 5000].map(|bytes| fitting(all.iter(), bytes)), [3, 4]);
    }
}
