//! `rollscope check`.

use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: &Arguments) -> Result<ExitCode, String> {
    Err("Datasets cannot be checked yet.".into())
}
