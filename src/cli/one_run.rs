//! The flags of a command that works on one run.

use std::path::PathBuf;

use super::inputs::{self, ImportFlags};
use super::terminal::warn;
use crate::report;
use crate::run::Run;
use crate::store::Store;

#[derive(clap::Args)]
pub struct OneRun {
    /// The run to use, when the paths hold several. The default is the fullest.
    #[arg(long, value_name = "NAME")]
    pub run: Option<String>,
    #[command(flatten)]
    pub import: ImportFlags,
    /// Files or folders, or `-` for standard input.
    #[arg(required = true)]
    pub paths: Vec<PathBuf>,
}

pub struct Opened {
    pub run: Run,
    pub store: Store,
    /// The names of the other runs in the paths.
    pub others: Vec<String>,
}

impl OneRun {
    pub fn open(&self) -> Result<Opened, String> {
        let (imported, store) = inputs::open(&self.paths, &self.import)?;
        let mut runs: Vec<Run> = imported.into_iter().map(|imported| imported.run).collect();
        let is_wanted = |run: &Run| {
            self.run.as_ref().is_none_or(|name| run.name() == *name || run.details.text("id").as_ref() == Some(name))
        };
        let Some(at) = runs.iter().position(is_wanted) else {
            let names: Vec<String> = runs.iter().map(|run| format!("{:?}", run.name())).collect();
            let name = self.run.as_deref().unwrap_or_default();
            return Err(format!("No run is named {name:?}. The runs here: {}.", names.join(", ")));
        };
        Ok(Opened { run: runs.remove(at), store, others: runs.iter().map(Run::name).collect() })
    }

    /// For output that has no room for caveats. They go to standard error.
    pub fn open_with_warnings(&self) -> Result<(Run, Store), String> {
        let Opened { run, store, others } = self.open()?;
        if self.run.is_none() && !others.is_empty() {
            let count = others.len() + 1;
            warn(&format!("The paths hold {count} runs, and this is {:?}. Choose another with --run.", run.name()));
        }
        if let Some(caveat) = report::caveats::losses(&run.notices, "the run") {
            warn(&format!("{caveat} `rollscope report` names the places."));
        }
        Ok((run, store))
    }
}
