//! What the names of a sweep's runs say: a seed, a setting, and the part in which they differ.

use std::ops::Range;

use crate::run::excerpt;

const EXTENSIONS: [&str; 11] = ["gz", "zst", "zip", "json", "jsonl", "csv", "tsv", "txt", "log", "out", "parquet"];
/// What may stand before a seed's number. The surest comes first.
const SEED_WORDS: [&str; 3] = ["seed", "rep", "s"];

#[derive(Debug, Clone, PartialEq)]
pub struct ParsedName {
    /// The name less its seed and its file extensions.
    pub stem: String,
    pub seed: Option<String>,
}

pub fn parse(name: &str) -> ParsedName {
    let name = without_extensions(name);
    let Some((whole, digits)) = SEED_WORDS.into_iter().find_map(|word| find_seed(name, word)) else {
        return ParsedName { stem: name.into(), seed: None };
    };
    let before = name[..whole.start].trim_end_matches(is_separator);
    let stem = format!("{before}{}", without_launch_time(&name[whole.end..]));
    let stem = stem.trim_matches(is_separator);
    // The reader tells namesakes apart by a folder or a number in brackets.
    let stem = match stem.strip_suffix(')').and_then(|open| open.rsplit_once('(')) {
        Some(("", folder)) => folder,
        Some((rest, "")) => rest.trim_end(),
        Some((rest, number)) if number.parse::<u32>().is_ok() => rest.trim_end(),
        _ => stem,
    };
    ParsedName { stem: stem.into(), seed: Some(name[digits].into()) }
}

/// A run that is called only by its seed lies in its setting's folder, which this adds to its name.
pub fn with_folder(name: &str, path: &str) -> String {
    let parsed = parse(name);
    let mut from_seed = path.rsplit('/').skip_while(|piece| parse(piece).seed != parsed.seed);
    match parsed.stem.is_empty().then(|| from_seed.nth(1)).flatten() {
        Some(folder) => format!("{} ({folder})", without_extensions(name)),
        None => name.into(),
    }
}

fn without_extensions(mut name: &str) -> &str {
    while let Some((start, end)) = name.rsplit_once('.')
        && !start.is_empty()
        && EXTENSIONS.contains(&end)
    {
        name = start;
    }
    name
}

fn is_separator(character: char) -> bool {
    matches!(character, '_' | '-' | '/' | ' ' | ',' | '.' | '=')
}

/// The last `word` that a whole number follows: the range of both, and that of the number.
fn find_seed(name: &str, word: &str) -> Option<(Range<usize>, Range<usize>)> {
    let lower = name.to_ascii_lowercase();
    lower.rmatch_indices(word).find_map(|(start, _)| {
        let is_short_word = word != SEED_WORDS[0];
        let begins_word = match name[..start].chars().next_back() {
            None => true,
            Some(before) if is_short_word => is_separator(before),
            Some(before) => !before.is_alphabetic() || name[start..].starts_with('S'),
        };
        let after_word = &name[start + word.len()..];
        let number = after_word.strip_prefix(['_', '-', '=', ' ']).filter(|_| !is_short_word).unwrap_or(after_word);
        let rest = number.trim_start_matches(|character: char| character.is_ascii_digit());
        // As in the model Seed-1.6, or Seed-8B.
        let goes_on = rest.starts_with(char::is_alphabetic)
            || rest
                .strip_prefix('.')
                .is_some_and(|decimals| decimals.starts_with(|digit: char| digit.is_ascii_digit()));
        let end = name.len() - rest.len();
        (begins_word && rest.len() < number.len() && !goes_on).then(|| (start..end, name.len() - number.len()..end))
    })
}

/// Nothing, if all that follows the seed is a date or a time of launch.
fn without_launch_time(rest: &str) -> &str {
    const DATE_DIGITS: usize = 8;
    let is_time =
        rest.chars().all(|character| character.is_ascii_digit() || is_separator(character) || character == 'T');
    if is_time && rest.chars().filter(char::is_ascii_digit).count() >= DATE_DIGITS { "" } else { rest }
}

