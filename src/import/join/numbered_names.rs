//! The numbers in a path that could be a step.

use std::ops::Range;

use crate::import::names::words;
use crate::import::paths::{self, MAX_STEP, STEP_WORDS};
use crate::run::Step;

/// A number after one of these is a setting.
const SETTING_WORDS: &str = "seed run trial temp temperature t p k n len length tokens max budget shot shots fewshot \
    samples limit bs batch lr rank r size";

/// A folder or file with a number in its name.
pub struct NumberedName {
    /// The path above it with its slash, and its name without the number.
    pub siblings: (String, String),
    pub number: Step,
    /// A word such as `step` stands before the number.
    pub is_labelled: bool,
    /// The rest of the path. It is empty for the file itself.
    pub below: String,
}

/// Outermost first.
pub fn in_path(path: &str) -> Vec<NumberedName> {
    let mut found = Vec::new();
    let mut start = 0;
    for whole_name in path.split('/') {
        let below = path.get(start + whole_name.len() + 1..).unwrap_or_default();
        let name = &*paths::with_whole_step(if below.is_empty() { paths::stem(whole_name) } else { whole_name });
        for (digits, number) in numbers(name) {
            let (before, after) = (&name[..digits.start], &name[digits.end..]);
            let word_before = words(before).pop().unwrap_or_default();
            let is_labelled = STEP_WORDS.contains(&word_before.as_str());
            let is_setting = SETTING_WORDS.split(' ').any(|word| word == word_before)
                || before.ends_with('.')
                || after.starts_with(|next: char| next.is_alphabetic() || next == '.')
                || has_date(name);
            if is_labelled || !is_setting {
                let siblings = (path[..start].into(), without(name, digits));
                found.push(NumberedName { siblings, number, is_labelled, below: below.into() });
            }
        }
        start += whole_name.len() + 1;
    }
    found
}

/// A model's name as it is at every checkpoint.
pub fn without_step(name: &str, step: Step) -> String {
    match numbers(name).into_iter().rfind(|(_, number)| *number == step) {
        Some((digits, _)) => without(name, digits),
        None => name.into(),
    }
}

fn without(name: &str, digits: Range<usize>) -> String {
    format!("{}{}", name[..digits.start].trim_end_matches(['_', '-', ' ', '=']), &name[digits.end..])
}

fn numbers(name: &str) -> Vec<(Range<usize>, Step)> {
    let mut found = Vec::new();
    let mut start = 0;
    for stretch in name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        let digits = start..start + stretch.len();
        start = digits.end;
        if stretch[0].is_ascii_digit()
            && let Ok(number @ 0..=MAX_STEP) = name[digits.clone()].parse()
        {
            found.push((digits, number));
        }
    }
    found
}

fn has_date(name: &str) -> bool {
    let is_date = |date: &[u8]| matches!(date, [b'2', b'0', _, _, b'-', b'0' | b'1', _, b'-', b'0'..=b'3', _]);
    name.as_bytes().windows("2030-01-01".len()).any(is_date)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_sizes_and_times_are_no_steps() {
        let numbers = |path| in_path(path).iter().map(|name| name.number).collect::<Vec<_>>();
        assert_eq!(numbers("Exp2_150/results_2030-01-01T10-15-30.json"), [2, 150]);
        assert_eq!(numbers("seed10/temp0.25/Qwen-30B/max_tokens_500.json"), [0; 0]);
        assert_eq!(without_step("org/Qwen2.5-checkpoint-50", 50), "org/Qwen2.5-checkpoint");
    }
}
