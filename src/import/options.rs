//! The user's answers to what would otherwise be guessed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Fault;
use crate::import::{Guess, Mapping, Subject};
use crate::run::excerpt;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// By [`Guess::key`], or by a subject's key alone for every guess on that subject.
    pub overrides: BTreeMap<String, String>,
    /// By [`crate::import::Table::file`], or under the empty name for every table.
    pub mappings: BTreeMap<String, Mapping>,
}

impl Options {
    /// The guess, or the user's choice in its place. A choice that is not on offer is an error.
    pub(super) fn apply_override(&self, mut guess: Guess) -> Result<Guess, Fault> {
        let Some(answer) = self.answer(&guess) else { return Ok(guess) };
        guess.chosen = match guess.choices.iter().find(|choice| choice.eq_ignore_ascii_case(answer)) {
            Some(choice) => choice.clone(),
            None if guess.choices.is_empty() => answer.into(),
            None => {
                let choices = excerpt(&guess.choices.join(", "), 400);
                return Err(Fault::Choice(format!("{} is set to {answer:?}; choose from {choices}", guess.key)));
            }
        };
        Ok(guess.overridden())
    }

    /// What the user chose in place of a guess.
    pub(super) fn answer(&self, guess: &Guess) -> Option<&str> {
        Some(self.overrides.get(&guess.key).or_else(|| self.overrides.get(guess.subject.key()))?.trim())
    }

    pub(super) fn overrides_any(&self, subject: Subject) -> bool {
        self.overrides.keys().any(|key| key.starts_with(subject.key()))
    }

    pub(super) fn mapping(&self, file: &str) -> Option<&Mapping> {
        self.mappings.get(file).or_else(|| self.mappings.get(""))
    }
}
