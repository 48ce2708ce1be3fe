//! Autocompletion: the field names or values that could be typed at the cursor.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::fields::{Field, Fields, NamedField};
use super::lex::{Kind, quote_name, quote_text, tokens};
use super::parse::take_name;
use crate::run::Run;

const MAX_OFFERED: usize = 12;
const MAX_PROMPT_IDS_SEARCHED: usize = 10_000;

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
    let mut range_bytes = cursor..cursor;
    let mut typed = String::new();
    // The token under the cursor is what gets replaced.
    if let Some((last, earlier)) = before.split_last()
        && last.range_bytes.end >= cursor
        && !matches!(last.kind, Kind::Open | Kind::Close | Kind::Operator(_))
    {
        typed = text[last.range_bytes.start..cursor].trim_matches(['"', '\'', '`', '“', '”']).to_lowercase();
        range_bytes = last.range_bytes.clone();
        before = earlier;
    }
    let is_quoted_text = text[range_bytes.clone()].starts_with(['"', '\'', '“']);
    let fields = Fields::of(run);
    let mut items = Vec::new();
    if let Some((last, earlier)) = before.split_last()
        && matches!(last.kind, Kind::Operator(_))
    {
        let start = earlier.iter().rposition(|token| token.kind.precedes_a_condition()).map_or(0, |at| at + 1);
        if let Some(name) = take_name(&mut &earlier[start..])
            && let Some(field) = fields.find(&name.text)
        {
            items = values(field, &typed, run);
        }
    } else if !is_quoted_text && before.last().is_none_or(|token| token.kind.precedes_a_condition()) {
        items = names(&fields, &typed);
    }
    Completions { range_bytes, items }
}

/// The first few candidates whose spelling begins with `typed`, and then those that hold it further in.
fn best_matches<T>(candidates: impl Iterator<Item = T>, spelling: impl Fn(&T) -> String, typed: &str) -> Vec<T> {
    let mut at_start = Vec::new();
    let mut further_in = Vec::new();
    for candidate in candidates {
        match spelling(&candidate).to_lowercase().find(typed) {
            Some(0) => at_start.push(candidate),
            Some(_) if further_in.len() < MAX_OFFERED && typed.len() > 1 => further_in.push(candidate),
            _ => {}
        }
        if at_start.len() == MAX_OFFERED {
            break;
        }
    }
    at_start.into_iter().chain(further_in).take(MAX_OFFERED).collect()
}

fn names(fields: &Fields, typed: &str) -> Vec<Completion> {
    let spelling = |NamedField { prefix, name, .. }: &&NamedField| {
        if typed.starts_with(prefix) { format!("{prefix}{name}") } else { name.to_string() }
    };
    let mut items = Vec::new();
    for NamedField { prefix, field, .. } in best_matches(fields.iter(), spelling, typed) {
        let Some(mut text) = fields.spell(field) else { continue };
        // Alone in the box, a flag's bare name would be searched for as text.
        if matches!(field, Field::Flag(_) | Field::Switch(_)) {
            text += " = true";
        }
        items.push(Completion { text, kind: prefix.strip_suffix("s.").unwrap_or("field").into() });
    }
    items
}

fn values(field: &Field, typed: &str, run: &Run) -> Vec<Completion> {
    let prompts = run.prompts.iter().map(|(_, prompt)| prompt);
    let mut known = BTreeSet::new();
    match field {
        Field::Number(_) => {}
        Field::Flag(_) | Field::Switch(_) => known.extend(["true", "false"]),
        Field::Mark => known.extend(["right", "wrong"]),
        Field::Split => known.extend(["train", "eval"]),
        Field::PromptId => known.extend(prompts.take(MAX_PROMPT_IDS_SEARCHED).map(|prompt| prompt.id.as_str())),
        Field::Tag(name) => known.extend(prompts.filter_map(|prompt| prompt.tag(name))),
    }
    let item = |value: &str| {
        let is_bare = quote_name(value) == value && !value.eq_ignore_ascii_case("null");
        Completion { text: if is_bare { value.into() } else { quote_text(value) }, kind: "value".into() }
    };
    best_matches(known.into_iter(), |value| value.to_string(), typed).into_iter().map(item).collect()
}
