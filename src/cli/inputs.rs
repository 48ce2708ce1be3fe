//! Opens the paths on the command line as runs, under the `--map` and `--assume` flags.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use futures::future::LocalBoxFuture;

use super::walk;
use crate::import::pack::Pieces;
use crate::import::{self, Fault, OpenError, Options, Progress};
use crate::import::{Found, Imported};
use crate::import::{Mapping, Role, Subject};
use crate::store::disk::{DiskFile, DiskHost};
use crate::store::{Chunks, ReadError, Source, Store};

/// The flags that steer how files are read.
#[derive(Clone, clap::Args)]
pub struct ImportFlags {
    /// Names a table's columns, as in `reward=grade,step=round`.
    ///
    /// Roles: reward, step, split, prompt, prompt_id, completion, reference, group, tokens, error, run, and
    /// component, which may repeat. `role=` says that no column has that role. A column may be a dotted path, such as
    /// `scores.total`, and the reward may be a logged curve.
    #[arg(long, value_name = "ROLE=COLUMN,…", value_parser = parse_mapping)]
    map: Vec<Mapping>,
    /// Overrides a guess, as in `split=eval`, or `split:dumps/a=eval` for one file or folder.
    ///
    /// Subjects: split, step, identity, reward, weights, decimal, evaluation, join, launch, interval, and train_reward
    /// and eval_reward, which name a logged curve.
    #[arg(long, value_name = "SUBJECT[:PATH]=CHOICE", value_parser = parse_assumption)]
    assume: Vec<Assumption>,
}

/// The value of one `--assume`.
#[derive(Clone)]
struct Assumption {
    /// A subject, or `subject:path`.
    key: String,
    choice: String,
}

impl ImportFlags {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        for Assumption { key, choice } in &self.assume {
            options.overrides.insert(key.clone(), choice.clone());
        }
        if !self.map.is_empty() {
            // The empty path stands for every file.
            options.mappings.insert(String::new(), self.map.concat());
        }
        options
    }

    pub fn warn_of_unused_assumptions(&self, runs: &[Imported]) {
        for Assumption { key, .. } in &self.assume {
            let mut guesses = runs.iter().flat_map(|run| &run.provenance.guesses);
            if !guesses.any(|guess| guess.key == *key || guess.subject.key() == key) {
                eprintln!("rollscope: --assume {key} changes nothing, since that was not guessed.");
            }
        }
    }
}

fn parse_mapping(text: &str) -> Result<Mapping, String> {
    let usage = || format!("write ROLE=COLUMN, with a role from {}", Role::ALL.map(Role::key).join(", "));
    let mut mapping = Mapping::new();
    for piece in text.split(',') {
        if let Some((name, column)) = piece.split_once('=') {
            let role = Role::ALL.into_iter().find(|role| role.key().eq_ignore_ascii_case(name.trim()));
            mapping.push((role.ok_or_else(usage)?, column.into()));
        } else {
            // The comma was part of the previous column's name.
            let (_, column) = mapping.last_mut().ok_or_else(usage)?;
            column.push(',');
            column.push_str(piece);
        }
    }
    Ok(mapping)
}

fn parse_assumption(text: &str) -> Result<Assumption, String> {
    let subject = text.split([':', '=']).next().unwrap_or_default();
    let is_known = Subject::ALL.iter().any(|known| known.key() == subject);
    // A path may hold `=`, and among the choices only weights do.
    let sides = if subject == Subject::Weights.key() { text.split_once('=') } else { text.rsplit_once('=') };
    match sides {
        Some((key, choice)) if is_known => Ok(Assumption { key: key.into(), choice: choice.into() }),
        _ => Err(format!("write SUBJECT=CHOICE, with a subject from {}", Subject::ALL.map(Subject::key).join(", "))),
    }
}

/// Every run in `paths`, the fullest first.
pub fn open(paths: &[PathBuf], flags: &ImportFlags) -> Result<(Vec<Imported>, Store), String> {
    open_with_progress(paths, &[], flags, &mut |_| {})
}

/// [`open`], skipping the canonical paths in `excluded`, and telling `watch` how far it has read.
pub fn open_with_progress(
    paths: &[PathBuf],
    excluded: &[PathBuf],
    flags: &ImportFlags,
    watch: &mut dyn FnMut(&Progress),
) -> Result<(Vec<Imported>, Store), String> {
    let inputs = walk::files(paths, excluded)?;
    if inputs.is_empty() && !excluded.is_empty() {
        return Err("There is nothing to read but the output itself. Name the run's own files.".into());
    }
    let store = Store::new(Rc::new(DiskHost::default()));
    let options = flags.options();
    let pieces = Pieces::new(piece_on_disk);
    let found = pollster::block_on(import::open(inputs, &options, &store, &pieces, &mut |progress, _| watch(progress)));
    let runs = found.and_then(Found::into_runs).map_err(|error| explain(&error))?;
    flags.warn_of_unused_assumptions(&runs);
    Ok((runs, store))
}

/// The error, with what the command line can do about it.
pub fn explain(error: &OpenError) -> String {
    match error.fault {
        Fault::Ambiguous { .. } => {
            format!("{error} Name the columns with --map, as in --map reward=COLUMN,step=COLUMN.")
        }
        Fault::Dataset => format!("{error} To check it, use `rollscope check`."),
        _ => error.to_string(),
    }
}

/// Opens a piece of a pack that was named by its `run.json` alone.
pub fn piece_on_disk(
    manifest_path: &str,
    piece_path: &str,
) -> LocalBoxFuture<'static, Result<Box<dyn Chunks>, ReadError>> {
    let path = Path::new(manifest_path).with_file_name(piece_path);
    let chunks = match DiskFile::new(&path) {
        Ok(file) => Ok(file.read(0..file.size_bytes())),
        Err(error) => Err(ReadError::Failed(format!("its piece {path:?} cannot be read: {error}."))),
    };
    Box::pin(std::future::ready(chunks))
}
