//! The step in front of the importers. It takes out the files that make sense only with other files.

use std::rc::Rc;

use serde_json::Value;

use super::index::{self, Entry, unused_name};
use super::pack::{Folder, Pieces, manifest, read};
use super::peek::whole_document;
use super::{Body, Fault, Imported, Input, OpenError, Options, Watcher, read_files};
use crate::import::castform::saved::{self, Saved};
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
    let (mut manifests, mut from_castform, mut rest) = (Vec::new(), Vec::new(), Vec::new());
    for mut input in inputs {
        let is_candidate = is_alone || input.path.to_ascii_lowercase().ends_with(".json");
        let document = if is_candidate { whole_document(&mut input).await } else { Ok(Value::Null) };
        let named = |fault| OpenError { file: input.path.clone(), fault };
        match document.map_err(named)? {
            document if manifest::is_manifest(&document) => manifests.push((input.path, document)),
            document if document["format"] != index::FORMAT => match Saved::new(&input.path, document) {
                Some(file) => from_castform.push(file),
                None => rest.push(input),
            },
            document if is_alone => {
                return Ok(Found::Index(input.path.clone(), index::read(&document).map_err(named)?));
            }
            // The runs that it lists are the files beside it.
            _ => {}
        }
    }
    if !manifests.is_empty() {
        rest.retain(|input| !give_piece(input, pieces));
    }
    let mut taken = read_apart(manifests, from_castform, store, pieces, watch).await?;
    if taken.is_empty() {
        return read_files(rest, options, store, watch).await.map(Found::Runs);
    }
    // A packed folder often shares its place with a web site, whose files are no runs.
    let others = if rest.is_empty() { Ok(Vec::new()) } else { read_files(rest, options, store, watch).await };
    let mut runs = match others {
        Ok(others) => others,
        Err(error) => {
            let is_telling = matches!(error.fault, Fault::Broken(_) | Fault::TooNew { .. } | Fault::Limit(_));
            if is_telling {
                taken[0].run.notices.add(&error.file, None, format!("Left out: {}", error.fault));
            }
            Vec::new()
        }
    };
    for mut imported in taken {
        let run = &mut imported.run;
        let name = unused_name(run.name(), &|name| runs.iter().any(|other| other.run.name() == name));
        if name != run.name() {
            run.details.set("name", name);
        }
        // The fullest goes first, and the others keep their order.
        let is_fullest = !is_alone && runs.first().is_some_and(|first| first.run.rollouts.len() < run.rollouts.len());
        runs.insert(if is_fullest { 0 } else { runs.len() }, imported);
    }
    Ok(Found::Runs(runs))
}

async fn read_apart(
    mut manifests: Vec<(String, Value)>,
    from_castform: Vec<Saved>,
    store: &Store,
    pieces: &Rc<Pieces>,
    watch: Watcher<'_>,
) -> Result<Vec<Imported>, OpenError> {
    manifests.sort_by(|(a, _), (b, _)| a.cmp(b));
    let mut runs = saved::runs(from_castform, store).await?;
    for (file, manifest) in manifests {
        let folder = Folder { pieces: pieces.clone(), manifest_path: file.as_str().into() };
        runs.extend(read::runs(&manifest, &folder, store, watch).await.map_err(|fault| OpenError { file, fault })?);
    }
    Ok(runs)
}

/// Says whether the file is a piece.
fn give_piece(input: &Input, pieces: &Pieces) -> bool {
    let hash = input.path.rsplit('/').next().and_then(manifest::hash_in);
    if let (Some(hash), Body::Stored(file)) = (hash, &input.body) {
        pieces.give(hash, file.clone());
    }
    hash.is_some()
}
