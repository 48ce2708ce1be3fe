//! Builds a value from a record, whole or with its long texts left where they lie.
//!
//! A reader mostly moves a prompt or a reply to another field. Decoding it and encoding it again would cost more
//! than all the rest of the record, so the value gets a stand-in, which is replaced when the value is written.

use serde_json::{Map, Value};

use super::decode::{key, to_text};
use super::literal::NUMBER_MARK;
use super::scan::{self, ScanError};

/// On both sides of a stand-in's number. Unicode sets this code point aside for a program's own use.
const MARK: char = '\u{fdd0}';
const MIN_LONG_BYTES: usize = 128;

/// Builds a whole value. `NaN` and infinities become null, half a character becomes U+FFFD, and a whole number beyond
/// 64 bits becomes a string of its digits.
pub fn parse(bytes: &[u8]) -> Result<Value, ScanError> {
    // The scan bounds the nesting, so the builder's recursion is bounded too.
    scan::validate_for_building(bytes)?;
    Ok(Builder::new(bytes, &[]).value(false))
}

/// [`parse`] for a record that will be shown or written again. See [`super::literal`].
pub fn parse_literal(bytes: &[u8]) -> Result<Value, ScanError> {
    scan::validate_for_building(bytes)?;
    Ok(Builder { keeps_numbers: true, ..Builder::new(bytes, &[]) }.value(false))
}

/// [`parse`], with stand-ins for the long texts in fields of these names, at any depth. A text that begins like JSON
/// is decoded all the same, since it may hold messages.
pub fn parse_around<'a>(bytes: &'a [u8], names: &[&str]) -> Result<(Value, LongTexts<'a>), ScanError> {
    scan::validate_for_building(bytes)?;
    let mut builder = Builder::new(bytes, names);
    let value = builder.value(false);
    if builder.has_met_mark {
        return Ok((Builder::new(bytes, &[]).value(false), LongTexts::default()));
    }
    Ok((value, LongTexts(builder.long_texts)))
}

/// What the stand-ins stand for, each as it lies between its quotes.
#[derive(Default)]
pub struct LongTexts<'a>(Vec<&'a [u8]>);

impl LongTexts<'_> {
    /// `value` as JSON, with the texts in place of their stand-ins.
    pub fn write(&self, value: &Value) -> Vec<u8> {
        let written = serde_json::to_string(value).unwrap_or_default();
        if self.0.is_empty() {
            return written.into_bytes();
        }
        let mut bytes = Vec::with_capacity(written.len() + self.0.iter().map(|text| text.len()).sum::<usize>());
        for (position, piece) in written.split(MARK).enumerate() {
            let is_stand_in = position % 2 == 1;
            let text = if is_stand_in { piece.parse().ok().and_then(|index: usize| self.0.get(index)) } else { None };
            bytes.extend_from_slice(text.unwrap_or(&piece.as_bytes()));
        }
        bytes
    }
}

/// Walks bytes that are known to be valid.
struct Builder<'a, 'n> {
    bytes: &'a [u8],
    at: usize,
    long_names: &'n [&'n str],
    long_texts: Vec<&'a [u8]>,
    /// The record's own text has [`MARK`], so stand-ins could not be told from it.
    has_met_mark: bool,
    keeps_numbers: bool,
}

impl<'a, 'n> Builder<'a, 'n> {
    fn new(bytes: &'a [u8], long_names: &'n [&'n str]) -> Self {
        Self { bytes, at: 0, long_names, long_texts: Vec::new(), has_met_mark: false, keeps_numbers: false }
    }

    fn value(&mut self, may_stand_in: bool) -> Value {
        match self.next_token() {
            Some(b'{') => self.object(),
            Some(b'[') => self.list(),
            Some(b'"') => {
                let inner = self.string();
                if may_stand_in && inner.len() >= MIN_LONG_BYTES && !matches!(inner[0], b'[' | b'{') {
                    self.long_texts.push(inner);
                    return format!("{MARK}{}{MARK}", self.long_texts.len() - 1).into();
                }
                self.decode(inner).into()
            }
            _ => self.word(),
        }
    }

    /// Moves to the first byte of the next key, value or closing bracket.
    fn next_token(&mut self) -> Option<u8> {
        while let Some(b' ' | b'\t' | b'\n' | b'\r' | b',' | b':') = self.bytes.get(self.at) {
            self.at += 1;
        }
        self.bytes.get(self.at).copied()
    }

    fn object(&mut self) -> Value {
        let mut fields = Map::new();
        self.at += 1;
        while self.next_token() == Some(b'"') {
            let inner = self.string();
            let name = self.decode(inner);
            let value = self.value(self.long_names.contains(&name.as_str()));
            fields.insert(name, value);
        }
        self.at += 1;
        Value::Object(fields)
    }

    fn list(&mut self) -> Value {
        let mut items = Vec::new();
        self.at += 1;
        while self.next_token().is_some_and(|byte| byte != b']') {
            items.push(self.value(false));
        }
        self.at += 1;
        Value::Array(items)
    }

    /// What lies between the quotes.
    fn string(&mut self) -> &'a [u8] {
        let start = self.at + 1;
        self.at = scan::string_end(self.bytes, start).unwrap_or(self.bytes.len() + 1);
        &self.bytes[start..self.at - 1]
    }

    fn decode(&mut self, inner: &[u8]) -> String {
        let text = key(inner).into_owned();
        self.has_met_mark |= !self.long_names.is_empty() && !text.is_ascii() && text.contains(MARK);
        text
    }

    fn word(&mut self) -> Value {
        let start = self.at;
        self.at = scan::word_end(self.bytes, start).unwrap_or(self.bytes.len());
        match std::str::from_utf8(&self.bytes[start..self.at]).unwrap_or_default() {
            "true" => Value::Bool(true),
            "false" => Value::Bool(false),
            "null" => Value::Null,
            word => {
                let whole = word.parse::<i64>().map(Value::from).or_else(|_| word.parse::<u64>().map(Value::from));
                let is_too_long = whole.is_err() && word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
                let number = whole.or_else(|_| word.parse::<f64>().map(Value::from)).unwrap_or(Value::Null);
                if self.keeps_numbers && to_text(&number) != word {
                    format!("{NUMBER_MARK}{word}{NUMBER_MARK}").into()
                } else if is_too_long {
                    word.into()
                } else {
                    number
                }
            }
        }
    }
}
