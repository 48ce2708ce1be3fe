//! Paths on the command line, opened as runs.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use futures::future::LocalBoxFuture;

use crate::import::pack::Pieces;
use crate::import::{self, Body, Fault, Input, Options, Progress};
use crate::import::{Found, Imported};
use crate::import::{Mapping, Role, Subject};
use crate::store::disk::{DiskFile, DiskHost, Failing, Pipe};
use crate::store::{Chunks, ReadError, Source, Store};

/// The flags that steer how files are read.
#[derive(clap::Args)]
pub struct ImportFlags {
    /// Names a table's columns, as in `reward=grade,step=round`.
    ///
    /// Roles: reward, step, split, prompt, prompt_id, completion, reference, group, tokens, error, run, and
    /// component, which may repeat. `role=` says that no column has that role.
    #[arg(long, value_name = "ROLE=COLUMN,…", value_parser = mapping)]
    map: Vec<Mapping>,
    /// Overrides a guess, as in `split=eval`, or `split:dumps/a=eval` for one file or folder.
    ///
    /// Subjects: split, step, identity, reward, weights, decimal, evaluation.
    #[arg(long, value_name = "SUBJECT[:PATH]=CHOICE", value_parser = assumption)]
    assume: Vec<(String, String)>,
}

impl ImportFlags {
    fn options(&self) -> Options {
        let mappings = (!self.map.is_empty()).then(|| (String::new(), self.map.concat()));
        Options { overrides: self.assume.iter().cloned().collect(), mappings: mappings.into_iter().collect() }
    }
}

fn mapping(text: &str) -> Result<Mapping, String> {
    let mut mapping = Mapping::new();
    for piece in text.split(',') {
        let named = piece.split_once('=').and_then(|(name, column)| {
            Some((Role::ALL.into_iter().find(|role| role.key().eq_ignore_ascii_case(name.trim()))?, column))
        });
        match (named, mapping.last_mut()) {
            (Some((role, column)), _) => mapping.push((role, column.into())),
            // A column's name may hold a comma.
            (None, Some((_, column))) if !piece.contains('=') => *column += &format!(",{piece}"),
            _ => return Err(format!("write ROLE=COLUMN, with a role from {}", Role::ALL.map(Role::key).join(", "))),
        }
    }
    Ok(mapping)
}

fn assumption(text: &str) -> Result<(String, String), String> {
    let name = text.split([':', '=']).next().unwrap_or_default();
    // A path may hold `=`, and among the choices only weights do.
    let pair = if name == Subject::Weights.key() { text.split_once('=') } else { text.rsplit_once('=') };
    match pair.filter(|_| Subject::ALL.iter().any(|subject| subject.key() == name)) {
        Some((key, choice)) => Ok((key.into(), choice.into())),
        None => Err(format!("write SUBJECT=CHOICE, with a subject from {}", Subject::ALL.map(Subject::key).join(", "))),
    }
}

/// Every run in `paths`, the fullest first.
pub fn open(paths: &[PathBuf], flags: &ImportFlags) -> Result<(Vec<Imported>, Store), String> {
    open_watched(paths, &[], flags, &mut |_| {})
}

/// [`open`], passing over the canonical paths in `left_out`, and saying how far it has read.
pub fn open_watched(
    paths: &[PathBuf],
    left_out: &[PathBuf],
    flags: &ImportFlags,
    watch: &mut dyn FnMut(&Progress),
) -> Result<(Vec<Imported>, Store), String> {
    let (store, inputs) = (Store::new(Rc::new(DiskHost::default())), files_but(paths, left_out)?);
    if inputs.is_empty() && !left_out.is_empty() {
        return Err("There is nothing to read but the output itself. Name the run's own files.".into());
    }
    let (options, pieces) = (flags.options(), Pieces::new(piece_on_disk));
    let found = pollster::block_on(import::open(inputs, &options, &store, &pieces, &mut |progress, _| watch(progress)));
    let runs = found.and_then(Found::into_runs).map_err(|error| match error.fault {
        Fault::Ambiguous { .. } => {
            format!("{error} Name the columns with --map, as in --map reward=COLUMN,step=COLUMN.")
        }
        Fault::Dataset => format!("{error} To check it, use `rollscope check`."),
        _ => error.to_string(),
    })?;
    let guesses = || runs.iter().flat_map(|run| &run.provenance.guesses);
    for (key, _) in &flags.assume {
        if !guesses().any(|guess| guess.key == *key || guess.subject.key() == key) {
            eprintln!("rollscope: --assume {key} changes nothing, since that was not guessed.");
        }
    }
    Ok((runs, store))
}

