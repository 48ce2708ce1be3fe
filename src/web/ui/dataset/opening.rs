//! Opening a dataset, joining it to the run, and saving its rows.

use std::sync::Arc;

use leptos::prelude::*;

use crate::engine::queries::dataset::{ExportDataset, JoinReferences, LoadDataset};
use crate::web::ui::problems::Offer;
use crate::web::ui::{App, Source};
use crate::web::view::Tab;

impl App {
    /// Where its references match the open run, the view stays; otherwise it goes to the dataset.
    pub async fn open_dataset(self, source: Source) -> Result<(), String> {
        let (location, files) = source.location();
        self.opening.problem.set(None);
        let summary = match self.client().ask_with_files(LoadDataset(location), &files, None).await {
            Ok(summary) => summary,
            Err(failure) => {
                self.show_problem(failure.message.clone(), Offer::None);
                return Err(failure.message);
            }
        };
        self.dataset.set(Some(Arc::new(summary)));
        let matched = self.join_references().await;
        self.summarise(false).await;
        if let Some(sentence) = self.join_summary.get_untracked() {
            self.show_toast(format!("References: {sentence}"));
        }
        self.navigate(|view| {
            view.dataset_row = None;
            if matched == 0 {
                view.tab = Some(Tab::Dataset);
            }
        });
        Ok(())
    }

    /// Says how many prompts it matched just now.
    pub async fn join_references(self) -> usize {
        if self.dataset.read_untracked().is_none() {
            return 0;
        }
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
