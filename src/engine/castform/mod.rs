//! A run behind Castform's API: scores when it opens, and each transcript when it is asked for.
//!
//! Every request is to an address below the run's own. The page adds the credentials.

mod gather;
mod service;
mod unfetched;

use std::rc::Rc;

use serde_json::Value;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use self::gather::Gathering;
pub use self::service::Service;
pub use self::unfetched::Unfetched;
use super::reading::refusal;
use super::{Context, Failure};
use crate::base::figures::counted;
use crate::base::json;
use crate::import::Imported as Run;
use crate::import::castform::{self, Draft};
use crate::store::Store;

const FORMAT: &str = "Castform API";

/// One reading of a run.
#[derive(Clone)]
pub struct Served {
    pub service: Rc<Service>,
    /// The training prompts, while their rollouts have not been fetched.
    pub unfetched: Rc<Unfetched>,
    digest: u64,
}

type Read = (Run, Rc<Store>, Served);

impl Service {
    /// `None` when the run is as it was `before`.
    pub async fn read(
        self: &Rc<Self>,
        context: &Context,
        wants_training: bool,
        before: Option<&Served>,
    ) -> Result<Option<Read>, Failure> {
        let (draft, unfetched) = Gathering::run(self, context, wants_training).await?;
        let document = draft.into_document(self.name());
        let digest = xxh3_64_with_seed(&document, xxh3_64(format!("{:?}", unfetched.examples).as_bytes()));
        let served = Served { service: self.clone(), unfetched: Rc::new(unfetched), digest };
        if before.is_some_and(|before| before.digest == served.digest) {
            return Ok(None);
        }
        let store = Rc::new(Store::new(context.engine.platform.clone()));
        let run = Draft::open(document, self.name(), FORMAT, &store).await.map_err(refusal)?;
        Ok(Some((run, store, served)))
    }
}

impl Served {
    /// Training rollouts that are on screen stay there, however many there come to be.
    pub async fn read_again(&self, context: &Context) -> Result<Option<Read>, Failure> {
        self.service.read(context, self.unfetched.examples.is_empty(), Some(self)).await
    }

    pub async fn add_transcript(&self, row: &mut Value) -> Result<(), Failure> {
        if let Some(id) = json::plain_text(row, "id") {
            castform::add_transcript(row, &*self.service.transcript(&id).await?);
        }
        Ok(())
    }

    pub fn sentence(&self) -> String {
        let scores = match self.unfetched.examples.len() {
            0 => "Every rollout's total reward is loaded.".into(),
            prompts => format!(
                "Validation rewards are loaded. The rollouts of {} are fetched a prompt at a time, so training \
                 has only its logged curves and its mean.",
                counted(prompts, "training prompt")
            ),
        };
        scores
            + " A transcript is fetched when it is shown, so search covers only the start of each prompt, and an \
               export has rewards but no replies."
    }
}
