//! A log of named numbers, a row for each step: a trainer's `metrics.jsonl`, a W&B history, or anyone's CSV of
//! curves. A row may also hold one `metric` and its `value`, and a file may be the summary of one step.

mod columns;
mod epochs;
mod reader;
mod samples;
mod sets;
mod steps;
mod values;

use self::columns::Columns;
use self::reader::Log;
use super::{Evidence, Format, Head, Opened, by_rows};
use crate::base::json;
use crate::import::Role;
use crate::import::trainer::{JoinRules, MetricNames, Trainer};
use crate::run::{Signal, logged};

const NAME: &str = "Metrics log";

pub const TRAINER: Trainer = Trainer {
    name: NAME,
    is_listed: false,
    formats: &[
        Format::new(NAME, detect).on(Evidence::Generic),
        Format::new(NAME, detect_mapped).on(Evidence::AnyTable),
    ],
    // Names that many trainers and hand-written loops use.
    metrics: MetricNames {
        rewards: &[
            "reward/total",
            "reward",
            "reward/mean",
            "reward/all/mean",
            "reward_mean",
            "avg_reward",
            "average_reward",
            "total_reward",
            "reward.mean",
            "reward.total",
            "test_score",
            "score",
        ],
        curves: &[("completion_tokens_mean", logged::RESPONSE_LENGTH)],
        signals: &[
            (Signal::Entropy, "token_entropy"),
            (Signal::Entropy, "mean_entropy"),
            (Signal::Entropy, "avg_entropy"),
            (Signal::Kl, "mean_kl"),
            (Signal::LearningRate, "lr"),
        ],
        rearrange: Some(sets::lift),
        checkpoint_steps: &["ckpt_step", "progress/ckpt_step"],
        step_columns: &["step", "global_step", "training/global_step", steps::CALL_COUNTER],
        ..MetricNames::NONE
    },
    joining: JoinRules::CURVES,
    ..Trainer::DEFAULT
};

fn detect(head: &Head) -> Option<Opened> {
    Columns::of(head).map(|columns| by_rows(head, Log::new(columns))).or_else(|| samples::detect(head))
}

/// A mapping leaves a log a log, unless it names a column that only rollouts have, or says that there are no steps.
fn detect_mapped(head: &Head) -> Option<Opened> {
    let asks_for_rollouts = |(role, name): &(Role, String)| match role {
        Role::Step => name.trim().is_empty(),
        // A flag or a word such as "pass" is one rollout's outcome.
        Role::Reward => head.cells(name.trim()).any(|cell| cell.is_boolean()) || holds_only_words(head, name.trim()),
        Role::Split | Role::Run => false,
        _ => head.column(name).is_some(),
    };
    if head.mapping?.iter().any(asks_for_rollouts) { None } else { detect(head) }
}

fn holds_only_words(head: &Head, column: &str) -> bool {
    head.cells(column).next().is_some() && head.cells(column).all(|cell| json::number_in(cell).is_none())
}
