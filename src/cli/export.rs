//! `rollscope export`: writes what the page's Export saves.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::one_run::OneRun;
use super::pack::keep_setting_in_name;
use super::report::choose_metric;
use super::site::Site;
use super::terminal::Output;
use super::walk::{self, STANDARD_STREAM};
use super::{inputs, saved_page};
use crate::analysis::Analysis;
use crate::export::{self, Transcripts};
use crate::run::Run;
use crate::store::Store;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// The whole run, as a run document.
    Json,
    /// One page that opens offline, with the viewer and every run in the paths.
    Html,
    /// The validation grid.
    Csv,
}

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long, value_name = "KIND")]
    to: Kind,
    /// The file to write, or `-` for standard output.
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Leaves the training transcripts out of JSON and HTML. Their scores stay.
    #[arg(long)]
    no_training_text: bool,
    /// What the cells of a CSV hold: reward or a component. The default is the one that the trainer declares.
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    #[command(flatten)]
    input: OneRun,
}

pub fn run(arguments: &Arguments, site_archive: Option<&'static [u8]>) -> Result<ExitCode, String> {
    let Arguments { to, output: path, input, .. } = arguments;
    refuse_to_replace_input(path, &input.paths)?;
    if arguments.metric.is_some() && !matches!(to, Kind::Csv) {
        return Err("--metric chooses the cells of a CSV. JSON and HTML hold every metric.".into());
    }
    let transcripts = if arguments.no_training_text { Transcripts::ValidationOnly } else { Transcripts::All };
    let document = |run: &Run, store: &Store, write: &mut dyn FnMut(&[u8])| {
        pollster::block_on(export::write_document(run, store, transcripts, write)).map_err(|error| error.to_string())
    };
    match to {
        Kind::Json => {
            let (run, store) = input.open_with_warnings()?;
            write_whole(path, |output| document(&run, &store, &mut |bytes| output.write(bytes)))?;
        }
        Kind::Html => {
            let site = Site::new(site_archive)?;
            let (runs, store) = runs_for_page(input)?;
            let write_run = |at: usize, write: &mut dyn FnMut(&[u8])| document(&runs[at], &store, write);
            write_whole(path, |output| saved_page::write(&site, runs.len(), output, write_run))?;
        }
        Kind::Csv => {
            let (run, store) = input.open_with_warnings()?;
            let grid = Analysis::by_metric(&run, choose_metric(&run, arguments.metric.as_deref())?).grid;
            if grid.questions.is_empty() {
                return Err("This run has no validation answers, so there is no grid.".into());
            }
            write_whole(path, |output| {
                let written =
                    pollster::block_on(export::grid_csv(&run, &store, &grid, &mut |bytes| output.write(bytes)));
                written.map_err(|error| error.to_string())
            })?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn runs_for_page(input: &OneRun) -> Result<(Vec<Run>, Store), String> {
    if input.run.is_some() {
        return input.open().map(|opened| (vec![opened.run], opened.store));
    }
    let (mut runs, store) = inputs::open(&input.paths, &input.import)?;
    if runs.len() > 1 {
        runs.iter_mut().for_each(keep_setting_in_name);
    }
    Ok((runs.into_iter().map(|imported| imported.run).collect(), store))
}

/// A saved page is never read as a run, so only it may be written again among the inputs.
fn refuse_to_replace_input(output: &Path, inputs: &[PathBuf]) -> Result<(), String> {
    let Ok(existing) = output.canonicalize() else { return Ok(()) };
    let is_page = existing.extension().is_some_and(|extension| extension == "html");
    if !is_page && walk::canonical(inputs).iter().any(|input| existing.starts_with(input)) {
        return Err(format!(
            "{output:?} is among the files to read, so it will not be replaced. Choose another place."
        ));
    }
    Ok(())
}

/// A file appears whole or not at all.
fn write_whole(path: &Path, fill: impl FnOnce(&mut Output) -> Result<(), String>) -> Result<(), String> {
    let fill_and_finish = |mut output: Output| fill(&mut output).and_then(|()| output.finish());
    let cannot_write = |error: std::io::Error| format!("Cannot write {path:?}: {}.", error.kind());
    if path == Path::new(STANDARD_STREAM) {
        return fill_and_finish(Output::standard());
    }
    if walk::is_pipe(path) {
        return fill_and_finish(Output::to(std::fs::File::create(path).map_err(cannot_write)?));
    }
    // A link stays a link.
    let target = path.canonicalize().unwrap_or_else(|_| path.into());
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // It is made as any new file is, so that others can read it as the user's umask allows.
    let draft =
        tempfile::Builder::new().make_in(folder, |draft| std::fs::File::create_new(draft)).map_err(cannot_write)?;
    fill_and_finish(Output::to(draft.as_file()))?;
    draft.persist(&target).map(drop).map_err(|error| cannot_write(error.error))
}
