//! What the names in an expression stand for.

use std::collections::BTreeSet;

use super::lex::{quote_name, quote_text};
use crate::run::{Length, NameId, Rollout, Run, Split, ValueKind};

#[derive(Debug, Clone, PartialEq)]
pub enum Field {
    Number(Number),
    Flag(Flag),
    Split,
    PromptId,
    Tag(String),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Number {
    Reward,
    Step,
    Length,
    Tokens,
    Value(NameId),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Flag {
    Truncated,
    Error,
    Unscored,
    Superseded,
    In(Split),
}

const BUILT_IN: [(&str, Field); 10] = [
    ("reward", Field::Number(Number::Reward)),
    ("step", Field::Number(Number::Step)),
    ("length", Field::Number(Number::Length)),
    ("tokens", Field::Number(Number::Tokens)),
    ("split", Field::Split),
    ("prompt_id", Field::PromptId),
    ("truncated", Field::Flag(Flag::Truncated)),
    ("error", Field::Flag(Flag::Error)),
    ("unscored", Field::Flag(Flag::Unscored)),
    ("superseded", Field::Flag(Flag::Superseded)),
];

impl Number {
    pub fn of(self, run: &Run, rollout: &Rollout) -> Option<f64> {
        match (self, rollout.length) {
            (Self::Reward, _) => rollout.reward,
            (Self::Step, _) => Some(rollout.step.into()),
            (Self::Value(name), _) => run.values.get(rollout, name),
            (Self::Length | Self::Tokens, Length::Tokens(tokens)) => Some(tokens.into()),
            (Self::Length, Length::Characters(characters)) => Some(characters.into()),
            (Self::Length | Self::Tokens, _) => None,
        }
    }
}

impl Flag {
    pub fn of(self, rollout: &Rollout) -> bool {
        match self {
            Self::Truncated => rollout.truncated == Some(true),
            Self::Error => rollout.errored,
            Self::Unscored => rollout.reward.is_none(),
            Self::Superseded => rollout.superseded,
            Self::In(split) => rollout.split == split,
        }
    }
}

/// A run's names, each with its field. Where two are spelt alike, the earlier has the bare name.
pub struct Fields<'a>(Vec<(&'static str, &'a str, Field)>);

impl<'a> Fields<'a> {
    pub fn of(run: &'a Run) -> Self {
        let mut fields: Vec<_> = BUILT_IN.into_iter().map(|(name, field)| ("", name, field)).collect();
        for (prefix, kind) in [("components.", ValueKind::Component), ("metrics.", ValueKind::Metric)] {
            fields.extend(run.values.names(kind).map(|(id, name)| (prefix, name, Field::Number(Number::Value(id)))));
        }
        let mut tags = BTreeSet::new();
        tags.extend(run.prompts.iter().flat_map(|(_, prompt)| &prompt.tags).map(|(name, _)| name.as_str()));
        fields.extend(tags.into_iter().map(|name| ("tags.", name, Field::Tag(name.into()))));
        Self(fields)
    }

    pub fn find(&self, typed: &str) -> Option<&Field> {
        let by = |is_same: &dyn Fn(&str, &str) -> bool| {
            let in_full = |prefix: &str, name| {
                !prefix.is_empty() && typed.strip_prefix(prefix).is_some_and(|rest| is_same(rest, name))
            };
            let found = self.0.iter().find(|(prefix, name, _)| in_full(prefix, name));
            found.or_else(|| self.0.iter().find(|(_, name, _)| is_same(typed, name))).map(|(_, _, field)| field)
        };
        by(&|a, b| a == b).or_else(|| by(&str::eq_ignore_ascii_case))
    }

    /// Each name as it is known, beside its field and its kind's prefix.
    pub fn iter(&self) -> impl Iterator<Item = &(&'static str, &'a str, Field)> {
        self.0.iter()
    }

    /// The shortest way to write a field.
    pub fn spell(&self, field: &Field) -> Option<String> {
        let (prefix, name, _) = self.0.iter().find(|(_, _, known)| known == field)?;
        Some(if self.find(name) == Some(field) { quote_name(name) } else { quote_name(&format!("{prefix}{name}")) })
    }

    /// The name that `typed` is most likely a slip for.
    pub fn nearest(&self, typed: &str) -> Option<String> {
        let (_, _, field) = &self.0[nearest(typed, self.0.iter().map(|(_, name, _)| *name))?];
        self.spell(field)
    }
}

/// The position of the candidate within a few slips of `typed`, if there is one.
pub fn nearest<'a>(typed: &str, candidates: impl Iterator<Item = &'a str>) -> Option<usize> {
    let typed = typed.to_lowercase().into_bytes();
    let allowed = (typed.len() / 4).min(3);
    let close =
        candidates.enumerate().filter(|(_, name)| typed.len() <= 100 && name.len().abs_diff(typed.len()) <= allowed);
    let distances = close.map(|(at, name)| (slips(&typed, name.to_lowercase().as_bytes()), at));
    distances.min().filter(|&(distance, _)| distance <= allowed).map(|(_, at)| at)
}

/// Edit distance, in which swapping two neighbours is one edit.
fn slips(a: &[u8], b: &[u8]) -> usize {
    let mut table = vec![vec![0; b.len() + 1]; a.len() + 1];
    for (i, j) in (0..=a.len()).flat_map(|i| (0..=b.len()).map(move |j| (i, j))) {
        table[i][j] = if i == 0 || j == 0 {
            i + j
        } else {
            let is_swap = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
            let swapped = if is_swap { table[i - 2][j - 2] + 1 } else { usize::MAX };
            let replaced = table[i - 1][j - 1] + usize::from(a[i - 1] != b[j - 1]);
            swapped.min(replaced).min(table[i - 1][j] + 1).min(table[i][j - 1] + 1)
        };
    }
    table[a.len()][b.len()]
}

/// How an expression names the total reward, or one of the run's components or metrics.
pub fn quote_score(run: &Run, name: Option<NameId>) -> String {
    name.and_then(|id| Fields::of(run).spell(&Field::Number(Number::Value(id)))).unwrap_or_else(|| "reward".into())
}

/// The expression for the prompts whose tag has a value, or that lack the tag.
pub fn quote_tag(name: &str, value: Option<&str>) -> String {
    format!("{} = {}", quote_name(&format!("tags.{name}")), value.map_or("null".into(), quote_text))
}
