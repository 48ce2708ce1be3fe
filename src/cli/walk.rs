//! Lists the files under the paths on the command line.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::UNIX_EPOCH;

use crate::import::{self, Body, FileVersion, Input};
use crate::store::disk::{DiskFile, Pipe};
use crate::store::{ReadError, Unreadable};

/// The path that stands for standard input or output.
pub const STANDARD_STREAM: &str = "-";

/// Every file in or under `paths`, except those in or under the canonical paths in `excluded`.
pub fn files(paths: &[PathBuf], excluded: &[PathBuf]) -> Result<Vec<Input>, String> {
    let mut walk = Walk { seen: excluded.iter().cloned().collect(), ..Walk::default() };
    let mut inputs = Vec::new();
    for path in paths {
        if is_pipe(path) {
            inputs.push(open_pipe(path)?);
            continue;
        }
        let seen_before = walk.seen.len();
        walk.add_argument(path)?;
        let was_excluded = walk.seen.len() == seen_before;
        if paths.len() == 1 && walk.files.is_empty() && !was_excluded {
            return Err(format!("Cannot open {path:?}: the folder is empty."));
        }
    }
    inputs.extend(walk.files.into_iter().map(|file| Input { path: file.path, body: Body::Stored(file.source) }));
    Ok(inputs)
}

/// Every file in or under `paths`, which are no pipes. A link that leads out of them stands as a file that cannot be
/// read.
pub fn files_confined_to(paths: &[PathBuf]) -> Result<Vec<FileVersion>, String> {
    let mut walk = Walk { confined_to: Some(canonical(paths)), ..Walk::default() };
    paths.iter().try_for_each(|path| walk.add_argument(path))?;
    Ok(walk.files)
}

/// Those of them that exist.
pub fn canonical(paths: &[PathBuf]) -> Vec<PathBuf> {
    paths.iter().filter_map(|path| path.canonicalize().ok()).collect()
}

pub fn is_pipe(path: &Path) -> bool {
    path == Path::new(STANDARD_STREAM) || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

pub fn open_pipe(path: &Path) -> Result<Input, String> {
    let (shown, reader): (String, Box<dyn Read>) = if path == Path::new(STANDARD_STREAM) {
        ("stdin".into(), Box::new(io::stdin()))
    } else {
        (display_path(path), Box::new(File::open(path).map_err(|error| format!("Cannot open {path:?}: {error}."))?))
    };
    Ok(Input { path: shown, body: Body::Stream { chunks: Box::new(Pipe(reader)), size_bytes: None } })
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

#[derive(Default)]
struct Walk {
    files: Vec<FileVersion>,
    /// Canonical paths, since symbolic links may lead to a file twice or form a cycle.
    seen: HashSet<PathBuf>,
    /// Canonical paths, outside which nothing is read.
    confined_to: Option<Vec<PathBuf>>,
}

impl Walk {
    fn add_argument(&mut self, path: &Path) -> Result<(), String> {
        self.add(path, &display_path(path)).map_err(|error| format!("Cannot open {path:?}: {error}."))
    }

    /// A pipe that merely lies in a folder is skipped, since reading it could block for ever.
    fn add(&mut self, path: &Path, shown: &str) -> io::Result<()> {
        let metadata = path.metadata()?;
        let canonical = match path.canonicalize() {
            Ok(canonical) => canonical,
            Err(error) if self.confined_to.is_some() => return Err(error),
            // A deleted file that is still open, as behind `/dev/stdin`.
            Err(_) => path.into(),
        };
        if self.confined_to.as_ref().is_some_and(|roots| !roots.iter().any(|root| canonical.starts_with(root))) {
            return Err(io::Error::other("it is a link out of the paths that are served. Name its target too"));
        }
        if !self.seen.insert(canonical.clone()) {
            return Ok(());
        }
        if metadata.is_file() {
            let age = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
            let modified_ms = age.unwrap_or_default().as_secs_f64() * 1000.0;
            self.files.push(FileVersion {
                path: shown.into(),
                source: Rc::new(DiskFile::new(&canonical)?),
                modified_ms,
            });
        } else if metadata.is_dir() {
            self.add_folder(path, shown)?;
        }
        Ok(())
    }

    fn add_folder(&mut self, path: &Path, shown: &str) -> io::Result<()> {
        let mut entries = path.read_dir()?.collect::<io::Result<Vec<_>>>()?;
        // Links come last, so that a folder goes by its own name and not by that of a `latest` link to it.
        entries.sort_by_cached_key(|entry| (entry.file_type().is_ok_and(|kind| kind.is_symlink()), entry.file_name()));
        for entry in entries {
            let name = entry.file_name().to_string_lossy().into_owned();
            if import::is_clutter(&name) {
                continue;
            }
            let shown = format!("{shown}/{name}");
            match self.add(&entry.path(), &shown) {
                Ok(()) => {}
                // A trainer deletes old checkpoints at any time.
                Err(_)
                    if entry.path().symlink_metadata().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) => {}
                Err(error) => {
                    let source = Rc::new(Unreadable(ReadError::Failed(format!("it cannot be read: {error}."))));
                    self.files.push(FileVersion { path: shown, source, modified_ms: 0.0 });
                }
            }
        }
        Ok(())
    }
}
