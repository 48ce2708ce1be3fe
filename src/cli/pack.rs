//! `rollscope pack`.

use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: &Arguments) -> Result<ExitCode, String> {
    Err("Runs cannot be packed yet.".into())
}
