//! A training dataset: opening it, its rows, its export, and joining its references to a run.

use std::ops::Range;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::export::Output;
use super::open::Location;
use crate::dataset::{Dataset, RowView, Summary};
use crate::engine::context::{Context, OpenDataset, Query, RunQuery};
use crate::engine::failure::Failure;
use crate::engine::open_run::OpenRun;
use crate::engine::remote::download::body_of;
use crate::export;
use crate::import::{Imported, Input};
use crate::run::{PromptText, Run};
use crate::store::Store;

fn open_dataset(context: &Context) -> Result<Rc<OpenDataset>, Failure> {
    context.engine.dataset.borrow().clone().ok_or_else(|| "No dataset is open.".into())
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LoadDataset(pub Location);

impl Query for LoadDataset {
    type Answer = Summary;

    async fn answer(self, context: &Context) -> Result<Summary, Failure> {
        let http = &context.engine.http;
        let inputs = match self.0 {
            Location::Files(paths) => context.inputs(paths),
            Location::Url(url) => {
                let address = http.address(&url)?;
                let body = body_of(http.get(&address).await?, None);
                vec![Input { path: address.display_name().into(), body }]
            }
        };
        let store = Store::new(http.platform.clone());
        let dataset = Dataset::open(inputs, &store).await.map_err(|error| error.to_string())?;
        let summary = dataset.summary.clone();
        let number = open_dataset(context).map_or(0, |before| before.number + 1);
        context.engine.dataset.replace(Some(Rc::new(OpenDataset { number, dataset, store })));
        Ok(summary)
    }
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

/// One of its files as reinforcement rows, which come back as the query's output.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ExportDataset(pub usize);

impl Query for ExportDataset {
    type Answer = ();

    async fn answer(self, context: &Context) -> Result<(), Failure> {
        let OpenDataset { dataset, store, .. } = &*open_dataset(context)?;
        let mut output = Output::new(context);
        dataset.export(self.0, store, &mut |bytes| output.write(bytes)).await?;
        output.finish();
        Ok(())
    }
}

/// Gives a run the dataset's references and tags. There is no answer when it has them already.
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
        let OpenDataset { number, dataset, store } = &*open_dataset(context)?;
        if open.joined_dataset.replace(Some(*number)) == Some(*number) {
            return Ok(None);
        }
        let joined = dataset.join(&open.run, store).await?;
        if !joined.references.is_empty() {
            // Each prompt is declared anew, so that transcripts and exports find its reference as they find any other.
            let mut run = Run::clone(&open.run);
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
            with_references.joined_dataset.set(Some(*number));
            context.engine.runs.borrow_mut().replace_run(open, &with_references);
        }
        Ok(Some(JoinOutcome { matched_prompts: joined.references.len(), sentence: joined.sentence() }))
    }
}
