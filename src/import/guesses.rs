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
    /// Whether several files are one run.
    Join,
    /// Which launch is shown, of several in one log that each start from the beginning.
    Launch,
    /// The steps between two entries of a log that gives none.
    LogInterval,
    /// The logged curve that is the mean reward in training.
    TrainingReward,
    ValidationReward,
}

impl Subject {
    #[cfg(not(target_arch = "wasm32"))]
    pub const ALL: [Self; 12] = [
        Self::Split,
        Self::Step,
        Self::PromptIdentity,
        Self::RewardField,
        Self::Weights,
        Self::DecimalMark,
        Self::Evaluation,
        Self::Join,
        Self::Launch,
        Self::LogInterval,
        Self::TrainingReward,
        Self::ValidationReward,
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
            Self::Join => ("join", "Joined files"),
            Self::Launch => ("launch", "Launch"),
            Self::LogInterval => ("interval", "Logging interval"),
            Self::TrainingReward => ("train_reward", "Training reward"),
            Self::ValidationReward => ("eval_reward", "Validation reward"),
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

    /// The same, as the user's choice.
    pub(super) fn overridden(self) -> Self {
        Self { reason: "You chose this.".into(), is_overridden: true, ..self }
    }

    /// A curve that has a reward's known name is no guess, though the user can choose another.
    pub fn is_worth_a_notice(&self) -> bool {
        self.is_overridden || !matches!(self.subject, Subject::TrainingReward | Subject::ValidationReward)
    }

    /// The guess as a notice.
    pub fn message(&self) -> String {
        format!("{}: {}. {}", self.subject.title(), self.chosen, self.reason)
    }
}
