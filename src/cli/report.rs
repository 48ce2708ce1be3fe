//! `rollscope report`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::inputs::{self, ImportFlags};
use crate::run::Run;

#[derive(clap::Args)]
pub struct Arguments {
    /// Prints the report as JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    import: ImportFlags,
    /// Files or folders.
    #[arg(required = true)]
    paths: Vec<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, String> {
    let (runs, _store) = inputs::open(&arguments.paths, &arguments.import)?;
    let others: Vec<String> = runs[1..].iter().map(Run::name).collect();
    println!("{}", crate::report::to_json(&runs[0], &others));
    Ok(ExitCode::SUCCESS)
}
