//! An import that can go on: it can be given more files, or a file that has grown, and be joined at any time.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use super::containers::Reading;
use super::footprint::Footprint;
use super::open_file::OpenFile;
use super::part::Part;
use super::{Body, Context, Fault, Imported, Input, OpenError, Options, Watcher, join, paths};
use crate::store::{Source, Store};

/// It borrows nothing, so it can be held between polls. Every call must be given the same store.
pub struct Import {
    pub(super) options: Rc<Options>,
    inputs: BTreeMap<InputKey, InputState>,
    /// The input that is being read.
    pub(super) current: InputState,
    /// Where the stream that is about to be read can be read again, which lets it be gone on with like a stored file.
    pub(super) copy_of_stream: Option<Rc<dyn Source>>,
    /// The only paths whose files stay open when a reading is not final. `None` for all.
    pub(super) kept_open: Option<BTreeSet<String>>,
}

/// Orders inputs by name, since browsers hand over a folder's files in no fixed order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct InputKey {
    natural_order: Vec<u8>,
    path: String,
    /// Files that were picked from several folders may have the same path.
    occurrence: usize,
}

/// What one input has given. An archive gives the parts and refusals of many files.
#[derive(Default)]
pub(super) struct InputState {
    pub parts: Vec<Part>,
    pub refusals: Vec<OpenError>,
    pub open_file: Option<OpenFile>,
}

impl Import {
    pub fn new(options: Options) -> Self {
        Self {
            options: Rc::new(options),
            inputs: BTreeMap::new(),
            current: InputState::default(),
            copy_of_stream: None,
            kept_open: None,
        }
    }

    /// Reads files that are new or have changed. Each is given whole, as it now stands.
    ///
    /// Of a plain, stored file that has only grown, just the new bytes are read. Any other is read again.
    /// With `is_final`, no file is expected to grow, so each is closed as soon as it ends.
    /// A database and its write-ahead log must be given together.
    /// After an error, or if the future is dropped, give the same files again.
    pub async fn read(
        &mut self,
        inputs: Vec<Input>,
        is_final: bool,
        store: &Store,
        watch: Watcher<'_>,
    ) -> Result<(), OpenError> {
        let total_bytes = inputs.iter().map(Input::size_bytes).sum();
        let inputs = with_keys(inputs);
        let new_keys = inputs.keys().filter(|key| !self.inputs.contains_key(key));
        let paths: Vec<&str> = self.inputs.keys().chain(new_keys).map(|key| key.path.as_str()).collect();
        // What the user asked for by name is read, whatever it is called and wherever it lies.
        let is_asked_for = paths.len() == 1 || paths.iter().all(|path| paths::is_in_clutter(path));
        if !is_asked_for {
            self.pass_over_unrelated();
        }

        let earlier_states: Vec<Option<InputState>> = inputs.keys().map(|key| self.inputs.remove(key)).collect();
        self.current = InputState::default();
        let mut reading = Reading::new(self, store, watch, total_bytes, is_final);
        inputs.values().zip(&earlier_states).filter_map(source_to_read_whole).for_each(|source| source.read_ahead());
        for ((key, input), earlier) in inputs.into_iter().zip(earlier_states) {
            let open_file = earlier.and_then(|state| state.open_file);
            reading.is_final = is_final || !reading.import.keeps_open(&key.path);
            reading.read(input, open_file, is_asked_for).await?;
            let state = std::mem::take(&mut reading.import.current);
            reading.import.inputs.insert(key, state);
        }
        reading.confirm_spool().await
    }

    fn keeps_open(&self, path: &str) -> bool {
        self.kept_open.as_ref().is_none_or(|paths| paths.contains(path))
    }

    /// Closes the open files that are no longer kept open, and those that would cost no more to read again.
    pub(super) fn close_idle_files(&mut self, store: &Store) -> Result<(), OpenError> {
        let context = Context { store, options: &self.options };
        for (InputKey { path, .. }, state) in &mut self.inputs {
            let is_kept_open = self.kept_open.as_ref().is_none_or(|paths| paths.contains(path));
            let Some(file) = state.open_file.take_if(|file| !is_kept_open || !file.has_format()) else { continue };
            match file.finish(None, context) {
                Ok(parts) => state.parts.extend(parts),
                Err(fault) if fault.ends_reading() => return Err(OpenError { file: path.clone(), fault }),
                Err(fault) => state.refusals.push(OpenError { file: path.clone(), fault }),
            }
        }
        Ok(())
    }

