//! Splits text of any script into words, and searches it for whole words.

use std::ops::Range;

/// A character that is a word by itself: one of a script written without spaces, or an emoji.
fn stands_alone(character: char) -> bool {
    matches!(character, '\u{2600}'..='\u{27bf}' | '\u{3040}'..='\u{9fff}' | '\u{1f300}'..)
}

fn continues_word(character: char) -> bool {
    (character.is_alphanumeric() || character == '\'') && !stands_alone(character)
}

/// The byte range of each word.
pub fn spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut characters = text.char_indices().peekable();
    std::iter::from_fn(move || {
        let (start, first) = characters.find(|&(_, next)| next.is_alphanumeric() || stands_alone(next))?;
        if !stands_alone(first) {
            while characters.next_if(|&(_, next)| continues_word(next)).is_some() {}
        }
        let end = characters.peek().map_or(text.len(), |&(at, _)| at);
        Some(start..start + text[start..end].trim_end_matches('\'').len())
    })
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    spans(text).map(|span| &text[span])
}

/// The words with one space between them, and no punctuation.
pub fn only_words(text: &str) -> String {
    words(text).collect::<Vec<_>>().join(" ")
}

/// Where `phrase` first stands in `text` as whole words.
pub fn find(text: &str, phrase: &str) -> Option<usize> {
    let is_word = |character: Option<char>| character.is_some_and(|c| c.is_alphanumeric() && !stands_alone(c));
    memchr::memmem::find_iter(text.as_bytes(), phrase).find(|&at| {
        let starts_mid_word = is_word(phrase.chars().next()) && is_word(text[..at].chars().next_back());
        let ends_mid_word = is_word(phrase.chars().next_back()) && is_word(text[at + phrase.len()..].chars().next());
        !starts_mid_word && !ends_mid_word
    })
}

pub fn contains_words(text: &str, phrase: &str) -> bool {
    !phrase.is_empty() && find(text, phrase).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_whole_in_any_script() {
        assert_eq!(words("it's 'né' 答案42✅").collect::<Vec<_>>(), ["it's", "né", "答", "案", "42", "✅"]);
        assert_eq!(
            [find("apart, part", "part"), find("答案是", "案"), find("parts", "part")],
            [Some(7), Some(3), None]
        );
    }
}