/// The words of a name, each with the separator that follows it. The hyphen of `1e-6` parts nothing.
fn words(name: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut start = 0;
    for (at, character) in name.char_indices() {
        let is_exponent =
            || name[..at].strip_suffix('e').is_some_and(|before| before.ends_with(|c: char| c.is_ascii_digit()));
        if matches!(character, '_' | '/' | ' ' | ',') || (character == '-' && !is_exponent()) {
            words.push(&name[start..=at]);
            start = at + 1;
        }
    }
    words.push(&name[start..]);
    words
}

/// The words that all the names begin with. It leaves each name a word, and a number the word that says what it is.
pub fn common_start<'a>(names: &[&'a str]) -> &'a str {
    let [first, _, ..] = names else { return "" };
    let mut shared = words(first);
    for name in names {
        let own = words(name);
        let alike = shared.iter().zip(&own[..own.len() - 1]).take_while(|(a, b)| a == b).count();
        shared.truncate(alike);
    }
    let length = |shared: &[&str]| shared.iter().map(|word| word.len()).sum::<usize>();
    let is_bare = |name: &&str| !name[length(&shared)..].starts_with(char::is_alphabetic);
    if names.iter().any(is_bare) {
        shared.pop();
    }
    &first[..length(&shared)]
}

/// The reader tells namesakes apart by their folders, in brackets. Where all are namesakes, those are their names.
pub fn folders_of_namesakes<'a>(names: &[&'a str]) -> Option<Vec<&'a str>> {
    let split = |name: &'a str| name.strip_suffix(')')?.split_once(" (");
    let (shared, _) = split(names.first()?)?;
    names.iter().map(|name| split(name).filter(|(own, _)| *own == shared).map(|(_, folders)| folders)).collect()
}

/// Each name less the words that all of them begin with, and less its file extensions. Names that differ still do.
pub fn shortened(names: &[&str]) -> Vec<String> {
    let names = &folders_of_namesakes(names).unwrap_or_else(|| names.to_vec());
    let start = common_start(names).len();
    let bare: Vec<&str> = names.iter().map(|name| without_extensions(&name[start..])).collect();
    let distinct: std::collections::BTreeSet<&str> = bare.iter().copied().collect();
    if distinct.len() == names.len() {
        bare.into_iter().map(String::from).collect()
    } else {
        names.iter().map(|name| name[start..].into()).collect()
    }
}

/// At most about `max_chars` of a name, with the place where it first differs from the likest of the others.
pub fn telling_excerpt<'a>(name: &str, others: impl Iterator<Item = &'a str>, max_chars: usize) -> String {
    let alike = |other: &str| name.chars().zip(other.chars()).take_while(|(a, b)| a == b).count();
    let first_difference = others.filter(|&other| other != name).map(alike).max().unwrap_or(0);
    let third = max_chars / 3;
    if name.chars().count() <= max_chars || first_difference + third / 2 <= max_chars {
        return excerpt(name, max_chars);
    }
    let rest: String = name.chars().skip(first_difference - third).collect();
    excerpt(name, third) + &excerpt(&rest, 2 * third)
}

/// Sorts `seed2` before `seed10`, and `lr5e-6` before `lr1e-5`.
pub fn natural_order(a: &str, b: &str) -> std::cmp::Ordering {
    let (mut rest_a, mut rest_b) = (a, b);
    while let (Some(first_a), Some(first_b)) = (rest_a.chars().next(), rest_b.chars().next()) {
        let (order, length_a, length_b) = match (leading_number(rest_a), leading_number(rest_b)) {
            (Some((x, length_a)), Some((y, length_b))) => (x.total_cmp(&y), length_a, length_b),
            _ => (first_a.cmp(&first_b), first_a.len_utf8(), first_b.len_utf8()),
        };
        if order.is_ne() {
            return order;
        }
        (rest_a, rest_b) = (&rest_a[length_a..], &rest_b[length_b..]);
    }
    rest_a.len().cmp(&rest_b.len()).then_with(|| a.cmp(b))
}