    /// Those of the files that [`Self::read`] can go on with.
    pub(super) fn resumable_paths(&self) -> Vec<&str> {
        let files = self.inputs.values().flat_map(|state| &state.open_file);
        files.filter(|file| file.can_resume()).map(OpenFile::path).collect()
    }

    pub(super) fn forget(&mut self, is_outdated: &dyn Fn(&str) -> bool) {
        self.inputs.retain(|key, _| !is_outdated(&key.path));
    }

    pub(super) fn refusals(&self) -> impl Iterator<Item = &OpenError> {
        self.inputs.values().flat_map(|state| &state.refusals)
    }

    /// A file that was read only because it came alone is judged by its name, now that there are others.
    fn pass_over_unrelated(&mut self) {
        for (InputKey { path, .. }, state) in &mut self.inputs {
            if paths::is_in_clutter(path) {
                *state = InputState::default();
            } else if let Some(what) = paths::unrelated(path) {
                let refusal = OpenError { file: path.clone(), fault: Fault::Unrelated(what) };
                *state = InputState { refusals: vec![refusal], ..InputState::default() };
            }
        }
    }

    /// The runs as they stand, the fullest first. The import keeps its parts, and can go on.
    pub fn runs(&self, store: &Store) -> Result<Vec<Imported>, OpenError> {
        let context = Context { store, options: &self.options };
        let mut parts = Vec::new();
        let mut refusals = Vec::new();
        for state in self.inputs.values().chain([&self.current]) {
            parts.extend_from_slice(&state.parts);
            refusals.extend_from_slice(&state.refusals);
            if let Some(file) = &state.open_file {
                match file.parts_so_far(context) {
                    Ok(more) => parts.extend(more),
                    Err(fault) => refusals.push(OpenError { file: file.path().into(), fault }),
                }
            }
        }
        join::runs(parts, refusals, context)
    }

    /// [`Self::runs`] for the last time: the parts are moved into the runs, and not copied.
    pub fn into_runs(self, store: &Store) -> Result<Vec<Imported>, OpenError> {
        let context = Context { store, options: &self.options };
        let mut parts = Vec::new();
        let mut refusals = Vec::new();
        for state in self.inputs.into_values() {
            parts.extend(state.parts);
            refusals.extend(state.refusals);
            if let Some(file) = state.open_file {
                let path = file.path().to_string();
                match file.finish(None, context) {
                    Ok(more) => parts.extend(more),
                    Err(fault) => refusals.push(OpenError { file: path, fault }),
                }
            }
        }
        join::runs(parts, refusals, context)
    }

    /// Takes out the parts of closed inputs that `is_wanted` picks. The files within an archive stay.
    pub(super) fn take_parts(&mut self, is_wanted: impl Fn(&Part) -> bool) -> Vec<Part> {
        let mut taken = Vec::new();
        for (key, state) in &mut self.inputs {
            taken.extend(state.parts.extract_if(.., |part| part.path == key.path && is_wanted(part)));
        }
        taken
    }

    pub(super) fn footprint(&self) -> Footprint {
        let closed = self.inputs.values().flat_map(|state| &state.parts).map(Part::footprint);
        let open = self.inputs.values().flat_map(|state| &state.open_file).map(OpenFile::footprint);
        closed.chain(open).sum()
    }

    pub(super) fn file_count(&self) -> usize {
        let count = |state: &InputState| {
            let refused = state.refusals.iter().filter(|refusal| refusal.fault.counts_as_read()).count();
            state.parts.len() + refused + state.open_file.iter().count()
        };
        self.inputs.values().map(count).sum()
    }
}

fn source_to_read_whole((input, earlier): (&Input, &Option<InputState>)) -> Option<Rc<dyn Source>> {
    let is_read = paths::unrelated(&input.path).is_none() && !paths::is_in_clutter(&input.path);
    match &input.body {
        Body::Stored(source) if is_read && earlier.is_none() => Some(source.clone()),
        _ => None,
    }
}

fn with_keys(inputs: Vec<Input>) -> BTreeMap<InputKey, Input> {
    let mut occurrences: HashMap<String, usize> = HashMap::new();
    let mut keyed = BTreeMap::new();
    for input in inputs {
        let occurrence = occurrences.entry(input.path.clone()).or_default();
        *occurrence += 1;
        let natural_order = paths::reading_order(&input.path);
        keyed.insert(InputKey { natural_order, path: input.path.clone(), occurrence: *occurrence }, input);
    }
    keyed
}