/// For a pack that was named by its `run.json` alone.
fn piece_on_disk(manifest_path: &str, piece_path: &str) -> LocalBoxFuture<'static, Result<Box<dyn Chunks>, ReadError>> {
    let path = Path::new(manifest_path).with_file_name(piece_path);
    let chunks = DiskFile::new(&path).map(|file| file.read(0..file.size_bytes()));
    Box::pin(std::future::ready(
        chunks.map_err(|error| ReadError::Failed(format!("its piece {path:?} cannot be read: {error}."))),
    ))
}

pub fn files(paths: &[PathBuf]) -> Result<Vec<Input>, String> {
    files_but(paths, &[])
}

fn files_but(paths: &[PathBuf], left_out: &[PathBuf]) -> Result<Vec<Input>, String> {
    let mut walk = Walk { seen: left_out.iter().cloned().collect(), ..Walk::default() };
    for path in paths {
        let before = walk.seen.len();
        // The name of the folder itself may give a split or a run's name.
        let resolved = path.canonicalize().ok().filter(|_| path.file_name().is_none());
        let shown = resolved.as_deref().and_then(Path::file_name).map_or(path.as_path(), Path::new);
        let shown = shown.to_string_lossy().replace('\\', "/");
        walk.add(path, shown.trim_end_matches('/'), true).map_err(|error| format!("Cannot open {path:?}: {error}."))?;
        if walk.inputs.is_empty() && walk.seen.len() > before && paths.len() == 1 {
            return Err(format!("Cannot open {path:?}: the folder is empty."));
        }
    }
    Ok(walk.inputs)
}

#[derive(Default)]
struct Walk {
    inputs: Vec<Input>,
    /// Links may lead to a file twice, or round in a circle.
    seen: HashSet<PathBuf>,
}

impl Walk {
    fn add(&mut self, path: &Path, shown: &str, was_named: bool) -> std::io::Result<()> {
        let kind = path.metadata()?;
        if !self.seen.insert(path.canonicalize().unwrap_or_else(|_| path.into())) {
            return Ok(());
        }
        if kind.is_file() {
            self.inputs.push(Input { path: shown.into(), body: Body::Stored(Rc::new(DiskFile::new(path)?)) });
        } else if kind.is_dir() {
            let mut entries = path.read_dir()?.collect::<std::io::Result<Vec<_>>>()?;
            // What is really there comes first, so that `latest` does not name the folder it links to.
            entries.sort_by_key(|entry| (entry.path().is_symlink(), entry.file_name()));
            for entry in entries.iter().filter(|entry| !import::is_clutter(&entry.file_name().to_string_lossy())) {
                let shown = format!("{shown}/{}", entry.file_name().to_string_lossy());
                if let Err(error) = self.add(&entry.path(), &shown, false) {
                    let chunks = Box::new(Failing(ReadError::Failed(format!("it cannot be read: {error}."))));
                    self.inputs.push(Input { path: shown, body: Body::Stream { chunks, size_bytes: Some(0) } });
                }
            }
        } else if was_named {
            // A pipe. One that merely lies in a folder could keep a reader waiting for ever.
            let chunks = Box::new(Pipe(std::fs::File::open(path)?));
            self.inputs.push(Input { path: shown.into(), body: Body::Stream { chunks, size_bytes: None } });
        }
        Ok(())
    }
}
