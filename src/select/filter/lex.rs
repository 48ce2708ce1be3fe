//! An expression's tokens. Any text has some, since most of what is typed is no expression at all.

use std::ops::Range;

use super::Operator;

#[derive(Debug, Clone, PartialEq)]
pub struct Token {
    pub kind: Kind,
    pub range_bytes: Range<usize>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    Word(String),
    /// In quotes.
    Text(String),
    /// In backticks.
    Name(String),
    /// What follows a quote or a backtick that is never closed.
    Unclosed(String),
    Operator(Operator),
    Open,
    Close,
    And,
    Or,
    Not,
}

impl Kind {
    /// What it spells, where it could be a name or a value.
    pub fn spelling(&self) -> Option<&str> {
        match self {
            Self::Word(text) | Self::Text(text) | Self::Name(text) => Some(text),
            _ => None,
        }
    }

    pub fn precedes_a_condition(&self) -> bool {
        matches!(self, Self::Open | Self::And | Self::Or | Self::Not)
    }
}

/// The longer of two that begin alike comes first.
const SYMBOLS: [(&str, Kind); 15] = [
    ("<=", Kind::Operator(Operator::AtMost)),
    (">=", Kind::Operator(Operator::AtLeast)),
    ("==", Kind::Operator(Operator::Equal)),
    ("!=", Kind::Operator(Operator::Unequal)),
    ("≤", Kind::Operator(Operator::AtMost)),
    ("≥", Kind::Operator(Operator::AtLeast)),
    ("≠", Kind::Operator(Operator::Unequal)),
    ("<", Kind::Operator(Operator::Less)),
    (">", Kind::Operator(Operator::Greater)),
    ("=", Kind::Operator(Operator::Equal)),
    ("&&", Kind::And),
    ("||", Kind::Or),
    ("!", Kind::Not),
    ("(", Kind::Open),
    (")", Kind::Close),
];

pub fn tokens(text: &str) -> Vec<Token> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while !rest.is_empty() {
        let start = text.len() - rest.len();
        let (kind, len_bytes) = symbol(rest).or_else(|| quoted(rest)).unwrap_or_else(|| word(rest));
        tokens.push(Token { kind, range_bytes: start..start + len_bytes });
        rest = rest[len_bytes..].trim_start();
    }
    tokens
}

fn symbol(text: &str) -> Option<(Kind, usize)> {
    SYMBOLS.iter().find(|(symbol, _)| text.starts_with(symbol)).map(|(symbol, kind)| (kind.clone(), symbol.len()))
}

fn quoted(text: &str) -> Option<(Kind, usize)> {
    let mut characters = text.char_indices().peekable();
    let closer = match characters.next()?.1 {
        quote @ ('"' | '\'' | '`') => quote,
        '“' => '”',
        _ => return None,
    };
    let mut inner = String::new();
    while let Some((at, character)) = characters.next() {
        if character == closer {
            return Some((if closer == '`' { Kind::Name(inner) } else { Kind::Text(inner) }, at + closer.len_utf8()));
        }
        // Any other backslash stays, so that "\boxed" and "\neq" find what they say.
        let escaped = characters.next_if(|&(_, next)| character == '\\' && (next == closer || next == '\\'));
        inner.push(escaped.map_or(character, |(_, next)| next));
    }
    Some((Kind::Unclosed(inner), text.len()))
}

fn word(text: &str) -> (Kind, usize) {
    let ends = |&(at, next): &(usize, char)| next.is_whitespace() || next == '"' || symbol(&text[at..]).is_some();
    let end = text.char_indices().skip(1).find(ends).map_or(text.len(), |(at, _)| at);
    let kind = match text[..end].to_ascii_lowercase().as_str() {
        "and" => Kind::And,
        "or" => Kind::Or,
        "not" => Kind::Not,
        _ => Kind::Word(text[..end].into()),
    };
    (kind, end)
}

pub fn number(word: &str) -> Option<f64> {
    // Adding zero turns −0 into 0.
    word.replace('−', "-").parse().ok().filter(|number: &f64| number.is_finite()).map(|number| number + 0.0)
}

fn is_one_word(text: &str) -> bool {
    matches!(&tokens(text)[..], [Token { kind: Kind::Word(word), .. }] if word == text)
}

fn enclosed(text: &str, quote: char) -> String {
    format!("{quote}{}{quote}", text.replace('\\', "\\\\").replace(quote, &format!("\\{quote}")))
}

/// A text to search for, or a tag's value, as part of an expression.
pub fn quote_text(text: &str) -> String {
    enclosed(text, '"')
}

/// A name as part of an expression: bare where it can be.
pub fn quote_name(name: &str) -> String {
    if is_one_word(name) && number(name).is_none() { name.into() } else { enclosed(name, '`') }
}
