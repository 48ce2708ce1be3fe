//! Expressions that pick rollouts, such as `judge > 0.9 and correct < 0.4`.

mod complete;
mod fields;
mod lex;
mod parse;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use self::complete::complete;
use self::fields::{Flag, Number};
pub use self::fields::{quote_score, quote_tag};
pub use self::lex::{quote_name, quote_text};
use crate::run::{Rollout, Run};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct FilterError {
    /// Empty where something is missing.
    pub range_bytes: Range<usize>,
    pub message: String,
}

/// An expression with its names and tags resolved against one run. Read it again when the run grows.
#[derive(Debug, Clone, PartialEq)]
pub struct Filter {
    test: Test,
    needles: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
enum Test {
    All(Vec<Test>),
    Any(Vec<Test>),
    Not(Box<Test>),
    Compare(Number, Operator, f64),
    CompareFields(Number, Operator, Number),
    Missing(Number),
    Flag(Flag),
    /// The outcome for each prompt, by its index.
    Prompts(Vec<bool>),
    Needle(usize),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Operator {
    Less,
    AtMost,
    Equal,
    Unequal,
    AtLeast,
    Greater,
}

impl Filter {
    /// Reads what was typed into the search box. `None` means plain text, to be searched for as it is.
    pub fn read(text: &str, run: &Run) -> Result<Option<Self>, FilterError> {
        let tokens = lex::tokens(text);
        // A lone word is text even when it is `error`.
        if matches!(&tokens[..], [] | [lex::Token { kind: lex::Kind::Word(_), .. }]) {
            return Ok(None);
        }
        match parse::filter(&tokens, run) {
            Ok(filter) => Ok(Some(filter)),
            Err(error) if parse::looks_like_expression(&tokens, run) => Err(error),
            Err(_) => Ok(None),
        }
    }

    /// The quoted texts, as typed. The caller searches for them in any letter case.
    pub fn needles(&self) -> &[String] {
        &self.needles
    }

    /// `has_needle` says whether this rollout's text holds the needle at an index.
    pub fn matches(&self, run: &Run, rollout: &Rollout, has_needle: &dyn Fn(usize) -> bool) -> bool {
        self.test.holds(run, rollout, has_needle)
    }
}

impl Test {
    /// Spares the commonest test its calls, which over a million rollouts cost more than it does.
    #[inline(always)]
    fn holds_at_once(&self, run: &Run, rollout: &Rollout, has_needle: &dyn Fn(usize) -> bool) -> bool {
        match self {
            Self::Compare(field, operator, bound) => {
                matches!(field.of(run, rollout), Some(value) if operator.holds(value, *bound))
            }
            _ => self.holds(run, rollout, has_needle),
        }
    }

    fn holds(&self, run: &Run, rollout: &Rollout, has_needle: &dyn Fn(usize) -> bool) -> bool {
        match self {
            Self::All(tests) | Self::Any(tests) => {
                let decisive = matches!(self, Self::Any(_));
                for test in tests {
                    if test.holds_at_once(run, rollout, has_needle) == decisive {
                        return decisive;
                    }
                }
                !decisive
            }
            Self::Not(test) => !test.holds(run, rollout, has_needle),
            Self::Compare(..) => self.holds_at_once(run, rollout, has_needle),
            Self::CompareFields(left, operator, right) => {
                left.of(run, rollout).zip(right.of(run, rollout)).is_some_and(|(a, b)| operator.holds(a, b))
            }
            Self::Missing(field) => field.of(run, rollout).is_none(),
            Self::Flag(flag) => flag.of(rollout),
            Self::Prompts(outcomes) => outcomes.get(rollout.prompt as usize) == Some(&true),
            Self::Needle(index) => has_needle(*index),
        }
    }
}

impl Operator {
    #[inline(always)]
    fn holds(self, value: f64, bound: f64) -> bool {
        let order = compare(value, bound);
        match self {
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Equal => order.is_eq(),
            Self::Unequal => order.is_ne(),
            Self::AtLeast => order.is_ge(),
            Self::Greater => order.is_gt(),
        }
    }

    /// The same comparison, read from its other side.
    fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::AtMost => Self::AtLeast,
            Self::AtLeast => Self::AtMost,
            Self::Greater => Self::Less,
            same => same,
        }
    }
}

/// How a filter orders two numbers. Trainers log 32-bit floats, and their 0.6000000238 is not above 0.6.
#[inline(always)]
pub fn compare(value: f64, bound: f64) -> Ordering {
    let distance = (value - bound).abs();
    if distance <= 2e-7 * bound.abs() && distance < 0.5 { Ordering::Equal } else { value.total_cmp(&bound) }
}

/// A bound to four significant digits, short enough to show in an expression.
pub fn round_bound(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}
