//! The fields that an expression can name: the built-in ones, and a run's components, metrics and tags.

use std::collections::BTreeSet;

use super::lex::{quote_name, quote_text};
use crate::run::episode::Measure;
use crate::run::{Length, NameId, Rollout, Run, Split, ValueKind};

#[derive(Debug, Clone, PartialEq)]
pub enum Field {
    Number(NumericField),
    Flag(Flag),
    /// A number that is 1 or 0, and is written as a flag is.
    Switch(NumericField),
    /// `right` or `wrong`.
    Mark,
    Split,
    PromptId,
    Tag(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum NumericField {
    Reward,
    Step,
    /// In tokens, or else in characters.
    Length,
    Tokens,
    /// A component or a metric.
    Value(NameId),
    Advantage,
    /// A [`crate::select::Selector`] reads this and the rest from the records or the marks.
    Episode(Measure),
    /// How many gold sources were cited, only retrieved, or never retrieved: 0, 1 or 2.
    Sources(usize),
    /// 1 for right and 0 for wrong.
    Mark,
    Marked,
    Noted,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Flag {
    Truncated,
    Error,
    Unscored,
    Superseded,
    In(Split),
}

const BUILT_IN: [(&str, Field); 11] = [
    ("reward", Field::Number(NumericField::Reward)),
    ("advantage", Field::Number(NumericField::Advantage)),
    ("step", Field::Number(NumericField::Step)),
    ("length", Field::Number(NumericField::Length)),
    ("tokens", Field::Number(NumericField::Tokens)),
    ("split", Field::Split),
    ("prompt_id", Field::PromptId),
    ("truncated", Field::Flag(Flag::Truncated)),
    ("error", Field::Flag(Flag::Error)),
    ("unscored", Field::Flag(Flag::Unscored)),
    ("superseded", Field::Flag(Flag::Superseded)),
];

pub const SOURCE_BANDS: [&str; 3] = ["gold_cited", "gold_only_retrieved", "gold_never_retrieved"];

/// A component, metric or tag of the same name comes before these.
const DERIVED: [(&str, Field); 10] = [
    (Measure::Turns.key(), Field::Number(NumericField::Episode(Measure::Turns))),
    (Measure::ToolCalls.key(), Field::Number(NumericField::Episode(Measure::ToolCalls))),
    (Measure::ToolErrors.key(), Field::Number(NumericField::Episode(Measure::ToolErrors))),
    (Measure::Unanswered.key(), Field::Switch(NumericField::Episode(Measure::Unanswered))),
    ("mark", Field::Mark),
    ("marked", Field::Switch(NumericField::Marked)),
    ("noted", Field::Switch(NumericField::Noted)),
    (SOURCE_BANDS[0], Field::Number(NumericField::Sources(0))),
    (SOURCE_BANDS[1], Field::Number(NumericField::Sources(1))),
    (SOURCE_BANDS[2], Field::Number(NumericField::Sources(2))),
];
pub const DERIVED_PREFIX: &str = "rollscope.";

impl NumericField {
    /// `None` too for a field that takes more than the rollout's own numbers.
    pub fn of(self, run: &Run, rollout: &Rollout) -> Option<f64> {
        match (self, rollout.length) {
            (Self::Reward, _) => rollout.reward,
            (Self::Step, _) => Some(rollout.step.into()),
            (Self::Value(name), _) => run.values.get(rollout, name),
            (Self::Length | Self::Tokens, Length::Tokens(tokens)) => Some(tokens.into()),
            (Self::Length, Length::Characters(characters)) => Some(characters.into()),
            _ => None,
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

pub struct NamedField<'a> {
    /// `components.`, `metrics.`, `tags.` or `rollscope.`, which may be written before the name. Empty for a built-in field.
    pub prefix: &'static str,
    pub name: &'a str,
    pub field: Field,
}

/// A run's fields. Where two have one name, the earlier has it bare and the later needs its prefix.
pub struct Fields<'a>(Vec<NamedField<'a>>);

impl<'a> Fields<'a> {
    pub fn of(run: &'a Run) -> Self {
        let mut fields = Vec::new();
        for (name, field) in BUILT_IN {
            fields.push(NamedField { prefix: "", name, field });
        }
        for (prefix, kind) in [("components.", ValueKind::Component), ("metrics.", ValueKind::Metric)] {
            for (id, name) in run.values.names(kind) {
                fields.push(NamedField { prefix, name, field: Field::Number(NumericField::Value(id)) });
            }
        }
        let mut tag_names = BTreeSet::new();
        for (_, prompt) in run.prompts.iter() {
            tag_names.extend(prompt.tags.iter().map(|(name, _)| name.as_str()));
        }
        for name in tag_names {
            fields.push(NamedField { prefix: "tags.", name, field: Field::Tag(name.into()) });
        }
        fields.extend(DERIVED.map(|(name, field)| NamedField { prefix: DERIVED_PREFIX, name, field }));
        Self(fields)
    }

    /// Letter case is ignored only where no name is spelt exactly as typed.
    pub fn find(&self, typed: &str) -> Option<&Field> {
        self.find_by(typed, |a, b| a == b).or_else(|| self.find_by(typed, str::eq_ignore_ascii_case))
    }

    fn find_by(&self, typed: &str, is_same: fn(&str, &str) -> bool) -> Option<&Field> {
        let matches_with_prefix = |known: &&NamedField| {
            !known.prefix.is_empty() && typed.strip_prefix(known.prefix).is_some_and(|rest| is_same(rest, known.name))
        };
        let matches_bare = |known: &&NamedField| is_same(typed, known.name);
        let found = self.iter().find(matches_with_prefix).or_else(|| self.iter().find(matches_bare))?;
        Some(&found.field)
    }

    /// The size of the longest name that `text` begins with, which ends at white space, one of `signs`, or the end.
    pub fn longest_name_at_start(&self, text: &str, signs: &[char]) -> Option<usize> {
        /// More than any name has, so that a long text costs little.
        const MAX_PIECES: usize = 12;

        let ends = text.match_indices(|next: char| next.is_whitespace() || signs.contains(&next)).map(|(at, _)| at);
        ends.chain([text.len()]).take(MAX_PIECES).filter(|&end| self.find(&text[..end]).is_some()).last()
    }

    pub fn iter(&self) -> impl Iterator<Item = &NamedField<'a>> {
        self.0.iter()
    }

    /// The shortest way to write a field.
    pub fn spell(&self, field: &Field) -> Option<String> {
        let NamedField { prefix, name, .. } = self.iter().find(|known| known.field == *field)?;
        Some(if self.find(name) == Some(field) { quote_name(name) } else { quote_name(&format!("{prefix}{name}")) })
    }

    /// The name that `typed` is most likely a typo for.
    pub fn nearest(&self, typed: &str) -> Option<String> {
        let position = nearest(typed, self.iter().map(|known| known.name))?;
        self.spell(&self.0[position].field)
    }
}

/// The position of the first candidate that is closest to `typed`, if it is close enough to be a typo for it.
pub fn nearest<'a>(typed: &str, candidates: impl Iterator<Item = &'a str>) -> Option<usize> {
    /// The cost of an edit distance grows with the square of the length.
    const MAX_CHARS: usize = 100;
    const CHARS_PER_EDIT: usize = 4;
    const MAX_EDITS: usize = 3;

    let typed = typed.to_lowercase();
    let length = typed.chars().count();
    if length > MAX_CHARS {
        return None;
    }
    let allowed = (length / CHARS_PER_EDIT).min(MAX_EDITS);
    let mut best = None;
    let mut best_distance = allowed + 1;
    for (position, candidate) in candidates.enumerate() {
        if candidate.chars().count().abs_diff(length) > allowed {
            continue;
        }
        // This distance counts swapping two neighbours as one edit.
        let distance = strsim::osa_distance(&typed, &candidate.to_lowercase());
        if distance < best_distance {
            best = Some(position);
            best_distance = distance;
        }
    }
    best
}

/// How an expression names the total reward, or one of the run's components or metrics.
pub fn quote_score(run: &Run, name: Option<NameId>) -> String {
    name.and_then(|id| Fields::of(run).spell(&Field::Number(NumericField::Value(id))))
        .unwrap_or_else(|| "reward".into())
}

/// How an expression names a field that Rollscope derives, such as `turns`, in a run that may have its own.
pub fn quote_derived(run: &Run, name: &str) -> String {
    let field = DERIVED.into_iter().find(|(known, _)| *known == name);
    field.and_then(|(_, field)| Fields::of(run).spell(&field)).unwrap_or_else(|| name.into())
}

/// The expression for the prompts whose tag has a value, or that lack the tag.
pub fn quote_tag(name: &str, value: Option<&str>) -> String {
    format!("{} = {}", quote_name(&format!("tags.{name}")), value.map_or("null".into(), quote_text))
}
