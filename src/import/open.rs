//! Opens a set of files in one go, and follows the packs among them to their pieces.

use std::collections::HashSet;
use std::rc::Rc;

use super::formats::listing::Listing;
use super::incremental::Import;
use super::index::{self, Entry, unused_name};
use super::pack::{Folder, Pieces, manifest, read};
use super::{Body, Fault, Imported, Input, OpenError, Options, Watcher, paths};
use crate::store::Store;

pub enum Found {
    Runs(Vec<Imported>),
    /// An index that came alone, with its path.
    Index(String, Vec<Entry>),
}

impl Found {
    /// For a caller that cannot follow an index's addresses.
    pub fn into_runs(self) -> Result<Vec<Imported>, OpenError> {
        let cause =
            "it is an index of runs, which opens only by its own address in the viewer. Open a run that it lists";
        match self {
            Self::Runs(runs) => Ok(runs),
            Self::Index(file, _) => Err(OpenError { file, fault: Fault::Broken(cause.into()) }),
        }
    }
}

/// Reads a set of files into one run or more, the fullest first. Dropping the future cancels it.
pub async fn open(
    inputs: Vec<Input>,
    options: &Options,
    store: &Store,
    pieces: &Rc<Pieces>,
    watch: Watcher<'_>,
) -> Result<Found, OpenError> {
    let is_alone = inputs.len() == 1;
    let mut import = Import::new(options.clone());
    let listed = read(&mut import, inputs, is_alone, true, store, pieces, watch).await?;
    listed.into_found(|| import.into_runs(store), is_alone)
}

/// What the files that only list runs led to.
pub(super) enum Listed {
    Nothing,
    Index(String, Vec<Entry>),
    Packs(Vec<Imported>),
    OrphanPieces { folder: String },
}

impl Listed {
    /// `other_runs` joins the rest of the files.
    pub fn into_found(
        self,
        other_runs: impl FnOnce() -> Result<Vec<Imported>, OpenError>,
        is_alone: bool,
    ) -> Result<Found, OpenError> {
        match self {
            Self::Nothing => other_runs().map(Found::Runs),
            Self::Index(path, entries) => Ok(Found::Index(path, entries)),
            Self::Packs(packed) => Ok(Found::Runs(with_packed_runs(other_runs(), packed, is_alone))),
            Self::OrphanPieces { folder } => without_orphans(other_runs(), folder),
        }
    }
}

/// Gives the files to `import`, and takes the packs and indexes out again. With `is_alone`, there is one file in all.
pub(super) async fn read(
    import: &mut Import,
    inputs: Vec<Input>,
    is_alone: bool,
    is_final: bool,
    store: &Store,
    pieces: &Rc<Pieces>,
    watch: Watcher<'_>,
) -> Result<Listed, OpenError> {
    // A pack's pieces are read only when its manifest, or later the page, asks for them.
    let (named_like_pieces, files): (Vec<Input>, Vec<Input>) =
        inputs.into_iter().partition(|input| is_named_like_piece(&input.path));
    import.read(files, is_final, store, watch).await?;
    import.close_idle_files(store)?;

    let mut manifests = Vec::new();
    for part in import.take_parts(|part| part.notes.get::<Listing>().is_some()) {
        let in_file = |fault| OpenError { file: part.path.clone(), fault };
        match part.notes.get::<Listing>() {
            Some(Listing::Pack(manifest)) => manifests.push((part.path.clone(), manifest.clone())),
            Some(Listing::Index(document)) if is_alone => {
                return Ok(Listed::Index(part.path.clone(), index::read(document).map_err(in_file)?));
            }
            Some(Listing::Broken(cause)) => return Err(in_file(Fault::Broken(cause.clone()))),
            // The runs that an index lists are the files beside it.
            Some(Listing::Index(_)) | None => {}
        }
    }
    if manifests.is_empty() {
        if let Some(piece) = named_like_pieces.iter().find(|input| is_in_pieces_folder(&input.path)) {
            return Ok(Listed::OrphanPieces { folder: paths::folder(&piece.path).into() });
        }
        import.read(named_like_pieces, true, store, watch).await?;
        return Ok(Listed::Nothing);
    }

    for input in named_like_pieces {
        if let (Some(hash), Body::Stored(file)) = (piece_hash(&input.path), input.body) {
            pieces.add_file(hash, file);
        }
    }
    let mut packed = Vec::new();
    for (file, manifest) in manifests {
        let folder = Folder { pieces: pieces.clone(), manifest_path: file.as_str().into() };
        packed.extend(read::runs(&manifest, &folder, store, watch).await.map_err(|fault| OpenError { file, fault })?);
    }
    Ok(Listed::Packs(packed))
}

fn is_in_pieces_folder(path: &str) -> bool {
    paths::file_name(paths::folder(path)) == manifest::PIECES_FOLDER
}

/// A `pack` that was killed leaves pieces and no manifest. Some hold rows, and would pass for a whole run.
fn without_orphans(others: Result<Vec<Imported>, OpenError>, folder: String) -> Result<Found, OpenError> {
    let cause = "it holds pieces of a pack, without the run.json that names them. Open the folder above it, or pack \
                 the run again";
    let orphans = OpenError { file: folder, fault: Fault::Broken(cause.into()) };
    let Ok(mut runs) = others else { return Err(orphans) };
    if let Some(first) = runs.first_mut() {
        first.run.notices.pass_over(&orphans.file, &orphans.fault.to_string());
    }
    Ok(Found::Runs(runs))
}

pub(super) fn is_named_like_piece(path: &str) -> bool {
    piece_hash(path).is_some()
}

fn piece_hash(path: &str) -> Option<u128> {
    manifest::hash_from_file_name(paths::file_name(path))
}

/// Adds the runs of packs to those that the other files gave.
fn with_packed_runs(
    others: Result<Vec<Imported>, OpenError>,
    mut packed: Vec<Imported>,
    is_alone: bool,
) -> Vec<Imported> {
    let mut runs = others.unwrap_or_else(|error| {
        // A packed folder often shares its place with a web site, whose files are no runs.
        let is_worth_a_notice = matches!(error.fault, Fault::Broken(_) | Fault::TooNew { .. } | Fault::Limit(_));
        if is_worth_a_notice && let Some(first) = packed.first_mut() {
            first.run.notices.add(&error.file, None, format!("Left out: {}", error.fault));
        }
        Vec::new()
    });
    let mut names: HashSet<String> = runs.iter().map(|other| other.run.name()).collect();
    for mut imported in packed {
        let run = &mut imported.run;
        let name = unused_name(run.name(), &|name| names.contains(name));
        names.insert(name.clone());
        if name != run.name() {
            run.details.set("name", name);
        }
        // The fullest goes first, and the others keep their order.
        let is_fullest = !is_alone && runs.first().is_some_and(|first| first.run.rollouts.len() < run.rollouts.len());
        runs.insert(if is_fullest { 0 } else { runs.len() }, imported);
    }
    runs
}
