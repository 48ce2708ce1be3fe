//! The filter language: expressions that pick rollouts, such as `judge > 0.9 and correct < 0.4`.
//!
//! `lex` makes tokens, `parse` resolves them against a run's `fields` into a `Predicate`, and `evaluate` applies that
//! to every rollout. `complete` suggests what to type next.

mod columns;
mod complete;
mod evaluate;
mod fields;
mod lex;
mod operator;
mod parse;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

pub use self::columns::Columns;
pub use self::complete::complete;
use self::evaluate::Evaluation;
use self::fields::Flag;
pub use self::fields::{NumericField, quote_score, quote_tag};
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
    needles: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
enum Predicate {
    All(Vec<Predicate>),
    Any(Vec<Predicate>),
    Not(Box<Predicate>),
    Compare(NumericField, Operator, f64),
    CompareFields(NumericField, Operator, NumericField),
    Missing(NumericField),
    Flag(Flag),
    /// The outcome for each prompt, by its index.
    Prompts(Vec<bool>),
    /// The rollout's text holds this one of [`Filter::needles`].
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
        Evaluation { run, columns, hits }.outcomes(&self.predicate)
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
