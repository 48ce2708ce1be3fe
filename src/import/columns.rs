//! A table's columns and what each is taken to mean, for the column mapper.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    Reward,
    Step,
    Split,
    Prompt,
    PromptId,
    Completion,
    Reference,
    Group,
    Tokens,
    Error,
    /// Its values part the table into several runs.
    Run,
    /// The one role that any number of columns may have.
    Component,
}

impl Role {
    pub const ALL: [Self; 12] = [
        Self::Reward,
        Self::Step,
        Self::Split,
        Self::Prompt,
        Self::PromptId,
        Self::Completion,
        Self::Reference,
        Self::Group,
        Self::Tokens,
        Self::Error,
        Self::Run,
        Self::Component,
    ];

    /// Its name in `--map`.
    pub fn key(self) -> &'static str {
        self.names().0
    }

    #[cfg(target_arch = "wasm32")]
    pub fn title(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Reward => ("reward", "Reward"),
            Self::Step => ("step", "Step"),
            Self::Split => ("split", "Split"),
            Self::Prompt => ("prompt", "Prompt"),
            Self::PromptId => ("prompt_id", "Prompt id"),
            Self::Completion => ("completion", "Reply"),
            Self::Reference => ("reference", "Reference answer"),
            Self::Group => ("group", "Group"),
            Self::Tokens => ("tokens", "Tokens"),
            Self::Error => ("error", "Error"),
            Self::Run => ("run", "Run name"),
            Self::Component => ("component", "Reward component"),
        }
    }
}

/// Roles and their columns. In an answer, an empty name means "no column", and a role left out is guessed.
pub type Mapping = Vec<(Role, String)>;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub file: String,
    pub columns: Vec<String>,
    /// The first few rows, a shortened cell for each column.
    pub preview: Vec<Vec<String>>,
    /// What was used, or else the best guess.
    pub mapping: Mapping,
}
