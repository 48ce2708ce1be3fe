//! A training dataset: opening it, its rows, its export, and joining its references to a run.

use std::ops::Range;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::export::Output;
use super::open::Location;
use crate::dataset::{Dataset, FileChoice, RowView, Summary};
use crate::engine::context::{Context, DatasetFile, FilePlace, OpenDataset, Query, RunQuery};
use crate::engine::failure::Failure;
use crate::engine::open_run::OpenRun;
use crate::engine::remote::download::body_of;
use crate::export;
use crate::import::{Body, Imported, Input};
use crate::run::{PromptText, Run, Split};
use crate::store::Store;

fn open_dataset(context: &Context) -> Result<Rc<OpenDataset>, Failure> {
    context.engine.dataset.borrow().clone().ok_or_else(|| "No dataset is open.".into())
}

/// Answers with the dataset as it then is, which is `None` when no file is left. A failure changes nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum ChangeDataset {
    /// A file takes the place of one with its path.
    Add(Location),
    Remove {
        path: String,
    },
    SetSplit {
        path: String,
        split: Split,
    },
}

impl Query for ChangeDataset {
    type Answer = Option<Summary>;

    async fn answer(self, context: &Context) -> Result<Self::Answer, Failure> {
        let http = &context.engine.http;
        let before = open_dataset(context).ok();
        let number = before.as_ref().map_or(0, |before| before.number + 1);
        let mut files = before.map(|before| before.files.clone()).unwrap_or_default();
        let has_new_files = matches!(self, Self::Add(_));
        match self {
            Self::Add(location) => {
                let added = files_at(location, number, context)?;
                files.retain(|file| added.iter().all(|new| new.path != file.path));
                files.extend(added);
            }
            Self::Remove { path } => files.retain(|file| file.path != path),
            Self::SetSplit { path, split } => {
                files.iter_mut().filter(|file| file.path == path).for_each(|file| file.choice.split = Some(split));
            }
        }

        let mut inputs = Vec::new();
        for DatasetFile { path, place, choice } in files.clone() {
            let body = match place {
                FilePlace::Local(source) => Body::Stored(source),
                FilePlace::Remote(address) => body_of(http.get(&address).await?, None),
            };
            inputs.push((Input { path, body }, choice));
        }
        let store = Store::new(http.platform.clone());
        let mut dataset = Dataset::default();
        if has_new_files || !inputs.is_empty() {
            dataset = Dataset::open_chosen(inputs, &store).await.map_err(|error| error.to_string())?;
        }
        files.retain(|file| dataset.summary.files.iter().any(|read| read.path == file.path));
        let summary = (!files.is_empty()).then(|| dataset.summary.clone());
        // One that is empty stays too, so that a run can be rid of its references.
        context.engine.dataset.replace(Some(Rc::new(OpenDataset { number, files, dataset, store })));
        Ok(summary)
    }
}

fn files_at(location: Location, batch: u32, context: &Context) -> Result<Vec<DatasetFile>, Failure> {
    let places: Vec<(String, FilePlace)> = match location {
        Location::Files(paths) => paths.into_iter().zip(context.files.iter().cloned().map(FilePlace::Local)).collect(),
        Location::Url(url) => {
            let address = context.engine.http.address(&url)?;
            vec![(address.display_name().into(), FilePlace::Remote(address))]
        }
    };
    let choice = FileChoice { split: None, batch, came_alone: places.len() == 1 };
    Ok(places.into_iter().map(|(path, place)| DatasetFile { path, place, choice }).collect())
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DatasetRows(pub Range<usize>);

impl Query for DatasetRows {
    type Answer = Vec<RowView>;

    async fn answer(self, context: &Context) -> Result<Self::Answer, Failure> {
        let OpenDataset { dataset, store, .. } = &*open_dataset(context)?;
        Ok(dataset.window(self.0, store).await?)
    }
}

/// The file with this path, as it is, for a saved page. It comes back as the query's output.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CopyDatasetFile(pub String);

impl Query for CopyDatasetFile {
    type Answer = ();

    async fn answer(self, context: &Context) -> Result<(), Failure> {
        let open = open_dataset(context)?;
        let file =
            open.files.iter().find(|file| file.path == self.0).ok_or("That file is no longer in the dataset.")?;
        let mut chunks = match &file.place {
            FilePlace::Local(source) => source.read(0..source.size_bytes()),
            FilePlace::Remote(address) => context.engine.http.get(address).await?.body,
        };
        let mut output = Output::new(context);
        let mut piece = Vec::new();
        while chunks.next_into(&mut piece).await? {
            output.write(&piece);
            piece.clear();
        }
        output.finish();
        Ok(())
    }
}

/// One of its files as reinforcement rows, which come back as the query's output.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ExportDataset(pub usize);

impl Query for ExportDataset {
    type Answer = ();

    async fn answer(self, context: &Context) -> Result<(), Failure> {
        let OpenDataset { dataset, store, .. } = &*open_dataset(context)?;
        let mut output = Output::new(context);
        if dataset.export(self.0, store, &mut |bytes| output.write(bytes)).await? == 0 {
            return Err("No row of this file can be trained on. Its errors are listed under Problems.".into());
        }
        output.finish();
        Ok(())
    }
}

/// Gives a run the dataset's references and tags, in place of any earlier dataset's. There is no answer when it has them already.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct JoinReferences;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct JoinOutcome {
    pub matched_prompts: usize,
    pub sentence: String,
}

impl RunQuery for JoinReferences {
    type Answer = Option<JoinOutcome>;

    async fn answer(self, open: &Rc<OpenRun>, context: &Context) -> Result<Self::Answer, Failure> {
        let OpenDataset { number, dataset, store, .. } = &*open_dataset(context)?;
        if open.joined_dataset.replace(Some(*number)) == Some(*number) {
            return Ok(None);
        }
        let unjoined = open.unjoined.get().unwrap_or(&open.run);
        let joined = dataset.join(unjoined, store).await?;
        if !joined.references.is_empty() || open.unjoined.get().is_some() {
            // Each prompt is declared anew, so that transcripts and exports find its reference as they find any other.
            let mut run = Run::clone(unjoined);
            let mut declared = export::declared_prompts(&run, &open.store).await?;
            for reference in &joined.references {
                let record = &mut declared[reference.prompt as usize];
                if record["reference"].is_null() {
                    record["reference"] = reference.text.clone().into();
                }
                let prompt = &mut run.prompts[reference.prompt];
                prompt.add_tags(&reference.tags.iter().cloned().collect());
                prompt.text = Some(PromptText::Declared(open.store.spool(record.to_string().as_bytes())?));
            }
            let imported = Imported { run, provenance: open.provenance.clone() };
            let with_references = OpenRun::new(imported, open.store.clone(), open.remote.clone());
            with_references.unjoined.get_or_init(|| unjoined.clone());
            with_references.joined_dataset.set(Some(*number));
            context.engine.runs.borrow_mut().replace_run(open, &with_references);
        }
        Ok(Some(JoinOutcome { matched_prompts: joined.references.len(), sentence: joined.sentence() }))
    }
}
