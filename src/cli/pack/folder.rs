//! Writes a pack's files to disk, so that an interrupted write leaves the previous pack whole.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use indicatif::ProgressBar;

use crate::base::json;
use crate::export::pack::PieceWriter;
use crate::import::pack::{self, MAX_STORED_BYTES, PIECES_FOLDER};

/// Each file is written under this name among the pieces, and renamed when it is whole.
const PARTIAL_FILE: &str = ".rollscope-partial";

pub struct OutputFolder {
    root: PathBuf,
    /// A second pack at the same time would take this one's new pieces for stale ones.
    _lock: Option<File>,
    progress: ProgressBar,
    /// The pieces of the new pack, whether they were written now or were there already.
    pub pieces: HashSet<PathBuf>,
    pub pieces_written: usize,
    pub stored_bytes: u64,
}

impl OutputFolder {
    /// Creates and locks the folder. `progress` counts the rollouts that are packed.
    pub fn open(root: &Path, progress: ProgressBar) -> Result<Self, String> {
        fs::create_dir_all(root.join(PIECES_FOLDER)).map_err(|error| format!("Cannot write to {root:?}: {error}."))?;
        // Some file systems have no locks, which is no reason to stop.
        let lock = File::open(root).ok();
        if let Some(Err(TryLockError::WouldBlock)) = lock.as_ref().map(File::try_lock) {
            return Err(format!("Another `rollscope pack` is writing to {root:?}. Try again when it has finished."));
        }
        Ok(Self {
            root: root.into(),
            _lock: lock,
            progress,
            pieces: HashSet::new(),
            pieces_written: 0,
            stored_bytes: 0,
        })
    }

    /// Whatever interrupts this, `path` is either as it was or whole. The same bytes again leave it untouched.
    pub fn write_atomically(&self, path: &Path, bytes: &[u8]) -> Result<(), String> {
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
    pub fn remove_stale_pieces(&self) -> io::Result<usize> {
        let mut removed = 0;
        for entry in self.root.join(PIECES_FOLDER).read_dir()? {
            let path = entry?.path();
            if !self.pieces.contains(&path) && intact_size_bytes(&path).is_some() {
                fs::remove_file(path)?;
                removed += 1;
            }
        }
        Ok(removed)
    }
}

/// Fails if a file at `manifest_path` is anything but an earlier pack's manifest.
pub fn check_replaceable(manifest_path: &Path) -> Result<(), String> {
    match read_stored(manifest_path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(format!("Cannot write {manifest_path:?}: {error}.")),
        Ok(bytes) if json::parse(&bytes).is_ok_and(|document| pack::is_manifest(&document)) => Ok(()),
        Ok(_) => Err(format!("{manifest_path:?} is not a pack, so it will not be replaced. Choose another folder.")),
    }
}

/// The size of a file whose contents have the hash in its name. No other file is taken for a piece.
fn intact_size_bytes(path: &Path) -> Option<u64> {
    if !path.is_file() {
        return None;
    }
    let stored = read_stored(path).ok()?;
    let size_bytes = stored.len() as u64;
    pack::is_intact(path.file_name()?.to_str()?, stored).then_some(size_bytes)
}

/// Reads no more than a piece can hold.
fn read_stored(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_STORED_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn gzip(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes)?;
    encoder.finish()
}

impl PieceWriter for OutputFolder {
    fn put(&mut self, path: &str, bytes: &[u8]) -> Result<(), String> {
        let path = self.root.join(path);
        if !self.pieces.insert(path.clone()) {
            return Ok(());
        }
        if let Some(size_bytes) = intact_size_bytes(&path) {
            self.stored_bytes += size_bytes;
            return Ok(());
        }
        let stored = gzip(bytes).map_err(|error| format!("Cannot compress {path:?}: {error}."))?;
        self.pieces_written += 1;
        self.stored_bytes += stored.len() as u64;
        self.write_atomically(&path, &stored)
    }

    fn count_rollout(&mut self) {
        self.progress.inc(1);
    }
}
