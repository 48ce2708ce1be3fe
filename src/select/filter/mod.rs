//! Expressions that pick rollouts, such as `judge > 0.9 and correct < 0.4`.

mod columns;
mod complete;
mod evaluate;
mod fields;
mod lex;
mod parse;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::ops::Range;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

pub use self::columns::Columns;
pub use self::complete::complete;
use self::evaluate::Evaluation;
use self::fields::Flag;
pub use self::fields::{Number, quote_score, quote_tag};
#[cfg(target_arch = "wasm32")]
pub use self::lex::quote_name;
pub use self::lex::quote_text;
use crate::run::Run;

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

    /// Whether each rollout matches, by position. `hits` says the same of each needle.
    pub fn outcomes(&self, run: &Run, columns: &Columns, hits: &[Rc<[bool]>]) -> Vec<bool> {
        Evaluation { run, columns, hits }.of(&self.test)
    }

    /// The rollouts that match, given which of them hold every needle.
    #[cfg(any(test, fuzzing))]
    pub fn matching<'a>(
        &self,
        run: &'a Run,
        has_text: fn(&crate::run::Rollout) -> bool,
    ) -> Vec<&'a crate::run::Rollout> {
        let hits = vec![run.rollouts.iter().map(has_text).collect(); self.needles.len()];
        let outcomes = run.rollouts.iter().zip(self.outcomes(run, &Columns::default(), &hits));
        outcomes.filter(|(_, matches)| *matches).map(|(rollout, _)| rollout).collect()
    }
}

impl Operator {
    /// Whether it holds for a value below the bound, at it, and above it.
    fn accepts(self) -> [bool; 3] {
        match self {
            Self::Less => [true, false, false],
            Self::AtMost => [true, true, false],
            Self::Equal => [false, true, false],
            Self::Unequal => [true, false, true],
            Self::AtLeast => [false, true, true],
            Self::Greater => [false, false, true],
        }
    }

    fn holds(self, value: f64, bound: f64) -> bool {
        self.accepts()[(compare(value, bound) as isize + 1) as usize]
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
pub fn compare(value: f64, bound: f64) -> Ordering {
    if is_near(value, bound) { Ordering::Equal } else { value.total_cmp(&bound) }
}

#[inline(always)]
fn is_near(value: f64, bound: f64) -> bool {
    let distance = (value - bound).abs();
    (distance <= 2e-7 * bound.abs()) & (distance < 0.5)
}

/// A bound to four significant digits, short enough to show in an expression.
pub fn round_bound(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}
