//! The runs under the served paths, as an index and a pack for each. The disk is looked at only while a page asks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures::FutureExt;
use serde_json::{Value, json};

use super::live_pack::LivePack;
use crate::analysis::curves;
use crate::cli::inputs::{self, ImportFlags};
use crate::cli::pack::keep_setting_in_name;
use crate::cli::terminal::{reading_bar, warn};
use crate::cli::walk;
use crate::import::index::{self, unused_name};
use crate::import::pack::{MANIFEST_FILE, Pieces};
use crate::import::{self, Body, Fault, FileVersion, Found, GrowingFiles, Imported, OpenError, Progress};
use crate::run::{Order, Split};
use crate::store::ReadError;
use crate::store::disk::DiskHost;

pub const INDEX_FILE: &str = "runs.json";
const PACKS_FOLDER: &str = "packs/";
const MIN_REST: Duration = Duration::from_millis(500);
/// On a large folder or a slow disk, at most about a fifth of the time goes to looking.
const REST_PER_LOOK_TIME: u32 = 4;

pub enum Reply {
    Found(Bytes),
    /// With when the run's files were last written, since 1970.
    Manifest(Bytes, Option<f64>),
    Missing,
    RunIsGone,
    NoRunYet,
    Failed(String),
}

pub struct Folder {
    paths: Vec<PathBuf>,
    /// What came through a pipe, and so never changes.
    piped: Vec<FileVersion>,
    growing: GrowingFiles,
    pieces: Rc<Pieces>,
    /// The path, size and date of each file at the last reading that succeeded.
    stamps: Vec<(String, u64, f64)>,
    next_look: Instant,
    /// By number, which is the run's address for as long as the server runs.
    runs: BTreeMap<u32, Served>,
    last_number: u32,
    /// Why the last look failed.
    failure: Option<String>,
    /// Each thing is said once.
    told: BTreeSet<String>,
}

struct Served {
    /// A page knows a listed run by its name, so that stays as it first was.
    name: String,
    imported: Imported,
    pack: LivePack,
    /// `None` until the run as it now stands is asked for.
    manifest: Option<Bytes>,
    /// Its entry in the index.
    listing: Value,
    modified_ms: Option<f64>,
}

impl Folder {
    pub fn open(paths: Vec<PathBuf>, flags: ImportFlags) -> Result<Self, String> {
        let host = Rc::new(DiskHost::default());
        let (pipes, paths): (Vec<PathBuf>, Vec<PathBuf>) = paths.into_iter().partition(|path| walk::is_pipe(path));
        let mut folder = Self {
            piped: pipes.iter().map(|pipe| read_pipe(pipe, &host)).collect::<Result<_, _>>()?,
            growing: GrowingFiles::new(flags.options(), host),
            pieces: pieces_within(&paths),
            paths,
            stamps: Vec::new(),
            next_look: Instant::now(),
            runs: BTreeMap::new(),
            last_number: 0,
            failure: None,
            told: BTreeSet::new(),
        };
        let files = folder.list()?;
        let read = folder.read(files, &mut reading_bar());
        match read {
            Ok(runs) => {
                flags.warn_of_unused_assumptions(&runs);
                folder.take(runs);
            }
            // Training may only just have begun.
            Err(error) if folder.may_get_a_run(&error.fault) => {
                warn(&format!("There is no run yet, so the page will wait for one. {}", inputs::explain(&error)));
            }
            Err(error) => return Err(inputs::explain(&error)),
        }
        Ok(folder)
    }

    fn may_get_a_run(&self, fault: &Fault) -> bool {
        let is_for_the_user = matches!(fault, Fault::Ambiguous { .. } | Fault::Choice(_) | Fault::Limit(_));
        let has_folder = self.paths.iter().any(|path| path.is_dir());
        !self.paths.is_empty() && (*fault == Fault::Empty || (has_folder && !is_for_the_user))
    }

