//! The filter language: expressions that pick rollouts, such as `judge > 0.9 and correct < 0.4`.
//!
//! `lex` makes tokens, `parse` resolves them against a run's `fields` into a `Predicate`, with `formula` for arithmetic,
//! and `evaluate` applies that to every rollout. `complete` suggests what to type next.

mod columns;
mod complete;
mod evaluate;
mod fields;
mod formula;
mod lex;
mod operator;
mod parse;
#[cfg(test)]
mod tests;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use self::columns::Columns;
pub use self::complete::complete;
use self::evaluate::Evaluation;
pub use self::evaluate::Readings;
use self::fields::Flag;
pub use self::fields::{NumericField, SOURCE_BANDS, quote_derived, quote_score, quote_tag};
use self::formula::Formula;
#[cfg(target_arch = "wasm32")]
pub use self::lex::quote_name;
pub use self::lex::quote_text;
use self::operator::Operator;
pub use self::operator::{compare, round_bound};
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
    predicate: Predicate,
    pub needs: Needs,
}

/// What an expression asks about.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Needs {
    /// The quoted texts, as typed. The caller searches for them in any letter case.
    pub needles: Vec<String>,
    pub fields: Vec<NumericField>,
    pub names_superseded: bool,
}

/// A formula on its own, such as another reward. Read it again when the run grows.
#[derive(Debug, Clone, PartialEq)]
pub struct Score {
    formula: Formula,
    pub needs: Needs,
}

impl Score {
    pub fn read(text: &str, run: &Run) -> Result<Self, FilterError> {
        parse::score(text, &lex::tokens(text), run)
    }

    /// By position, with NaN where it cannot be computed.
    pub fn values(&self, run: &Run, columns: &Columns, readings: &Readings) -> Vec<f64> {
        Evaluation { run, columns, readings }.values(&self.formula)
    }
}

#[derive(Debug, Clone, PartialEq)]
enum Predicate {
    All(Vec<Predicate>),
    Any(Vec<Predicate>),
    Not(Box<Predicate>),
    Compare(NumericField, Operator, f64),
    CompareFormulas(Formula, Operator, Formula),
    Missing(NumericField),
    Flag(Flag),
    /// The outcome for each prompt, by its index.
    Prompts(Vec<bool>),
    /// The rollout's text holds this one of [`Needs::needles`].
    Needle(usize),
}

impl Filter {
    /// Reads what was typed into the search box. `None` means plain text, to be searched for as it is.
    pub fn read(text: &str, run: &Run) -> Result<Option<Self>, FilterError> {
        let tokens = lex::tokens(text);
        // A lone word is text even when it is `error`.
        if matches!(&tokens[..], [] | [lex::Token { kind: lex::Kind::Word(_), .. }]) {
            return Ok(None);
        }
        match parse::filter(text, &tokens, run) {
            Ok(filter) => Ok(Some(filter)),
            Err(error) if parse::looks_like_expression(text, &tokens, run) => Err(error),
            Err(_) => Ok(None),
        }
    }

    /// Whether each rollout matches, by position.
    pub fn outcomes(&self, run: &Run, columns: &Columns, readings: &Readings) -> Vec<bool> {
        Evaluation { run, columns, readings }.outcomes(&self.predicate)
    }

    /// The rollouts that match, given which of them hold every needle.
    #[cfg(any(test, fuzzing))]
    pub fn matching<'a>(
        &self,
        run: &'a Run,
        has_text: fn(&crate::run::Rollout) -> bool,
    ) -> Vec<&'a crate::run::Rollout> {
        let hits = vec![run.rollouts.iter().map(has_text).collect(); self.needs.needles.len()];
        let readings = Readings { hits, columns: Vec::new() };
        let outcomes = run.rollouts.iter().zip(self.outcomes(run, &Columns::default(), &readings));
        outcomes.filter(|(_, matches)| *matches).map(|(rollout, _)| rollout).collect()
    }
}
