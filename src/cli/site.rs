//! The viewer's own files, which a build with the `site` feature holds.

use std::collections::HashMap;
use std::io;

const NOT_BUILT_IN: &str = "This program was built without the viewer, as a plain `cargo install` is. For one with \
    the viewer, run `make build` in Rollscope's repository, or install its Python package with `pip install git+URL`.";

/// The files of `dist/`, by their paths within it.
pub struct Site(HashMap<String, &'static [u8]>);

impl Site {
    /// `archive` is a tar archive of them.
    pub fn new(archive: Option<&'static [u8]>) -> Result<Self, String> {
        let archive = archive.ok_or(NOT_BUILT_IN)?;
        files_in(archive).map(Self).map_err(|error| format!("The viewer in this program is damaged: {error}."))
    }

    pub fn file(&self, path: &str) -> Option<&'static [u8]> {
        self.0.get(path).copied()
    }
}

fn files_in(archive: &'static [u8]) -> io::Result<HashMap<String, &'static [u8]>> {
    let mut files = HashMap::new();
    for entry in tar::Archive::new(archive).entries()? {
        let entry = entry?;
        if entry.header().entry_type().is_file() {
            let start = entry.raw_file_position() as usize;
            let bytes = archive.get(start..start + entry.size() as usize).ok_or(io::ErrorKind::UnexpectedEof)?;
            files.insert(entry.path()?.to_string_lossy().trim_start_matches("./").into(), bytes);
        }
    }
    Ok(files)
}
