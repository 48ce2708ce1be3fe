//! Files and text that leave the viewer.

use js_sys::Array;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Blob, BlobPropertyBag};

use super::App;
use super::problems::Offer;
use crate::engine::About;
use crate::engine::queries::export::Export;
use crate::engine::queries::sweep::export::ExportSweep;
use crate::web::platform::describe;
use crate::web::view::{Tab, ViewState};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExportKind {
    Json,
    Csv,
    /// The rollouts that the Rollouts tab selects.
    Rows,
    Html {
        has_training_text: bool,
    },
}

impl ExportKind {
    /// What follows the run's name in the file's name.
    fn file_suffix(self) -> &'static str {
        match self {
            Self::Json => ".json",
            Self::Csv => "-grid.csv",
            Self::Rows => "-rollouts.jsonl",
            Self::Html { .. } => ".html",
        }
    }

    fn media_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Csv => "text/csv",
            Self::Rows => "application/jsonl",
            Self::Html { .. } => "text/html",
        }
    }
}

impl App {
    pub async fn export(self, kind: ExportKind) -> Result<Blob, String> {
        if let ExportKind::Html { has_training_text } = kind
            && self.is_on_sweep()
        {
            return self.export_sweep(has_training_text).await;
        }
        let marks = self.marks.stored.get_untracked();
        let query = match kind {
            ExportKind::Json => Export::Document { has_training_text: true, marks },
            ExportKind::Csv => Export::Grid,
            ExportKind::Rows => Export::Rows { selection: untrack(|| self.selection()), marks },
            ExportKind::Html { has_training_text } => Export::Document { has_training_text, marks },
        };
        let run = self.shown_or_failure().map_err(|failure| failure.message)?;
        let ((), blob) = self
            .client()
            .ask_for_file(About { run, metric: self.metric(), query })
            .await
            .map_err(|failure| failure.message)?;
        let options = BlobPropertyBag::new();
        options.set_type(kind.media_type());
        let blob = Blob::new_with_blob_sequence_and_options(&Array::from_iter(blob), &options)
            .map_err(|error| describe(&error))?;
        if !matches!(kind, ExportKind::Html { .. }) {
            return Ok(blob);
        }
        let view = ViewState { tab: Some(untrack(|| self.tab())), run: String::new(), ..self.view.get_untracked() };
        self.saved_page(&Array::of1(&blob), &view).await
    }

    /// Whether what is on screen, and so what a saved page holds, is all the runs.
    pub fn is_on_sweep(self) -> bool {
        untrack(|| self.tab() == Tab::Runs && self.has_several_runs())
    }

    /// The size of the training transcripts that a saved page would hold.
    pub fn training_text_bytes(self) -> u64 {
        let Some(summary) = self.summary.get_untracked() else { return 0 };
        if self.is_on_sweep() { summary.runs.training_text_bytes } else { summary.training_text_bytes }
    }

    async fn export_sweep(self, has_training_text: bool) -> Result<Blob, String> {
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
        self.saved_page(&documents, &view).await
    }

    async fn saved_page(self, documents: &Array, view: &ViewState) -> Result<Blob, String> {
        let page = self.bridge().saved_page(documents, &view.to_link()).await.map_err(|error| describe(&error))?;
        Ok(page.unchecked_into())
    }

    pub fn download(self, kind: ExportKind) {
        self.show_toast("Preparing the export…");
        if self.is_on_sweep() {
            self.spawn(async move { self.save_as(self.export(kind).await, &format!("sweep{}", kind.file_suffix())) });
        } else {
            self.spawn(async move { self.save(self.export(kind).await, kind.file_suffix()) });
        }
    }

    /// Saves under the run's name, with `suffix` after it.
    pub fn save(self, blob: Result<Blob, String>, suffix: &str) {
        let run_name = match self.summary.read_untracked().as_deref() {
            Some(summary) => crate::run::excerpt(&summary.line.name, 80),
            None => "run".into(),
        };
        self.save_as(blob, &(run_name + suffix));
    }

    pub fn save_as(self, blob: Result<Blob, String>, name: &str) {
        let name = name.replace(|character: char| !character.is_alphanumeric() && !"-_.".contains(character), "-");
        match blob {
            Ok(blob) => {
                self.bridge().save(&blob, &name);
                self.show_toast(format!("Saved {name}"));
            }
            Err(message) => self.show_problem(format!("The export failed. {message}"), Offer::None),
        }
    }

    pub fn copy(self, text: String, what: &'static str) {
        self.spawn(async move {
            match self.bridge().copy(&text).await {
                Ok(()) => self.show_toast(format!("{what} copied")),
                Err(error) => self.show_toast(describe(&error)),
            }
        });
    }
}
