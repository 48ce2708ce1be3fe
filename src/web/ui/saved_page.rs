//! What goes into a saved page beside its runs, so that it opens at the same view; and opening that again.

use js_sys::Array;
use leptos::prelude::*;
use serde_json::{Value, json};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::Blob;

use super::{App, Source};
use crate::engine::About;
use crate::engine::queries::dataset::{ChangeDataset, CopyDatasetFile};
use crate::engine::queries::export::Export;
use crate::engine::queries::sweep::export::ExportSweep;
use crate::run::Split;
use crate::web::platform::describe;
use crate::web::view::{Tab, ViewState};

/// Pairs of a name and a file or a text, as `js/offline.js` reads them.
#[derive(Default)]
struct Extras(Array);

impl Extras {
    fn add(&self, name: &str, content: Option<impl Into<JsValue>>) {
        self.0.push(&Array::of2(&name.into(), &content.map_or("".into(), Into::into)));
    }
}

impl App {
    /// Whether what is on screen, and so what a saved page holds, is all the runs.
    pub fn is_on_sweep(self) -> bool {
        untrack(|| self.tab() == Tab::Runs && self.has_several_runs())
    }

    /// The size of the training transcripts that a saved page would hold.
    pub fn training_text_bytes(self) -> u64 {
        let Some(summary) = self.summary.get_untracked() else { return 0 };
        if self.is_on_sweep() { summary.runs.training_text_bytes } else { summary.training_text_bytes }
    }

    /// `document` is the run on screen.
    pub(super) async fn page_of_run(self, document: &Blob) -> Result<Blob, String> {
        let tab = untrack(|| self.tab());
        let mut view = ViewState { tab: Some(tab), run: String::new(), ..self.view.get_untracked() };
        let extras = Extras::default();
        // A baseline is in the run's own document.
        if let Some(rival) = untrack(|| self.chosen_rival()).filter(|rival| rival.origin.is_some()) {
            view.against.clear();
            if tab == Tab::Compare {
                let query = Export::Document { has_training_text: false, marks: Vec::new() };
                let exported = self.client().ask_for_file(About::new(rival.id, query)).await;
                extras.add("compared", exported.map_err(|failure| failure.message)?.1);
            }
        }
        if let Some(dataset) = self.dataset.get_untracked().filter(|_| tab == Tab::Dataset) {
            let listed = dataset.files.iter().map(|file| json!({"path": file.path, "split": file.split}));
            extras.add("dataset", Some(Value::from_iter(listed).to_string()));
            for (position, file) in dataset.files.iter().enumerate() {
                let copied = self.client().ask_for_file(CopyDatasetFile(file.path.clone())).await;
                extras.add(&format!("dataset-{position}"), copied.map_err(|failure| failure.message)?.1);
            }
        }
        self.saved_page(&Array::of1(document), &view, extras).await
    }

    pub(super) async fn page_of_sweep(self, has_training_text: bool) -> Result<Blob, String> {
        let view = self.view.read_untracked().of_sweep_alone();
        let exported = self
            .client()
            .ask_for_file(ExportSweep { has_training_text, marks: self.marks.stored.get_untracked() })
            .await;
        let (sizes_bytes, all) = exported.map_err(|failure| failure.message)?;
        let all = all.ok_or("No run could be read.")?;
        let documents = Array::new();
        let mut start = 0.0;
        for size_bytes in sizes_bytes {
            let end = start + size_bytes as f64;
            let document = all.slice_with_f64_and_f64(start, end).map_err(|error| describe(&error))?;
            documents.push(&document);
            start = end;
        }
        self.saved_page(&documents, &view, Extras::default()).await
    }

    async fn saved_page(self, documents: &Array, view: &ViewState, extras: Extras) -> Result<Blob, String> {
        let page = self.bridge().saved_page(documents, &view.to_link(), &extras.0).await;
        Ok(page.map_err(|error| describe(&error))?.unchecked_into())
    }

    /// Opens a saved page's dataset, with each file in the split that it had.
    pub async fn restore_dataset(self, source: Source, validation_paths: Vec<String>) -> Result<(), String> {
        let (location, files) = source.location();
        self.change_dataset(ChangeDataset::Add(location), &files).await?;
        for file in self.dataset.get_untracked().iter().flat_map(|dataset| &dataset.files) {
            let split = if validation_paths.contains(&file.path) { Split::Eval } else { Split::Train };
            if file.split != split {
                self.change_dataset(ChangeDataset::SetSplit { path: file.path.clone(), split }, &Array::new()).await?;
            }
        }
        Ok(())
    }
}
