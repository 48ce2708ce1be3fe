//! Training prompts that are known only by their summaries.
//!
//! Curves made from some of a split's prompts would be wrong. So a prompt that is opened becomes a small
//! run of its own, which serves its heatmap and its transcripts and adds to no figure.

use std::cell::RefCell;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};

use super::service::heatmap_path;
use super::{Served, Service};
use crate::engine::opened::Opened;
use crate::engine::reading::refusal;
use crate::engine::selection::{Selection, Sort, places};
use crate::engine::{Context, Failure, Platform};
use crate::import::castform::{self, Draft, Example};
use crate::run::{Point, Split};
use crate::store::Store;

type Fetching = Shared<LocalBoxFuture<'static, Result<Rc<Opened>, Failure>>>;

#[derive(Default)]
pub struct Unfetched {
    pub examples: Vec<Example>,
    /// What names their mode in a request.
    query: String,
    /// The prompt that was opened last.
    open: RefCell<Option<(String, Fetching)>>,
}

impl Unfetched {
    pub fn new(query: &str, examples: Vec<Example>) -> Self {
        Self { examples, query: query.into(), open: RefCell::default() }
    }

    /// The prompts that `selection` leaves, in its order, going by their text and their latest mean.
    pub fn selected(&self, selection: &Selection) -> Vec<(&Example, Point)> {
        let needles = [selection.text.clone()];
        let in_steps =
            |point: &&Point| selection.steps.is_none_or(|(first, last)| (first..=last).contains(&point.step));
        let latest = |example: &Example| {
            let text = example.text.as_deref().unwrap_or_default();
            let latest = example.means.iter().filter(in_steps).max_by_key(|point| point.step)?;
            let is_in_range = selection.rewards().is_none_or(|(least, most)| (least..=most).contains(&latest.value));
            let has_text = selection.text.is_empty() || !places(text, &needles).is_empty();
            (has_text && is_in_range).then_some(*latest)
        };
        let mut found = Vec::from_iter(self.examples.iter().filter_map(|example| Some((example, latest(example)?))));
        match selection.sort {
            Sort::Latest => found.sort_by(|a, b| b.1.step.cmp(&a.1.step)),
            Sort::Highest => found.sort_by(|a, b| b.1.value.total_cmp(&a.1.value)),
            Sort::Lowest => found.sort_by(|a, b| a.1.value.total_cmp(&b.1.value)),
            Sort::Earliest | Sort::Longest => {}
        }
        found
    }
}

impl Context {
    /// The run that holds a prompt's rollouts. Nearly always, that is the one on screen.
    pub(in crate::engine) async fn holding(&self, split: Split, prompt: &str) -> Result<Rc<Opened>, Failure> {
        let shown = self.shown()?;
        let Some(Served { service, unfetched, .. }) = shown.served.as_ref().filter(|_| split == Split::Train) else {
            return Ok(shown);
        };
        let Some(example) = unfetched.examples.iter().find(|example| example.id == prompt) else { return Ok(shown) };
        let is_usable = |(id, fetching): &(String, Fetching)| id == prompt && fetching.peek().is_none_or(Result::is_ok);
        let open = unfetched.open.take().filter(is_usable).unwrap_or_else(|| {
            (
                prompt.into(),
                fetch(service.clone(), self.engine.platform.clone(), unfetched.query.clone(), example.clone())
                    .boxed_local()
                    .shared(),
            )
        });
        unfetched.open.replace(Some(open.clone()));
        open.1.await
    }
}

async fn fetch(
    service: Rc<Service>,
    platform: Rc<dyn Platform>,
    query: String,
    example: Example,
) -> Result<Rc<Opened>, Failure> {
    let cells = service.list(&heatmap_path(&query, &example)).await?;
    let (mut draft, store) = (Draft::default(), Rc::new(Store::new(platform)));
    draft.rows.extend(castform::rows(Split::Train.key(), &example, &cells));
    let run = Draft::open(draft.into_document(service.name()), service.name(), super::FORMAT, &store).await;
    Ok(Opened::served_by(run.map_err(refusal)?, store, Some(Served { service, unfetched: Rc::default(), digest: 0 })))
}
