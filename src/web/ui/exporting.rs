//! Files and text that leave the viewer.

use js_sys::Array;
use leptos::prelude::*;
use web_sys::{Blob, BlobPropertyBag};

use super::App;
use super::problems::Offer;
use crate::engine::About;
use crate::engine::queries::export::Export;
use crate::web::platform::describe;

pub const CSV_WARNING: &str =
    "It holds only each cell’s mean, so it may reopen to another verdict. JSON keeps everything.";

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
            return self.page_of_sweep(has_training_text).await;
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
        self.page_of_run(&blob).await
    }

    pub fn download(self, kind: ExportKind) {
        self.show_toast("Preparing the export…");
        if self.is_on_sweep() {
            self.spawn(async move { self.save_as(self.export(kind).await, &format!("sweep{}", kind.file_suffix())) });
        } else {
            self.spawn(async move {
                let blob = self.export(kind).await;
                let is_grid = kind == ExportKind::Csv && blob.is_ok();
                self.save(blob, kind.file_suffix());
                if is_grid {
                    self.show_toast(format!("Saved the grid. {CSV_WARNING}"));
                }
            });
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
