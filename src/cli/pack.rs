//! `rollscope pack`.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use flate2::Compression;
use flate2::write::GzEncoder;
use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressStyle};

use super::inputs::{self, ImportFlags};
use crate::base::figures::counted;
use crate::base::json;
use crate::export::pack::PieceWriter;
use crate::import::Progress;
use crate::import::pack::{self, MANIFEST_FILE, MAX_STORED_BYTES, PIECES_FOLDER};

/// Each file is written under this name among the pieces, and renamed when it is whole.
const PARTIAL_FILE: &str = ".rollscope-partial";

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
    refuse_to_replace_other(&manifest_path)?;

    let bar = progress_bar("Reading {wide_bar} {bytes}/{total_bytes}");
    let mut watch = |progress: &Progress| {
        bar.set_length(progress.total_bytes.unwrap_or(progress.read_bytes));
        bar.set_position(progress.read_bytes);
    };
    let (runs, store) = inputs::open_watched(paths, &own_paths(output, paths), import, &mut watch)?;
    bar.finish_and_clear();

    let rollouts: usize = runs
        .iter()
        .map(|imported| &imported.run)
        .flat_map(|run| run.baselines.iter().chain([run]))
        .map(|run| run.rollouts.len())
        .sum();
    let mut folder = Folder::begin(output)?;
    folder.bar.set_length(rollouts as u64);
    let manifest = pollster::block_on(crate::export::pack::write(&runs, &store, &mut folder))?;
    folder.place(&manifest_path, format!("{manifest}\n").as_bytes())?;
    let removed = folder.remove_stale().map_err(|error| {
        format!("The pack is written, but its old pieces in {output:?} cannot be removed: {error}.")
    })?;
    folder.bar.finish_and_clear();

    let skipped: usize = runs.iter().map(|run| run.run.notices.skipped).sum();
    let skipped =
        if skipped > 0 { format!(" {} could not be read.", counted(skipped, "record")) } else { String::new() };
    let summary = format!(
        "Packed {} into {manifest_path:?}: {} in {} ({} written, {removed} removed).{skipped}",
        counted(rollouts, "rollout"),
        HumanBytes(folder.stored_bytes),
        counted(folder.wanted.len(), "piece"),
        folder.written,
    );
    // The pack is whole whether or not anyone is listening.
    writeln!(io::stdout(), "{summary}").ok();
    Ok(ExitCode::SUCCESS)
}

/// It is drawn only on a terminal.
fn progress_bar(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear)
}

fn refuse_to_replace_other(manifest_path: &Path) -> Result<(), String> {
    match read_stored(manifest_path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(format!("Cannot write {manifest_path:?}: {error}.")),
        Ok(bytes) if json::parse(&bytes).is_ok_and(|document| pack::is_manifest(&document)) => Ok(()),
        Ok(_) => Err(format!("{manifest_path:?} is not a pack, so it will not be replaced. Choose another folder.")),
    }
}

fn read_stored(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_STORED_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// What must not be read as input: the output folder, or just the pack's files when the input lies in it too.
fn own_paths(output: &Path, inputs: &[PathBuf]) -> Vec<PathBuf> {
    let Ok(output) = output.canonicalize() else { return Vec::new() };
    let holds_input = inputs.iter().filter_map(|input| input.canonicalize().ok()).any(|path| path.starts_with(&output));
    if holds_input { vec![output.join(MANIFEST_FILE), output.join(PIECES_FOLDER)] } else { vec![output] }
}

struct Folder {
    root: PathBuf,
    /// A second pack at the same time would take this one's new pieces for stale ones.
    _lock: Option<File>,
    bar: ProgressBar,
    wanted: HashSet<PathBuf>,
    written: usize,
    stored_bytes: u64,
}

impl Folder {
    fn begin(root: &Path) -> Result<Self, String> {
        fs::create_dir_all(root.join(PIECES_FOLDER)).map_err(|error| format!("Cannot write to {root:?}: {error}."))?;
        // Some file systems have no locks, which is no reason to stop.
        let lock = File::open(root).ok();
        if let Some(Err(TryLockError::WouldBlock)) = lock.as_ref().map(File::try_lock) {
            return Err(format!("Another `rollscope pack` is writing to {root:?}. Try again when it has finished."));
        }
        let bar = progress_bar("Packing {wide_bar} {human_pos}/{human_len} rollouts");
        Ok(Self { root: root.into(), _lock: lock, bar, wanted: HashSet::new(), written: 0, stored_bytes: 0 })
    }

    /// Whatever interrupts this, `path` is either as it was or whole. The same bytes again leave it untouched.
    fn place(&self, path: &Path, bytes: &[u8]) -> Result<(), String> {
        if read_stored(path).is_ok_and(|old| old == bytes) {
            return Ok(());
        }
        let partial = self.root.join(PIECES_FOLDER).join(PARTIAL_FILE);
        let write = || {
            let mut file = File::create(&partial)?;
            file.write_all(bytes)?;
            file.sync_all()?;
            fs::rename(&partial, path)
        };
        write().map_err(|error| format!("Cannot write {path:?}: {error}."))
    }

    /// Removes the pieces that the new `run.json` does not need, and counts them.
    fn remove_stale(&self) -> io::Result<usize> {
        let mut removed = 0;
        for entry in self.root.join(PIECES_FOLDER).read_dir()? {
            let path = entry?.path();
            if !self.wanted.contains(&path) && intact_size_bytes(&path).is_some() {
                fs::remove_file(path)?;
                removed += 1;
            }
        }
        Ok(removed)
    }
}

/// The size of a file that holds what its name says. No other file is taken for a piece.
fn intact_size_bytes(path: &Path) -> Option<usize> {
    let stored = read_stored(Some(path).filter(|path| path.is_file())?).ok()?;
    let size_bytes = stored.len();
    pack::is_intact(path.file_name()?.to_str()?, stored).then_some(size_bytes)
}

impl PieceWriter for Folder {
    fn put(&mut self, path: &str, bytes: &[u8]) -> Result<(), String> {
        let path = self.root.join(path);
        if !self.wanted.insert(path.clone()) {
            return Ok(());
        }
        if let Some(size_bytes) = intact_size_bytes(&path) {
            self.stored_bytes += size_bytes as u64;
            return Ok(());
        }
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        let stored = encoder.write_all(bytes).and_then(|()| encoder.finish());
        let stored = stored.map_err(|error| format!("Cannot compress {path:?}: {error}."))?;
        self.written += 1;
        self.stored_bytes += stored.len() as u64;
        self.place(&path, &stored)
    }

    fn count_rollout(&mut self) {
        self.bar.inc(1);
    }
}
