//! Opening a dataset, joining it to the run, and saving its rows.

use std::sync::Arc;

use js_sys::Array;
use leptos::prelude::*;

use crate::engine::queries::dataset::{ChangeDataset, ExportDataset, JoinReferences};
use crate::web::ui::problems::Offer;
use crate::web::ui::{App, Source};
use crate::web::view::Tab;

impl App {
    /// Adds to the open dataset. Where its references match the open run, the view stays; otherwise it goes there.
    pub async fn open_dataset(self, source: Source) -> Result<(), String> {
        let (location, files) = source.location();
        let matched = self.change_dataset(ChangeDataset::Add(location), &files).await?;
        if let Some(sentence) = self.join_summary.get_untracked() {
            self.show_toast(format!("References: {sentence}"));
        }
        if matched == 0 {
            self.navigate(|view| view.tab = Some(Tab::Dataset));
        }
        Ok(())
    }

    /// For a click. A failure is shown on the page.
    pub(super) fn start_changing_dataset(self, change: ChangeDataset) {
        self.spawn(async move { drop(self.change_dataset(change, &Array::new()).await) });
    }

    /// Says how many of the run's prompts it now matches.
    pub async fn change_dataset(self, change: ChangeDataset, files: &Array) -> Result<usize, String> {
        self.opening.problem.set(None);
        let summary = match self.client().ask_with_files(change, files, None).await {
            Ok(summary) => summary,
            Err(failure) => {
                self.show_problem(failure.message.clone(), Offer::None);
                return Err(failure.message);
            }
        };
        // A change renumbers the rows. With none open before, the row is a link's.
        if self.dataset.read_untracked().is_some() {
            self.adjust(|view| view.dataset_row = None);
        }
        self.dataset.set(summary.map(Arc::new));
        let matched = self.join_dataset().await;
        self.summarise(false).await;
        Ok(matched)
    }

    pub async fn join_references(self) {
        if self.dataset.read_untracked().is_some() {
            self.join_dataset().await;
        }
    }

    /// Says how many prompts it matched just now.
    async fn join_dataset(self) -> usize {
        let Ok(Some(outcome)) = self.ask(JoinReferences).await else { return 0 };
        self.join_summary.set(Some(outcome.sentence));
        outcome.matched_prompts
    }

    pub(super) fn export_dataset(self, file: usize, path: &str) {
        let stem = path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or("dataset").to_string();
        self.spawn(async move {
            let blob = match self.client().ask_for_file(ExportDataset(file)).await {
                Ok(((), Some(blob))) => Ok(blob),
                Ok(((), None)) => Err("It has no rows.".into()),
                Err(failure) => Err(failure.message),
            };
            self.save_as(blob, &format!("{stem}-reinforcement.jsonl"));
        });
    }
}
