//! JSON for a reader's eyes, with every number as it was written: `1.10`, `NaN`, or a whole number of 30 digits.
//!
//! A [`Value`] cannot hold these, so [`super::parse_literal`] makes each a string between two [`NUMBER_MARK`]s.

use serde_json::Value;

use super::decode::to_text;
use super::scan;

/// Unicode sets this code point aside for a program's own use.
pub(super) const NUMBER_MARK: char = '\u{fdd1}';

/// The source of a number that [`super::parse_literal`] kept.
pub(super) fn kept_number(text: &str) -> Option<&str> {
    text.strip_prefix(NUMBER_MARK)?.strip_suffix(NUMBER_MARK)
}

/// Puts the kept numbers back into JSON that was written from a value, each as `spell` gives it.
fn restore(json: String, spell: fn(&str) -> &str) -> String {
    if !json.contains(NUMBER_MARK) {
        return json;
    }
    let (opening, closing) = (format!("\"{NUMBER_MARK}"), format!("{NUMBER_MARK}\""));
    let mut restored = String::with_capacity(json.len());
    let mut rest = json.as_str();
    while let Some((before, after)) = rest.split_once(&opening) {
        restored.push_str(before);
        match after.split_once(&closing).filter(|(word, _)| scan::validate(word.as_bytes()).is_ok()) {
            Some((number, after)) => {
                restored.push_str(spell(number));
                rest = after;
            }
            None => {
                restored.push_str(&opening);
                rest = after;
            }
        }
    }
    restored + rest
}

pub(super) fn compact(value: &Value) -> String {
    restore(value.to_string(), |number| number)
}

pub fn pretty(value: &Value) -> String {
    restore(format!("{value:#}"), |number| number)
}

/// [`compact`], for other programs to read. JSON has no `NaN` and no infinity, so they are null.
pub fn strict(value: &Value) -> String {
    restore(
        value.to_string(),
        |number| if number.ends_with(|last: char| last.is_ascii_digit()) { number } else { "null" },
    )
}

/// Adds each leaf of `value` to `found`, under its dotted name. A list of numbers or of single words is one leaf.
/// What `is_shown` picks is left out, with all that it holds.
pub fn leaves(name: &str, value: &Value, is_shown: &dyn Fn(&Value) -> bool, found: &mut Vec<(String, String)>) {
    if is_shown(value) {
        return;
    }
    let within = |inner: &str| if name.is_empty() { inner.to_string() } else { format!("{name}.{inner}") };
    let is_word = |item: &Value| match item {
        Value::String(text) => !text.contains(|next: char| next <= ' ' || "\"\\+".contains(next)) && text.len() < 80,
        _ => !item.is_object() && !item.is_array(),
    };
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            for (key, inner) in fields {
                leaves(&within(key), inner, is_shown, found);
            }
        }
        Value::Array(items) if !items.iter().all(|item| item.is_null() || (is_word(item) && !is_shown(item))) => {
            for (index, inner) in items.iter().enumerate() {
                leaves(&within(&index.to_string()), inner, is_shown, found);
            }
        }
        _ => found.push((name.into(), to_text(value).into_owned())),
    }
}

/// A JSON object or list with a value on each line, and the escapes in its strings undone. Nothing else changes,
/// not even a key that repeats. `None` for any other text.
pub fn indented(text: &str) -> Option<String> {
    use super::decode::{key, utf8};

    let bytes = text.trim().as_bytes();
    if !matches!(bytes.first(), Some(b'{' | b'[')) || scan::validate(bytes).is_err() {
        return None;
    }
    let mut out = String::with_capacity(2 * text.len());
    let new_line =
        |out: &mut String, depth: usize| out.extend(["\n"].into_iter().chain(std::iter::repeat_n("  ", depth)));
    let (mut at, mut depth) = (0, 0);
    while let Some(&byte) = bytes.get(at) {
        let mut end = at + 1;
        match byte {
            b'"' => {
                end = scan::string_end(bytes, at + 1).ok()?;
                out.extend(["\"", &key(&bytes[at + 1..end - 1]), "\""]);
            }
            b'{' | b'[' if matches!(bytes[scan::skip_space(bytes, end)], b'}' | b']') => {
                out.push_str(if byte == b'{' { "{}" } else { "[]" });
                end = scan::skip_space(bytes, end) + 1;
            }
            b'{' | b'[' | b',' => {
                depth += usize::from(byte != b',');
                out.push(byte.into());
                new_line(&mut out, depth);
            }
            b'}' | b']' => {
                depth -= 1;
                new_line(&mut out, depth);
                out.push(byte.into());
            }
            b':' => out.push_str(": "),
            _ => {
                end = scan::word_end(bytes, at).ok()?;
                out.push_str(&utf8(&bytes[at..end]));
            }
        }
        at = scan::skip_space(bytes, end);
    }
    Some(out)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::json::{number_in, parse, parse_literal};

    const ODD: &str = r#"{"big":123456789012345678901234,"price":1.10,"x":[1e3,NaN,5,0.5],"text":"1.10"}"#;

    #[test]
    fn numbers_are_written_as_they_were_read() {
        let value = parse_literal(ODD.as_bytes()).unwrap();
        assert_eq!(compact(&value), ODD);
        assert_eq!(strict(&value), ODD.replace("NaN", "null"));
        assert_eq!((number_in(&value["price"]), to_text(&value["price"]).as_ref()), (Some(1.1), "1.10"));
        assert_eq!(to_text(&parse(ODD.as_bytes()).unwrap()["big"]), "123456789012345678901234");
    }

    #[test]
    fn indenting_changes_only_white_space_and_escapes() {
        let text = r#"{"k":1.10, "k": [ ], "s":["a\n\u00e9,",NaN]}"#;
        let expected = "{\n  \"k\": 1.10,\n  \"k\": [],\n  \"s\": [\n    \"a\né,\",\n    NaN\n  ]\n}";
        assert_eq!(indented(text).as_deref(), Some(expected));
        assert_eq!([r#"{"a":1}{"a":2}"#, "12", ""].map(indented), [None, None, None]);
    }
}
