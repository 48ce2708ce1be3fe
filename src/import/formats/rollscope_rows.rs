//! Rollscope's own rows: one rollout a line, and lines for the run's details and its curves.

use serde_json::Value;

use super::{Evidence, Format, Head, Opened, Reader, Record, Reject, Sink, by_rows, table};
use crate::base::json::field;
use crate::import::part::Part;
use crate::import::trainer::{FileKind, JoinRules, Trainer};
use crate::import::{Role, scalar_line};

pub const NAME: &str = "Rollscope rows";

pub const TRAINER: Trainer = Trainer {
    name: NAME,
    // The run document's entry names both forms.
    is_listed: false,
    formats: &[
        Format::new(NAME, detect_scalars).on(Evidence::Signature),
        Format::new(NAME, detect).on(Evidence::Generic),
    ],
    joining: JoinRules { kind: FileKind::Rows, may_share_steps: is_resumed_in, ..JoinRules::DEFAULT },
    ..Trainer::DEFAULT
};

/// A run that names itself may go on in another file after a restart.
fn is_resumed_in(earlier: &Part, later: &Part) -> bool {
    let first_step = |part: &Part| part.run.rollouts.iter().map(|rollout| rollout.step).min();
    earlier.label.is_some() && first_step(earlier) != first_step(later)
}

fn detect(head: &Head) -> Option<Opened> {
    // An episode of verifiers has a `run` object too.
    let names_run = |row: &Value| field(row, "run").is_some_and(Value::is_object) && field(row, "traces").is_none();
    (head.is_json() && (head.rows.iter().any(names_run) || has_only_own_names(head))).then(|| by_rows(head, Rows))
}

/// The reader of any log would take these lines, and lose the rollouts among them.
fn detect_scalars(head: &Head) -> Option<Opened> {
    (head.is_json() && head.rows.iter().any(scalar_line::is_plain)).then(|| by_rows(head, Rows))
}

/// A row that names its step or its reply otherwise would lose them here, so it is left to the table reader.
fn has_only_own_names(head: &Head) -> bool {
    let guessed = table::guess_roles(head);
    let is_foreign = |(role, column): &(Role, String)| match role {
        _ if column.trim().eq_ignore_ascii_case(role.key()) => false,
        Role::Reward => !head.has("components"),
        Role::Prompt | Role::Completion => !head.has("messages"),
        Role::Step | Role::Split | Role::PromptId => true,
        _ => false,
    };
    let is_scored = head.has_any(&["reward", "components"]);
    let has_prompt = head.has_any(&["prompt", "prompt_id", "messages"]);
    let is_placed = head.has_any(&["step", "split"]);
    let is_unscored_rollout = has_prompt && is_placed && head.has_any(&["completion", "messages"]);
    let may_hide_reward = || table::loose_numbers(head, &guessed).next().is_some() || table::is_dataset(head);
    !guessed.iter().any(is_foreign)
        && ((is_scored && (has_prompt || is_placed)) || (is_unscored_rollout && !may_hide_reward()))
}

#[derive(Clone)]
struct Rows;

impl Reader for Rows {
    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        sink.own_row(record)
    }
}
