//! Turns scanned bytes into text, numbers and values, repairing what can be repaired.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::literal::{compact, kept_number};
use super::scan;

/// About how much memory a value takes. It is the same on every target, so that a limit on it is too.
pub fn held_bytes(value: &Value) -> usize {
    let within = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => 256 + items.iter().map(held_bytes).sum::<usize>(),
        Value::Object(map) => 256 + map.iter().map(|(key, item)| 64 + key.len() + held_bytes(item)).sum::<usize>(),
        _ => 0,
    };
    96 + within
}

pub fn is_null(raw: &[u8]) -> bool {
    matches!(raw, b"null" | b"NaN")
}

/// A string's contents, or the source of any other value (so that an id may be `7` or `"7"`).
pub fn text(raw: &[u8]) -> Cow<'_, str> {
    match raw {
        [b'"', inner @ .., b'"'] => key(inner),
        _ => utf8(raw),
    }
}

/// A string's contents, or any other value as compact JSON.
pub fn to_text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => kept_number(text).unwrap_or(text).into(),
        _ => compact(value).into(),
    }
}

/// A field that is neither absent nor null, in any letter case.
pub fn field<'a>(object: &'a Value, name: &str) -> Option<&'a Value> {
    let map = object.as_object()?;
    let in_any_case = || Some(map.iter().find(|(key, _)| key.trim().eq_ignore_ascii_case(name))?.1);
    let is_nan = |value: &Value| value.as_str().and_then(kept_number) == Some("NaN");
    map.get(name).or_else(in_any_case).filter(|value| !value.is_null() && !is_nan(value))
}

/// Removes a field, in any letter case, and returns it; null when it is absent.
pub fn take(object: &mut Value, name: &str) -> Value {
    let Some(map) = object.as_object_mut() else { return Value::Null };
    let in_any_case = |map: &Map<String, Value>| map.keys().find(|key| key.trim().eq_ignore_ascii_case(name)).cloned();
    map.shift_remove(name).or_else(|| map.shift_remove(&in_any_case(map)?)).unwrap_or_default()
}

/// An object with its own keys, and none within it, in lower case.
pub fn with_lower_keys(object: Value) -> Value {
    let Value::Object(fields) = object else { return object };
    fields.into_iter().map(|(key, value)| (key.trim().to_ascii_lowercase(), value)).collect()
}

/// The fields of an object; none for any other value.
pub fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// The items of a list; none for any other value.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A field as text, when it is there and not empty.
pub fn plain_text(object: &Value, name: &str) -> Option<String> {
    field(object, name).map(|value| to_text(value).into_owned()).filter(|text| !text.is_empty())
}

/// A number, in quotes or not. `Ok(None)` is an explicit "no value": null, NaN, infinity or "".
pub fn number(raw: &[u8]) -> Result<Option<f64>, String> {
    let source = text(raw);
    let word = source.trim();
    let is = |name: &&str| word.eq_ignore_ascii_case(name);
    match word.parse::<f64>() {
        Ok(number) => Ok(number.is_finite().then_some(number)),
        Err(_) if ["", "null", "none", "n/a"].iter().any(is) => Ok(None),
        Err(_) if is(&"true") => Ok(Some(1.0)),
        Err(_) if is(&"false") => Ok(Some(0.0)),
        Err(_) => Err(format!("{:?} is not a number", word.chars().take(40).collect::<String>())),
    }
}

/// [`number`], for a value that is already built.
pub fn number_in(value: &Value) -> Option<f64> {
    match value {
        Value::Number(number) => number.as_f64(),
        Value::Bool(flag) => Some(f64::from(u8::from(*flag))),
        Value::String(word) => number(kept_number(word).unwrap_or(word).as_bytes()).ok().flatten(),
        _ => None,
    }
}

/// Reads UTF-8, with U+FFFD for any bytes that are not.
pub fn utf8(bytes: &[u8]) -> Cow<'_, str> {
    let (text, _had_invalid_bytes) = encoding_rs::UTF_8.decode_without_bom_handling(bytes);
    text
}

/// The contents of a string given without its quotes, as [`scan::fields`] gives a key.
pub fn key(inner: &[u8]) -> Cow<'_, str> {
    if memchr::memchr(b'\\', inner).is_none() {
        return utf8(inner);
    }
    let mut bytes = Vec::with_capacity(inner.len());
    unescape_into(inner, &mut bytes);
    Cow::Owned(String::from_utf8(bytes).unwrap_or_else(|error| utf8(error.as_bytes()).into_owned()))
}

/// How many characters [`key`] would give for valid UTF-8, without decoding them.
pub fn char_count(inner: &[u8]) -> usize {
    let mut count = inner.len() - scan::continuation_bytes(inner);
    let mut escape_end = 0;
    scan::each_special(inner, false, |backslash| {
        if backslash >= escape_end {
            let width = escape_width(&inner[backslash..]);
            count -= width - 1;
            escape_end = backslash + width;
        }
    });
    count
}

/// The width that [`escape`] gives, or 1 for a backslash that begins none. The usual ones are not decoded.
#[inline(always)]
fn escape_width(bytes: &[u8]) -> usize {
    match bytes {
        [_, b'n' | b'"' | b'\\', ..] => 2,
        // Below the surrogates.
        [_, b'u', b'0'..=b'9', second, third, fourth, ..]
            if second.is_ascii_hexdigit() & third.is_ascii_hexdigit() & fourth.is_ascii_hexdigit() =>
        {
            6
        }
        _ => escape(bytes).map_or(1, |(_, width)| width),
    }
}

/// Appends the contents of a string (given without its quotes). An unknown escape stays as typed.
pub fn unescape_into(mut rest: &[u8], out: &mut Vec<u8>) {
    while let Some(backslash) = memchr::memchr(b'\\', rest) {
        out.extend_from_slice(&rest[..backslash]);
        rest = &rest[backslash..];
        let (character, width) = escape(rest).unwrap_or(('\\', 1));
        if character.is_ascii() {
            out.push(character as u8);
        } else {
            out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        }
        rest = &rest[width..];
    }
    out.extend_from_slice(rest);
}

/// The character that the escape at the start of `bytes` stands for, and the escape's width.
fn escape(bytes: &[u8]) -> Option<(char, usize)> {
    let unit = |at: usize| {
        let digits = bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
        digits.iter().try_fold(0, |unit: u16, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
    };
    let simple = match *bytes.get(1)? {
        b'n' => '\n',
        b't' => '\t',
        b'r' => '\r',
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        byte @ (b'"' | b'\\' | b'/') => char::from(byte),
        _ => {
            let units = [unit(0)?].into_iter().chain(unit(6));
            let character = char::decode_utf16(units).next()?.unwrap_or(char::REPLACEMENT_CHARACTER);
            return Some((character, 6 * character.len_utf16()));
        }
    };
    Some((simple, 2))
}
