//! What could be typed at the cursor.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::fields::{Field, Fields};
use super::lex::{Kind, Token, quote_name, quote_text, tokens};
use super::parse::take_name;
use crate::run::Run;

const MAX_OFFERED: usize = 12;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Completions {
    /// What a chosen item takes the place of.
    pub range_bytes: Range<usize>,
    pub items: Vec<Completion>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Completion {
    /// Quoted where it has to be.
    pub text: String,
    /// "component", "metric", "tag", "field" or "value".
    pub kind: String,
}

/// Names where a condition begins, and values after `=`. Those that begin with what was typed come first.
pub fn complete(text: &str, cursor_bytes: usize, run: &Run) -> Completions {
    let cursor = text.floor_char_boundary(cursor_bytes);
    let all = tokens(text);
    let mut before = &all[..all.partition_point(|token| token.range_bytes.start < cursor)];
    let (mut range_bytes, mut typed) = (cursor..cursor, String::new());
    if let Some((last, earlier)) = before.split_last()
        && last.range_bytes.end >= cursor
        && !matches!(last.kind, Kind::Open | Kind::Close | Kind::Operator(_))
    {
        typed = text[last.range_bytes.start..cursor].trim_matches(['"', '\'', '`', '“', '”']).to_lowercase();
        (range_bytes, before) = (last.range_bytes.clone(), earlier);
    }
    let is_search = text[range_bytes.clone()].starts_with(['"', '\'', '“']);
    let fields = Fields::of(run);
    let items = match before.split_last() {
        Some((Token { kind: Kind::Operator(_), .. }, earlier)) => {
            let start = earlier.iter().rposition(|token| token.kind.precedes_a_condition()).map_or(0, |at| at + 1);
            let field = take_name(&mut &earlier[start..]).and_then(|(name, _)| fields.find(&name));
            field.map(|field| values(field, &typed, run)).unwrap_or_default()
        }
        last if !is_search && last.is_none_or(|(token, _)| token.kind.precedes_a_condition()) => names(&fields, &typed),
        _ => Vec::new(),
    };
    Completions { range_bytes, items }
}

/// The best few of `all` for what was typed.
fn offered<T>(all: impl Iterator<Item = (String, T)>, typed: &str) -> Vec<T> {
    let (mut first, mut later) = (Vec::new(), Vec::new());
    for (spelling, item) in all {
        match spelling.to_lowercase().find(typed) {
            Some(0) => first.push(item),
            Some(_) if later.len() < MAX_OFFERED && typed.len() > 1 => later.push(item),
            _ => {}
        }
        if first.len() == MAX_OFFERED {
            break;
        }
    }
    first.into_iter().chain(later).take(MAX_OFFERED).collect()
}

fn names(fields: &Fields, typed: &str) -> Vec<Completion> {
    let spelling = |prefix: &str, name: &str| {
        if typed.starts_with(prefix) { format!("{prefix}{name}") } else { name.to_string() }
    };
    let all = fields.iter().map(|(prefix, name, field)| (spelling(prefix, name), (*prefix, field)));
    let item = |(prefix, field): (&str, &Field)| {
        // Alone in the box, a flag's bare name would be searched for as text.
        let ending = if matches!(field, Field::Flag(_)) { " = true" } else { "" };
        Some(Completion {
            text: fields.spell(field)? + ending,
            kind: prefix.strip_suffix("s.").unwrap_or("field").into(),
        })
    };
    offered(all, typed).into_iter().filter_map(item).collect()
}

fn values(field: &Field, typed: &str, run: &Run) -> Vec<Completion> {
    let prompts = run.prompts.iter().map(|(_, prompt)| prompt);
    let mut known = BTreeSet::new();
    match field {
        Field::Number(_) => {}
        Field::Flag(_) => known.extend(["true", "false"]),
        Field::Split => known.extend(["train", "eval"]),
        Field::PromptId => known.extend(prompts.take(10_000).map(|prompt| prompt.id.as_str())),
        Field::Tag(name) => known.extend(prompts.filter_map(|prompt| prompt.tag(name))),
    }
    let item = |value: &str| {
        let is_bare = quote_name(value) == value && !value.eq_ignore_ascii_case("null");
        Completion { text: if is_bare { value.into() } else { quote_text(value) }, kind: "value".into() }
    };
    offered(known.into_iter().map(|value| (value.into(), value)), typed).into_iter().map(item).collect()
}
