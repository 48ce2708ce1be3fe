//! The report, and files to save.

use serde::{Deserialize, Serialize};

use crate::engine::selection::{Selected, Selection};
use crate::engine::{Context, Failure, Query};
use crate::export::{self, Transcripts};
use crate::run::Rollout;

const PIECE_BYTES: usize = 4 << 20;

/// Answers with the report as JSON.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Report;

impl Query for Report {
    type Answer = String;

    async fn answer(self, context: &Context) -> Result<String, Failure> {
        let (opened, state) = (context.shown()?, context.engine.state.borrow());
        let others = state.runs.iter().enumerate().filter(|&(index, _)| index != state.shown);
        let others: Vec<String> = others.map(|(_, other)| other.run.name()).collect();
        Ok(crate::report::to_json_with(&opened.run, opened.analysis(), &others).to_string())
    }
}

/// Its file comes back as the query's output.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Export {
    Document { has_training_text: bool },
    Grid,
    Rows(Selection),
}

impl Query for Export {
    type Answer = ();

    async fn answer(self, context: &Context) -> Result<(), Failure> {
        let opened = context.shown()?;
        let (run, store, mut output) = (&opened.run, &*opened.store, Output::new(context));
        let mut write = |bytes: &[u8]| output.write(bytes);
        match self {
            Self::Document { has_training_text } => {
                let transcripts = if has_training_text { Transcripts::All } else { Transcripts::ValidationOnly };
                export::write_document(run, store, transcripts, &mut write).await?;
            }
            Self::Grid if opened.analysis().grid.questions.is_empty() => {
                return Err("This run has no validation answers, so there is no grid.".into());
            }
            Self::Grid => export::grid_csv(run, &opened.analysis().grid, &mut write),
            Self::Rows(selection) => {
                // In file order: any other would read as a run that keeps restarting.
                let positions = &Selected::of(&opened, selection).await?.positions;
                let prompts = export::declared_prompts(run, store).await?;
                let prompt_of = |rollout: &Rollout| export::inline(&prompts[rollout.prompt as usize]);
                let mut write_line = |row: &[u8]| [row, b"\n"].into_iter().for_each(&mut write);
                export::write_rows(run, store, positions, Transcripts::All, &prompt_of, &mut write_line).await?;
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
