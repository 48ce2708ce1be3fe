//! How a query and its answer cross between the page and the engine.

use futures::FutureExt;
use serde::{Deserialize, Serialize};

use super::context::{About, Context, Query};
use super::failure::Failure;
use super::http::Access;
use super::queries::{
    answers, breakdown, compare, dataset, difference, export, grid, group, heatmap, leads, listing, logs, marks,
    matches, open, plot, prompt_table, refresh, summary, sweep, tokens, transcript, verdict, what_if,
};

const DIFFERENT_BUILDS: &str = "The page and its engine are from different builds. Reload the page.";

macro_rules! requests {
    ($($variant:ident($query:ty),)*) => {
        /// Any query.
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        pub enum Request {
            $($variant($query),)*
        }

        $(impl From<$query> for Request {
            fn from(query: $query) -> Self {
                Self::$variant(query)
            }
        })*

        impl Request {
            async fn encoded_answer(self, context: &Context) -> Vec<u8> {
                match self {
                    // Boxed, so that a small query does not carry the state of the largest.
                    $(Self::$variant(query) => encode(&query.answer(context).boxed_local().await),)*
                }
            }
        }
    };
}

requests! {
    Open(open::Open),
    LoadRun(open::LoadRun),
    UnloadOthers(open::UnloadOthers),
    Refresh(refresh::Refresh),
    RefreshFiles(refresh::RefreshFiles),
    FetchTraining(refresh::FetchTraining),
    Summarise(summary::Summarise),
    JudgeSweep(sweep::JudgeSweep),
    OverlayCurves(sweep::overlay::OverlayCurves),
    QuestionsBySettings(sweep::questions::QuestionsBySettings),
    FetchListed(sweep::listed::FetchListed),
    PollIndex(sweep::listed::PollIndex),
    ExportSweep(sweep::export::ExportSweep),
    Report(export::Report),
    Export(About<export::Export>),
    Judge(About<verdict::Judge>),
    GridWindow(About<grid::GridWindow>),
    GridOverview(About<grid::GridOverview>),
    LocateCell(About<grid::LocateCell>),
    Plot(About<plot::Plot>),
    Compare(About<compare::Compare>),
    CompareAgents(About<compare::CompareAgents>),
    QuestionAnswers(About<answers::QuestionAnswers>),
    ReadTranscript(About<transcript::ReadTranscript>),
    RawRecord(About<transcript::RawRecord>),
    Difference(About<difference::Difference>),
    ReadGroup(About<group::ReadGroup>),
    ReadTokens(About<tokens::ReadTokens>),
    LoadTokenizer(tokens::LoadTokenizer),
    SubjectOf(About<marks::SubjectOf>),
    TallyMarks(About<marks::TallyMarks>),
    TryReward(About<what_if::TryReward>),
    PromptWindow(About<prompt_table::PromptWindow>),
    ExportPrompts(About<prompt_table::ExportPrompts>),
    NearestStep(About<matches::NearestStep>),
    HasEpisodes(About<breakdown::HasEpisodes>),
    SliceEpisodes(About<breakdown::SliceEpisodes>),
    HeatmapWindow(About<heatmap::HeatmapWindow>),
    ListWindow(About<listing::ListWindow>),
    CountMatches(About<matches::CountMatches>),
    Complete(About<matches::Complete>),
    FindLeads(About<leads::FindLeads>),
    Buckets(About<breakdown::Buckets>),
    HasTags(About<breakdown::HasTags>),
    Slice(About<breakdown::Slice>),
    Retrieval(About<breakdown::Retrieval>),
    RolloutSources(About<breakdown::RolloutSources>),
    LogsPage(About<logs::LogsPage>),
    ChangeDataset(dataset::ChangeDataset),
    DatasetRows(dataset::DatasetRows),
    ExportDataset(dataset::ExportDataset),
    CopyDatasetFile(dataset::CopyDatasetFile),
    JoinReferences(About<dataset::JoinReferences>),
}

pub fn encode_request(access: &Access, request: &Request) -> Vec<u8> {
    encode(&(access, request))
}

/// Answers what [`encode_request`] gave.
pub async fn serve(message: &[u8], context: &Context) -> Vec<u8> {
    let Ok((access, request)) = postcard::from_bytes::<(Access, Request)>(message) else {
        return encode(&Err::<(), Failure>(DIFFERENT_BUILDS.into()));
    };
    context.engine.http.set_access(access);
    request.encoded_answer(context).await
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    // Writing to a vector fails only for shapes that no query has, and decoding then reports it.
    postcard::to_stdvec(value).unwrap_or_default()
}

pub fn decode_answer<Q: Query>(reply: &[u8]) -> Result<Q::Answer, Failure> {
    postcard::from_bytes(reply).unwrap_or_else(|_| Err(DIFFERENT_BUILDS.into()))
}
