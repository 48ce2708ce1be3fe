//! Every run of a sweep as a run document, for a saved page.

use serde::{Deserialize, Serialize};

use super::members;
use crate::analysis::sweep::names::with_folder;
use crate::engine::context::{Context, Query};
use crate::engine::failure::Failure;
use crate::engine::queries::export::Output;
use crate::engine::queries::open::fetch_listed;
use crate::export::{self, Transcripts};
use crate::import::Imported;
use crate::run::Notices;
use crate::run::marks::StoredMark;
use crate::select::marked::with_stored;

/// The documents come back one after another as the query's output. It answers with the size of each, in bytes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ExportSweep {
    pub has_training_text: bool,
    pub marks: Vec<StoredMark>,
}

impl Query for ExportSweep {
    type Answer = Vec<u64>;

    async fn answer(self, context: &Context) -> Result<Vec<u64>, Failure> {
        let transcripts = if self.has_training_text { Transcripts::All } else { Transcripts::ValidationOnly };
        let mut loaded = Vec::new();
        let mut listed = Vec::new();
        for (origin, known, label) in members(&context.engine.runs.borrow()) {
            match &known.open {
                Some(open) => loaded.push((label, open.clone())),
                None => listed.extend(origin.listing.clone().map(|listing| (label, listing))),
            }
        }

        let mut output = Output::new(context);
        let mut sizes_bytes = Vec::new();
        let mut write = async |member: export::SweepMember<'_>| {
            let run = with_stored(member.run, member.store, &self.marks).await?;
            let member = export::SweepMember { run: &run, ..member };
            let mut size_bytes = 0;
            let mut counting = |bytes: &[u8]| {
                size_bytes += bytes.len() as u64;
                output.write(bytes);
            };
            export::write_sweep_member(member, transcripts, &mut counting).await.map(|()| sizes_bytes.push(size_bytes))
        };
        // One at a time, and none is kept. Those that fail are told of in the next run that was open already.
        let mut notices = Notices::default();
        for (label, listing) in listed {
            match fetch_listed(&listing, context.loader()).await {
                Ok(mut snapshot) => {
                    listing.name_its_run(&mut snapshot.runs);
                    let Some(Imported { run, provenance }) = snapshot.runs.first() else { continue };
                    let name = with_folder(&label, provenance.files.first().map_or("", |file| &file.path));
                    write(export::SweepMember { run, store: &snapshot.store, name, notices: Vec::new() }).await?;
                }
                Err(failure) => notices.pass_over(&label, &failure.message),
            }
        }
        for (label, open) in loaded {
            let name = with_folder(&label, open.provenance.files.first().map_or("", |file| &file.path));
            let notices = std::mem::take(&mut notices).listed;
            write(export::SweepMember { run: &open.run, store: &open.store, name, notices }).await?;
        }
        output.finish();
        Ok(sizes_bytes)
    }
}
