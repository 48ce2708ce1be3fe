//! Every question that the page can ask, and how a question and its answer cross to the worker.

pub mod answers;
pub mod breakdown;
pub mod compare;
pub mod dataset;
pub mod difference;
pub mod export;
pub mod grid;
pub mod heatmap;
pub mod leads;
mod lines;
pub mod listing;
pub mod logs;
pub mod open;
pub mod plot;
pub mod summary;
pub mod transcript;
pub mod verdict;

use futures::FutureExt;
use serde::{Deserialize, Serialize};

use super::{Context, Failure, Query};

macro_rules! requests {
    ($($module:ident::$query:ident,)*) => {
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        pub enum Request {
            $($query($module::$query),)*
        }

        $(impl From<$module::$query> for Request {
            fn from(query: $module::$query) -> Self {
                Self::$query(query)
            }
        })*

        /// Answers an encoded [`Request`].
        pub async fn serve(request: &[u8], context: &Context) -> Vec<u8> {
            match postcard::from_bytes(request) {
                $(Ok(Request::$query(query)) => encode(&query.answer(context).boxed_local().await),)*
                Err(_) => encode(&Err::<(), Failure>(GARBLED.into())),
            }
        }
    };
}

requests! {
    answers::QuestionAnswers,
    breakdown::Buckets,
    breakdown::HasTags,
    breakdown::Retrieval,
    breakdown::RolloutSources,
    breakdown::Slice,
    compare::Compare,
    dataset::DatasetRows,
    dataset::ExportDataset,
    dataset::JoinReferences,
    dataset::OpenDataset,
    difference::Difference,
    leads::FindLeads,
    listing::Complete,
    export::Export,
    export::Report,
    grid::GridWindow,
    heatmap::HeatmapWindow,
    listing::CountMatches,
    listing::ListWindow,
    logs::LogsPage,
    open::FetchTraining,
    open::Open,
    open::Refresh,
    open::ShowRun,
    plot::Plot,
    summary::Summarise,
    transcript::RawRecord,
    transcript::ReadTranscript,
    verdict::Judge,
}

const GARBLED: &str = "The page and its engine are from different builds. Reload the page.";

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    // Writing to a vector fails only for shapes that no query has, and decoding then reports it.
    postcard::to_stdvec(value).unwrap_or_default()
}

pub fn decode<Q: Query>(reply: &[u8]) -> Result<Q::Answer, Failure> {
    postcard::from_bytes(reply).unwrap_or_else(|_| Err(GARBLED.into()))
}

/// The part of `items` that `range` covers.
fn window<'a, T>(items: &'a [T], range: &std::ops::Range<usize>) -> &'a [T] {
    &items[range.start.min(range.end).min(items.len())..range.end.min(items.len())]
}
