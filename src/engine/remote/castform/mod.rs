//! A run behind Castform's API: scores when it opens, and each transcript when it is asked for.

mod gather;
mod service;

use std::rc::Rc;

use futures::FutureExt;
use serde_json::Value;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use self::gather::{Gathered, Training, gather};
use self::service::Service;
use super::source::{Outcome, PromptMeans, RemoteSource, Snapshot};
use crate::base::json;
use crate::engine::failure::Failure;
use crate::engine::http::Address;
use crate::engine::loader::Loader;
use crate::import::castform::{self, Draft, Example};
use crate::run::Split;
use crate::store::Store;

const FORMAT: &str = "Castform API";

/// Whether the address's path ends in `/v1/train/runs/{id}`.
pub fn serves(address: &Address) -> bool {
    let path = address.display_name().trim_end_matches('/');
    path.rsplit_once('/').is_some_and(|(collection, _id)| collection.ends_with("/v1/train/runs"))
}

pub async fn fetch(loader: Loader<'_>, address: &Address) -> Result<Snapshot, Failure> {
    let service = Rc::new(Service::new(loader.http.clone(), address));
    let (run, document) = CastformRun::read(&service, loader, Training::FetchIfFew).await?;
    run.into_snapshot(document).await
}

/// The run as it was at one reading.
struct CastformRun {
    service: Rc<Service>,
    unfetched: Vec<PromptMeans>,
    /// What names the training mode in a request.
    training_query: String,
    /// A hash of all that was read, since the service has no validators.
    digest: u64,
}

impl CastformRun {
    /// Also returns the run document that was gathered.
    async fn read(service: &Rc<Service>, loader: Loader<'_>, training: Training) -> Result<(Self, Vec<u8>), Failure> {
        let Gathered { draft, unfetched, training_query } = gather(service, loader.observer, training).await?;
        let document = draft.into_document(service.name());
        let digest = xxh3_64_with_seed(&document, xxh3_64(format!("{unfetched:?}").as_bytes()));
        let unfetched = unfetched.into_iter().map(|Example { id, text, means }| PromptMeans { id, text, means });
        Ok((Self { service: service.clone(), unfetched: unfetched.collect(), training_query, digest }, document))
    }

    async fn into_snapshot(self, document: Vec<u8>) -> Result<Snapshot, Failure> {
        let store = Rc::new(Store::new(self.service.platform()));
        let run = Draft::open(document, self.service.name(), FORMAT, &store).await?;
        Ok(Snapshot { runs: vec![run], store, remote: Some(Rc::new(self)), local: None })
    }
}

impl RemoteSource for CastformRun {
    fn poll<'a>(&'a self, loader: Loader<'a>) -> Outcome<'a, Option<Snapshot>> {
        async move {
            // Training rollouts that are on screen stay there, however many there come to be.
            let training = if self.unfetched.is_empty() { Training::FetchAll } else { Training::FetchIfFew };
            let (run, document) = Self::read(&self.service, loader, training).await?;
            if run.digest == self.digest {
                return Ok(None);
            }
            run.into_snapshot(document).await.map(Some)
        }
        .boxed_local()
    }

    fn fetches_transcripts(&self) -> bool {
        true
    }

    fn complete_record<'a>(&'a self, record: &'a mut Value) -> Outcome<'a, ()> {
        async move {
            if let Some(id) = json::plain_text(record, "id") {
                castform::add_transcript(record, &*self.service.transcript(&id).await?);
            }
            Ok(())
        }
        .boxed_local()
    }

    fn unfetched_prompts(&self) -> &[PromptMeans] {
        &self.unfetched
    }

    fn fetch_prompt(&self, id: &str) -> Outcome<'static, Snapshot> {
        let text = self.unfetched.iter().find(|prompt| prompt.id == id).and_then(|prompt| prompt.text.clone());
        let example = Example { id: id.into(), text, means: Vec::new() };
        let run = Self {
            service: self.service.clone(),
            unfetched: Vec::new(),
            training_query: self.training_query.clone(),
            digest: self.digest,
        };
        async move {
            let cells = run.service.list(&service::heatmap_path(&run.training_query, &example)).await?;
            let mut draft = Draft::default();
            draft.rows.extend(castform::rows(Split::Train.key(), &example, &cells));
            let document = draft.into_document(run.service.name());
            run.into_snapshot(document).await
        }
        .boxed_local()
    }

    fn fetch_all_prompts<'a>(&'a self, loader: Loader<'a>) -> Outcome<'a, Option<Snapshot>> {
        async move {
            if self.unfetched.is_empty() {
                return Ok(None);
            }
            let (run, document) = Self::read(&self.service, loader, Training::FetchAll).await?;
            run.into_snapshot(document).await.map(Some)
        }
        .boxed_local()
    }
}
