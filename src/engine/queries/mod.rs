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
use crate::later;

macro_rules! requests {
    ($($when:ident $module:ident::$query:ident,)*) => {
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
                $(Ok(Request::$query(query)) => $when(async move { encode(&query.answer(context).await) }).await,)*
                Err(_) => encode(&Err::<(), Failure>(GARBLED.into())),
            }
        }
    };
}

requests! {
    when_loaded answers::QuestionAnswers,
    when_loaded breakdown::Buckets,
    when_loaded breakdown::HasTags,
    when_loaded breakdown::Retrieval,
    when_loaded breakdown::RolloutSources,
    when_loaded breakdown::Slice,
    when_loaded compare::Compare,
    when_loaded dataset::DatasetRows,
    when_loaded dataset::ExportDataset,
    when_loaded dataset::JoinReferences,
    when_loaded dataset::OpenDataset,
    when_loaded difference::Difference,
    when_loaded leads::FindLeads,
    when_loaded listing::Complete,
    when_loaded export::Export,
    when_loaded export::Report,
    at_once grid::GridWindow,
    when_loaded heatmap::HeatmapWindow,
    when_loaded listing::CountMatches,
    when_loaded listing::ListWindow,
    when_loaded logs::LogsPage,
    when_loaded open::FetchTraining,
    at_once open::Open,
    when_loaded open::Refresh,
    at_once open::ShowRun,
    at_once plot::Plot,
    at_once summary::Summarise,
    when_loaded transcript::RawRecord,
    when_loaded transcript::ReadTranscript,
    at_once verdict::Judge,
}

/// For what the first grid needs.
async fn at_once(reply: impl Future<Output = Vec<u8>>) -> Vec<u8> {
    reply.boxed_local().await
}

async fn when_loaded(reply: impl Future<Output = Vec<u8>>) -> Vec<u8> {
    later::finish(reply).await.unwrap_or_else(|message| encode(&Err::<(), Failure>(message.into())))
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
