//! Finds where JSON values begin and end, and where a word stands, without decoding them.
//!
//! Nearly every byte of a run is inside a string, so strings are crossed with a vector search for
//! the closing quote and their contents are left for [`super::decode`] to judge. No crate serves: the
//! strict parsers refuse Python's bare `NaN`, and cannot step over a value that is broken.

use wide::u8x16;

use crate::base::limits::{MAX_NESTING, MAX_VALUES_IN_RECORD};

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum ScanError {
    #[error("the JSON is cut off")]
    Incomplete,
    #[error("the JSON is broken at character {}", .0 + 1)]
    Unexpected(usize),
    #[error("the JSON nests deeper than the limit of {MAX_NESTING} levels")]
    TooDeep,
    #[error("the JSON has more than the limit of 4 million values in one record")]
    TooMany,
}

/// The offset just past what was scanned.
type End = Result<usize, ScanError>;

/// Calls `visit` with the key (between its quotes) and the value of each field of one whole object.
pub fn fields<'a>(object: &'a [u8], mut visit: impl FnMut(&'a [u8], &'a [u8])) -> Result<(), ScanError> {
    let start = expect(object, 0, b'{')?;
    nothing_after(object, object_end(object, start, 1, &mut visit)?)
}

/// Calls `visit` with each item of one whole array.
pub fn items<'a>(array: &'a [u8], mut visit: impl FnMut(&'a [u8])) -> Result<(), ScanError> {
    let start = expect(array, 0, b'[')?;
    nothing_after(array, array_end(array, start, 1, &mut visit)?)
}

/// Checks that `bytes` are exactly one value.
pub fn validate(bytes: &[u8]) -> Result<(), ScanError> {
    nothing_after(bytes, value_end(bytes, skip_space(bytes, 0), 0)?)
}

/// Checks that `bytes` are exactly one value, and that it is small enough to build.
pub fn validate_for_building(bytes: &[u8]) -> Result<(), ScanError> {
    validate(bytes)?;
    // A value takes two bytes at least, with the comma or bracket before it.
    if bytes.len() < 2 * MAX_VALUES_IN_RECORD {
        return Ok(());
    }
    let mut at = 0;
    let mut values = 0;
    while let Some(&byte) = bytes.get(at) {
        values += usize::from(matches!(byte, b',' | b'[' | b'{'));
        at = if byte == b'"' { string_end(bytes, at + 1)? } else { at + 1 };
        if values > MAX_VALUES_IN_RECORD {
            return Err(ScanError::TooMany);
        }
    }
    Ok(())
}

/// The end of the value at `start`, going by brackets alone, so that a broken value can be
/// stepped over. `None` when more bytes are needed.
pub fn loose_end(bytes: &[u8], start: usize) -> Option<usize> {
    let mut at = start;
    let mut depth = 0_usize;
    loop {
        match *bytes.get(at)? {
            b'"' => at = string_end(bytes, at + 1).ok()? - 1,
            b'{' | b'[' => depth += 1,
            b'}' | b']' | b',' if depth == 0 => return Some(at),
            b'}' | b']' => depth -= 1,
            _ => {
                at += 1;
                continue;
            }
        }
        at += 1;
        if depth == 0 {
            return Some(at);
        }
    }
}

pub fn skip_space(bytes: &[u8], mut at: usize) -> usize {
    while let Some(b' ' | b'\t' | b'\n' | b'\r') = bytes.get(at) {
        at += 1;
    }
    at
}

