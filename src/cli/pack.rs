//! `rollscope pack`: writes runs as a folder of compressed pieces, for a static host.

mod folder;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use indicatif::HumanBytes;

use self::folder::OutputFolder;
pub use self::folder::gzip;
use super::inputs::{self, ImportFlags};
use super::terminal::{progress_bar, reading_bar, strip_controls};
use crate::analysis::sweep::names::with_folder;
use crate::base::figures::counted;
use crate::export;
use crate::import::Imported;
use crate::import::pack::{MANIFEST_FILE, PIECES_FOLDER};

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder for run.json and its pieces. An earlier pack there is updated; other files are left alone.
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
    #[command(flatten)]
    import: ImportFlags,
    /// Files or folders.
    #[arg(required = true)]
    paths: Vec<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, String> {
    let Arguments { output, import, paths } = arguments;
    let manifest_path = output.join(MANIFEST_FILE);
    folder::check_replaceable(&manifest_path)?;

    let (mut runs, store) =
        inputs::open_with_progress(paths, &excluded_paths(output, paths), import, &mut reading_bar())?;
    if runs.len() > 1 {
        runs.iter_mut().for_each(keep_setting_in_name);
    }

    let rollouts = count_rollouts(&runs);
    let bar = progress_bar("Packing {wide_bar} {human_pos}/{human_len} rollouts");
    let mut folder = OutputFolder::open(output, bar.clone())?;
    bar.set_length(rollouts as u64);
    let stored = folder.write(|writer| pollster::block_on(export::pack::write(&runs, &store, writer)))?;
    let removed = folder.remove_stale_pieces().map_err(|error| {
        format!("The pack is written, but its old pieces in {output:?} cannot be removed: {error}.")
    })?;
    bar.finish_and_clear();

    let mut summary = format!(
        "Packed {} into {manifest_path:?}: {} in {} ({} written, {removed} removed).",
        match runs.len() {
            1 => counted(rollouts, "rollout"),
            runs => format!("{} with {}", counted(runs, "run"), counted(rollouts, "rollout")),
        },
        HumanBytes(stored.iter().map(|piece| piece.size_bytes).sum()),
        counted(stored.len(), "piece"),
        stored.iter().filter(|piece| piece.is_new).count(),
    );
    let skipped: usize = runs.iter().map(|imported| imported.run.notices.skipped).sum();
    if skipped > 0 {
        summary += &format!(" {} could not be read.", counted(skipped, "record"));
    }
    let unread: BTreeSet<_> = runs.iter().flat_map(|imported| imported.run.notices.passed_over()).collect();
    for (file, cause) in unread {
        summary += &format!("\n{file:?} is not in it: {}", strip_controls(cause));
    }
    // The pack is written, so a closed standard output is no failure.
    writeln!(io::stdout(), "{summary}").ok();
    Ok(ExitCode::SUCCESS)
}

/// A pack has no folders, so a run that only its folder puts in a setting takes that into its name.
pub fn keep_setting_in_name(Imported { run, provenance }: &mut Imported) {
    let name = with_folder(&run.name(), provenance.files.first().map_or("", |file| &file.path));
    if name != run.name() {
        run.details.set("name", name);
    }
}

/// Those of baselines included.
fn count_rollouts(runs: &[Imported]) -> usize {
    let mut count = 0;
    for Imported { run, .. } in runs {
        count += run.rollouts.len();
        count += run.baselines.iter().map(|baseline| baseline.rollouts.len()).sum::<usize>();
    }
    count
}

/// What must not be read as input: the output folder, or just the pack's files when the input lies in it too.
fn excluded_paths(output: &Path, inputs: &[PathBuf]) -> Vec<PathBuf> {
    let Ok(output) = output.canonicalize() else { return Vec::new() };
    let holds_input = inputs.iter().filter_map(|input| input.canonicalize().ok()).any(|path| path.starts_with(&output));
    if holds_input { vec![output.join(MANIFEST_FILE), output.join(PIECES_FOLDER)] } else { vec![output] }
}
