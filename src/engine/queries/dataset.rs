//! A training dataset: opening it, its rows, its export, and its references joined to the run.

use std::ops::Range;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::open::Location;
use crate::dataset::{Dataset, RowView, Summary};
use crate::engine::download::{self, Download};
use crate::engine::opened::Opened;
use crate::engine::{Context, Failure, Query};
use crate::export;
use crate::import::{Body, Input};
use crate::run::PromptText;
use crate::store::Store;

fn open_dataset(context: &Context) -> Result<Rc<(Dataset, Store)>, Failure> {
    context.engine.state.borrow().datasets.open.borrow().clone().ok_or_else(|| "No dataset is open.".into())
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OpenDataset(pub Location);

impl Query for OpenDataset {
    type Answer = Summary;

    async fn answer(self, context: &Context) -> Result<Summary, Failure> {
        let platform = &context.engine.platform;
        let inputs = match self.0 {
            Location::Files(paths) => paths
                .into_iter()
                .zip(&context.files)
                .map(|(path, file)| Input { path, body: Body::Stored(file.clone()) })
                .collect(),
            Location::Url(url) => {
                let (_, body) = Download::begin(platform, download::get(&**platform, &url, &[]).await?, false);
                vec![Input { path: download::display_name(&url).into(), body }]
            }
        };
        let store = Store::new(platform.clone());
        let dataset = Dataset::open(inputs, &store).await.map_err(|error| error.to_string())?;
        let (summary, state) = (dataset.summary.clone(), context.engine.state.borrow());
        state.datasets.open.replace(Some(Rc::new((dataset, store))));
        state.runs.iter().for_each(|opened| opened.explained.is_joined.set(false));
        Ok(summary)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DatasetRows(pub Range<usize>);

impl Query for DatasetRows {
    type Answer = Vec<RowView>;

    async fn answer(self, context: &Context) -> Result<Self::Answer, Failure> {
        let (dataset, store) = &*open_dataset(context)?;
        Ok(dataset.window(self.0, store).await?)
    }
}

/// One of its files as reinforcement rows, which come back as the query's output.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ExportDataset(pub usize);

impl Query for ExportDataset {
    type Answer = ();

    async fn answer(self, context: &Context) -> Result<(), Failure> {
        let ((dataset, store), mut output) = (&*open_dataset(context)?, super::export::Output::new(context));
        dataset.export(self.0, store, &mut |bytes| output.write(bytes)).await?;
        output.finish();
        Ok(())
    }
}

/// Gives the run on screen the dataset's references and tags. Answers how many prompts matched, in
/// figures and in words; or nothing, when that was done already.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct JoinReferences;

impl Query for JoinReferences {
    type Answer = Option<(usize, String)>;

    async fn answer(self, context: &Context) -> Result<Self::Answer, Failure> {
        let (opened, (dataset, dataset_store)) = (context.shown()?, &*open_dataset(context)?);
        if opened.explained.is_joined.replace(true) {
            return Ok(None);
        }
        let joined = dataset.join(&opened.run, dataset_store).await?;
        if !joined.references.is_empty() {
            // Each prompt is declared anew, so that transcripts and exports find its reference as they find any other.
            let (mut run, mut declared) =
                (opened.run.clone(), export::declared_prompts(&opened.run, &opened.store).await?);
            for reference in &joined.references {
                let (record, prompt) = (&mut declared[reference.prompt as usize], &mut run.prompts[reference.prompt]);
                if record["reference"].is_null() {
                    record["reference"] = reference.text.clone().into();
                }
                prompt.add_tags(&reference.tags.iter().cloned().collect());
                prompt.text = Some(PromptText::Declared(opened.store.spool(record.to_string().as_bytes())?));
            }
            let with_references = Opened::served_by(
                crate::import::Imported { run, provenance: opened.provenance.clone() },
                opened.store.clone(),
                opened.served.clone(),
            );
            with_references.explained.is_joined.set(true);
            let mut state = context.engine.state.borrow_mut();
            state.runs.iter_mut().filter(|run| Rc::ptr_eq(run, &opened)).for_each(|run| *run = with_references.clone());
        }
        Ok(Some((joined.references.len(), joined.sentence())))
    }
}