/// The number that `text` begins with, and its length in bytes.
fn leading_number(text: &str) -> Option<(f64, usize)> {
    let digits_after = |start: usize| text[start..].bytes().take_while(u8::is_ascii_digit).count();
    let mut end = digits_after(0);
    for mark in [".", "e-"] {
        if end > 0 && text[end..].starts_with(mark) && digits_after(end + mark.len()) > 0 {
            end += mark.len() + digits_after(end + mark.len());
        }
    }
    Some((text[..end].parse().ok()?, end))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_seed_is_taken_out_of_a_name() {
        for (name, stem, seed) in [
            ("lr1e-6_seed0.jsonl.gz", "lr1e-6", Some("0")),
            ("grpo-seed-42-kl0.1", "grpo-kl0.1", Some("42")),
            ("seed=3,lr=0.1", "lr=0.1", Some("3")),
            ("bigSeed7", "big", Some("7")),
            ("dapo_s2", "dapo", Some("2")),
            ("seed1 (lr3e-6)", "lr3e-6", Some("1")),
            ("a_seed1 (2)", "a", Some("1")),
            ("metrics (lr1e-5/seed2)", "metrics (lr1e-5)", Some("2")),
            ("lr1e-5 (seed2)", "lr1e-5", Some("2")),
            ("a_seed1_2026-01-31_1200", "a", Some("1")),
            ("Seed-1.6_lr2", "Seed-1.6_lr2", None),
            ("seed-8B_bs32", "seed-8B_bs32", None),
            ("clip0.2", "clip0.2", None),
        ] {
            assert_eq!(parse(name), ParsedName { stem: stem.into(), seed: seed.map(String::from) }, "{name}");
        }
    }

    #[test]
    fn a_bare_seed_takes_the_name_of_its_folder() {
        assert_eq!(with_folder("seed5.jsonl", "sweep/lr3e-6/seed5.jsonl"), "seed5 (lr3e-6)");
        assert_eq!(with_folder("seed5", "sweep/lr3e-6/seed5/log.jsonl"), "seed5 (lr3e-6)");
        assert_eq!(with_folder("a_seed5", "sweep/a_seed5"), "a_seed5");
    }

    #[test]
    fn a_short_name_is_the_part_that_differs() {
        assert_eq!(shortened(&["qwen_7b_lr1e-6.json", "qwen_7b_lr1e-5.json"]), ["lr1e-6", "lr1e-5"]);
        assert_eq!(shortened(&["qwen_lr_1e-6", "qwen_lr_3e-6"]), ["lr_1e-6", "lr_3e-6"]);
        assert_eq!(shortened(&["x_off", "x_off_more"]), ["off", "off_more"]);
        assert_eq!(shortened(&["log (a/seed0)", "log (b/seed0)"]), ["a/seed0", "b/seed0"]);
        assert_eq!(shortened(&["a.json", "a.csv"]), ["a.json", "a.csv"]);
    }

    #[test]
    fn a_long_name_is_cut_around_the_part_that_differs() {
        let names = ["a_model_with_a_long_name_lr1_and_more", "a_model_with_a_long_name_lr2_and_more", "another"];
        let cut = names.map(|name| telling_excerpt(name, names.into_iter(), 18));
        assert_eq!(cut, ["a_mode…ame_lr1_and_…", "a_mode…ame_lr2_and_…", "another"]);
    }

    #[test]
    fn numbers_in_names_sort_by_value() {
        let mut names = ["lr1e-5", "lr5e-6_s10", "lr5e-6_s2", "high0.3", "high0.28"];
        names.sort_by(|a, b| natural_order(a, b));
        assert_eq!(names, ["high0.28", "high0.3", "lr5e-6_s2", "lr5e-6_s10", "lr1e-5"]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(300))]

        #[test]
        fn names_that_differ_still_do_and_sort_one_way(names in prop::collection::btree_set("(seed|[ase01é_. ()-]){1,8}", 3)) {
            let mut names: Vec<&str> = names.iter().map(String::as_str).collect();
            let short: std::collections::BTreeSet<String> = shortened(&names).into_iter().collect();
            prop_assert_eq!(short.len(), 3);
            prop_assert!(names.iter().all(|name| parse(name).stem.len() <= name.len()));
            names.sort_by(|a, b| natural_order(a, b));
            prop_assert!(natural_order(names[0], names[2]).is_lt());
        }
    }
}
