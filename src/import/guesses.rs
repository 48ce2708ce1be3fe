//! What an importer had to decide because the files do not say, and how the user can decide otherwise.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Subject {
    Split,
    Step,
    PromptIdentity,
    RewardField,
    Weights,
    DecimalMark,
    /// Whether an evaluation with no steps is a baseline, or a run of its own.
    Evaluation,
}

impl Subject {
    #[cfg(not(target_arch = "wasm32"))]
    pub const ALL: [Self; 7] = [
        Self::Split,
        Self::Step,
        Self::PromptIdentity,
        Self::RewardField,
        Self::Weights,
        Self::DecimalMark,
        Self::Evaluation,
    ];

    /// The start of a guess's key. Alone, it overrides every guess on this subject.
    pub fn key(self) -> &'static str {
        self.names().0
    }

    pub fn title(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Split => ("split", "Split"),
            Self::Step => ("step", "Step"),
            Self::PromptIdentity => ("identity", "Prompt identity"),
            Self::RewardField => ("reward", "Reward field"),
            Self::Weights => ("weights", "Weights"),
            Self::DecimalMark => ("decimal", "Decimal mark"),
            Self::Evaluation => ("evaluation", "Evaluation"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Guess {
    /// The subject's key, a colon and `about`. It is the same each time the same files are opened.
    pub key: String,
    /// The file or folder.
    pub about: String,
    pub subject: Subject,
    /// In the form that an override takes.
    pub chosen: String,
    /// A whole sentence.
    pub reason: String,
    /// What an override may be. Empty for free text: a step, or weights as `name=0.6, other=0.4`.
    pub choices: Vec<String>,
    /// The user chose it.
    pub is_overridden: bool,
}

impl Guess {
    pub fn new(subject: Subject, about: &str, chosen: &str, reason: &str, choices: &[&str]) -> Self {
        Self {
            key: format!("{}:{about}", subject.key()),
            about: about.into(),
            subject,
            chosen: chosen.into(),
            reason: reason.into(),
            choices: choices.iter().map(|&choice| choice.into()).collect(),
            is_overridden: false,
        }
    }

    /// The guess as a notice.
    pub fn message(&self) -> String {
        format!("{}: {}. {}", self.subject.title(), self.chosen, self.reason)
    }
}