/// The end of the string whose contents begin at `start`.
pub fn string_end(bytes: &[u8], start: usize) -> End {
    let is_closing = |at: usize| bytes[start..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0;
    let [quote, backslash] = [u8x16::splat(b'"'), u8x16::splat(b'\\')];
    let mut at = start;
    while let Some(vector) = vector_at(bytes, at) {
        let mut quotes = vector.simd_eq(quote).to_bitmask();
        if quotes != 0 {
            // A quote after exactly one backslash is the usual kind, and is passed over without a look back.
            let backslashes = vector.simd_eq(backslash).to_bitmask();
            quotes &= !((backslashes << 1) & (!backslashes << 2));
        }
        while quotes != 0 {
            let place = at + quotes.trailing_zeros() as usize;
            if is_closing(place) {
                return Ok(place + 1);
            }
            quotes &= quotes - 1;
        }
        at += 16;
    }
    let place = (at..bytes.len()).find(|&at| bytes[at] == b'"' && is_closing(at));
    Ok(place.ok_or(ScanError::Incomplete)? + 1)
}

/// Where `needle`, which is ASCII in lower case, first stands in `bytes` in any case.
pub fn find_caseless(bytes: &[u8], needle: &[u8]) -> Option<usize> {
    let (Some(first), Some(last)) = (needle.first(), needle.last()) else { return Some(0) };
    let is_at = |at: usize| bytes[at..].get(..needle.len()).is_some_and(|text| text.eq_ignore_ascii_case(needle));
    // This bit is all that tells a letter's two cases apart.
    let case = u8x16::splat(0x20);
    let first = u8x16::splat(first | 0x20);
    let last = u8x16::splat(last | 0x20);
    let mut at = 0;
    while let (Some(starts), Some(ends)) = (vector_at(bytes, at), vector_at(bytes, at + needle.len() - 1)) {
        let mut places = ((starts | case).simd_eq(first) & (ends | case).simd_eq(last)).to_bitmask();
        while places != 0 {
            let place = at + places.trailing_zeros() as usize;
            if is_at(place) {
                return Some(place);
            }
            places &= places - 1;
        }
        at += 16;
    }
    (at..bytes.len()).find(|&at| is_at(at))
}

/// Visits each backslash in order and, `with_quotes_and_controls`, all else that a string must escape. Prose has one
/// in every line, which is too often to begin a search for each.
pub(super) fn each_special(bytes: &[u8], with_quotes_and_controls: bool, mut visit: impl FnMut(usize)) {
    let [backslash, quote, last_control] = [b'\\', b'"', 0x1f].map(u8x16::splat);
    let mut at = 0;
    while let Some(vector) = vector_at(bytes, at) {
        let mut found = vector.simd_eq(backslash);
        if with_quotes_and_controls {
            found = found | vector.simd_eq(quote) | vector.min(last_control).simd_eq(vector);
        }
        let mut places = found.to_bitmask();
        while places != 0 {
            visit(at + places.trailing_zeros() as usize);
            places &= places - 1;
        }
        at += 16;
    }
    for (at, &byte) in bytes.iter().enumerate().skip(at) {
        if byte == b'\\' || (with_quotes_and_controls && (byte == b'"' || byte < 0x20)) {
            visit(at);
        }
    }
}

/// How many bytes of UTF-8 text begin no character.
pub(super) fn continuation_bytes(bytes: &[u8]) -> usize {
    let top_bits = u8x16::splat(0xc0);
    let continuation = u8x16::splat(0x80);
    let mut at = 0;
    let mut count = 0;
    while let Some(vector) = vector_at(bytes, at) {
        count += (vector & top_bits).simd_eq(continuation).to_bitmask().count_ones() as usize;
        at += 16;
    }
    count + bytes[at..].iter().filter(|&&byte| byte & 0xc0 == 0x80).count()
}

/// Always inlined, since the page's code is otherwise built for size.
#[inline(always)]
fn vector_at(bytes: &[u8], at: usize) -> Option<u8x16> {
    Some(u8x16::from_array(*bytes.get(at..)?.first_chunk()?))
}

fn nothing_after(bytes: &[u8], end: usize) -> Result<(), ScanError> {
    let at = skip_space(bytes, end);
    if at == bytes.len() { Ok(()) } else { Err(ScanError::Unexpected(at)) }
}

fn expect(bytes: &[u8], at: usize, wanted: u8) -> End {
    let at = skip_space(bytes, at);
    match bytes.get(at) {
        Some(&byte) if byte == wanted => Ok(at + 1),
        Some(_) => Err(ScanError::Unexpected(at)),
        None => Err(ScanError::Incomplete),
    }
}

fn value_end(bytes: &[u8], at: usize, depth: usize) -> End {
    match bytes.get(at).ok_or(ScanError::Incomplete)? {
        b'"' => string_end(bytes, at + 1),
        b'{' | b'[' if depth >= MAX_NESTING => Err(ScanError::TooDeep),
        b'{' => object_end(bytes, at + 1, depth + 1, &mut |_, _| {}),
        b'[' => array_end(bytes, at + 1, depth + 1, &mut |_| {}),
        _ => word_end(bytes, at),
    }
}

fn object_end<'a>(bytes: &'a [u8], mut at: usize, depth: usize, visit: &mut dyn FnMut(&'a [u8], &'a [u8])) -> End {
    if let Ok(end) = expect(bytes, at, b'}') {
        return Ok(end);
    }
    loop {
        let key_start = expect(bytes, at, b'"')?;
        let key_end = string_end(bytes, key_start)?;
        let start = skip_space(bytes, expect(bytes, key_end, b':')?);
        let end = value_end(bytes, start, depth)?;
        visit(&bytes[key_start..key_end - 1], &bytes[start..end]);
        match expect(bytes, end, b',') {
            Ok(next) => at = next,
            Err(_) => return expect(bytes, end, b'}'),
        }
    }
}

fn array_end<'a>(bytes: &'a [u8], mut at: usize, depth: usize, visit: &mut dyn FnMut(&'a [u8])) -> End {
    if let Ok(end) = expect(bytes, at, b']') {
        return Ok(end);
    }
    loop {
        let start = skip_space(bytes, at);
        let end = value_end(bytes, start, depth)?;
        visit(&bytes[start..end]);
        match expect(bytes, end, b',') {
            Ok(next) => at = next,
            Err(_) => return expect(bytes, end, b']'),
        }
    }
}

/// A number or a bare word, Python's three included.
pub(super) fn word_end(bytes: &[u8], start: usize) -> End {
    let in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'+' | b'.');
    let end = start + bytes[start..].iter().take_while(in_word).count();
    match &bytes[start..end] {
        b"true" | b"false" | b"null" | b"NaN" | b"Infinity" | b"-Infinity" => Ok(end),
        word if is_number(word) => Ok(end),
        _ if end == bytes.len() => Err(ScanError::Incomplete),
        _ => Err(ScanError::Unexpected(start)),
    }
}

fn is_number(word: &[u8]) -> bool {
    fn after_digits(rest: &[u8]) -> Option<&[u8]> {
        let count = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then(|| &rest[count..])
    }
    let unsigned = word.strip_prefix(b"-").unwrap_or(word);
    let after_fraction = match unsigned.strip_prefix(b"0").or_else(|| after_digits(unsigned)) {
        Some([b'.', fraction @ ..]) => after_digits(fraction),
        other => other,
    };
    match after_fraction {
        Some([b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..]) => {
            after_digits(exponent).is_some_and(<[u8]>::is_empty)
        }
        other => other.is_some_and(<[u8]>::is_empty),
    }
}
