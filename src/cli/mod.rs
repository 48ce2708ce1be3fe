//! The command line. A command that cannot do its work exits with status 2.

mod check;
mod export;
mod filtering;
mod inputs;
mod one_run;
mod pack;
mod page;
mod prompts;
mod report;
mod rollouts;
mod saved_page;
mod scalars;
mod site;
mod sweep;
mod terminal;
mod view;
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
    /// Shows runs in the browser, and follows them as they grow.
    View(view::Arguments),
    /// Prints a run's verdict, readings and findings.
    Report(report::Arguments),
    /// Ranks the settings of several runs, and says whether one wins by more than the luck of a seed.
    Sweep(sweep::Arguments),
    /// Lists a run's rollouts, filtered and sorted.
    Rollouts(rollouts::Arguments),
    /// Lists a run's prompts, with how often each was solved.
    Prompts(prompts::Arguments),
    /// Lists a run's curves.
    Scalars(scalars::Arguments),
    /// Saves a run as one JSON file, as a page that opens offline, or as its grid in CSV.
    Export(export::Arguments),
    /// Checks a training dataset.
    Check(check::Arguments),
    /// Writes a run as a folder of compressed pieces, for a static host.
    Pack(pack::Arguments),
}

/// Runs the command line on the process's arguments.
pub fn main() -> ExitCode {
    main_with_site(None)
}

/// [`main`], for a program that holds the viewer: a tar archive of `dist/`.
pub fn main_with_site(site_archive: Option<&'static [u8]>) -> ExitCode {
    let outcome = match Arguments::parse().command {
        Command::View(arguments) => view::run(&arguments, site_archive),
        Command::Rollouts(arguments) => rollouts::run(&arguments),
        Command::Prompts(arguments) => prompts::run(&arguments),
        Command::Scalars(arguments) => scalars::run(&arguments),
        Command::Export(arguments) => export::run(&arguments, site_archive),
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
