//! Lists the files under the paths on the command line.

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::import::{self, Body, Input};
use crate::store::disk::{DiskFile, Pipe};
use crate::store::{ReadError, Unreadable};

/// Every file in or under `paths`, except those in or under the canonical paths in `excluded`.
pub fn files(paths: &[PathBuf], excluded: &[PathBuf]) -> Result<Vec<Input>, String> {
    let mut walk = Walk { inputs: Vec::new(), seen: excluded.iter().cloned().collect() };
    for path in paths {
        let seen_before = walk.seen.len();
        walk.add(path, &display_path(path), true).map_err(|error| format!("Cannot open {path:?}: {error}."))?;
        let was_excluded = walk.seen.len() == seen_before;
        if paths.len() == 1 && walk.inputs.is_empty() && !was_excluded {
            return Err(format!("Cannot open {path:?}: the folder is empty."));
        }
    }
    Ok(walk.inputs)
}

/// The path as importers see it. `.` and `..` become the folder's name, which may give a split or a run's name.
fn display_path(path: &Path) -> String {
    let mut shown = path.to_path_buf();
    if path.file_name().is_none()
        && let Ok(resolved) = path.canonicalize()
        && let Some(name) = resolved.file_name()
    {
        shown = name.into();
    }
    shown.to_string_lossy().replace('\\', "/").trim_end_matches('/').into()
}

struct Walk {
    inputs: Vec<Input>,
    /// Canonical paths, since symbolic links may lead to a file twice or form a cycle.
    seen: HashSet<PathBuf>,
}

impl Walk {
    fn add(&mut self, path: &Path, shown: &str, is_argument: bool) -> io::Result<()> {
        let metadata = path.metadata()?;
        let canonical = path.canonicalize().unwrap_or_else(|_| path.into());
        if !self.seen.insert(canonical) {
            return Ok(());
        }
        if metadata.is_file() {
            self.inputs.push(Input { path: shown.into(), body: Body::Stored(Rc::new(DiskFile::new(path)?)) });
        } else if metadata.is_dir() {
            self.add_folder(path, shown)?;
        } else if is_argument {
            // A pipe. One that merely lies in a folder is skipped, since reading it could block for ever.
            let chunks = Box::new(Pipe(File::open(path)?));
            self.inputs.push(Input { path: shown.into(), body: Body::Stream { chunks, size_bytes: None } });
        }
        Ok(())
    }

    fn add_folder(&mut self, path: &Path, shown: &str) -> io::Result<()> {
        let mut entries = path.read_dir()?.collect::<io::Result<Vec<_>>>()?;
        // Links come last, so that a folder goes by its own name and not by that of a `latest` link to it.
        entries.sort_by_key(|entry| (entry.path().is_symlink(), entry.file_name()));
        for entry in entries {
            let name = entry.file_name().to_string_lossy().into_owned();
            if import::is_clutter(&name) {
                continue;
            }
            let shown = format!("{shown}/{name}");
            if let Err(error) = self.add(&entry.path(), &shown, false) {
                let chunks = Box::new(Unreadable(ReadError::Failed(format!("it cannot be read: {error}."))));
                self.inputs.push(Input { path: shown, body: Body::Stream { chunks, size_bytes: Some(0) } });
            }
        }
        Ok(())
    }
}
