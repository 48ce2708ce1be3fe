//! The report, and files to save.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::engine::context::{Context, Query, RunQuery};
use crate::engine::failure::Failure;
use crate::engine::open_run::OpenRun;
use crate::engine::runs::RunId;
use crate::export::{self, Transcripts};
use crate::report;
use crate::run::marks::StoredMark;
use crate::select::Selection;
use crate::select::marked::with_stored;

const PIECE_BYTES: usize = 4 << 20;

/// Answers with the report as JSON.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub run: RunId,
    /// Empty for the default.
    pub metric: String,
}

impl Query for Report {
    type Answer = String;

    async fn answer(self, context: &Context) -> Result<String, Failure> {
        let Self { run: id, metric } = self;
        let (open, others) = {
            let runs = context.engine.runs.borrow();
            let opened_with_it = runs.origin_of(id).map(|origin| origin.runs.as_slice()).unwrap_or_default();
            let others = opened_with_it.iter().filter(|other| other.id != id).map(|other| other.name.clone());
            (runs.get(id)?.judged_by(&metric), others.collect::<Vec<String>>())
        };
        // The rest of the report needs no text, and stands when that cannot be read.
        let found = if open.has_found_leads() || !open.is_text_remote() { open.leads().await.ok() } else { None };
        let leads = found.as_ref().map(|found| &found.leads);
        Ok(serde_json::json!(report::json::Report::of(&open.run, open.analysis(), &others, leads)).to_string())
    }
}

/// Its file comes back as the query's output.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Export {
    Document { has_training_text: bool, marks: Vec<StoredMark> },
    Grid,
    Rows { selection: Selection, marks: Vec<StoredMark> },
}

impl RunQuery for Export {
    type Answer = ();

    async fn answer(self, open: &Rc<OpenRun>, context: &Context) -> Result<(), Failure> {
        let run = &*open.run;
        let store = &*open.store;
        let mut output = Output::new(context);
        let mut write = |bytes: &[u8]| output.write(bytes);
        match self {
            Self::Document { has_training_text, marks } => {
                let transcripts = if has_training_text { Transcripts::All } else { Transcripts::ValidationOnly };
                let run = with_stored(run, store, &marks).await?;
                export::write_document(&run, store, transcripts, &mut write).await?;
            }
            Self::Grid if open.analysis().grid.questions.is_empty() => {
                return Err("This run has no validation answers, so there is no grid.".into());
            }
            Self::Grid => export::grid_csv(run, store, &open.analysis().grid, &mut write).await?,
            Self::Rows { selection, marks } => {
                let selected = open.selector.select(selection).await?;
                if let Some(error) = &selected.error {
                    return Err(format!("The filter cannot be read. {error}").into());
                }
                // In file order: any other would read as a run that keeps restarting.
                let positions = &selected.positions;
                if positions.is_empty() {
                    return Err("No rollout matches.".into());
                }
                let mut write_line = |row: &[u8]| {
                    write(row);
                    write(b"\n");
                };
                let run = with_stored(run, store, &marks).await?;
                export::write_rows_with_prompts(&run, store, positions, &mut write_line).await?;
            }
        }
        output.finish();
        Ok(())
    }
}

/// A query's file, handed over in pieces.
pub(super) struct Output<'a> {
    context: &'a Context,
    piece: Vec<u8>,
}

impl<'a> Output<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, piece: Vec::new() }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.piece.extend_from_slice(bytes);
        if self.piece.len() >= PIECE_BYTES {
            (self.context.output)(&self.piece);
            self.piece.clear();
        }
    }

    pub fn finish(self) {
        (self.context.output)(&self.piece);
    }
}
