//! Paths on the command line, opened as runs.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::import::{self, Body, Input, Options};
use crate::run::{Mapping, Role, Run, Subject};
use crate::store::Store;
use crate::store::disk::{DiskFile, DiskHost};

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
pub fn open(paths: &[PathBuf], flags: &ImportFlags) -> Result<(Vec<Run>, Store), String> {
    let store = Store::new(Rc::new(DiskHost::default()));
    let runs = pollster::block_on(import::open(files(paths)?, &flags.options(), &store, &mut |_, _| {}));
    Ok((runs.map_err(|error| error.to_string())?, store))
}

pub fn files(paths: &[PathBuf]) -> Result<Vec<Input>, String> {
    let mut inputs = Vec::new();
    for path in paths {
        collect(path, &mut inputs).map_err(|error| format!("Cannot open {path:?}: {error}."))?;
    }
    Ok(inputs)
}

fn collect(path: &Path, inputs: &mut Vec<Input>) -> std::io::Result<()> {
    if !path.is_dir() {
        let body = Body::Stored(Rc::new(DiskFile::new(path)?));
        inputs.push(Input { path: path.to_string_lossy().replace('\\', "/"), body });
        return Ok(());
    }
    let mut entries = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| collect(entry, inputs))
}
