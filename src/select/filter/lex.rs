//! Splits text into tokens, and quotes names and texts so that they read back as one token.
//!
//! Lexing never fails, since most of what is typed into the search box is no expression at all.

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
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let start = text.len() - rest.len();
        let Lexeme { kind, len_bytes } = symbol(rest).or_else(|| quoted(rest)).unwrap_or_else(|| word(rest));
        tokens.push(Token { kind, range_bytes: start..start + len_bytes });
        rest = rest[len_bytes..].trim_start();
    }
    tokens
}

/// The tokens that stand in no parentheses, each with its index. A closing one that was never opened is among them.
pub fn outside_parentheses(tokens: &[Token]) -> impl Iterator<Item = (usize, &Kind)> {
    let mut depth = 0_usize;
    tokens.iter().map(|token| &token.kind).enumerate().filter(move |(_, kind)| {
        let was_outside = depth == 0;
        match kind {
            Kind::Open => depth += 1,
            Kind::Close => depth = depth.saturating_sub(1),
            _ => {}
        }
        was_outside && depth == 0
    })
}

/// The token at the start of a text.
struct Lexeme {
    kind: Kind,
    len_bytes: usize,
}

fn symbol(text: &str) -> Option<Lexeme> {
    let (symbol, kind) = SYMBOLS.iter().find(|(symbol, _)| text.starts_with(symbol))?;
    Some(Lexeme { kind: kind.clone(), len_bytes: symbol.len() })
}

fn quoted(text: &str) -> Option<Lexeme> {
    let mut characters = text.char_indices().peekable();
    let closer = match characters.next()?.1 {
        quote @ ('"' | '\'' | '`') => quote,
        '“' => '”',
        _ => return None,
    };
    let mut inner = String::new();
    while let Some((at, character)) = characters.next() {
        if character == closer {
            let kind = if closer == '`' { Kind::Name(inner) } else { Kind::Text(inner) };
            return Some(Lexeme { kind, len_bytes: at + closer.len_utf8() });
        }
        // A backslash escapes only the closer and itself, so that "\boxed" and "\neq" find what they say.
        if character == '\\'
            && let Some((_, escaped)) = characters.next_if(|&(_, next)| next == closer || next == '\\')
        {
            inner.push(escaped);
        } else {
            inner.push(character);
        }
    }
    Some(Lexeme { kind: Kind::Unclosed(inner), len_bytes: text.len() })
}

fn word(text: &str) -> Lexeme {
    let ends = |&(at, next): &(usize, char)| {
        let is_name_after_sign = next == '`' && text[..at].ends_with(super::formula::SIGNS);
        next.is_whitespace() || next == '"' || is_name_after_sign || symbol(&text[at..]).is_some()
    };
    let end = text.char_indices().skip(1).find(ends).map_or(text.len(), |(at, _)| at);
    let kind = match text[..end].to_ascii_lowercase().as_str() {
        "and" => Kind::And,
        "or" => Kind::Or,
        "not" => Kind::Not,
        _ => Kind::Word(text[..end].into()),
    };
    Lexeme { kind, len_bytes: end }
}

pub fn number(word: &str) -> Option<f64> {
    let number: f64 = word.replace('−', "-").parse().ok()?;
    // Adding zero turns −0 into 0.
    number.is_finite().then_some(number + 0.0)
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
