//! Writes a pack's files to disk, so that an interrupted write leaves the previous pack whole.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;

use flate2::Compression;
use flate2::write::GzEncoder;
use indicatif::ProgressBar;
use serde_json::Value;

use crate::base::json;
use crate::export::pack::PieceWriter;
use crate::import::pack::{self, MANIFEST_FILE, MAX_STORED_BYTES, PIECES_FOLDER};

/// Each file is written under a name that begins so, among the pieces, and renamed when it is whole.
const PARTIAL_FILE: &str = ".rollscope-partial";
/// Level 6 makes a pack about a tenth smaller, and takes three times as long.
const GZIP_LEVEL: u32 = 2;
/// One thread cuts the pieces, and cannot keep more than these busy.
const MAX_THREADS: usize = 8;

pub struct OutputFolder {
    root: PathBuf,
    /// A second pack at the same time would take this one's new pieces for stale ones.
    _lock: Option<File>,
    progress: ProgressBar,
    /// The pieces of the new pack, whether they were written now or were there already.
    pieces: HashSet<PathBuf>,
}

/// What became of one piece.
pub struct Stored {
    path: PathBuf,
    pub size_bytes: u64,
    /// It was not there already.
    pub is_new: bool,
}

/// A piece on its way to the threads that compress and write.
struct Job {
    path: PathBuf,
    bytes: Vec<u8>,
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
        Ok(Self { root: root.into(), _lock: lock, progress, pieces: HashSet::new() })
    }

    /// Stores the pieces that `cut` gives, on every core, and then the manifest that it returns. If anything fails,
    /// the pieces that are new are removed again.
    pub fn write(
        &mut self,
        cut: impl FnOnce(&mut dyn PieceWriter) -> Result<Value, String>,
    ) -> Result<Vec<Stored>, String> {
        let pieces_folder = self.root.join(PIECES_FOLDER);
        let partial = |number: usize| pieces_folder.join(format!("{PARTIAL_FILE}-{number}"));
        let manifest_path = self.root.join(MANIFEST_FILE);
        let thread_count = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        let (jobs, queue) = mpsc::sync_channel(thread_count);
        let queue = Mutex::new(queue);
        let (results, outcomes) = mpsc::channel();
        let has_failed = AtomicBool::new(false);
        let manifest = thread::scope(|scope| {
            for number in 0..thread_count {
                let (results, partial, queue, has_failed) = (results.clone(), partial(number), &queue, &has_failed);
                scope.spawn(move || {
                    while let Some(job) = next_job(queue) {
                        let outcome = store(job, &partial);
                        has_failed.fetch_or(outcome.is_err(), Ordering::Relaxed);
                        results.send(outcome).ok();
                    }
                });
            }
            cut(&mut Queued { folder: self, jobs, has_failed: &has_failed })
        });
        drop(results);

        let mut stored = Vec::new();
        let mut failure = None;
        for outcome in outcomes {
            match outcome {
                Ok(piece) => stored.push(piece),
                Err(message) => failure = failure.or(Some(message)),
            }
        }
        let manifest = failure.map_or(manifest, Err);
        let written = manifest
            .and_then(|manifest| write_atomically(&manifest_path, format!("{manifest}\n").as_bytes(), &partial(0)));
        if written.is_err() {
            for piece in stored.iter().filter(|piece| piece.is_new) {
                fs::remove_file(&piece.path).ok();
            }
            // It goes only if it is empty.
            fs::remove_dir(&pieces_folder).ok();
        }
        written.map(|()| stored)
    }

    /// Removes the pieces that the new `run.json` does not need, and counts them.
    pub fn remove_stale_pieces(&self) -> io::Result<usize> {
        let mut removed = 0;
        for entry in self.root.join(PIECES_FOLDER).read_dir()? {
            let entry = entry?;
            let path = entry.path();
            if entry.file_name().to_string_lossy().starts_with(PARTIAL_FILE) {
                fs::remove_file(path)?;
            } else if !self.pieces.contains(&path) && intact_size_bytes(&path).is_some() {
                fs::remove_file(path)?;
                removed += 1;
            }
        }
        Ok(removed)
    }
}

fn next_job(queue: &Mutex<Receiver<Job>>) -> Option<Job> {
    queue.lock().ok()?.recv().ok()
}

fn store(Job { path, bytes }: Job, partial: &Path) -> Result<Stored, String> {
    if let Some(size_bytes) = intact_size_bytes(&path) {
        return Ok(Stored { path, size_bytes, is_new: false });
    }
    let packed = gzip(&bytes).map_err(|error| format!("Cannot compress {path:?}: {error}."))?;
    write_atomically(&path, &packed, partial)?;
    Ok(Stored { path, size_bytes: packed.len() as u64, is_new: true })
}

/// Whatever interrupts this, `path` is either as it was or whole. The same bytes again leave it untouched.
fn write_atomically(path: &Path, bytes: &[u8], partial: &Path) -> Result<(), String> {
    if read_stored(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    let write = || {
        let mut file = File::create(partial)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        fs::rename(partial, path)
    };
    write().map_err(|error| {
        fs::remove_file(partial).ok();
        format!("Cannot write {path:?}: {error}.")
    })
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

pub fn gzip(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(GZIP_LEVEL));
    encoder.write_all(bytes)?;
    encoder.finish()
}

/// Hands pieces to the threads. Dropping it ends them.
struct Queued<'a> {
    folder: &'a mut OutputFolder,
    jobs: SyncSender<Job>,
    has_failed: &'a AtomicBool,
}

impl PieceWriter for Queued<'_> {
    fn put(&mut self, path: &str, bytes: &[u8]) -> Result<(), String> {
        let path = self.folder.root.join(path);
        if !self.folder.pieces.insert(path.clone()) {
            return Ok(());
        }
        if self.has_failed.load(Ordering::Relaxed) || self.jobs.send(Job { path, bytes: bytes.into() }).is_err() {
            return Err("A piece cannot be written.".into());
        }
        Ok(())
    }

    fn count_rollout(&mut self) {
        self.folder.progress.inc(1);
    }
}