    /// `path` is the request's, after the token.
    pub fn get(&mut self, path: &str) -> Reply {
        if path == INDEX_FILE {
            self.look_if_due();
            return match &self.failure {
                _ if self.runs.is_empty() => Reply::NoRunYet,
                Some(cause) => Reply::Failed(cause.clone()),
                None => {
                    let listings: Vec<&Value> = self.runs.values().map(|run| &run.listing).collect();
                    Reply::Found(json!({"format": index::FORMAT, "version": 1, "runs": listings}).to_string().into())
                }
            };
        }
        let in_packs = path.strip_prefix(PACKS_FOLDER).and_then(|rest| rest.split_once('/'));
        let Some((Ok(number), file)) = in_packs.map(|(number, file)| (number.parse(), file)) else {
            return Reply::Missing;
        };
        let found = match file {
            MANIFEST_FILE => self.manifest(number),
            _ => self.runs.get(&number).and_then(|run| run.pack.piece(file)),
        };
        match found {
            Some(Ok(bytes)) if file == MANIFEST_FILE => Reply::Manifest(bytes, self.runs[&number].modified_ms),
            Some(Ok(bytes)) => Reply::Found(bytes),
            Some(Err(cause)) => {
                self.tell(cause.clone());
                Reply::Failed(cause)
            }
            None if number <= self.last_number && !self.runs.contains_key(&number) => Reply::RunIsGone,
            None => Reply::Missing,
        }
    }

    fn manifest(&mut self, number: u32) -> Option<Result<Bytes, String>> {
        self.look_if_due();
        let run = self.runs.get_mut(&number)?;
        // The page then says that what it shows is the last good data.
        if let Some(cause) = &self.failure {
            return Some(Err(cause.clone()));
        }
        let manifest = run.manifest.clone().map_or_else(|| run.pack.update(&run.imported, &self.growing.store()), Ok);
        run.manifest = manifest.clone().ok();
        Some(manifest)
    }

    fn look_if_due(&mut self) {
        let started = Instant::now();
        if started < self.next_look {
            return;
        }
        let failure = self.look().err();
        if let Some(cause) = &failure {
            self.stamps.clear();
            self.tell(cause.clone());
        }
        self.failure = failure;
        self.next_look = Instant::now() + MIN_REST.max(started.elapsed() * REST_PER_LOOK_TIME);
    }

    fn look(&mut self) -> Result<(), String> {
        let files = self.list()?;
        if files.is_empty() || stamps_of(&files) != self.stamps {
            let runs = self.read(files, &mut |_| {}).map_err(|error| inputs::explain(&error))?;
            self.take(runs);
        }
        Ok(())
    }

    fn list(&self) -> Result<Vec<FileVersion>, String> {
        let mut files = walk::files_confined_to(&self.paths)?;
        files.extend(self.piped.iter().cloned());
        Ok(files)
    }

    fn read(&mut self, files: Vec<FileVersion>, watch: &mut dyn FnMut(&Progress)) -> Result<Vec<Imported>, OpenError> {
        if let Some(folder) = self.paths.first().filter(|_| files.is_empty()) {
            return Err(OpenError { file: folder.to_string_lossy().into(), fault: Fault::Empty });
        }
        let stamps = stamps_of(&files);
        let found = pollster::block_on(self.growing.read(files, &self.pieces, &mut |progress, _| watch(progress)));
        let runs = found.and_then(Found::into_runs)?;
        self.stamps = stamps;
        Ok(runs)
    }

