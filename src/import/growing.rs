//! Opens the same files again and again as they change, reading only what is new in them.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::incremental::Import;
use super::open::{self, Found, Listed};
use super::pack::Pieces;
use super::{Body, Fault, Input, OpenError, Options, Watcher, paths};
use crate::store::{Host, Source, Store};

/// So many of the newest files are kept open to go on with, and as many of the largest. An open file holds its
/// reader's state and a second copy of its numbers. Any other file that grows is read again from its start.
const FILES_KEPT_OPEN: usize = 8;

/// A file as it now stands.
#[derive(Clone)]
pub struct FileVersion {
    pub path: String,
    pub source: Rc<dyn Source>,
    /// It tells a file that was rewritten at the same length from one that was left alone.
    pub modified_ms: f64,
}

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    size_bytes: u64,
    modified_ms: f64,
}

/// By [`group_of`].
type Stamps = BTreeMap<String, Vec<Stamp>>;

pub struct GrowingFiles {
    import: Import,
    store: Rc<Store>,
    /// Of the files that have been read.
    stamps: Stamps,
    /// The size of the files that were read again or removed. Their old text may still be in the store.
    stale_bytes: u64,
    /// The last reading found a pack or an index, which is never read in instalments.
    was_listed: bool,
}

impl GrowingFiles {
    pub fn new(options: Options, host: Rc<dyn Host>) -> Self {
        Self {
            import: Import::new(options),
            store: Rc::new(Store::new(host)),
            stamps: Stamps::new(),
            stale_bytes: 0,
            was_listed: false,
        }
    }

    /// It holds the text of the last reading's runs. Any reading but the first may replace it.
    pub fn store(&self) -> Rc<Store> {
        self.store.clone()
    }

    /// A first reading, of one file while it arrives. `copy` must hold whatever has passed.
    pub async fn read_stream(
        &mut self,
        input: Input,
        copy: Rc<dyn Source>,
        pieces: &Rc<Pieces>,
        watch: Watcher<'_>,
    ) -> Result<Found, OpenError> {
        let path = input.path.clone();
        self.import.copy_of_stream = Some(copy.clone());
        let listed = open::read(&mut self.import, vec![input], true, false, &self.store, pieces, watch).await;
        self.import.copy_of_stream = None;
        self.stamps = stamps_of(&[FileVersion { path, source: copy, modified_ms: 0.0 }]);
        self.found(listed?, true)
    }

    /// Takes all the files that there now are. After an error, it can be given them again.
    pub async fn read(
        &mut self,
        mut files: Vec<FileVersion>,
        pieces: &Rc<Pieces>,
        watch: Watcher<'_>,
    ) -> Result<Found, OpenError> {
        let is_alone = files.len() == 1;
        let stamps = stamps_of(&files);
        let read_before: BTreeSet<String> = self.stamps.keys().cloned().collect();
        self.forget_outdated(&stamps);
        self.import.kept_open = Some(likeliest_to_grow(&files));

        // A pack that has just appeared needs the pieces that came before it.
        let is_unchanged = |path: &str| self.stamps.get(group_of(path)) == stamps.get(group_of(path));
        files.retain(|file| !is_unchanged(&file.path) || open::is_named_like_piece(&file.path));
        let inputs = files.into_iter().map(|file| Input { path: file.path, body: Body::Stored(file.source) }).collect();
        let listed = open::read(&mut self.import, inputs, is_alone, false, &self.store, pieces, watch).await?;

        self.stamps = stamps;
        let mut lost = None;
        for refusal in self.import.refusals().filter(|refusal| matches!(refusal.fault, Fault::Read(_))) {
            let group = group_of(&refusal.file);
            if read_before.contains(group) {
                // It was most likely written to while it was read. The run without it would be another run.
                self.stamps.insert(group.into(), Vec::new());
                lost = Some(refusal.clone());
            } else {
                self.stamps.remove(group);
            }
        }
        let found = self.found(listed, is_alone);
        lost.map_or(found, Err)
    }

    fn found(&mut self, listed: Listed, is_alone: bool) -> Result<Found, OpenError> {
        self.was_listed = !matches!(listed, Listed::Nothing);
        listed.into_found(|| self.import.runs(&self.store), is_alone)
    }

    /// Forgets the files that are gone, or that must be read from their start.
    fn forget_outdated(&mut self, stamps_now: &Stamps) {
        let resumable = self.import.resumable_paths();
        let mut kept = Stamps::new();
        let mut kept_bytes = 0;
        for (group, before) in &self.stamps {
            // Weights are never read, and would outweigh all that is.
            let is_read = paths::unrelated(group).is_none();
            let size_bytes: u64 = if is_read { before.iter().map(|stamp| stamp.size_bytes).sum() } else { 0 };
            let is_kept = match (before.as_slice(), stamps_now.get(group).map(Vec::as_slice)) {
                (_, Some(now)) if now == before => true,
                ([before], Some([now])) => now.size_bytes > before.size_bytes && resumable.contains(&group.as_str()),
                _ => false,
            };
            if is_kept {
                kept_bytes += size_bytes;
                kept.insert(group.clone(), before.clone());
            } else {
                self.stale_bytes += size_bytes;
            }
        }
        self.import.forget(&|path| !kept.contains_key(group_of(path)));
        self.stamps = kept;

        // A store never lets go of anything. Starting afresh now costs no more than the readings that led to it.
        if self.was_listed || self.stale_bytes > kept_bytes {
            *self = Self::new((*self.import.options).clone(), self.store.host.clone());
        }
    }
}

/// Files that are read together: a database and its write-ahead log, or several that have the same path.
fn group_of(path: &str) -> &str {
    paths::database_of_log(path).unwrap_or(path)
}

fn stamps_of(files: &[FileVersion]) -> Stamps {
    let mut stamps = Stamps::new();
    for FileVersion { path, source, modified_ms } in files {
        let stamp = Stamp { size_bytes: source.size_bytes(), modified_ms: *modified_ms };
        stamps.entry(group_of(path).into()).or_default().push(stamp);
    }
    stamps
}

fn likeliest_to_grow(files: &[FileVersion]) -> BTreeSet<String> {
    let is_read = |path: &str| files.len() == 1 || (paths::unrelated(path).is_none() && !paths::is_in_clutter(path));
    let candidates = || files.iter().enumerate().filter(|(_, file)| is_read(&file.path));
    let measures: [fn(&FileVersion) -> u64; 2] = [|file| file.modified_ms as u64, |file| file.source.size_bytes()];
    let mut chosen = BTreeSet::new();
    for measure in measures {
        let mut ranked: Vec<(u64, u32)> = candidates().map(|(at, file)| (measure(file), at as u32)).collect();
        ranked.sort_unstable();
        chosen.extend(ranked.iter().rev().take(FILES_KEPT_OPEN).map(|&(_, at)| files[at as usize].path.clone()));
    }
    chosen
}
