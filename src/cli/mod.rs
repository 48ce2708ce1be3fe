//! The command line: `report`, `sweep`, `check` and `pack`. A command that cannot do its work exits with status 2.

mod check;
mod inputs;
mod pack;
mod page;
mod report;
mod sweep;
mod terminal;
mod walk;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Reads reinforcement fine-tuning runs, and says whether they worked.
#[derive(Parser)]
#[command(name = "rollscope", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Prints a run's verdict, readings and findings.
    Report(report::Arguments),
    /// Ranks the settings of several runs, and says whether one wins by more than the luck of a seed.
    Sweep(sweep::Arguments),
    /// Checks a training dataset.
    Check(check::Arguments),
    /// Writes a run as a folder of compressed pieces, for a static host.
    Pack(pack::Arguments),
}

/// Runs the command line on the process's arguments.
pub fn main() -> ExitCode {
    let outcome = match Arguments::parse().command {
        Command::Report(arguments) => report::run(&arguments),
        Command::Sweep(arguments) => sweep::run(&arguments),
        Command::Check(arguments) => check::run(&arguments),
        Command::Pack(arguments) => pack::run(&arguments),
    };
    outcome.unwrap_or_else(|message| {
        eprintln!("rollscope: {message}");
        ExitCode::from(2)
    })
}