    /// Each run takes the place of the one that had its name, or else of one that it shares a file with.
    fn take(&mut self, mut runs: Vec<Imported>) {
        runs.iter_mut().for_each(keep_setting_in_name);
        let mut old = std::mem::take(&mut self.runs);
        let mut by_name: BTreeMap<String, u32> =
            old.iter().map(|(&number, run)| (run.imported.run.name(), number)).collect();
        let namesakes: Vec<_> = runs.iter().map(|new| old.remove_entry(&by_name.remove(&new.run.name())?)).collect();
        let mut names: BTreeSet<String> = namesakes.iter().flatten().map(|(_, run)| run.name.clone()).collect();
        let dates: BTreeMap<&String, f64> =
            self.stamps.iter().map(|(path, _, modified_ms)| (path, *modified_ms)).collect();
        for (imported, namesake) in runs.into_iter().zip(namesakes) {
            let shares_a_file = |_: &u32, run: &mut Served| {
                let has = |path: &String| imported.provenance.files.iter().any(|file| file.path == *path);
                !names.contains(&run.name)
                    && run.imported.provenance.files.iter().any(|file| file.format.is_some() && has(&file.path))
            };
            let (number, name, pack) = match namesake.or_else(|| old.extract_if(.., shares_a_file).next()) {
                Some((number, run)) => (number, run.name, run.pack),
                None => {
                    self.last_number += 1;
                    (
                        self.last_number,
                        unused_name(imported.run.name(), &|name| names.contains(name)),
                        LivePack::default(),
                    )
                }
            };
            names.insert(name.clone());
            let listing = listing(number, &name, &imported);
            let written = imported.provenance.files.iter().filter_map(|file| dates.get(&file.path).copied());
            let modified_ms = written.reduce(f64::max).filter(|&modified_ms| modified_ms > 0.0);
            self.runs.insert(number, Served { name, imported, pack, manifest: None, listing, modified_ms });
        }
    }

    fn tell(&mut self, message: String) {
        if !self.runs.is_empty() && self.told.insert(message.clone()) {
            warn(&message);
        }
    }
}

fn stamps_of(files: &[FileVersion]) -> Vec<(String, u64, f64)> {
    files.iter().map(|file| (file.path.clone(), file.source.size_bytes(), file.modified_ms)).collect()
}

/// A page fetches a run that is not on screen again only when this changes.
fn listing(number: u32, name: &str, Imported { run, .. }: &Imported) -> Value {
    let latest = |split: Split| Some((split, curves::reward_curve(run, &Order::new(run, split), 0.0).pop()?));
    let latest = latest(Split::Eval).or_else(|| latest(Split::Train));
    json!({
        "name": name,
        "url": format!("{PACKS_FOLDER}{number}/{MANIFEST_FILE}"),
        "status": run.details.text("status"),
        "last_step": run.last_step(),
        "split": latest.map(|(split, _)| split.key()),
        "latest_reward": latest.and_then(|(_, stats)| stats.mean_reward),
    })
}

fn read_pipe(path: &Path, host: &DiskHost) -> Result<FileVersion, String> {
    let input = walk::open_pipe(path)?;
    let source = match input.body {
        Body::Stored(source) => Ok(source),
        Body::Stream { mut chunks, .. } => pollster::block_on(import::keep_all(&mut *chunks, host)),
    };
    let source = source.map_err(|fault| OpenError { file: input.path.clone(), fault }.to_string())?;
    Ok(FileVersion { path: input.path, source, modified_ms: 0.0 })
}

/// For a pack that was named by its `run.json` alone, whose pieces count as served with it.
fn pieces_within(paths: &[PathBuf]) -> Rc<Pieces> {
    let manifests = paths.iter().filter(|path| path.is_file()).filter_map(|path| path.canonicalize().ok());
    let folders: Vec<PathBuf> = manifests.map(|path| path.with_file_name(import::pack::PIECES_FOLDER)).collect();
    Pieces::new(move |manifest_path, piece_path| {
        let piece = Path::new(manifest_path).with_file_name(piece_path).canonicalize();
        if piece.is_ok_and(|piece| folders.iter().any(|folder| piece.starts_with(folder))) {
            return inputs::piece_on_disk(manifest_path, piece_path);
        }
        let cause = format!("its piece {piece_path:?} is not among the files that are served.");
        std::future::ready(Err(ReadError::Failed(cause))).boxed_local()
    })
}
