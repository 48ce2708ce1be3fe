//! The trainers and loggers whose files Rollscope reads: a module each, and a line each in [`TRAINERS`].

mod areal;
mod art;
pub mod castform;
mod evaluation;
mod harbor;
mod hosted;
mod inspect;
mod lighteval;
mod lm_eval;
mod mlflow;
mod nemo_gym;
mod nemo_rl;
mod openrlhf;
mod records;
mod rllm;
mod skyrl;
mod slime;
mod swift;
mod tensorboard;
mod tinker;
mod trackio;
mod trl;
mod verifiers;
mod verl;
mod wandb;

use super::formats::{listing, metrics_log, rollscope_document, rollscope_rows, table, terminal};
use super::trainer::Trainer;

/// Where two formats fit a file on equal evidence, or two names could be the reward, the earlier one counts.
pub static TRAINERS: &[&Trainer] = &[
    &listing::TRAINER,
    &castform::TRAINER,
    &rollscope_document::TRAINER,
    &verl::TRAINER,
    &trl::TRAINER,
    &swift::TRAINER,
    &nemo_rl::TRAINER,
    &nemo_gym::TRAINER,
    &areal::TRAINER,
    &slime::TRAINER,
    &openrlhf::TRAINER,
    &skyrl::TRAINER,
    &art::TRAINER,
    &rllm::TRAINER,
    &hosted::TRAINER,
    &verifiers::TRAINER,
    &tinker::TRAINER,
    &inspect::TRAINER,
    &lm_eval::TRAINER,
    &lighteval::TRAINER,
    &harbor::TRAINER,
    &tensorboard::TRAINER,
    &wandb::TRAINER,
    // Trackio takes any database that has a table of metrics, so MLflow goes above it.
    &mlflow::TRAINER,
    &trackio::TRAINER,
    &terminal::TRAINER,
    // These three take anyone's files, so a new trainer goes above them.
    &metrics_log::TRAINER,
    &rollscope_rows::TRAINER,
    &table::TRAINER,
];

/// What follows "Known formats:" when a file is not recognised.
pub fn known_formats() -> String {
    let names: Vec<&str> = TRAINERS.iter().filter(|trainer| trainer.is_listed).map(|trainer| trainer.name).collect();
    match names.split_last() {
        Some((last, others)) => format!("{}, and {last}", others.join(", ")),
        None => String::new(),
    }
}
